//! What a gate's plan, and the commands that it echoes, say about its runners and their reports.
//!
//! An early exit can leave no trace. Mocha prints nothing while it loads files, `pytest -q` and unittest
//! print nothing before their first result, `go test` without `-v` prints `ok`, and RSpec prints a summary
//! even after `exit`. `node --test` reports a file that exits with 0 as one passing test. With
//! `cargo test -q`, a binary whose only test exits looks like a test that started its own binary. Of these,
//! only a silent pytest or unittest in the gate's last step is noticed here.

use std::collections::HashSet;

use crate::ecosystem::description::Chance;
use crate::ecosystem::{self, ALL};
use crate::file_path::join_normalised;
use crate::gate::plan::{GatePlan, PlannedCommand};
use crate::results::record::{RunnerLog, StartSign};
use crate::results::{Promise, TestRunner};
use crate::shell::SimpleCommand;
use crate::text::has_word;

/// Tests print lines that look like echoed commands, and each costs a parse.
const MOST_ECHOES: usize = 2000;

pub type RunnerNames = HashSet<&'static str>;

pub struct Expectations<'p> {
    pub plan: &'p GatePlan,
    /// The runners that are expected to end with a summary.
    pub named: RunnerNames,
    /// A pipe may cut a summary off, and `||` says that the gate expects a runner to break.
    pub may_lose_a_summary: bool,
    echoes: usize,
}

fn started_by(command: &SimpleCommand) -> impl Iterator<Item = (&'static TestRunner, Promise)> {
    ecosystem::runners().filter_map(|runner| Some((runner, (runner.started_by)(command)?)))
}

fn with_summaries(command: &SimpleCommand) -> impl Iterator<Item = &'static str> {
    started_by(command).filter(|(_, promise)| *promise != Promise::Nothing).map(|(runner, _)| runner.name)
}

fn is_filtered(command: &SimpleCommand) -> bool {
    command.flow.failure_is_caught || command.flow.piped_into.iter().any(|program| program != "tee")
}

fn may_run_tests(command: &SimpleCommand) -> bool {
    started_by(command).next().is_some() || command.words().any(|word| word.contains("test"))
}

impl<'p> Expectations<'p> {
    pub fn of(plan: &'p GatePlan) -> Self {
        // A package of a workspace says for itself which runner it starts, by echoing the command.
        let own = plan.steps.iter().filter(|step| step.chance != Chance::InSomePackage);
        let hides_tests = |step: &PlannedCommand| {
            is_filtered(&step.command) && (step.file.is_empty() || may_run_tests(&step.command))
        };
        Self {
            plan,
            named: own.flat_map(|step| with_summaries(&step.command)).collect(),
            may_lose_a_summary: plan.steps.iter().any(hides_tests),
            echoes: 0,
        }
    }

    pub fn starts(&self, runner: &TestRunner) -> bool {
        !self.starts_of(runner).is_empty()
    }

    /// The runners that a line of output names, if it is a command that a task runner echoes.
    pub fn hear(&mut self, line: &str) -> Vec<&'static str> {
        let echoed = ALL.iter().find_map(|it| (it.output.echoed)(line));
        let Some(script) = echoed.filter(|script| !script.starts_with(' ') && self.echoes < MOST_ECHOES)
        else {
            return Vec::new();
        };
        self.echoes += 1;
        let commands = ecosystem::commands(script);
        self.may_lose_a_summary |=
            commands.iter().any(|command| is_filtered(command) && may_run_tests(command));
        commands.iter().flat_map(with_summaries).collect()
    }

    /// Where the gate changes to before it does anything else.
    pub fn first_folder(&self) -> &str {
        self.plan.steps.iter().find(|step| step.command.program != "cd").map_or("", |step| &step.folder)
    }

    /// The folder in which the gate starts a runner, if there is just one.
    pub fn folder_of(&self, runner: &TestRunner) -> Option<&str> {
        let mut steps = self.starts_of(runner).into_iter();
        let first = steps.next()?;
        steps.all(|step| step.folder == first.folder).then_some(&first.folder)
    }

    fn starts_of(&self, runner: &TestRunner) -> Vec<&PlannedCommand> {
        self.plan.steps.iter().filter(|step| (runner.started_by)(&step.command).is_some()).collect()
    }

    /// Whether the gate asks for as many runs to fail as did, as `! pytest` does.
    pub fn wants_failures(&self, red_runs: usize) -> bool {
        let starts = self.plan.steps.iter().filter(|step| started_by(&step.command).next().is_some());
        let (wanted, others): (Vec<_>, Vec<_>) = starts.partition(|step| step.command.flow.must_fail);
        !wanted.is_empty() && (others.is_empty() || red_runs <= wanted.len())
    }

    /// Whether the gate starts the runner again on the same tests, after it has failed.
    pub fn retries(&self, runner: &TestRunner) -> bool {
        let starts = self.starts_of(runner);
        let repeats = |again: &SimpleCommand, first: &SimpleCommand| {
            again.arguments.iter().any(|word| word == "--lf" || word.contains("fail"))
                || again
                    .operands()
                    .filter(|word| !word.ends_with(".xml"))
                    .eq(first.operands().filter(|word| !word.ends_with(".xml")))
        };
        let is_retry = |step: &&PlannedCommand| {
            step.command.flow.may_be_a_retry || step.command.wrappers.iter().any(|name| name == "retry")
        };
        starts.iter().any(is_retry)
            && starts
                .windows(2)
                .all(|pair| !is_retry(&pair[1]) || repeats(&pair[1].command, &pair[0].command))
    }

    /// Whether the gate starts the runner exactly once, so that any summary before its last is that of a run which one
    /// of its tests started.
    pub fn starts_once(&self, runner: &TestRunner) -> bool {
        let may_repeat = |step: &PlannedCommand| {
            step.command.prefix.iter().any(|word| has_word("xargs retry -r --recursive --filter -F", word))
        };
        matches!(self.starts_of(runner)[..], [step] if step.chance == Chance::Certain && !may_repeat(step))
    }

    /// The steps that have run if the gate exits with 0. Nothing is sure after one that may end the shell.
    fn sure_steps(&self) -> impl Iterator<Item = &PlannedCommand> {
        let goes_on = |step: &&PlannedCommand| match &*step.command.program {
            "exit" | "return" => step
                .command
                .arguments
                .first()
                .is_some_and(|code| code.parse().is_ok_and(|code: u8| code != 0)),
            program => program != "exec",
        };
        self.plan.steps.iter().take_while(goes_on).filter(|step| step.chance == Chance::Certain)
    }

    /// The runner that ends the gate, if it cannot be silent.
    pub fn must_speak(&self) -> Option<&'static str> {
        let last = self.plan.steps.iter().rfind(|step| step.command.program != "tee")?;
        let command = &last.command;
        let is_heard = !is_filtered(command) && command.writes.is_empty() && !command.flow.is_captured;
        let (runner, _) = started_by(command).find(|(_, promise)| *promise == Promise::SummaryAtLeast)?;
        (is_heard && self.sure_steps().any(|step| std::ptr::eq(step, last))).then_some(runner.name)
    }

    /// Every XML file that a command names, from the top or absolute.
    pub fn xml_files(&self) -> Vec<String> {
        let files = self
            .plan
            .steps
            .iter()
            .flat_map(|step| xml_files(&step.command).map(move |path| place_of(path, step)));
        files.take(100).collect()
    }

    /// The JUnit files that the gate asks for, and leaves where they are.
    pub fn promised_reports(&self) -> Vec<String> {
        let moves_files = |step: &PlannedCommand| has_word("rm mv find gzip zip git", step.command.name());
        let elsewhere = "docker docker-compose podman ssh kubectl vagrant bazel";
        let last_move = self.plan.steps.iter().rposition(moves_files).map_or(0, |index| index + 1);
        let is_later = |step: &&PlannedCommand| {
            self.plan.steps[last_move..].iter().any(|later| std::ptr::eq(later, *step))
        };
        let steps = self.sure_steps().filter(|step| !has_word(elsewhere, step.command.name()));
        let reports = steps
            .filter_map(|step| Some((step, report_of(&step.command)?)))
            .filter(|(step, _)| is_later(step));
        reports
            .filter(|(_, path)| !path.contains(['$', '*', '{', '%', '[', '~']))
            .map(|(step, path)| place_of(path, step))
            .collect()
    }
}

fn place_of(path: &str, step: &PlannedCommand) -> String {
    if path.starts_with('/') { path.to_owned() } else { join_normalised(&step.folder, path) }
}

fn xml_file(word: &str) -> Option<&str> {
    word.rsplit(['=', ':', ';']).find(|part| part.ends_with(".xml"))
}

fn xml_files(command: &SimpleCommand) -> impl Iterator<Item = &str> {
    command.words().filter_map(xml_file)
}

/// The JUnit file that a command is told to write: the value of an option such as `--junitxml`, or else the output of a
/// command that names that format, as in `--reporter=junit --outputFile=a.xml`.
fn report_of(command: &SimpleCommand) -> Option<&str> {
    let names_format = |word: &str| word.to_lowercase().contains("junit") || word.contains("xunit");
    let value = |is_meant: &dyn Fn(&str) -> bool| {
        command.options().filter(|(name, _)| is_meant(name)).find_map(|(_, value)| xml_file(value))
    };
    value(&names_format).or_else(|| {
        let logger = command
            .options()
            .find(|(_, value)| value.starts_with("junit;"))
            .and_then(|(_, value)| xml_file(value));
        let is_asked = command.options().any(|(_, value)| names_format(value) && !value.ends_with(".xml"));
        let output = value(&|name| {
            name.to_lowercase().contains("out") || name.ends_with("destination") || name == "-o"
        });
        output.or(command.writes.iter().find_map(|file| xml_file(file))).filter(|_| is_asked).or(logger)
    })
}

/// Drops the runs in one process's output that were probably some other program's.
pub fn drop_look_alikes(logs: &mut [&mut RunnerLog], is_named: bool) {
    let has_finished = logs.iter().flat_map(|log| &log.runs).any(|run| run.reached_summary);
    for log in logs {
        log.runs.retain(|run| match run.start {
            StartSign::Certain => true,
            StartSign::IfNamed => is_named,
            StartSign::Likely => run.reached_summary || (is_named && !has_finished),
        });
    }
}
