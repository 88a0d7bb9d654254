//! Writes run records, and the receipts that other repositories depend on.

use crate::authority::{ActiveMission, Authority, roots_digest};
use crate::finding::Result;
use crate::gate::GateRun;
use crate::law::config::Requirement;
use crate::law::run_record::{self, Bound, RecordedCheck, RunRecord};
use crate::law::{digest, disk, layout, ledger};
use crate::text;
use crate::verify::Report;

pub(super) fn store(authority: &Authority, record: &RunRecord) -> Result<()> {
    let json = format!("{:#}\n", digest::data(record));
    disk::write(authority.repo.root()?, &layout::run_record(record.msn_id), json)
}

/// Writes the record of a passing run, and returns the payload of a receipt for it.
fn write(authority: &Authority, mission: &ActiveMission, run: &GateRun) -> Result<serde_json::Value> {
    let roots = roots_digest::of(&authority.subject, &mission.scope)?;
    let record = RunRecord {
        schema: run_record::SCHEMA.to_owned(),
        kind: "verify".to_owned(),
        msn_id: mission.id(),
        mission_path: mission.path().to_owned(),
        head: authority.head.to_string(),
        tree: authority.repo.commit(authority.head)?.tree.to_string(),
        law_sha256: run_record::law_digest(&mission.approved.mission, &mission.scope),
        checks: vec![RecordedCheck {
            name: "gate".to_owned(),
            command: crate::secrets::mask(&run.gate.command).into_owned(),
            exit: 0,
            duration_ms: run.duration.as_millis() as u64,
            output_sha256: run.output_sha256.clone(),
        }],
        status: "PASS".to_owned(),
        issued_at: text::now(),
        bound: Some(Bound {
            merge_base: authority.merge_base.to_string(),
            sha256: roots_digest::bound_to(authority.head, &roots),
        }),
    };
    store(authority, &record)?;
    Ok(serde_json::json!({"verify_status": "passed", "run_record_sha256": digest::of(&record)}))
}

/// Records a full verify: a run record for each mission, and for a verdict that counts, a receipt.
pub fn record(authority: &Authority, report: &mut Report) -> Result<()> {
    if !report.lacks_at_most_an_audit() {
        return Ok(());
    }
    let counts = report.passed() && !report.advisory;
    for mission in authority.own_missions()? {
        let judged = report.missions.iter().find(|judged| judged.path == mission.path());
        let Some(run) = judged.and_then(|judged| judged.gate.as_ref()) else { continue };
        let payload = write(authority, &mission, run)?;
        let mut note = format!("wrote {}", layout::run_record(mission.id()));
        if counts {
            ledger::add_receipt(
                authority.repo,
                mission.id(),
                authority.head,
                &payload,
                authority.law.config.ledger.signature != Requirement::Off,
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
