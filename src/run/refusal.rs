//! Stopping a run whose work is refused, with the findings where the next agent and the operator will read them.

use super::context::{RunContext, StepInput};
use super::governance::Governance;
use super::interrupt::{Halt, Interruptible};
use super::journal::Journal;
use super::leaks;
use super::work_tree::WorkTree;
use crate::finding::{Finding, Result};
use crate::pattern::syntax::StopClass;
use crate::report::text as render;

pub(super) fn write_findings(context: &RunContext, findings: &[Finding]) -> Result<()> {
    context.write_step_input(StepInput::Findings, render::plain_findings(findings).as_bytes())
}

/// Writes out the findings, and returns the halt that points to them.
pub(super) fn refuse(context: &RunContext, findings: &[Finding], next_step: &str) -> Result<Halt> {
    write_findings(context, findings)?;
    let first_error = findings.iter().find(|finding| finding.is_error());
    let note = format!(
        "the work is refused, and does not land: {}; all findings are in {}; {next_step}",
        first_error.map(Finding::message_with_code).unwrap_or_default(),
        context.step_input_path(StepInput::Findings).display()
    );
    Ok(Halt::Blocked(StopClass::Gate, note))
}

/// Stops a run without a mission before it commits what verify would refuse.
pub(super) fn stop_if_unlawful(
    context: &RunContext,
    journal: &Journal,
    work_tree: &WorkTree,
    governance: &Governance,
) -> Interruptible<()> {
    let findings = governance.objections_without_mission(work_tree.repo(), journal.progress())?;
    if findings.is_empty() {
        return Ok(());
    }
    let mend = format!("undo that in {}, and resume", context.root.display());
    Err(refuse(context, &findings, &governance.advice(&findings).unwrap_or(mend))?.into())
}

/// Stops a run before it commits a secret, which no later commit could take back.
pub(super) fn stop_if_leaking(
    context: &RunContext,
    journal: &Journal,
    work_tree: &WorkTree,
) -> Interruptible<()> {
    let findings = leaks::in_work(work_tree.repo(), context.run_dir, journal.progress())?;
    if findings.is_empty() {
        return Ok(());
    }
    Err(refuse(context, &findings, &format!("take that out in {}, and resume", context.root.display()))?
        .into())
}
