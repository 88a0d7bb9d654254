//! Which command a gate step runs, and whose it is.

use crate::gate::Gate;
use crate::pattern::machine::{RunPath, Value, variable_name};
use crate::pattern::syntax::{ParameterKind, StopClass, ValueSlot};
use crate::run::config;
use crate::run::context::RunContext;
use crate::run::directory::RunProgress;
use crate::run::governance::MissionTerms;
use crate::run::interrupt::Halt;

/// `own_command` if it is not empty, else the mission's gate, else the project's.
pub fn in_force(context: &RunContext, mission: Option<&MissionTerms>, own_command: &str) -> Option<Gate> {
    if !own_command.trim().is_empty() {
        return Some(Gate::plain("gate", own_command));
    }
    match mission {
        Some(mission) => Some(mission.gate.clone()),
        None => context.config.gate.as_ref().map(|command| Gate::plain("gate", command)),
    }
}

pub fn none_is_known() -> String {
    format!(
        "the work needs a gate, and no test command was found: set `gate = \"<your tests>\"` in {}",
        config::PATH
    )
}

pub struct GateChoice {
    pub gate: Gate,
    pub owner: Owner,
    /// The command names one of the step's variables, so it means nothing outside the step.
    pub needs_step: bool,
}

/// Whose command a gate step runs.
#[derive(Clone, PartialEq)]
pub enum Owner {
    /// The mission's or the project's.
    Project,
    Task(RunPath),
    Pattern,
}

/// The gate of a step whose `command` is `slot`. A run that has none is blocked.
pub fn choose(
    context: &RunContext,
    progress: &RunProgress,
    mission: Option<&MissionTerms>,
    slot: Option<&ValueSlot>,
) -> Result<GateChoice, Halt> {
    let blocked = |note| Halt::Blocked(StopClass::Gate, note);
    let (scope, invocation) = progress.position.scope();
    let value =
        slot.map(|slot| scope.slot(slot, ParameterKind::Command, invocation)).transpose().map_err(blocked)?;
    let own_command = match value {
        Some(Value::Text(command)) => command,
        _ => String::new(),
    };
    let gate = in_force(context, mission, &own_command).ok_or_else(|| blocked(none_is_known()))?;
    let owner = match &scope.task {
        _ if in_force(context, mission, "").is_some_and(|usual| usual.command == gate.command) => {
            Owner::Project
        }
        Some(task) if task.gate.as_ref() == Some(&gate.command) => Owner::Task(task.file.clone()),
        _ => Owner::Pattern,
    };
    let own_names = scope.parameters.keys().chain(scope.outputs.keys()).map(|name| variable_name(name));
    let needs_step =
        own_names.chain(["task", "orchestration", "diff", "GANTRY_"].map(str::to_owned)).any(|name| {
            [format!("${name}"), format!("${{{name}")].iter().any(|used| gate.command.contains(used))
        });
    Ok(GateChoice { gate, owner, needs_step })
}
