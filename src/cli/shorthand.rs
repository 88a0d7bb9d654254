//! `gantry <plan>` and `gantry --pattern …` are short for `gantry run …`.
//!
//! A run starts an agent, which edits files and costs money. So a first word that may as well be a
//! mistyped command starts none.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use crate::finding::{Code, Result, fail};
use crate::text::shell_word;

/// A folder with one of these in its name is taken for a plan.
const PLAN_WORDS: [&str; 7] = ["plan", "spec", "task", "milestone", "roadmap", "sprint", "todo"];
/// Flags of `run` that many other commands have too, so that they do not show a run to be meant.
const COMMON_FLAGS: [&str; 2] = ["json", "mission"];

/// The process's arguments, with `run` put in where it was left out.
pub fn expand(cli: &clap::Command, mut arguments: Vec<OsString>) -> Result<Vec<OsString>> {
    if let [_, first, rest @ ..] = &arguments[..]
        && starts_run(cli, first, rest)?
    {
        arguments.insert(1, "run".into());
    }
    Ok(arguments)
}

fn starts_run(cli: &clap::Command, first: &OsStr, rest: &[OsString]) -> Result<bool> {
    let word = first.to_string_lossy();
    if word.starts_with("--") {
        return Ok(run_flag(cli, first).is_some());
    }
    if cli.find_subcommand(first).is_some() || word == "help" {
        return Ok(false);
    }
    if word.contains('/') || word == "." || word == ".." {
        return Ok(true);
    }
    let path = Path::new(first);
    if word.contains('.') && !path.is_dir() {
        return Ok(true);
    }
    if !path.exists() {
        // Clap refuses the word, and suggests a command.
        return Ok(false);
    }

    let message = format!("`{word}` is not a command");
    let as_plan = format!("To have an agent carry it out as a plan, run `gantry ./{}`", shell_word(&word));
    if let Some(command) = similar_command(cli, &word) {
        return fail(Code::InvalidArgument, message, format!("did you mean `gantry {command}`? {as_plan}"));
    }
    let mut run_flags = rest.iter().filter_map(|argument| run_flag(cli, argument));
    if path.is_dir() && !looks_like_plan(path) && run_flags.all(|flag| COMMON_FLAGS.contains(&flag)) {
        return fail(Code::InvalidArgument, message, format!("see `gantry --help`. {as_plan}"));
    }
    Ok(true)
}

/// The flag of `gantry run` that `argument` gives, such as `name` for `--name=x`.
fn run_flag<'c>(cli: &'c clap::Command, argument: &OsStr) -> Option<&'c str> {
    let argument = argument.to_string_lossy();
    let name = argument.strip_prefix("--")?.split('=').next()?;
    cli.find_subcommand("run")?.get_arguments().filter_map(clap::Arg::get_long).find(|flag| *flag == name)
}

/// The command that is one slip of the keys away from `word`, or two for a long command.
fn similar_command<'c>(cli: &'c clap::Command, word: &str) -> Option<&'c str> {
    let word = word.to_lowercase();
    let commands = cli.get_subcommands().map(clap::Command::get_name).chain(["help"]);
    commands
        .map(|command| (strsim::damerau_levenshtein(&word, command), command))
        .filter(|(slips, command)| *slips <= if command.len() < 6 { 1 } else { 2 })
        .min()
        .map(|(_, command)| command)
}

/// Whether the folder is named like a plan, or holds a file such as `PLAN.md`.
fn looks_like_plan(folder: &Path) -> bool {
    let name = folder.to_string_lossy().to_lowercase();
    let is_plan_file = |entry: std::fs::DirEntry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        name == "plan.md" || name.ends_with("-plan.md") || name.ends_with("_plan.md")
    };
    let is_plan_word = |part: &str| PLAN_WORDS.contains(&part.trim_end_matches('s'));
    name.split(|c: char| !c.is_alphabetic()).any(is_plan_word)
        || std::fs::read_dir(folder).into_iter().flatten().flatten().any(is_plan_file)
}
