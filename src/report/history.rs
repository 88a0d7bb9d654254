//! A mission's history as a line of a list, as a page, and as JSON.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::brief::page::{Item, Page, Section};
use super::brief::sections;
use crate::background::Background;
use crate::git;
use crate::history::{ApprovalEvent, ApprovalProof, MissionHistory, Replay};
use crate::law::mission::MissionFile;
use crate::text::{self, printable};

fn day(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}

pub fn line(record: &MissionHistory) -> String {
    let listed = &record.listed;
    let mark = if listed.is_pinned { "*" } else { " " };
    let id = listed.id.map_or("?".to_owned(), |id| id.to_string());
    let skill = listed.file.as_ref().map_or("-", |file| &file.mission.skill_key);
    let about = text::shorten(listed.file.as_ref().and_then(MissionFile::intent).unwrap_or(&listed.path), 80);

    let mut facts = Vec::new();
    for (verb, event) in [("stamped", record.stamp.as_ref()), ("audited", record.audits.last())] {
        facts.extend(event.map(|event| format!("{verb} by {} {}", event.email, day(event.time))));
    }
    if let Some(landing) = &record.landing {
        let (commit, when) = (git::short(landing.commit.id), day(landing.commit.committed_at()));
        facts.push(format!("landed in {commit} on {} {when}", landing.branch));
    } else if !record.is_here && !record.branches.is_empty() {
        facts.push(format!("on {}", text::list(&record.branches)));
    }
    let facts = if facts.is_empty() { String::new() } else { format!("  ({})", facts.join("; ")) };
    printable(&format!("{mark} {id:8}  {:8}  {skill:10}  {about}{facts}", listed.state))
}

pub fn json(record: &MissionHistory) -> Value {
    let (listed, file) = (&record.listed, record.listed.file.as_ref());
    let event = |event: &ApprovalEvent| {
        let commit = match event.proof {
            ApprovalProof::Commit(id) => Some(id.to_string()),
            ApprovalProof::SignOff => None,
        };
        json!({"by": event.email, "at": format!("{:.0}", event.time), "commit": commit})
    };
    let landed = record.landing.as_ref().map(|landing| {
        let commit = &landing.commit;
        let at = format!("{:.0}", commit.committed_at());
        json!({"branch": landing.branch, "commit": commit.id.to_string(), "subject": commit.subject, "at": at})
    });
    json!({
        "msn_id": listed.id,
        "path": listed.path,
        "state": listed.state,
        "skill_key": file.map(|file| &file.mission.skill_key),
        "intent": file.and_then(MissionFile::intent),
        "pinned": listed.is_pinned,
        "in_work_tree": record.is_here,
        "branches": record.branches,
        "stamp": record.stamp.as_ref().map(event),
        "audits": Vec::from_iter(record.audits.iter().map(event)),
        "landed": landed,
    })
}

/// What is known of a mission that has landed.
pub struct LandedMission {
    pub replay: Replay,
    pub background: Background,
}

/// Like [`json`], with what only `mission show` gives.
pub fn json_in_full(record: &MissionHistory, landed: Option<&LandedMission>) -> Value {
    let file = record.listed.file.as_ref();
    let rows = file.into_iter().flat_map(|file| &file.mission.trace_rows);
    let criteria = rows.map(
        |row| json!({"dod_id": row.dod_id, "text": row.text, "command": row.command, "status": row.status}),
    );
    let mut json = json(record);
    json["whole_intent"] = json!(file.and_then(MissionFile::whole_intent));
    json["gate_command"] = json!(file.map(|file| &file.mission.gate_command));
    json["criteria"] = criteria.collect();
    json["verify_command"] = json!(landed.map(|landed| landed.replay.command()));
    json["files"] = json!(
        landed.map(|landed| Vec::from_iter(landed.background.changes.iter().map(|change| &change.path)))
    );
    json
}

pub fn page(record: &MissionHistory, landed: Option<&LandedMission>) -> Page {
    let listed = &record.listed;
    let mut page = Page::new(listed.id.map_or("?".to_owned(), |id| id.to_string()), listed.state.to_string());
    let mut facts = vec![Item::text("File: ").code(&listed.path)];
    if let Some(file) = &listed.file {
        page.push(Section::quote("Intent", file.whole_intent().unwrap_or_default()));
        page.push(sections::criteria("Criteria", &file.mission.trace_rows, |_| None));
        facts.push(Item::text("Skill: ").code(&file.mission.skill_key));
        facts.push(Item::text("Gate: ").code(&file.mission.gate_command));
    }
    let audits = record.audits.iter().map(|audit| ("Audited", audit));
    for (verb, event) in record.stamp.iter().map(|stamp| ("Stamped", stamp)).chain(audits) {
        let proof = match event.proof {
            ApprovalProof::Commit(id) => format!("in {}", git::short(id)),
            ApprovalProof::SignOff => "as its sign-off says".to_owned(),
        };
        facts.push(Item::text(format!("{verb} by {} at {:.0}, {proof}", event.email, event.time)));
    }
    if record.stamp.is_none() {
        facts.push(Item::text("This clone knows of no stamp"));
    }
    if let Some(landing) = &record.landing {
        let commit = &landing.commit;
        let (name, when) = (git::short(commit.id), commit.committed_at());
        facts.push(Item::text(format!(
            "Landed on {} at {when:.0}, in {name}: {}",
            landing.branch, commit.subject
        )));
    } else if !record.branches.is_empty() {
        facts.push(Item::text(format!("Not landed; it is on {}", text::list(&record.branches))));
    }
    if let Some(LandedMission { replay, .. }) = landed {
        facts.push(Item::text("To judge it as it landed: ").code(replay.command()));
        facts.extend(replay.caveat().map(|caveat| Item::text(format!("Note: {caveat}"))));
    }
    page.push(Section::list("History", facts));
    if let Some(LandedMission { background, .. }) = landed {
        page.push(Section::list("Tests", sections::touched_tests(background)));
        page.extend(sections::contents(background));
        page.extend(sections::written_words(background));
    }
    page
}
