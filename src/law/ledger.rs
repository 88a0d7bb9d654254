//! OpenGantry's ledger: a chain of commits on a ref, each holding one entry.

use serde_json::{Value, json};

use super::mission::MissionId;
use super::{digest, document};
use crate::finding::{Code, Result, fail};
use crate::git::{self, Oid, Repo};
use crate::text;

pub const REF: &str = "refs/gxt/ledger";
const FILE: &str = "entry.json";

pub struct Receipt {
    pub commit: Oid,
    pub passed: bool,
    pub issued_at: Option<jiff::Timestamp>,
}

fn entry_at(repo: &Repo, commit: Oid) -> Result<Value> {
    let text = document::read(&repo.snapshot(commit)?, FILE, Code::ParseError)?.unwrap_or_default();
    Ok(serde_json::from_str(&text).unwrap_or_default())
}

fn link_to(repo: &Repo, previous: Option<Oid>) -> Result<String> {
    previous.map_or(Ok("0".repeat(64)), |commit| Ok(digest::of(&entry_at(repo, commit)?)))
}

pub fn add_receipt(repo: &Repo, mission: MissionId, head: Oid, payload: &Value, sign: bool) -> Result<()> {
    const TRIES: usize = 8;
    for _ in 0..TRIES {
        let tip = repo.resolve(REF)?;
        let entry = json!({
            "schema_version": "1.0.0",
            "entry_kind": "receipt",
            "msn_id": mission,
            "git_head": head.to_string(),
            "payload": payload,
            "payload_sha256": digest::of(payload),
            "prev_entry_hash": link_to(repo, tip)?,
            "issued_at": text::now(),
        });
        let subject = format!("[GXT-LEDGER] receipt {mission}");
        if repo.append_to_ref(REF, tip, (FILE, &format!("{entry:#}\n")), &subject, sign)? {
            return Ok(());
        }
    }
    fail(Code::LedgerContended, format!("{REF} could not be moved in {TRIES} tries"), "run the command again")
}

/// The mission's newest receipt, or what is wrong with the ledger at `tip`.
pub fn newest_receipt(
    repo: &Repo,
    tip: Oid,
    mission: MissionId,
) -> Result<std::result::Result<Receipt, String>> {
    let (mut newest, mut next) = (None, Some(tip));
    while let Some(commit) = next {
        let entry = entry_at(repo, commit)?;
        next = repo.commit(commit)?.parents.first().copied();
        if entry["payload_sha256"] != digest::of(&entry["payload"])
            || entry["prev_entry_hash"] != link_to(repo, next)?
        {
            return Ok(Err(format!("its ledger's chain is broken at {}", git::short(commit))));
        }
        if entry["entry_kind"] == "receipt" && entry["msn_id"] == mission.to_string() {
            newest.get_or_insert(Receipt {
                commit,
                passed: entry["payload"]["verify_status"] == "passed",
                issued_at: entry["issued_at"].as_str().and_then(|time| time.parse().ok()),
            });
        }
    }
    Ok(newest.ok_or_else(|| "its ledger has no receipt for it".to_owned()))
}
