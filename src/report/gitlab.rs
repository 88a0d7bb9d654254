//! GitLab's Code Quality report.

use serde_json::{Value, json};

use super::Pinned;
use crate::finding::Result;
use crate::verify::Report;

pub fn code_quality(verdict: &Result<Report>) -> Vec<Value> {
    let entry = |pinned: &Pinned| {
        json!({
            "description": pinned.message(),
            "check_name": pinned.finding.code.name(),
            "fingerprint": pinned.fingerprint,
            "severity": if pinned.finding.is_error() { "blocker" } else { "minor" },
            "location": {"path": pinned.at.path, "lines": {"begin": pinned.at.line.max(1)}},
        })
    };
    Pinned::all(verdict).iter().map(entry).collect()
}
