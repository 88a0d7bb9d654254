//! A gate that is green only because its tests were silenced or disarmed is red.

use std::cell::RefCell;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use super::StepRunner;
use crate::authority::audits;
use crate::finding::{Code, Finding, Result, fail};
use crate::gate::{Checkout, Gate, GateRun, Reuse, SideRun, SideRunner, Store, Withheld};
use crate::git::Snapshot;
use crate::run::event::RunEvent;
use crate::run::governance::Governance;
use crate::run::interrupt::Interruptible;
use crate::run::journal::Journal;
use crate::verify::changed_tests::{self, GateCase, Host};

const COMPARING: &str = "comparing tests";

/// A gate's result, and how it was run.
#[derive(Clone)]
pub struct GateTrial<'a, 'r> {
    pub run: &'a GateRun,
    pub files: &'a Snapshot<'r>,
    /// It is never started. The gate gets its variables.
    pub shell: &'a Command,
    pub timeout: Duration,
    pub withheld: Arc<Withheld>,
    /// The ignored files that steps and `setup` have made. The last gates do without them, so a comparison does too.
    pub made_by_steps: Vec<PathBuf>,
    /// The packages that a temporary checkout borrows are as an agent has left them.
    pub has_agents_packages: bool,
    /// Prepares a temporary checkout.
    pub setup: Option<&'a str>,
}

impl StepRunner<'_> {
    /// Lets the base's tests judge the work. The findings go to the journal too.
    pub(super) fn judge_tests<'r>(
        &self,
        journal: &mut Journal,
        governance: &Governance,
        trial: &GateTrial<'_, 'r>,
    ) -> Interruptible<Vec<Finding>> {
        let (repo, progress) = (trial.files.repo, journal.progress().clone());
        let compare = |journal: &mut Journal, case: &GateCase<'_, 'r>| {
            let judgement =
                self.with_host(journal, trial, COMPARING, self.context.settings.reuse, |host| {
                    changed_tests::compare(case, trial.run, host)
                })?;
            Interruptible::Ok(judgement.unwrap_or_default().findings)
        };
        let findings = if governance.mission().is_some() {
            let change = governance.change(repo, &progress, None, progress.stage.merging())?;
            let (authority, mission) = (&change.authority, change.authority.sole_mission()?);
            if audits::auditor(authority, &mission)?.is_some() {
                return Ok(Vec::new());
            }
            let case = GateCase::under_mission(authority, &[&mission], &mission, &trial.run.gate)?;
            // The gate has left its own files in the work tree since.
            let findings = compare(journal, &GateCase { subject: trial.files, ..case })?;
            // No agent can repair what may be honest. The verify before landing has it wait for an audit.
            let soften = |finding: Finding| {
                if changed_tests::may_be_honest(&finding) { finding.into_warning() } else { finding }
            };
            findings.into_iter().map(soften).collect()
        } else {
            let context = self.context;
            let allowed =
                [&context.manifest.may_change_tests[..], &context.settings.may_change_tests[..]].concat();
            let start = repo.snapshot(progress.compared_with())?;
            compare(journal, &GateCase::without_mission(start, trial.files, &trial.run.gate, &allowed)?)?
        };
        findings.iter().for_each(|finding| journal.note(finding.message_with_code()));
        Ok(findings)
    }

    /// Lets the failures pass that a gate hides behind exit code 0, if the gate does the same where the run began.
    pub(super) fn tolerate_as_base(
        &self,
        journal: &mut Journal,
        trial: &GateTrial,
    ) -> Interruptible<GateRun> {
        trial.run.clone().tolerating_those_of(|| {
            let base = trial.files.repo.snapshot(journal.progress().compared_with())?;
            self.with_host(journal, trial, COMPARING, self.context.settings.reuse, |host| {
                (host.run)(&SideRun::at_base(&base, &trial.run.gate.at_base()))
            })
        })
    }

    /// Gives `work` a way to run the gate on other files, as `trial` was run. Each run is announced with `purpose`.
    pub(super) fn with_host<'r, T>(
        &self,
        journal: &mut Journal,
        trial: &GateTrial<'_, 'r>,
        purpose: &str,
        reuse: Reuse,
        work: impl FnOnce(&Host<'_, 'r>) -> Result<T>,
    ) -> Interruptible<T> {
        let progress = journal.progress();
        let before = trial.files.repo.snapshot(progress.compared_with())?;
        let conditions =
            trial.has_agents_packages.then(|| format!("the packages of {}", self.context.run_dir.name));
        let sides = SideRunner::new(progress.tip.0, &before, &trial.withheld, Store { reuse, conditions });
        let sides = &sides.leaving_out(&trial.made_by_steps);
        let (journal, interrupt) = (RefCell::new(journal), RefCell::new(None));
        let execute = |side: &SideRun, checkout: &Checkout| {
            let journal = &mut **journal.borrow_mut();
            let message = format!("{purpose}: running {}", side.about);
            journal.watcher().event(&RunEvent::Note { message });
            let GateTrial { shell, timeout, setup, .. } = *trial;
            let gate = side.gate;
            let failed_setup = self.set_up_elsewhere(journal, checkout, setup, shell, timeout);
            let run = failed_setup.and_then(|failed| match failed {
                Some(failed) => Ok(failed),
                None => self.supervisor.run_gate(journal, &gate.name, gate, checkout, shell, timeout),
            });
            // The comparison knows only errors, so a pause travels beside one.
            run.or_else(|stop| {
                interrupt.replace(Some(stop));
                fail(Code::Interrupted, "the comparison of tests was stopped", "resume the run")
            })
        };
        let result =
            work(&Host { sides, run: &|side| sides.run(side, &execute), has_setup: trial.setup.is_some() });
        interrupt.take().map_or(result.map_err(Into::into), Err)
    }

    /// Runs `setup` in a temporary checkout, and returns its result if it fails.
    pub(super) fn set_up_elsewhere(
        &self,
        journal: &mut Journal,
        checkout: &Checkout,
        setup: Option<&str>,
        shell: &Command,
        timeout: Duration,
    ) -> Interruptible<Option<GateRun>> {
        let Some(command) = setup else { return Ok(None) };
        checkout.check_setup(command)?;
        let setup = Gate::plain("setup", command);
        let run = self.supervisor.run_gate(journal, &setup.name, &setup, checkout, shell, timeout)?;
        Ok((!run.passed()).then_some(run))
    }
}
