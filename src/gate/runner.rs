//! Runs the gates of one verdict: set-up first, logs in the scratch folder, and nothing twice.

use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use super::checkout::interrupted;
use super::lease::Lease;
use super::passes::{self, PassSlot, Reuse};
use super::{Checkout, Execution, Gate, GateRun, Withheld};
use crate::finding::Result;
use crate::git::Snapshot;
use crate::law::config::LawConfig;
use crate::law::{disk, layout};
use crate::process::{self, ChildRole, Ending};
use crate::sandbox::Sandbox;

#[derive(Debug, Clone, Default)]
pub struct GateSettings {
    /// Overrides the config's `gate_timeout`.
    pub timeout: Option<Duration>,
    /// Prepares the checkout. It runs the branch's code too, so it waits for approval as gates do.
    pub setup: Option<String>,
    /// Without `setup`, this prepares the temporary checkouts. The work tree is ready already.
    pub temporary_setup: Option<String>,
    /// A variable by which a killed run finds what its gate left running.
    pub mark: Option<String>,
    /// Gets the output as it comes.
    pub live: Option<fn(&[u8])>,
    pub reuse: Reuse,
    pub withheld: Arc<Withheld>,
    /// Set where no person has asked for the gate.
    pub sandbox: Option<Sandbox>,
}

impl GateSettings {
    pub(super) fn time_limit(&self, config: &LawConfig) -> Duration {
        super::time_limit(self.timeout, config.gate_timeout.map(|limit| limit.0))
    }

    pub(super) fn setup_in(&self, checkout: &Checkout) -> Option<&String> {
        self.setup.as_ref().or(self.temporary_setup.as_ref().filter(|_| checkout.is_temporary()))
    }

    /// A pass that these settings allow to stand in for running `gate` on `files`.
    pub fn earlier_pass(&self, files: &Snapshot, gate: &Gate) -> Result<Option<GateRun>> {
        if self.reuse == Reuse::Never {
            return Ok(None);
        }
        Ok(PassSlot::of(files, gate, self.setup.as_deref())?.and_then(|slot| slot.read(gate)))
    }
}

/// Tied to one checkout, so a result is never taken for that of other files.
pub struct GateRunner<'a, 'r> {
    checkout: Checkout<'r>,
    /// What the change started from.
    before: &'a Snapshot<'r>,
    settings: &'a GateSettings,
    time_limit: Duration,
    setup: Option<GateRun>,
    done: Vec<GateRun>,
}

impl<'a, 'r> GateRunner<'a, 'r> {
    pub fn new(
        checkout: Checkout<'r>,
        before: &'a Snapshot<'r>,
        settings: &'a GateSettings,
        config: &LawConfig,
    ) -> Self {
        let time_limit = settings.time_limit(config);
        Self { checkout, before, settings, time_limit, setup: None, done: Vec::new() }
    }

    /// If the set-up fails, that is the result of every gate. `judge` has the last word on a result, before it is
    /// remembered.
    pub fn run(&mut self, gate: &Gate, judge: impl FnOnce(GateRun) -> Result<GateRun>) -> Result<GateRun> {
        if let Some(run) = self.done.iter().find(|run| gate.asks_the_same_as(&run.gate)) {
            return Ok(run.clone());
        }
        if let (Some(command), None) = (self.settings.setup_in(&self.checkout), &self.setup) {
            self.setup = Some(self.execute(&Gate::plain("setup", command))?);
        }
        if let Some(failed) = self.setup.as_ref().filter(|setup| !setup.passed()) {
            return Ok(failed.clone());
        }
        let run = judge(self.execute(gate)?)?;
        if let Err(error) = self.remember(&run) {
            tracing::debug!(error.message, "the gate's result is not remembered");
        }
        self.done.push(run.clone());
        Ok(run)
    }

    /// A failure takes back an earlier pass, so that no hook lets through what verify has just refused.
    fn remember(&self, run: &GateRun) -> Result<()> {
        let Some(slot) = PassSlot::of(self.checkout.files(), &run.gate, self.settings.setup.as_deref())?
        else {
            return Ok(());
        };
        if !run.passed() {
            slot.forget();
        } else if slot.read(&run.gate).is_none() && passes::is_faithful(&self.checkout, self.before)? {
            slot.remember(run);
        }
        Ok(())
    }

    fn execute(&self, gate: &Gate) -> Result<GateRun> {
        let repo = self.checkout.files().repo;
        let file_name = format!("{}.last.log", gate.name);
        let log_file = disk::scratch_folder(repo.root()?, layout::TMP, "gate-logs")?.join(&file_name);
        let lease = Lease::for_processes(repo);
        let prepare = |shell: &mut Command| {
            shell.env(lease.mark(), process::STEP);
            if let Some(mark) = &self.settings.mark {
                shell.env(mark, process::STEP);
            }
        };
        let execution = Execution {
            log_file,
            log_name: format!("{}/gate-logs/{file_name}", layout::TMP),
            time_limit: self.time_limit,
            role: ChildRole::Gate,
            sandbox: self.settings.sandbox.as_ref(),
            prepare: &prepare,
            watch: &mut |chunk| {
                if let Some(show) = self.settings.live {
                    show(chunk);
                }
            },
        };
        let run = super::run(gate, &self.checkout, execution)?;
        if let ending @ Ending::Interrupted(_) = run.ending {
            return interrupted(format!("the gate {ending}"));
        }
        Ok(run)
    }
}
