//! GitLab's Code Quality report.

use serde_json::{Value, json};

use super::located::LocatedFinding;
use crate::finding::Result;
use crate::verify::Report;

pub fn code_quality(verdict: &Result<Report>) -> Vec<Value> {
    let entry = |located: &LocatedFinding| {
        json!({
            "description": located.message(),
            "check_name": located.finding.code.name(),
            "fingerprint": located.fingerprint,
            "severity": if located.finding.is_error() { "blocker" } else { "minor" },
            "location": {"path": located.at.path, "lines": {"begin": located.at.line.max(1)}},
        })
    };
    LocatedFinding::all(verdict).iter().map(entry).collect()
}
