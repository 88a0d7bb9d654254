//! The gate passes on the subject, now.

use super::{Input, audit};
use crate::ecosystem;
use crate::finding::{Code, Finding, Result};
use crate::gate::{Gate, GatePlan, GateRun, SideRun};
use crate::verify::{Check, Detail, GateMode, Outcome, Standing, StandingGate, standing_gate};

pub fn check(input: &Input) -> Result<Option<Outcome>> {
    let Some((mission, report)) = input.mission else { return check_without_mission(input) };
    let is_unfinished = report.standing == Standing::Unfinished;
    let reason = is_unfinished.then_some("the work is still in progress");
    if let Some(reason) = reason.or_else(|| reason_to_skip(input, report.is_approved())) {
        return Ok(Some(Outcome::skipped(Check::Gate, reason)));
    }
    let run = input.gates.run(&Gate::of(&mission.approved.mission))?;
    let mut findings = run.findings();
    findings.extend(changed_scripts(input, &Vec::from_iter(mission.approved.mission.commands()))?);
    let unchecked = run.unchecked().map(Detail::Unchecked);
    Ok(Some(Outcome::of(Check::Gate, findings).with([Detail::Gate(Box::new(run))]).with(unchecked)))
}

fn reason_to_skip(input: &Input, is_approved: bool) -> Option<&'static str> {
    match input.options.gates {
        GateMode::Server => Some("a server runs none of a branch's code"),
        GateMode::Skip => Some("not asked for"),
        GateMode::Run if input.report.law_holds() && is_approved => None,
        GateMode::Run => Some("it runs only once the mission and the rules are as a Planner approved them"),
    }
}

fn check_without_mission(input: &Input) -> Result<Option<Outcome>> {
    let asked = &input.options.standing_gate;
    if !input.open.is_empty() {
        let note = "--gate-command was not run, since a mission names its own gate".to_owned();
        let is_given = matches!(asked, StandingGate::Given(_));
        return Ok(is_given.then(|| Outcome::of(Check::Gate, Vec::new()).with([Detail::Unchecked(note)])));
    }
    // Work that lacks a mission which it needs has failed, and that mission will bring its own gate.
    let lacks_a_mission = input.report.shared.iter().any(|it| it.check == Check::Scope && it.failed());
    let chosen = if lacks_a_mission { None } else { standing_gate::choose(input.change, asked)? };
    let Some(mut chosen) = chosen else { return Ok(None) };
    if chosen.is_empty() {
        let note = "no test was run, since no test command was found; name one with `--gate-command`";
        return Ok(Some(
            Outcome::skipped(Check::Gate, "none was found").with([Detail::Unchecked(note.into())]),
        ));
    }
    let mut outcome =
        Outcome { skipped: reason_to_skip(input, true), ..Outcome::of(Check::Gate, Vec::new()) };
    for chosen in chosen.iter_mut().filter(|_| outcome.skipped.is_none()) {
        let run = chosen.run.insert(input.gates.run(&chosen.gate)?);
        let is_a_guess = !input.authority.is_governed && *asked == StandingGate::Found;
        outcome.findings.extend(if is_a_guess && !run.passed() {
            explain_a_guess(input, run)?
        } else {
            run.findings()
        });
        outcome.details.extend(run.unchecked().map(Detail::Unchecked));
    }
    if outcome.skipped.is_none() && audit::auditor_without_mission(input)?.is_none() {
        let commands = Vec::from_iter(chosen.iter().map(|it| &*it.gate.command));
        outcome.findings.extend(changed_scripts(input, &commands)?);
    }
    Ok(Some(outcome.with(chosen.into_iter().map(|it| Detail::StandingGate(Box::new(it))))))
}

/// Nobody has confirmed this gate, or that it was green before. So its failure may not be the change's.
fn explain_a_guess(input: &Input, run: &GateRun) -> Result<Vec<Finding>> {
    let at_base =
        input.gates.run_side(&SideRun::at_base(&input.authority.at_merge_base, &run.gate.at_base()))?;
    let mut findings = run.findings();
    let Some(first) = findings.first_mut().filter(|_| !at_base.passed()) else { return Ok(findings) };
    if run.ending.is_failure_to_start() && at_base.ending.is_failure_to_start() {
        first.code = Code::TestsNotCompared;
        first.message =
            format!("the gate `{}` needs a program that is missing, so no test was run", run.gate.command);
        first.hint =
            "install the project's dependencies, or name another gate with `--gate-command`".to_owned();
    } else if run.tests.fails_only_as(&at_base.tests) {
        first.hint += "; it fails at the base too, so if the project runs its tests in another way, name that with `--gate-command`";
    }
    Ok(findings)
}

/// Scope may allow a change to the gate's own script, but whoever audits should know of it.
fn changed_scripts(input: &Input, commands: &[&str]) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    let plan_on = |files| GatePlan::of_all(commands, &[files]);
    let before = plan_on(&input.authority.at_merge_base)?;
    for path in
        input.change.changes.iter().map(|change| &change.path).filter(|path| before.own_files.contains(*path))
    {
        // A manifest holds much else, and tasks that the gate does not run.
        if ecosystem::manifest_at(path).is_none()
            || before.commands_in(path) != plan_on(&input.authority.subject)?.commands_in(path)
        {
            let message = format!("the change edits {path}, which decides what its own gate runs");
            let hint = "make sure that the gate still tests what it did";
            findings.push(Finding::new(Code::GateScriptChanged, message, hint).in_file(path).into_warning());
        }
    }
    Ok(findings)
}
