//! Reads a command line into the simple commands that it runs. Nothing is run, and no file is read.

mod command;
mod options;
mod parse;
#[cfg(test)]
mod tests;
mod wrappers;

pub use command::SimpleCommand;
pub use options::KnownOptions;
pub use wrappers::{SHELL_OPTIONS, SHELLS, Wrapper};

/// `sh -c "sh -c …"` is followed this far.
const DEEPEST: usize = 8;

/// The simple commands of `script` in the order in which they are written, each without the wrappers that only
/// start it. The system's own wrappers, such as `env` and `timeout`, need not be among `wrappers`.
/// Of a script with a syntax error, this gives the commands that can still be made out.
pub fn commands(script: &str, wrappers: &[&Wrapper]) -> Vec<SimpleCommand> {
    let mut found = Vec::new();
    let mut waiting = Vec::from_iter(parse::commands(script).into_iter().rev().map(|command| (command, 0)));
    while let Some((command, depth)) = waiting.pop() {
        let command = wrappers::take_off(command, wrappers);
        if let Some(inner) = wrappers::inline_script(&command).filter(|_| depth < DEEPEST) {
            let inner = parse::commands(&inner).into_iter().rev();
            waiting.extend(inner.map(|inner| (inner.started_by(&command), depth + 1)));
        }
        found.push(command);
    }
    found
}
