//! The commands by which a Planner approves something. In an agent's shell, one works only if the agent's hook has just
//! shown the person what it approves.

use std::path::Path;

use clap::Parser;

use super::{Cli, Command, context, environment, hook, mission};
use crate::finding::{Code, Context, Result, fail};
use crate::hooks::agent::Consent;
use crate::hooks::gantry_command;

/// Works out what the person is to be shown. `None` if the command approves nothing.
fn terms(command: &Command) -> Option<Box<dyn FnOnce() -> Result<String> + '_>> {
    Some(match command {
        Command::Legislate(args) if args.commit => Box::new(|| args.terms()),
        Command::Audit(args) => Box::new(|| args.terms()),
        Command::Mission(mission::Command::Renumber { mission, .. }) => {
            Box::new(move || Ok(format!("give {mission} a new id, and approve it under that id?")))
        }
        Command::Hook(hook::Command::Uninstall(which)) => {
            Box::new(|| Ok(format!("remove Gantry from the hooks of {}?", which.owner())))
        }
        _ => return None,
    })
}

/// For the agent's hook. This process goes to `folder`, since the command would run there.
pub fn terms_of_arguments(folder: &Path, arguments: &[String]) -> Result<Option<String>> {
    match Cli::try_parse_from(["gantry".to_owned()].iter().chain(arguments)) {
        Ok(cli) => {
            let Some(terms) = terms(&cli.command) else { return Ok(None) };
            std::env::set_current_dir(folder).trying_to(format_args!("enter {}", folder.display()))?;
            terms().map(Some)
        }
        Err(help) if !help.use_stderr() => Ok(None),
        Err(usage) => super::usage_error(&usage).stop(),
    }
}

/// Refuses an approval from an agent's shell, unless the person has agreed to it.
pub fn admit(command: &mut Command) -> Result<()> {
    // An Executor is refused in any case, by the command itself.
    let Some(mark) = environment::agent_mark().filter(|_| !environment::is_executor()) else { return Ok(()) };
    let Some(terms) = terms(command) else { return Ok(()) };
    let arguments =
        Vec::from_iter(std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()));
    let consent = Consent::take(&context::repo()?, &arguments);
    let is_covered = consent.map(|consent| terms().map(|terms| consent.covers(&terms))).transpose()?;
    if is_covered != Some(true) {
        let why = match is_covered {
            None => "the person was not asked about this command",
            Some(_) => "what it would approve has changed since the person was asked",
        };
        let message = format!("only a person approves, this is an agent's shell ({mark} is set), and {why}");
        let hint = format!(
            "stop, and have the person run this in their own terminal: `{}`",
            gantry_command(&arguments)
        );
        return fail(Code::InvalidArgument, message, hint);
    }
    match command {
        Command::Legislate(args) => args.answer_yes(),
        Command::Audit(args) => args.yes = true,
        _ => {}
    }
    Ok(())
}
