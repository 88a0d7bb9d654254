//! Before work under a mission lands: its evidence, a full verify, and any audit.

use super::context::{RunContext, StepInput};
use super::directory::Progress;
use super::event::AWAITING_AUDIT;
use super::governance::Governance;
use super::interrupt::{Halt, Interruptible};
use super::journal::Journal;
use super::work_tree::{NewCommit, WorkTree};
use crate::evidence::recording;
use crate::finding::{Code, Finding, Result};
use crate::gate;
use crate::git::Repo;
use crate::law::mission::MissionId;
use crate::pattern::syntax::StopClass;
use crate::report::text as render;
use crate::text;
use crate::verify::{self, Approved, Check, Options};

enum Proof {
    Recorded,
    Refused(Vec<Finding>),
    NeedsAudit(MissionId),
    Passed,
}

/// Records and commits the evidence if there is none that holds. Otherwise runs the full verify, and
/// marks the tip as verified if it passes.
pub(super) fn verify_before_merge(
    context: &RunContext,
    journal: &mut Journal,
    work_tree: &mut WorkTree,
    governance: &Governance,
) -> Interruptible<()> {
    let findings = governance.guard(work_tree.repo(), journal.progress())?.into_errors();
    let proof = if findings.is_empty() {
        record_or_verify(context, governance, work_tree.repo(), journal.progress())
    } else {
        Ok(Proof::Refused(findings))
    };
    match proof {
        Ok(Proof::Recorded) => {
            work_tree.capture(journal, "Evidence")?;
            journal.progress_mut().is_recorded = true;
            let commit =
                NewCommit { subject: "Record the evidence", merges: None, mission: governance.mission() };
            work_tree.commit(journal, &commit)?;
            Ok(())
        }
        Ok(Proof::NeedsAudit(id)) if context.manifest.merge => {
            work_tree.roll_back(journal)?;
            Err(wait_for_audit(context, id).into())
        }
        Ok(Proof::NeedsAudit(_)) => {
            journal
                .note("the work passes a full verify; its tier asks a human to audit it before it is merged");
            Ok(mark_verified(journal, work_tree)?)
        }
        Ok(Proof::Passed) => {
            journal.note("the work passes a full verify");
            Ok(mark_verified(journal, work_tree)?)
        }
        Ok(Proof::Refused(findings)) => {
            work_tree.discard_uncommitted(journal)?;
            Err(refuse(context, &findings)?.into())
        }
        Err(error) if error.code == Code::Interrupted => {
            work_tree.roll_back(journal)?;
            Err(Halt::Pause(error.message).into())
        }
        Err(error) => Err(error.into()),
    }
}

fn mark_verified(journal: &mut Journal, work_tree: &mut WorkTree) -> Result<()> {
    let progress = journal.progress_mut();
    progress.verified = Some(progress.tip);
    // The gate may have left files behind, which are no part of what passed.
    work_tree.discard_uncommitted(journal)
}

fn wait_for_audit(context: &RunContext, id: MissionId) -> Halt {
    let place = text::shell_word(&context.root.to_string_lossy());
    let note = format!(
        "{AWAITING_AUDIT}: a Planner runs `(cd {place} && gantry audit --mission {id})`, and then resumes run {}",
        context.run_dir.name
    );
    Halt::Blocked(StopClass::Merge, note)
}

/// Writes out the findings, and returns the halt that points to them.
fn refuse(context: &RunContext, findings: &[Finding]) -> Result<Halt> {
    context.write_step_input(
        StepInput::Findings,
        text::without_colour(&render::findings(findings)).as_bytes(),
    )?;
    let first_error = findings.iter().find(|finding| finding.is_error());
    let note = format!(
        "the work fails verify, and does not land: {}; all findings are in {}",
        first_error.map(|error| format!("{} ({})", error.message, error.code.name())).unwrap_or_default(),
        context.step_input_path(StepInput::Findings).display()
    );
    Ok(Halt::Blocked(StopClass::Gate, note))
}

fn record_or_verify(
    context: &RunContext,
    governance: &Governance,
    repo: &Repo,
    progress: &Progress,
) -> Result<Proof> {
    let gate = gate::Settings {
        mark: Some(context.run_dir.mark()),
        timeout: context.config.timeouts.gate,
        ..gate::Settings::default()
    };
    let Some(change) = governance.change(repo, progress, None, None).transpose()? else {
        return Ok(Proof::Passed);
    };
    let mission = change.authority.sole_mission()?;
    let dry = verify::verify(&change, &Options::default().without_gates())?;
    let lacks_evidence =
        dry.outcomes(&dry.missions).iter().any(|outcome| outcome.check == Check::Trace && outcome.failed());
    // Whatever an agent wrote in the rows, the evidence that lands is Gantry's own.
    if lacks_evidence || !progress.is_recorded {
        let approved = match Approved::check(&change, &mission)? {
            Ok(approved) => approved,
            Err(objections) => return Ok(Proof::Refused(objections)),
        };
        let run = recording::record(&change.authority, &approved, &[], &gate)?.run;
        return Ok(if run.passed() { Proof::Recorded } else { Proof::Refused(run.findings()) });
    }
    let report = verify::verify(&change, &Options { gate, ..Options::default() })?;
    Ok(if !report.lacks_at_most_an_audit() {
        Proof::Refused(
            report.outcomes(&report.missions).into_iter().flat_map(|outcome| outcome.findings).collect(),
        )
    } else if report.missions.iter().any(|mission| mission.needs_audit()) {
        Proof::NeedsAudit(mission.id())
    } else {
        Proof::Passed
    })
}
