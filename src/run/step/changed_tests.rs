//! A gate that is green only because its tests were silenced is red.

use std::cell::RefCell;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use super::StepRunner;
use crate::authority::audits;
use crate::finding::Finding;
use crate::gate::{self, Checkout, Gate, GateRun, Withheld};
use crate::git::{Oid, Snapshot};
use crate::run::directory::RunProgress;
use crate::run::event::RunEvent;
use crate::run::governance::Governance;
use crate::run::interrupt::Interruptible;
use crate::run::journal::Journal;
use crate::verify::changed_tests::{self, GateCase, TestsJudge};

/// A gate's pass, and how it was run.
pub struct Green<'a, 'r> {
    pub run: &'a GateRun,
    pub files: &'a Snapshot<'r>,
    /// It is never started. The gate gets its variables.
    pub shell: &'a Command,
    pub timeout: Duration,
    pub withheld: Arc<Withheld>,
    /// Prepares a temporary checkout.
    pub setup: Option<&'a str>,
}

impl StepRunner<'_> {
    /// Lets the base's tests judge the work, and returns the errors. Warnings go to the journal.
    pub(super) fn judge_tests(
        &self,
        journal: &mut Journal,
        governance: &Governance,
        green: &Green,
    ) -> Interruptible<Vec<Finding>> {
        let (repo, progress) = (green.files.repo, journal.progress().clone());
        let start = progress.compared_with();
        let question = (green.run.gate.command.clone(), start, gate::fingerprint(green.files)?);
        // An earlier answer may rest on packages that an agent has changed.
        if self.sound_tests.borrow().as_ref() == Some(&question) && !green.withheld.has_changed_packages {
            return Ok(Vec::new());
        }
        let findings = if governance.mission().is_some() {
            self.compare_under_mission(journal, governance, &progress, green)?
        } else {
            let context = self.context;
            let allowed =
                [&context.manifest.may_change_tests[..], &context.settings.may_change_tests[..]].concat();
            let case =
                GateCase::without_mission(repo.snapshot(start)?, green.files, &green.run.gate, &allowed)?;
            self.compare(journal, &case, progress.tip.0, green)?
        };
        for finding in &findings {
            journal.note(finding.message_with_code());
        }
        let errors = Vec::from_iter(findings.into_iter().filter(Finding::is_error));
        if errors.is_empty() {
            self.sound_tests.replace(Some(question));
        }
        Ok(errors)
    }

    fn compare_under_mission(
        &self,
        journal: &mut Journal,
        governance: &Governance,
        progress: &RunProgress,
        green: &Green,
    ) -> Interruptible<Vec<Finding>> {
        let change = governance.change(green.files.repo, progress, None, progress.stage.merging());
        let Some(change) = change.transpose()? else { return Ok(Vec::new()) };
        let (authority, mission) = (&change.authority, change.authority.sole_mission()?);
        if audits::auditor(authority, &mission)?.is_some() {
            return Ok(Vec::new());
        }
        let case = GateCase::under_mission(authority, &[&mission], &mission, &green.run.gate)?;
        // The gate has left its own files in the work tree since.
        let case = GateCase { subject: green.files, ..case };
        let findings = self.compare(journal, &case, progress.tip.0, green)?;
        // No agent can repair what may be honest. The verify before landing has it wait for an audit.
        let soften = |finding: Finding| {
            if changed_tests::may_be_honest(&finding) { finding.into_warning() } else { finding }
        };
        Ok(findings.into_iter().map(soften).collect())
    }

    fn compare<'r>(
        &self,
        journal: &mut Journal,
        case: &GateCase<'_, 'r>,
        head: Oid,
        green: &Green,
    ) -> Interruptible<Vec<Finding>> {
        let journal = RefCell::new(journal);
        let run_on = |files: &Snapshot<'r>, gate: &Gate| -> Interruptible<GateRun> {
            self.run_elsewhere(
                &mut journal.borrow_mut(),
                &Checkout::temporary(files, head, &green.withheld)?,
                gate,
                green,
            )
        };
        let judgement = TestsJudge::new(case, green.run, &run_on)?.compare()?;
        Ok(judgement.unwrap_or_default().findings)
    }

    /// Lets the failures pass that a gate hides behind exit code 0, if the gate does the same where the run began.
    pub(super) fn tolerate_as_base(&self, journal: &mut Journal, green: &Green) -> Interruptible<GateRun> {
        green.run.clone().tolerating_those_of(|| {
            let progress = journal.progress();
            let checkout = Checkout::temporary(
                &green.files.repo.snapshot(progress.compared_with())?,
                progress.tip.0,
                &green.withheld,
            )?;
            self.run_elsewhere(journal, &checkout, &green.run.gate.at_base(), green)
        })
    }

    /// Runs `gate` in a new checkout, as `green` was run. If the set-up fails there, that is the result.
    fn run_elsewhere(
        &self,
        journal: &mut Journal,
        checkout: &Checkout,
        gate: &Gate,
        green: &Green,
    ) -> Interruptible<GateRun> {
        let message = format!("running the gate again, to compare with the base's tests ({})", gate.name);
        journal.watcher().event(&RunEvent::Note { message });
        match self.set_up_elsewhere(journal, checkout, green.setup, green.shell, green.timeout)? {
            Some(failed) => Ok(failed),
            None => self.supervisor.run_extra_gate(journal, gate, checkout, green.shell, green.timeout),
        }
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
        let run = self.supervisor.run_extra_gate(
            journal,
            &Gate::plain("setup", command),
            checkout,
            shell,
            timeout,
        )?;
        Ok((!run.passed()).then_some(run))
    }
}
