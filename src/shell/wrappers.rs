//! Programs that only start the command that follows them.

use super::command::SimpleCommand;
use super::options::KnownOptions;
use crate::file_path::{file_name, without_version};
use crate::text::{Words, has_word};

#[derive(Clone, Copy)]
pub struct Wrapper {
    pub programs: Words,
    /// The words of which one must follow the program, such as the `run` of `uv run`.
    pub subcommands: Words,
    pub options: KnownOptions,
    /// If this is not empty, the program is a wrapper only with this flag, such as the `-m` of `python -m`.
    pub last_flag: Words,
    /// How many words stand between the options and the command, such as the time of `timeout`.
    pub operands: usize,
}

impl Wrapper {
    pub const fn new(programs: Words, flags: Words, with_value: Words) -> Self {
        Self {
            programs,
            subcommands: "",
            options: KnownOptions { flags, with_value },
            last_flag: "",
            operands: 0,
        }
    }

    pub const fn before(self, subcommands: Words) -> Self {
        Self { subcommands, ..self }
    }
}

const OF_THE_SYSTEM: &[Wrapper] = &[
    Wrapper::new("env", "-i -v -0 --ignore-environment", "-u --unset -C --chdir"),
    Wrapper::new("exec command builtin nohup setsid", "-p -c -l -w -f", "-a"),
    Wrapper::new("time", "-p -v -l", "-f -o --format --output"),
    Wrapper::new("nice", "-0* -1* -2* -3* -4* -5* -6* -7* -8* -9*", "-n --adjustment"),
    Wrapper::new("chronic unbuffer retry", "", "-t -d --times --delay"),
    Wrapper::new("ionice", "-t", "-c -n"),
    Wrapper { operands: 1, ..Wrapper::new("flock taskset", "-n -s -x -o -c", "-w -E") },
    Wrapper::new("stdbuf", "", "-i -o -e"),
    Wrapper::new("sudo", "-E -H -n -i --preserve-env", "-u -g --user --group"),
    Wrapper::new("xargs", "-0 -r -t --null --no-run-if-empty", "-n -P -I -L -d -s -a"),
    Wrapper::new("xvfb-run", "-a -d --auto-servernum --auto-display", "-s -n -e -f --server-args"),
    Wrapper {
        operands: 1,
        ..Wrapper::new(
            "timeout",
            "-v --verbose --foreground --preserve-status",
            "-s -k --signal --kill-after",
        )
    },
];

/// The options of wrappers whose value is the folder in which the command starts.
const CHANGING_FOLDER: Words = "-C --chdir --cwd --dir --directory";

pub const SHELLS: Words = "sh bash dash zsh ksh ash";
pub const SHELL_OPTIONS: KnownOptions = KnownOptions {
    flags: "-a -c -e -E -f -i -l -n -s -u -v -x --login --noprofile --norc --posix",
    with_value: "-o -O --rcfile --init-file",
};

/// `command` with the program that does the work as its program.
pub fn take_off(mut command: SimpleCommand, others: &[&Wrapper]) -> SimpleCommand {
    // Each round copies the command, so a very long chain of wrappers is not followed to its end.
    const MOST_WRAPPERS: usize = 32;
    while command.wrappers.len() < MOST_WRAPPERS
        && let Some(inner) =
            OF_THE_SYSTEM.iter().chain(others.iter().copied()).find_map(|it| it.start(&command))
    {
        command = inner;
    }
    command
}

impl Wrapper {
    /// The command that `outer` starts, if `outer` is this wrapper and is given one.
    fn start(&self, outer: &SimpleCommand) -> Option<SimpleCommand> {
        let name = without_version(outer.name());
        if !has_word(self.programs, name) && !has_word(self.programs, outer.name()) {
            return None;
        }
        let mut parts = vec![self.options.read_until(&outer.arguments, self.last_flag)];
        if !self.subcommands.is_empty() {
            let (_, rest) =
                parts[0].rest.split_first().filter(|(word, _)| has_word(self.subcommands, word))?;
            parts.push(self.options.read(rest));
        }
        if !self.last_flag.is_empty() && !parts[0].has(self.last_flag) {
            return None;
        }
        let rest = parts.last()?.rest.get(self.operands..)?;
        let program = rest.iter().position(|word| !is_assignment(word) && word != "--")?;

        let mut inner = outer.starting_at(outer.arguments.len() - rest.len() + program);
        inner.wrappers.push(file_name(&outer.program).to_owned());
        inner.follows_unknown_option |= parts.iter().any(|part| part.has_unknown);
        let folders =
            parts.iter().flat_map(|part| &part.given).filter(|(name, _)| has_word(CHANGING_FOLDER, name));
        inner.folders.extend(folders.filter_map(|(_, folder)| folder.map(str::to_owned)));
        Some(inner)
    }
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || c == '_'))
}

/// The script that `sh -c` or `eval` is given.
pub fn inline_script(command: &SimpleCommand) -> Option<String> {
    if command.program == "eval" {
        return Some(command.arguments.join(" "));
    }
    let options = has_word(SHELLS, command.name()).then(|| SHELL_OPTIONS.read(&command.arguments))?;
    options.rest.first().filter(|_| options.has("-c")).cloned()
}
