//! One program with its arguments, and its place in a script.

use crate::file_path::file_name;

/// Its words have no quotes. A variable that the script has set is replaced by its value, and any other
/// expansion stays as it is written, such as `$HOME/bin`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SimpleCommand {
    /// The words before the program: variables, and wrappers with their options.
    pub prefix: Vec<String>,
    /// The names of those wrappers, such as `timeout`.
    pub wrappers: Vec<String>,
    /// Empty if the command only sets variables.
    pub program: String,
    pub arguments: Vec<String>,
    /// A wrapper has an option that may take a value, so `program` may be that value.
    pub follows_unknown_option: bool,
    /// The shell would expand one of its words in a way that is not known here, as with `*.py` or `$(pwd)`.
    pub is_expanded: bool,
    /// The files that it reads with `<`.
    pub reads: Vec<String>,
    /// The files that it writes with `>`.
    pub writes: Vec<String>,
    /// The folders that were entered before it, each counted from the one before.
    pub folders: Vec<String>,
    pub flow: Flow,
}

/// When a command runs, and what becomes of its output and its exit code.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Flow {
    /// The programs after it in its pipeline.
    pub piped_into: Vec<String>,
    /// It may not run even if all before it succeed: it stands in a branch, a loop or a function.
    pub is_conditional: bool,
    /// It stands before `||`.
    pub failure_is_caught: bool,
    /// It stands after `||`, or in a loop that waits for a result.
    pub may_be_a_retry: bool,
    /// The script fails if it succeeds, as after `!`.
    pub must_fail: bool,
    /// Its output becomes a word of another command.
    pub is_captured: bool,
}

impl Flow {
    /// The flow of a command in a script that is itself started with the flow `outer`.
    pub fn within(mut self, outer: &Flow) -> Self {
        self.piped_into.extend(outer.piped_into.iter().cloned());
        self.is_conditional |= outer.is_conditional;
        self.failure_is_caught |= outer.failure_is_caught;
        self.may_be_a_retry |= outer.may_be_a_retry;
        self.must_fail ^= outer.must_fail;
        self.is_captured |= outer.is_captured;
        self
    }
}

impl SimpleCommand {
    /// The program without its folder, and without the version that `npx jest@29` asks for.
    pub fn name(&self) -> &str {
        let name = file_name(&self.program);
        name.split_once('@').map_or(name, |(name, _)| name)
    }

    /// Every word, with those before the program and the files that are redirected.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let words = self.prefix.iter().chain([&self.program]).chain(&self.arguments);
        words.chain(&self.reads).chain(&self.writes).map(String::as_str).filter(|word| !word.is_empty())
    }

    pub fn has_argument(&self, word: &str) -> bool {
        self.arguments.iter().any(|argument| argument == word)
    }

    /// The arguments that are no options. The values of options are among them.
    pub fn operands(&self) -> impl Iterator<Item = &str> {
        self.arguments.iter().map(String::as_str).filter(|word| !word.starts_with('-'))
    }

    /// Each option with the word that would be its value, from both `--name value` and `--name=value`.
    pub fn options(&self) -> impl Iterator<Item = (&str, &str)> {
        let options = self.arguments.iter().enumerate().filter(|(_, word)| word.starts_with('-'));
        options.filter_map(|(at, word)| {
            word.split_once('=').or(self.arguments.get(at + 1).map(|next| (&**word, &**next)))
        })
    }

    pub fn value_of(&self, option: &str) -> Option<&str> {
        self.options().find(|(name, _)| *name == option).map(|(_, value)| value)
    }

    /// The command that would run if the argument at `index` were the program.
    pub fn starting_at(&self, index: usize) -> Self {
        let mut command = self.clone();
        let mut skipped = Vec::from_iter(command.arguments.drain(..=index));
        let program = skipped.pop().unwrap_or_default();
        command.prefix.push(std::mem::replace(&mut command.program, program));
        command.prefix.extend(skipped);
        command
    }

    /// This command as part of a script that `outer` is given as a word.
    pub(super) fn started_by(mut self, outer: &Self) -> Self {
        self.folders.splice(..0, outer.folders.iter().cloned());
        self.writes.extend(outer.writes.iter().cloned());
        Self { flow: self.flow.within(&outer.flow), ..self }
    }
}
