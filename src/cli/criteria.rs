//! `--done` and `--done-command`, which are paired by their order on the command line.

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command};

use crate::legislate::order::Criterion;

const TEXT: &str = "done";
const COMMAND: &str = "done-command";

pub struct CriteriaArgs(pub Vec<Criterion>);

impl clap::Args for CriteriaArgs {
    fn augment_args(command: Command) -> Command {
        let repeated = |name| Arg::new(name).long(name).action(ArgAction::Append);
        let text = "Something that must be true when the work is done; repeat for more";
        let shell = "A shell command that checks the --done before it; verify runs it after the gate";
        command
            .arg(repeated(TEXT).value_name("CRITERION").allow_hyphen_values(true).help(text))
            .arg(repeated(COMMAND).value_name("COMMAND").help(shell))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for CriteriaArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let placed = |name| {
            let values = matches.get_many::<String>(name).into_iter().flatten().cloned();
            matches.indices_of(name).into_iter().flatten().zip(values)
        };
        let mut criteria =
            Vec::from_iter(placed(TEXT).map(|(at, text)| (at, Criterion { text, command: None })));
        for (at, command) in placed(COMMAND) {
            match criteria.iter_mut().rfind(|(before, _)| *before < at) {
                Some((_, Criterion { command: free @ None, .. })) => *free = Some(command),
                _ => {
                    let message = "each `--done-command` must follow a `--done` of its own\n";
                    return Err(clap::Error::raw(ErrorKind::ArgumentConflict, message));
                }
            }
        }
        Ok(Self(criteria.into_iter().map(|(_, criterion)| criterion).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
