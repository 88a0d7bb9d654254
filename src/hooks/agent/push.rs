//! Gemini CLI turns git's hooks off in its shell, so its own hook stands in for `pre-push` as far as it can.

use super::answer::{HookAnswer, describe};
use super::project::Project;
use super::shell;
use crate::authority::Request;
use crate::finding::{Reader, Result};
use crate::hooks::install::{self, HookState};
use crate::verify::{self, Caller, GateMode, Occasion, Options, Purpose};

/// Refuses a command that pushes, if the current branch could not even go to a work branch. The gate does
/// not run, because the program gives this hook only a minute.
pub fn judge(project: &Project, command: &str) -> Result<HookAnswer> {
    let commands = shell::commands(command);
    let runs_git = |name: &str| commands.iter().any(|words| git_command(words) == Some(name));
    let is_active =
        |slot: &install::HookSlot| slot.hook.name == "pre-push" && slot.state() != HookState::Missing;
    if !runs_git("push") || !install::slots(&project.repo, false)?.iter().any(is_active) {
        return Ok(HookAnswer::Silence);
    }
    // What the same command is about to commit is only in the work tree yet.
    let head = if runs_git("commit") { None } else { Some(project.head) };
    let options = Options {
        gates: GateMode::Skip,
        purpose: Purpose::HandOff,
        caller: Caller::Executor,
        reader: Reader::Agent,
        ..Options::default()
    };
    let request = Request { head, mission: None, ..project.request()? };
    let errors = verify::judge(&project.repo, Occasion::Local, request, &options)?.report.errors();
    if errors.is_empty() {
        return Ok(HookAnswer::Silence);
    }
    Ok(HookAnswer::Refuse(format!(
        "Gantry refused this push, and nothing ran. Mend this first:\n\n{}",
        describe(&errors)
    )))
}

/// Such as `push` in `git --no-pager push`. `None` for another program, and for git in another folder.
fn git_command(words: &[String]) -> Option<&str> {
    let (_, mut rest) = words.split_first().filter(|(program, _)| *program == "git")?;
    loop {
        rest = match rest {
            [option, _, after @ ..] if option == "-c" => after,
            [option, ..] if option == "-C" => return None,
            [option, after @ ..] if option.starts_with('-') => after,
            _ => return rest.first().map(String::as_str),
        };
    }
}
