//! Running one producing step: an agent, a gate or a command.

mod agent;
mod briefing;
mod changed_tests;
mod commit_hook;
mod gate;
mod gate_choice;
mod hook_checkout;
mod idleness;
mod inner_repositories;
mod instructions;
mod only_here;
mod outputs;
mod prospects;
mod runner;
mod setup;
mod supervisor;
mod verdict;

use std::time::Instant;

pub(super) use commit_hook::HookEdits;
pub(super) use gate::hidden_files_warning;
pub(super) use inner_repositories::work_in_inner_repositories;
pub(super) use outputs::read_value;
pub(super) use runner::StepRunner;

use super::brief;
use super::context::StepInput;
use super::directory::{self, RunProgress};
use super::event::{RunEvent, StepOutcome};
use super::governance::Governance;
use super::interrupt::{Halt, Interrupt, Interruptible};
use super::journal::Journal;
use super::work_tree::WorkTree;
use crate::finding::Result;
use crate::gate::origin::Origin;
use crate::pattern::machine::ActionResult;
use crate::pattern::syntax::{Producer, Step, StepKind, Work, is_review};
use briefing::Briefing;
use outputs::OutputTarget;
use runner::StepResult;

impl StepRunner<'_> {
    /// Halts if the operator, a signal or the time limit asks for that.
    pub fn halt_if_requested(&self) -> Interruptible<()> {
        self.supervisor.halt_if_requested()
    }

    /// Prepares a new work tree before its first step.
    pub fn set_up(
        &self,
        journal: &mut Journal,
        work_tree: &mut WorkTree,
        governance: &Governance,
    ) -> Interruptible<()> {
        setup::run(self.context, &self.supervisor, journal, work_tree, governance)
    }

    /// Runs the step, and makes its result the boundary. A step that halts the run is undone.
    pub fn run(
        &mut self,
        step: &Step,
        producer: &Producer,
        journal: &mut Journal,
        work_tree: &mut WorkTree,
        governance: &Governance,
    ) -> Interruptible<ActionResult> {
        let kind = producer.work.kind();
        let at = journal.progress().at.clone();
        if kind == StepKind::Agent {
            prospects::check_before_agent(self.context, step, journal, work_tree, governance)?;
            self.supervisor.admit_agent(journal.watcher())?;
            self.idleness.objection(&at).map_or(Ok(()), |reason| Err(Halt::Pause(reason)))?;
        }
        journal.watcher().event(&RunEvent::StepStarted { at: at.clone(), kind });
        let started = Instant::now();
        let boundary_before = journal.progress().position.boundary.clone();
        let (result, targets) = match outputs::prepare(self.context, journal.progress(), &producer.outputs)? {
            Ok(targets) => (self.execute(producer, &targets, journal, work_tree, governance), targets),
            Err(failure) => (Ok(StepResult::from_failure(Some(failure))), Vec::new()),
        };
        if matches!(result, Err(Interrupt::Halt(_))) {
            work_tree.roll_back(journal)?;
        }
        let StepResult { mut failure, refusal, usage } = result?;
        let duration = started.elapsed();
        work_tree.capture(journal, &format!("After {at}"))?;
        if work_tree.take_has_lost_files() {
            // The last pass may have needed one of them.
            self.last_pass = None;
        }

        let progress = journal.progress_mut();
        let mut outputs = Vec::new();
        for target in &targets {
            let value = match target.read() {
                Ok(value) => value,
                Err(problem) => {
                    failure.get_or_insert(problem);
                    None
                }
            };
            outputs.push((target.output.name.text.clone(), target.place.clone(), value));
            if target.output.values.is_empty() && target.path.is_file() {
                progress.last_written = Some(target.place.clone());
            }
        }
        // A refused tool fails the step only if the agent produced nothing, or left out a verdict.
        if let Some(tool) = refusal {
            let lacks_verdict =
                targets.iter().any(|target| !target.output.values.is_empty() && !target.path.exists());
            let did_nothing = progress.position.boundary == boundary_before
                && targets.iter().all(|target| !target.path.exists());
            if lacks_verdict || did_nothing {
                failure.get_or_insert(format!("the harness refused the agent a tool: {tool}"));
            }
        }
        if failure.is_none() && step.accepts_plan() {
            progress.plan.clear();
        }
        progress.tally.steps += 1;
        let has_changed_files = progress.position.boundary != boundary_before;
        let result = idleness::result_of(journal, kind, failure.as_deref(), &targets)?;
        // An agent that cannot start has had no chance, and has a limit of its own.
        if kind != StepKind::Agent || has_changed_files || !self.supervisor.has_failed_at_once() {
            self.idleness.count(&at, kind, has_changed_files, result);
        }

        let log = supervisor::log_file(journal, supervisor::STEP_LOG);
        journal.record(RunEvent::StepFinished {
            at,
            kind,
            outcome: StepOutcome::of(kind, failure.as_deref()),
            reason: failure.clone(),
            values: outputs
                .iter()
                .filter_map(|(name, _, value)| Some((name.clone(), value.clone()?)))
                .collect(),
            duration_ms: duration.as_millis() as u64,
            usage,
            log: self.context.run_dir.folder.join(&log).exists().then_some(log),
        });
        Ok(ActionResult::Produced { failure, outputs })
    }

    fn execute(
        &mut self,
        producer: &Producer,
        targets: &[OutputTarget],
        journal: &mut Journal,
        work_tree: &mut WorkTree,
        governance: &Governance,
    ) -> Interruptible<StepResult> {
        let context = self.context;
        self.write_diff(producer, journal.progress(), work_tree)?;
        let timeout = producer.timeout.unwrap_or(self.timeout(producer.work.kind(), governance));
        let briefing = Briefing::new(context, journal.progress(), governance.mission(), producer, targets);
        match &producer.work {
            Work::Command { run } => {
                // A command may change what a gate depends on and no commit holds, such as a build.
                self.last_pass = None;
                let shell = briefing.shell(run);
                let ending = self.supervisor.run(journal, shell, timeout)?;
                Ok(StepResult::from_failure(ending.failure()))
            }
            Work::Gate { command } => {
                let choice =
                    gate_choice::choose(context, journal.progress(), governance.mission(), command.as_ref())?;
                let step = gate::GateStep {
                    choice,
                    shell: briefing.shell(""),
                    timeout,
                    has_outputs: !targets.is_empty(),
                };
                self.run_gate_step(step, journal, work_tree, governance)
            }
            Work::Agent { prompt, text, .. } => {
                let prompt = match briefing.prompt(prompt, text) {
                    Ok(prompt) => prompt,
                    Err(failure) => return Ok(StepResult::from_failure(Some(failure))),
                };
                let progress = journal.progress();
                let is_reviewer =
                    producer.diff.is_some() || is_review(&progress.at.step, prompt.id.as_deref());
                if is_reviewer {
                    brief::write_for_reviewer(context, progress, work_tree.repo(), governance)?;
                }
                let step = agent::AgentStep::new(context, &briefing, prompt, is_reviewer, timeout)?;
                work_tree.watch(Origin::Agent)?;
                step.with_variables(governance.agent_variables()).run(&mut self.supervisor, journal)
            }
        }
    }

    /// Writes what has changed since the step that `diff` names, if the step asks for that.
    fn write_diff(&self, producer: &Producer, progress: &RunProgress, work_tree: &WorkTree) -> Result<()> {
        let Some(since) = &producer.diff else { return Ok(()) };
        let (scope, _) = progress.position.scope();
        let earlier = scope.boundaries.get(&since.text).unwrap_or(&progress.position.boundary);
        let earlier = directory::commit_of(earlier)?;
        let earlier = progress
            .work_before_entry
            .filter(|work| work.after.0 == earlier)
            .map_or(earlier, |work| work.before.0);
        let patch = work_tree.repo().patch(earlier, progress.boundary()?)?;
        self.context.write_step_input(StepInput::Diff, &patch)
    }
}
