//! A mission without trace rows is vouched for by its run record.

use super::gate::Run;
use super::{ActiveMission, ChangeContext, Report, freshness};
use crate::finding::{Code, Finding, Result};
use crate::git::Oid;
use crate::law::config::Requirement;
use crate::law::run_record::{self, Bound, RecordedCheck, RunRecord};
use crate::law::{digest, disk, layout, ledger};
use crate::text;

pub fn check(case: &ChangeContext, mandate: &ActiveMission) -> Result<Option<Finding>> {
    let id = mandate.id();
    let path = layout::run_record(id);
    let hint = format!("commit the work, run `gantry verify --record --mission {id}`, and commit the record");
    let refuse =
        |code, what: &str| Ok(Some(Finding::new(code, format!("{id} {what}"), &hint).in_file(&path)));
    let mismatch = |what: &str| refuse(Code::RunRecordMismatch, &format!("has a run record that {what}"));

    let text = case.subject.read_text(&path)?;
    let Some(text) = text.filter(|_| case.changes.iter().any(|change| change.path == path)) else {
        return refuse(Code::RunRecordMissing, "has no trace rows, and no run record from this branch");
    };
    let record: RunRecord = match serde_json::from_str(&text) {
        Ok(record) => record,
        Err(cause) => return mismatch(&format!("cannot be read: {cause}")),
    };
    if record.schema != run_record::SCHEMA || record.status != "PASS" {
        return mismatch("is not the record of a pass");
    } else if record.msn_id != id || record.mission_path != mandate.path() {
        return mismatch("belongs to another mission");
    } else if record.law_sha256 != run_record::law_digest(&mandate.approved.mission, &mandate.scope) {
        return mismatch("was made under another gate or scope");
    }
    let Ok(head) = record.head.parse::<Oid>() else {
        return mismatch("names no commit");
    };
    if let Some(bound) = &record.bound {
        let then = || bound.merge_base.parse().map_or(Ok(None), |base| freshness::recorded_base(case, base));
        if freshness::still_holds(case, &mandate.scope, |roots| binding(head, roots) == bound.sha256, then)? {
            return Ok(None);
        }
    }
    if !case.fork.commits.iter().any(|commit| commit.id == head) && head != case.merge_base {
        return mismatch("names a commit that is not on this branch");
    }
    if !freshness::unchanged_since(case, &mandate.scope, head)? {
        return refuse(
            Code::RunRecordStale,
            "has a run record that is older than the last change under the roots",
        );
    }
    Ok(None)
}

fn binding(head: Oid, roots: &str) -> String {
    text::sha256(format!("{head} {roots}"))
}

/// Writes the record of a passing run, and returns the payload of a receipt for it.
fn write(case: &ChangeContext, mandate: &ActiveMission, run: &Run) -> Result<serde_json::Value> {
    let roots = freshness::digest(&case.subject, &mandate.scope)?;
    let record = RunRecord {
        schema: run_record::SCHEMA.to_owned(),
        kind: "verify".to_owned(),
        msn_id: mandate.id(),
        mission_path: mandate.path().to_owned(),
        head: case.head.to_string(),
        tree: case.repo.commit(case.head)?.tree.to_string(),
        law_sha256: run_record::law_digest(&mandate.approved.mission, &mandate.scope),
        checks: vec![RecordedCheck {
            name: "gate".to_owned(),
            command: run.gate.command.clone(),
            exit: 0,
            duration_ms: run.duration.as_millis() as u64,
            output_sha256: run.output_sha256.clone(),
        }],
        status: "PASS".to_owned(),
        issued_at: text::now(),
        bound: Some(Bound { merge_base: case.merge_base.to_string(), sha256: binding(case.head, &roots) }),
    };
    disk::write(
        case.repo.root()?,
        &layout::run_record(mandate.id()),
        format!("{:#}\n", digest::data(&record)),
    )?;
    Ok(serde_json::json!({"verify_status": "passed", "run_record_sha256": digest::of(&record)}))
}

/// Records a full verify: a run record for each mission, and for a verdict that counts, a receipt.
pub fn record(case: &ChangeContext, report: &mut Report) -> Result<()> {
    if !report.lacks_at_most_an_audit() {
        return Ok(());
    }
    let counts = report.passed() && !report.advisory;
    for mandate in case.mandates()? {
        let mission = report.missions.iter().find(|mission| mission.path == mandate.path());
        let Some(run) = mission.and_then(|mission| mission.gate.as_ref()) else { continue };
        let payload = write(case, &mandate, run)?;
        let mut note = format!("wrote {}", layout::run_record(mandate.id()));
        if counts {
            ledger::add_receipt(
                case.repo,
                mandate.id(),
                case.head,
                &payload,
                case.law.config.ledger.signature != Requirement::Off,
            )?;
            note += &format!(
                " and a receipt; commit the one, and publish the other with `git push origin {}`",
                ledger::REF
            );
        } else {
            note += ", and no receipt, which only a Verifier's pass earns";
        }
        report.recorded.push(note);
    }
    if report.recorded.is_empty() {
        report
            .warnings
            .push("no mission's gate ran, so nothing was recorded; name one with `--mission`".to_owned());
    }
    Ok(())
}
