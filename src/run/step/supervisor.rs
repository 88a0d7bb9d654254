//! Running a step's process within the operator's limits, with its output logged and shown.

use std::process::Command;
use std::time::{Duration, Instant};

use crate::finding::Context;
use crate::gate::{self, Checkout, Execution, Gate, GateRun};
use crate::process::{self, Catcher, ChildRole, Ending, OutputFile, Stream};
use crate::run::context::RunContext;
use crate::run::control;
use crate::run::event::{RunEvent, TokenUsage, Watcher};
use crate::run::interrupt::{Halt, Interruptible};
use crate::run::journal::Journal;
use crate::run::limits::Budget;

pub struct Supervisor<'a> {
    context: &'a RunContext<'a>,
    budget: Budget,
    signals: Catcher,
}

pub enum ChildResult {
    Ended(Ending),
    NotStarted(std::io::Error),
}

impl ChildResult {
    pub fn failure(&self) -> Option<String> {
        match self {
            Self::Ended(Ending::Exited(0)) => None,
            Self::Ended(Ending::Exited(127)) => {
                Some("it exited with 127, as the shell does for a program that is not installed".to_owned())
            }
            Self::Ended(ending) => Some(format!("it {ending}")),
            Self::NotStarted(cause) => Some(format!("it could not be started: {cause}")),
        }
    }
}

/// The name of a step's own log.
pub const STEP_LOG: &str = "output";

/// A log of the current step, as a path from the run directory.
pub fn log_file(journal: &Journal, name: &str) -> String {
    format!("{}/{name}.log", journal.step_folder())
}

impl<'a> Supervisor<'a> {
    pub fn new(context: &'a RunContext<'a>, signals: Catcher) -> Self {
        Self { context, budget: Budget::new(&context.settings.limits, context.config.backoff), signals }
    }

    pub fn halt_if_requested(&self) -> Interruptible<()> {
        let signal = self.signals.take();
        if let Some(halt) = control::requested(self.context.run_dir) {
            return Err(halt.into());
        }
        if let Some(signal) = signal {
            return Err(Halt::Pause(format!("interrupted by {signal}")).into());
        }
        match self.budget.out_of_time() {
            Some(reason) => Err(Halt::Pause(reason).into()),
            None => Ok(()),
        }
    }

    /// Pauses if the limits allow no more agent steps, and waits if the last ones failed at once.
    pub fn admit_agent(&self, watcher: &mut dyn Watcher) -> Interruptible<()> {
        let wait = self.budget.admit_agent().map_err(Halt::Pause)?;
        if !wait.is_zero() {
            watcher.event(&RunEvent::Note {
                message: format!("agent steps keep failing at once; waiting {wait:?}"),
            });
        }
        let started = Instant::now();
        while started.elapsed() < wait {
            self.halt_if_requested()?;
            std::thread::sleep(wait.min(Duration::from_millis(20)));
        }
        Ok(())
    }

    /// Whether the last agent step failed at once.
    pub fn has_failed_at_once(&self) -> bool {
        self.budget.has_failed_at_once()
    }

    pub fn count_agent(&mut self, failure: Option<&str>, duration: Duration, usage: Option<TokenUsage>) {
        self.budget.count_agent(failure.is_some(), duration, usage);
    }

    /// Runs a child to its end. Its output is logged and shown.
    pub fn run(
        &self,
        journal: &mut Journal,
        shell: Command,
        timeout: Duration,
    ) -> Interruptible<ChildResult> {
        self.run_with_own_display(journal, shell, timeout, |_, chunk, watcher| watcher.output(chunk))
    }

    /// Like [`Supervisor::run`], but `read` decides what is shown.
    pub fn run_with_own_display(
        &self,
        journal: &mut Journal,
        shell: Command,
        timeout: Duration,
        mut read: impl FnMut(Stream, &[u8], &mut dyn Watcher),
    ) -> Interruptible<ChildResult> {
        let mut log = OutputFile::new(self.context.run_dir.folder.join(log_file(journal, STEP_LOG)));
        let limit = self.within_budget(timeout);
        let ending = process::supervise(shell, ChildRole::Step, Some(limit), |stream, chunk| {
            log.push(chunk);
            read(stream, chunk, journal.watcher());
        });
        log.finish().trying_to("write the step's log")?;
        match ending {
            Ok(ending) => {
                self.pause_if_cut_short(ending, limit < timeout)?;
                Ok(ChildResult::Ended(ending))
            }
            Err(cause) => Ok(ChildResult::NotStarted(cause)),
        }
    }

    /// Runs a gate, with the variables that are set on `template`. `log` is [`STEP_LOG`], or the name of a command that
    /// shares a step with its gate.
    pub fn run_gate(
        &self,
        journal: &mut Journal,
        log: &str,
        gate: &Gate,
        checkout: &Checkout,
        template: &Command,
        timeout: Duration,
    ) -> Interruptible<GateRun> {
        let log_file = self.context.run_dir.folder.join(log_file(journal, log));
        let time_limit = self.within_budget(timeout);
        let prepare = |shell: &mut Command| {
            for (name, value) in template.get_envs() {
                match value {
                    Some(value) => shell.env(name, value),
                    None => shell.env_remove(name),
                };
            }
            // The template is for the run's work tree, and the gate may run in another checkout.
            shell.env("PWD", checkout.directory());
        };
        let execution = Execution {
            log_name: log_file.display().to_string(),
            log_file,
            time_limit,
            role: ChildRole::Step,
            sandbox: self.context.sandbox.as_ref(),
            prepare: &prepare,
            watch: &mut |chunk| journal.watcher().output(chunk),
        };
        let run = gate::run(gate, checkout, execution)?;
        self.pause_if_cut_short(run.ending, time_limit < timeout)?;
        Ok(run)
    }

    fn within_budget(&self, timeout: Duration) -> Duration {
        self.budget.time_left().map_or(timeout, |left| left.min(timeout))
    }

    /// A child that a signal or the end of the run's time stopped has not failed, and runs again on resume.
    fn pause_if_cut_short(&self, ending: Ending, was_limited_by_budget: bool) -> Interruptible<()> {
        match (ending, self.budget.out_of_time()) {
            (Ending::Interrupted(signal), _) => {
                Err(Halt::Pause(format!("interrupted by signal {signal}")).into())
            }
            (Ending::TimedOut(_), Some(reason)) if was_limited_by_budget => Err(Halt::Pause(reason).into()),
            _ => Ok(()),
        }
    }
}
