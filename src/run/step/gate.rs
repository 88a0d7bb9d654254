//! The gate step: the checks that only read, the pre-commit hook, and then the gate's command.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use super::changed_tests::GateTrial;
use super::gate_choice::{GateChoice, Owner};
use super::runner::{StepPass, StepResult, StepRunner};
use super::supervisor::STEP_LOG;
use super::{HookEdits, briefing, work_in_inner_repositories};
use crate::finding::{self, Code, Finding};
use crate::gate::origin::Origin;
use crate::gate::{self, Checkout, Gate, GateRun, RowGate};
use crate::git::Snapshot;
use crate::law::disk;
use crate::pattern::syntax::StepKind;
use crate::report::text as render;
use crate::run::context::StepInput;
use crate::run::directory::{ClosingGate, RunProgress, Stage};
use crate::run::event::RunEvent;
use crate::run::governance::Governance;
use crate::run::interrupt::Interruptible;
use crate::run::journal::Journal;
use crate::run::work_tree::WorkTree;
use crate::run::{config, leaks};
use crate::text;
use crate::verify::Guard;

pub struct GateStep {
    pub choice: GateChoice,
    /// It is never started. The gate gets its variables.
    pub shell: Command,
    pub timeout: Duration,
    pub has_outputs: bool,
}

/// Tells whoever repairs a red gate why it may be green in the work tree.
pub fn hidden_files_warning(hidden: &[PathBuf]) -> Option<Finding> {
    let hidden = text::list_paths(hidden);
    if hidden.is_empty() {
        return None;
    }
    let message = format!("the gate ran without {hidden}, which no commit will hold");
    let hint = format!(
        "keep the work in files that git does not ignore, and put a file in each folder that it needs; a package must be declared in the project's manifest, and left as it was installed; what has to be built first belongs in the gate, or in `setup` of {}",
        config::PATH
    );
    Some(Finding::new(Code::GateFailed, message, hint).into_warning())
}

impl StepRunner<'_> {
    pub(super) fn run_gate_step(
        &mut self,
        step: GateStep,
        journal: &mut Journal,
        work_tree: &mut WorkTree,
        governance: &Governance,
    ) -> Interruptible<StepResult> {
        let is_patterns_own = journal.progress().stage == Stage::Work;
        let mut findings = work_in_inner_repositories(self.context, journal.progress(), work_tree)?;
        findings.extend(leaks::in_work(work_tree.repo(), self.context.run_dir, journal.progress())?);
        let mut hints = Vec::new();
        if findings.is_empty() {
            match governance.guard(work_tree.repo(), journal.progress())? {
                Guard::Refused(errors) => findings = errors,
                Guard::Approved(errors) => {
                    findings = errors;
                    findings.extend(self.run_commit_hook(journal, work_tree, governance, HookEdits::Kept)?);
                    // A hook may format files, and the gate is to see them as they will be committed.
                    work_tree.capture(journal, "After the pre-commit hook")?;
                    let (run, warning) = self.run_or_reuse(&step, journal, work_tree)?;
                    findings.extend(run.findings());
                    // Running the gate again would overwrite the step's outputs.
                    if findings.iter().all(|finding| !finding.is_error()) && !step.has_outputs {
                        let files = work_tree.files(journal.progress())?;
                        let trial = self.trial(&run, &files, &step, work_tree);
                        let about_tests = self.judge_tests(journal, governance, &trial)?;
                        let shown = render::plain_findings(about_tests.iter().filter(|it| !it.is_error()));
                        self.context.write_step_input(StepInput::Warnings, shown.as_bytes())?;
                        findings.extend(about_tests);
                    }
                    if !run.passed() {
                        hints.extend(warning);
                    }
                    if !run.passed() && !step.has_outputs && !step.choice.needs_step {
                        let files = work_tree.files(journal.progress())?;
                        hints.extend(self.look_into(journal, &self.trial(&run, &files, &step, work_tree))?);
                    }
                    if !findings.iter().any(Finding::is_error) {
                        findings.extend(self.run_criteria(&step, journal, work_tree, governance)?);
                    }
                }
            }
        }
        findings.retain(Finding::is_error);
        let failure = summary(&findings);
        findings.extend(hints);

        if is_patterns_own {
            let GateChoice { gate, owner, needs_step } = step.choice;
            let mut closing = None;
            if failure.is_none() && owner != Owner::Project && !needs_step && !step.has_outputs {
                work_tree.capture(journal, "After the gate")?;
                let files = gate::fingerprint(&work_tree.files(journal.progress())?)?;
                closing = Some(ClosingGate { command: gate.command, files });
            }
            journal.progress_mut().landing.closing_gate = closing;
        }
        let shown = render::plain_findings(&findings);
        self.context.write_step_input(StepInput::Findings, shown.as_bytes())?;
        if !findings.is_empty() {
            let copy = format!("{}/{}", journal.step_folder(), StepInput::Findings.file_name());
            disk::write(&self.context.run_dir.folder, &copy, &shown)?;
        }
        Ok(StepResult::from_failure(failure))
    }

    /// Also returns a warning if the gate did not get to see some ignored files.
    fn run_or_reuse(
        &mut self,
        step: &GateStep,
        journal: &mut Journal,
        work_tree: &mut WorkTree,
    ) -> Interruptible<(GateRun, Option<Finding>)> {
        let GateChoice { gate, owner, .. } = &step.choice;
        let progress = journal.progress();
        let fingerprint = gate::fingerprint(&work_tree.files(progress)?)?;
        // A pattern's own command may test anything, such as a step's output or the time.
        let is_reusable = *owner != Owner::Pattern && !step.has_outputs;
        if is_reusable && let Some(pass) = self.pass_on(gate, owner, &fingerprint) {
            journal.note("the gate has just passed on these files, so it does not run again");
            return Ok((pass, None));
        }
        // A declared output is a result of the run, and so is kept as an agent's work is.
        work_tree.watch_gate_step(if step.has_outputs { Origin::Agent } else { Origin::Gate })?;
        let files = work_tree.files(progress)?;
        let checkout =
            if step.has_outputs { Checkout::in_place(&files)? } else { checkout_of(&files, progress)? };
        let run = self.run_in(gate, &checkout, step, journal, work_tree)?;
        self.last_pass = None;
        if is_reusable && run.passed() {
            self.last_pass = Some(StepPass { owner: owner.clone(), files: fingerprint, run: run.clone() });
        }
        Ok((run, hidden_files_warning(checkout.hidden())))
    }

    fn run_in(
        &self,
        gate: &Gate,
        checkout: &Checkout,
        step: &GateStep,
        journal: &mut Journal,
        work_tree: &WorkTree,
    ) -> Interruptible<GateRun> {
        let run = self.supervisor.run_gate(journal, STEP_LOG, gate, checkout, &step.shell, step.timeout)?;
        if step.has_outputs {
            // Such a step may run tests only to collect their failures for the next.
            return Ok(run.clone().tolerating(&run.tests));
        }
        self.tolerate_as_base(journal, &self.trial(&run, checkout.files(), step, work_tree))
    }

    fn trial<'g, 'r>(
        &'g self,
        run: &'g GateRun,
        files: &'g Snapshot<'r>,
        step: &'g GateStep,
        work_tree: &WorkTree,
    ) -> GateTrial<'g, 'r> {
        let setup = self.context.config.setup.as_deref();
        let (made_by_steps, has_agents_packages) =
            (work_tree.made_by_steps(), work_tree.has_changed_packages());
        let (shell, timeout) = (&step.shell, step.timeout);
        GateTrial {
            run,
            files,
            shell,
            timeout,
            withheld: Arc::default(),
            made_by_steps,
            has_agents_packages,
            setup,
        }
    }

    /// The findings of the first row whose own command fails. An early task need not meet every criterion, so
    /// they are asked only of the last, where the pattern can still have them repaired.
    fn run_criteria(
        &self,
        step: &GateStep,
        journal: &mut Journal,
        work_tree: &mut WorkTree,
        governance: &Governance,
    ) -> Interruptible<Vec<Finding>> {
        let progress = journal.progress();
        let tasks = progress.position.tasks_in_progress();
        let is_last_task = !tasks.is_empty() && tasks.iter().all(|task| task.number == task.count);
        if !is_last_task || step.choice.owner == Owner::Pattern || governance.mission().is_none() {
            return Ok(Vec::new());
        }
        work_tree.watch(Origin::Gate)?;
        let repo = work_tree.repo();
        let change = governance.change(repo, progress, None, None)?;
        let mission = change.authority.sole_mission()?;
        let rows = RowGate::all_of(&mission.approved.mission);
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let checkout = checkout_of(&work_tree.files(progress)?, progress)?;
        for row in rows {
            let run = self.run_in(&row.gate, &checkout, step, journal, work_tree)?;
            if !run.passed() {
                return Ok(row.findings(&run));
            }
        }
        Ok(Vec::new())
    }

    fn pass_on(&self, gate: &Gate, owner: &Owner, files: &str) -> Option<GateRun> {
        let pass = self.last_pass.as_ref()?;
        let is_same = pass.owner == *owner && pass.files == files && pass.run.gate.asks_the_same_as(gate);
        is_same.then(|| pass.run.clone())
    }

    /// The last gate step's result, if it was a pass of the mission's or the project's `gate` on `files`.
    pub fn pass_of(&self, gate: &Gate, files: &Snapshot) -> finding::Result<Option<GateRun>> {
        Ok(self.pass_on(gate, &Owner::Project, &gate::fingerprint(files)?))
    }

    /// Runs gates outside any step of a pattern, and returns why the first that is red is so. `setup` prepares each
    /// temporary checkout.
    pub fn run_last_gates(
        &self,
        journal: &mut Journal,
        governance: &Governance,
        gates: impl Iterator<Item = Gate>,
        checkout: &Checkout,
        setup: Option<&str>,
    ) -> Interruptible<Vec<Finding>> {
        let shell = &briefing::run_shell(self.context, governance.mission(), "");
        let timeout = self.timeout(StepKind::Gate, governance);
        if checkout.is_temporary()
            && let Some(failed) = self.set_up_elsewhere(journal, checkout, setup, shell, timeout)?
        {
            return Ok(failed.findings());
        }
        for gate in gates {
            let command = text::shorten(gate.command.trim(), 200);
            let message = format!("running `{command}` on the commit that is to land");
            journal.watcher().event(&RunEvent::Note { message });
            let run = self.supervisor.run_gate(journal, STEP_LOG, &gate, checkout, shell, timeout)?;
            let withheld = checkout.withheld().clone();
            let (files, made_by_steps) = (checkout.files(), Vec::new());
            let trial = GateTrial {
                run: &run,
                files,
                shell,
                timeout,
                withheld,
                made_by_steps,
                has_agents_packages: false,
                setup,
            };
            let run = self.tolerate_as_base(journal, &trial)?;
            let findings = if run.passed() {
                let findings = self.judge_tests(journal, governance, &GateTrial { run: &run, ..trial })?;
                findings.into_iter().filter(Finding::is_error).collect()
            } else if self.context.gate_is_extra()
                && self.context.config.gate.as_ref() == Some(&gate.command)
                && journal
                    .progress()
                    .landing
                    .closing_gate
                    .as_ref()
                    .is_none_or(|closing| closing.command != gate.command)
                && self.was_red_everywhere(journal, &GateTrial { run: &run, ..trial })?
            {
                journal.note(format!(
                    "`{command}` is red without the run's work too, so it does not judge that"
                ));
                journal.progress_mut().landing.is_unjudged_by_gate = true;
                Vec::new()
            } else {
                run.findings()
            };
            if !findings.is_empty() {
                return Ok(findings);
            }
        }
        Ok(Vec::new())
    }

    /// The time limit of a step that sets none of its own.
    pub(super) fn timeout(&self, kind: StepKind, governance: &Governance) -> Duration {
        let law_gate = governance.mission().and_then(|mission| mission.gate_time_limit);
        self.context.config.timeouts.of(kind, law_gate)
    }
}

fn checkout_of<'r>(files: &Snapshot<'r>, progress: &RunProgress) -> finding::Result<Checkout<'r>> {
    let before = files.repo.snapshot(progress.compared_with())?;
    Checkout::of_work_tree(files, progress.tip.0, &before)
}

/// One line that names the first error and counts the others.
fn summary(errors: &[Finding]) -> Option<String> {
    let (first, others) = errors.split_first()?;
    let place = match &first.location {
        Some(at) if at.line > 0 => format!("{}:{}: ", at.path, at.line),
        _ => String::new(),
    };
    let more = if others.is_empty() { String::new() } else { format!(", and {} more", others.len()) };
    Some(format!("{place}{}{more}", first.message_with_code()))
}
