//! A mission without trace rows is vouched for by its run record.

use crate::authority::{ActiveMission, BranchPoint, freshness, roots_digest};
use crate::finding::{Code, Finding, Result};
use crate::git::Oid;
use crate::law::layout;
use crate::law::run_record::{self, RunRecord};

pub enum Problem {
    /// The record would hold, had the files under the roots not changed since.
    Stale(Finding),
    Other(Finding),
}

pub fn problem(now: &BranchPoint, mission: &ActiveMission) -> Result<Option<Problem>> {
    let id = mission.id();
    let path = layout::run_record(id);
    let hint = format!("commit the work, run `gantry verify --record --mission {id}`, and commit the record");
    let finding = |code, what: &str| Finding::new(code, format!("{id} {what}"), &hint).in_file(&path);
    let refuse = |code, what: &str| Ok(Some(Problem::Other(finding(code, what))));
    let stale = |code, what: &str| Ok(Some(Problem::Stale(finding(code, what))));
    let mismatch = |what: &str| refuse(Code::RunRecordMismatch, &format!("has a run record that {what}"));

    let text = now.files.read_text(&path)?;
    let is_from_branch = now.has_changed(&path)?;
    let Some(text) = text.filter(|_| is_from_branch) else {
        return refuse(Code::RunRecordMissing, "has no trace rows, and no run record from this branch");
    };
    let record: RunRecord = match serde_json::from_str(&text) {
        Ok(record) => record,
        Err(cause) => return mismatch(&format!("cannot be read: {cause}")),
    };
    if record.schema != run_record::SCHEMA || record.status != "PASS" {
        return mismatch("is not the record of a pass");
    } else if record.msn_id != id || record.mission_path != mission.path() {
        return mismatch("belongs to another mission");
    } else if record.law_sha256 != run_record::law_digest(&mission.approved.mission, &mission.scope) {
        return mismatch("was made under another gate or scope");
    }
    let Ok(head) = record.head.parse::<Oid>() else {
        return mismatch("names no commit");
    };
    if let Some(bound) = &record.bound {
        let then = || {
            bound.merge_base.parse().map_or(Ok(None), |base| freshness::recorded_base(now.authority, base))
        };
        if freshness::still_holds(
            now,
            &mission.scope,
            |roots| roots_digest::bound_to(head, roots) == bound.sha256,
            then,
        )? {
            return Ok(None);
        }
    }
    if !now.commits()?.iter().any(|commit| commit.id == head) && head != now.merge_base {
        // That is how a record looks after a rebase and a further edit.
        return stale(
            Code::RunRecordMismatch,
            "has a run record that names a commit that is not on this branch",
        );
    }
    if !freshness::unchanged_since(now, &mission.scope, head)? {
        return stale(
            Code::RunRecordStale,
            "has a run record that is older than the last change to the files that it may edit",
        );
    }
    Ok(None)
}
