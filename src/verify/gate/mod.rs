//! Runs a gate afresh, on the subject.

pub mod adapter;
mod run;
mod scripts;

use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;

pub use run::{GateOutput, Run};
pub use scripts::{changed_scripts, scripts_of};

use super::ChangeContext;
use crate::finding::{Code, Context, Result, fail};
use crate::law::mission::{Adapter, Mission};
use crate::law::{disk, layout};
use crate::process::{self, Ending, Log, Role};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30 * 60);

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Overrides the config's.
    pub timeout: Option<Duration>,
    /// Prepares the place where gates run. It is the branch's code too, so it waits as they do.
    pub setup: Option<String>,
    /// A variable by which a killed run finds what its gate left running.
    pub mark: Option<String>,
    /// Gets the output as it comes.
    pub live: Option<fn(&[u8])>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Gate {
    /// Names the log file.
    pub name: String,
    pub command: String,
    pub success_substring: String,
    pub adapter: Adapter,
    pub env: Vec<(&'static str, String)>,
}

impl Gate {
    pub fn of(mission: &Mission) -> Self {
        Self {
            success_substring: mission.gate_success_substring.clone().unwrap_or_default(),
            adapter: mission.gate_adapter,
            ..Self::plain(&mission.msn_id.to_string(), &mission.gate_command)
        }
    }

    /// A command that need only exit with 0.
    pub fn plain(name: &str, command: &str) -> Self {
        Self {
            name: name.to_owned(),
            command: command.to_owned(),
            success_substring: String::new(),
            adapter: Adapter::Generic,
            env: Vec::new(),
        }
    }

    fn asks_the_same_as(&self, other: &Gate) -> bool {
        let name = other.name.clone();
        Gate { name, ..self.clone() } == *other
    }
}

/// Runs the gates of one case. They share a checkout, and the same gate runs once.
pub struct Runner<'a, 'r> {
    case: &'a ChangeContext<'r>,
    options: &'a Options,
    place: Option<(PathBuf, Option<TempDir>)>,
    setup: Option<Run>,
    done: Vec<Run>,
}

impl<'a, 'r> Runner<'a, 'r> {
    pub fn new(case: &'a ChangeContext<'r>, options: &'a Options) -> Self {
        Self { case, options, place: None, setup: None, done: Vec::new() }
    }

    pub fn run(&mut self, gate: &Gate) -> Result<Run> {
        if let Some(run) = self.done.iter().find(|run| gate.asks_the_same_as(&run.gate)) {
            return Ok(run.clone());
        }
        let directory = match &self.place {
            Some((directory, _)) => directory.clone(),
            None => self.place.insert(place(self.case)?).0.clone(),
        };
        if let Some(command) = self.options.setup.as_ref().filter(|_| self.setup.is_none()) {
            self.setup = Some(self.run_in(&directory, &Gate::plain("setup", command))?);
        }
        if let Some(failed) = self.setup.as_ref().filter(|setup| !setup.passed()) {
            return Ok(failed.clone());
        }
        let run = self.run_in(&directory, gate)?;
        self.done.push(run.clone());
        Ok(run)
    }

    fn run_in(&self, directory: &Path, gate: &Gate) -> Result<Run> {
        let log_name = format!("{}.last.log", gate.name);
        let log_path = format!("{}/gate-logs/{log_name}", layout::TMP);
        let log_file = disk::scratch_folder(self.case.repo.root()?, layout::TMP, "gate-logs")?.join(log_name);
        // Whatever is there may be a link that the branch has planted.
        let _ = std::fs::remove_file(&log_file);

        let configured = self.case.law.config.gate_timeout.map(|limit| limit.0);
        let timeout = self.options.timeout.or(configured).unwrap_or(DEFAULT_TIMEOUT);
        let (mut reading, mut log) = (GateOutput::new(gate), Log::new(log_file));
        log.push(b"");
        let mut shell = process::shell(&gate.command, directory);
        shell.envs(gate.env.clone()).envs(self.options.mark.iter().map(|mark| (mark, process::STEP)));
        let sink = |stream, chunk: &[u8]| {
            reading.push(stream, chunk);
            log.push(chunk);
            self.options.live.inspect(|show| show(chunk));
        };
        let ending = process::supervise(shell, Role::Gate, Some(timeout), sink).trying_to("run the gate")?;
        log.finish().trying_to(format_args!("write {log_path}"))?;
        if matches!(ending, Ending::Interrupted(_)) {
            return fail(Code::Interrupted, format!("the gate {ending}"), "run the command again");
        }
        reading.finish(ending, log_path, directory, &self.case.subject)
    }
}

/// The work tree if it is the subject, else a checkout of the subject.
fn place(case: &ChangeContext) -> Result<(PathBuf, Option<TempDir>)> {
    let root = case.repo.root()?;
    if let Some(head) = case.request.head {
        let differences = case.repo.work_tree()?.0.changes_since(&case.subject)?;
        if differences.iter().any(|change| !layout::is_scratch(&change.path)) {
            let checkout = case.repo.temporary_checkout(head)?;
            let directory = checkout.path().canonicalize().trying_to("find the checkout")?;
            return Ok((directory, Some(checkout)));
        }
    }
    Ok((root.to_owned(), None))
}
