//! A mission without trace rows is vouched for by its run record.

use super::{Case, Mandate, freshness};
use crate::finding::{Code, Finding, Result};
use crate::git::Oid;
use crate::law::layout;
use crate::law::run_record::{self, RunRecord};

pub fn check(case: &Case, mandate: &Mandate) -> Result<Option<Finding>> {
    let id = mandate.id();
    let path = layout::run_record(id);
    let hint =
        format!("run `gantry trace record --mission {id}`, which runs the gate and records the evidence");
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
