//! The one function that runs a gate.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use super::checkout::Checkout;
use super::definition::Gate;
use super::lines;
use super::output::{GateOutput, GateRun};
use super::plan::GatePlan;
use super::reading::Reading;
use crate::ecosystem;
use crate::finding::{Context, Result};
use crate::process::{self, ChildRole, OutputFile};
use crate::results::Names;
use crate::sandbox::{Confinement, Sandbox};

/// What differs between the callers of [`run`].
pub struct Execution<'a> {
    /// Whatever is there is replaced.
    pub log_file: PathBuf,
    /// What messages call that file.
    pub log_name: String,
    pub time_limit: Duration,
    pub role: ChildRole,
    pub sandbox: Option<&'a Sandbox>,
    /// Adds the caller's own variables.
    pub prepare: &'a dyn Fn(&mut Command),
    /// Gets the output as it comes, and an empty chunk at its end.
    pub watch: &'a mut dyn FnMut(&[u8]),
}

/// Runs a gate at the top of a checkout. The caller decides what an interruption means.
pub fn run(gate: &Gate, checkout: &Checkout, mut execution: Execution) -> Result<GateRun> {
    let plan = GatePlan::of(&gate.command, checkout.files())?;
    checkout.files().repo.learn_secrets();
    let run = run_once(gate, &plan, checkout, &mut execution)?;
    if !run.refused_to_name_tests {
        return Ok(run);
    }
    tracing::debug!("a runner refused the request to name its tests, so the gate runs without it");
    let unasked = Gate { names: Names::AsPrinted, ..gate.clone() };
    Ok(run_once(&unasked, &plan, checkout, &mut execution)?.of(gate))
}

fn run_once(gate: &Gate, plan: &GatePlan, checkout: &Checkout, execution: &mut Execution) -> Result<GateRun> {
    let mut shell = process::shell(&lines::stopping_at_first_failure(&gate.command)?, checkout.directory());
    shell.envs(ecosystem::ALL.iter().flat_map(|it| it.output.variables).copied());
    (execution.prepare)(&mut shell);
    shell.envs(gate.env.clone());
    checkout.make_ready_for(plan, &mut shell)?;

    let reading = Reading::start(plan, gate.names, &mut shell)?;
    let own = Vec::from_iter([checkout.directory()].into_iter().chain(reading.folder()));
    let mut confinement =
        execution.sandbox.map(|sandbox| sandbox.around_gate(&mut shell, &own)).transpose()?;
    let mut output = GateOutput::new(gate, reading);
    // A gate that prints nothing still gets a log, since its findings point there.
    let mut log = OutputFile::replacing(execution.log_file.clone())
        .trying_to(format_args!("write {}", execution.log_name))?;
    tracing::debug!(gate = gate.name, directory = %checkout.directory().display(), "running a gate");
    let ending = process::supervise(shell, execution.role, Some(execution.time_limit), |stream, chunk| {
        output.push(stream, chunk);
        log.push(chunk);
        confinement.iter_mut().for_each(|confinement| confinement.watch(chunk));
        (execution.watch)(chunk);
    });
    (execution.watch)(b"");
    // The gate may have written a `.env` file.
    checkout.files().repo.learn_new_secrets();
    let ending = ending.trying_to("run the gate")?;
    log.finish().trying_to(format_args!("write {}", execution.log_name))?;
    if let (true, Ok(work_tree)) = (checkout.is_temporary(), checkout.files().repo.root()) {
        checkout.withheld().compare(work_tree, checkout.directory());
    }
    let mut run = output.finish(ending, execution.log_name.clone(), plan, checkout)?;
    run.refused_write = confinement.and_then(Confinement::refusal);
    Ok(run)
}
