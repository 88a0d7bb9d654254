//! Stops a run before an agent is paid for work that is known to have no way of landing.

use std::collections::BTreeSet;

use super::setup::{refusal, stop};
use super::{briefing, gate_choice};
use crate::gate::Checkout;
use crate::pattern::machine::Value;
use crate::pattern::syntax::{Step, StepKind, StopClass, ValueSlot, Work};
use crate::run::config;
use crate::run::context::RunContext;
use crate::run::governance::Governance;
use crate::run::interrupt::{Halt, Interruptible};
use crate::run::journal::Journal;
use crate::run::work_tree::WorkTree;

/// Stops at the start if a gate can be seen to lack something.
pub fn check_gates(
    context: &RunContext,
    journal: &Journal,
    work_tree: &WorkTree,
    governance: &Governance,
) -> Interruptible<()> {
    let works = || context.programs.work.reachable_steps().filter_map(|step| Some(&step.producer()?.work));
    if !works().any(|work| work.kind() == StepKind::Agent) {
        return Ok(());
    }
    let own_command = |work: &Work| match work {
        Work::Gate { command: Some(ValueSlot::Literal(word)) } => Some(word.text.clone()),
        Work::Gate { command: Some(ValueSlot::Reference(name)) } => {
            match context.manifest.inputs.get(&name.text) {
                Some(Value::Text(command)) => Some(command.clone()),
                _ => None,
            }
        }
        _ => None,
    };
    // The project's gate is one of the last gates, whatever the steps run.
    let usual = (!context.gate_is_extra()).then(String::new);
    let own_commands = BTreeSet::from_iter(works().filter_map(own_command).chain(usual));
    let checkout = Checkout::in_place(&work_tree.files(journal.progress())?)?;
    let shell = briefing::run_shell(context, governance.mission(), "");
    for gate in
        own_commands.iter().filter_map(|own| gate_choice::in_force(context, governance.mission(), own))
    {
        checkout.check_gate(&gate.command).map_err(|error| refusal(journal, &error))?;
        if let Some(lack) = checkout.missing_for(&gate.command, &shell) {
            let remedy = if context.manifest.in_place {
                "install it yourself, since `setup` does not run with --in-place".to_owned()
            } else {
                format!("install it in your checkout, or have `setup` in {} install it", config::PATH)
            };
            return Err(stop(
                journal,
                format!("the gate `{}` cannot run: {lack}; {remedy}, then resume", gate.command),
            ));
        }
    }
    Ok(())
}

/// `step` is the agent step that is about to start.
pub fn check_before_agent(
    context: &RunContext,
    step: &Step,
    journal: &Journal,
    work_tree: &WorkTree,
    governance: &Governance,
) -> Interruptible<()> {
    let progress = journal.progress();
    // An agent outside any task is taken to write tasks without gates, if it writes the plan.
    let task = progress.position.scope().0.task.as_ref();
    let task_has_one = task.map_or(!step.accepts_plan(), |task| task.gate.is_some());
    if gate_choice::in_force(context, governance.mission(), "").is_none()
        && journal.program().reachable_steps().any(|step| step.runs_usual_gate(task_has_one))
    {
        return Err(Halt::Blocked(StopClass::Gate, gate_choice::none_is_known()).into());
    }
    // An agent could mend any other objection.
    if progress.stage.merging().is_none() && context.manifest.reviews.is_none() {
        let findings = governance.objections_without_mission(work_tree.repo(), progress)?;
        if let Some(advice) = governance.advice(&findings) {
            return Err(crate::run::refusal::refuse(context, &findings, &advice)?.into());
        }
    }
    Ok(())
}
