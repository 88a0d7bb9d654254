//! `gantry mission list`, `show` and `renumber`.

use jiff::Timestamp;
use serde_json::json;

use super::context::{self, CaseArgs};
use super::{Exit, environment, output};
use crate::authority::emergencies::Emergency;
use crate::authority::{Authority, Request, emergencies};
use crate::finding::{Result, planner_only};
use crate::git::{self, Repo};
use crate::history::{self, Filter, MissionHistory, Replay};
use crate::law::break_glass::AUDIT_COMMAND;
use crate::law::mission::MissionId;
use crate::law::progress::MissionState;
use crate::legislate::draft::LegislationLock;
use crate::legislate::{renumber, stamp};
use crate::report::history::{self as render, LandedMission};
use crate::report::text::GREEN;
use crate::text::{printable, shell_word};

#[derive(clap::Args)]
pub struct FilterArgs {
    /// Only missions in these states: draft, open, recorded, closed, invalid or removed [default: all but removed]
    #[arg(long, value_name = "STATE", value_delimiter = ',')]
    state: Vec<MissionState>,
    /// Only missions of this skill
    #[arg(long, value_name = "KEY")]
    skill: Option<String>,
    /// Only missions that this person approved or audited; part of their email address will do
    #[arg(long, value_name = "EMAIL")]
    by: Option<String>,
    /// Only missions that were stamped, audited or landed on this day (UTC) or later, such as 2026-01-31
    #[arg(long, value_name = "DATE", value_parser = start_of_day)]
    since: Option<Timestamp>,
    /// Only missions with this text in their intent or criteria
    #[arg(long, value_name = "TEXT")]
    grep: Option<String>,
    /// Only missions whose file is in the work tree
    #[arg(long)]
    here: bool,
}

fn start_of_day(text: &str) -> std::result::Result<Timestamp, &'static str> {
    let time = text.parse().or_else(|_| format!("{text}T00:00:00Z").parse());
    time.map_err(|_| "write a day such as 2026-01-31, or a time such as 2026-01-31T09:00:00Z")
}

pub fn list(repo: &Repo, args: FilterArgs, as_json: bool) -> Result<Exit> {
    let FilterArgs { state, skill, by, since, grep, here } = args;
    let filter = Filter { states: state, skill, by, since, text: grep, only_here: here };
    let planner_emails = context::plain_request()?.planner_emails;
    let all = history::all(repo, planner_emails.as_deref())?;
    let missions = Vec::from_iter(all.iter().filter(|record| filter.accepts(record)));
    let emergencies = emergencies::unaudited(repo, planner_emails.as_deref())?;
    if as_json {
        let rows = Vec::from_iter(missions.into_iter().map(render::json));
        let break_glass = Vec::from_iter(emergencies.iter().map(|Emergency { commit, reason, .. }| {
            json!({"commit": commit.id.to_string(), "author": commit.author_email, "subject": commit.subject, "reason": reason})
        }));
        output::json(&json!({"missions": rows, "break_glass": break_glass}));
        return Ok(0);
    }
    for record in &missions {
        say!("{}", render::line(record));
    }
    if all.is_empty() {
        say!("There are no missions. `gantry legislate --from-intent \"<what the work is>\"` writes one.");
    } else if missions.is_empty() {
        say!("No mission matches.");
    }
    if !emergencies.is_empty() {
        say!("\nThese break-glass commits wait for a Planner to run {}:", planner_only(AUDIT_COMMAND));
    }
    for emergency in &emergencies {
        say!("! {}", printable(&emergency.to_string()));
    }
    Ok(0)
}

pub fn show(repo: &Repo, name: &str, as_json: bool) -> Result<Exit> {
    let planner_emails = context::plain_request()?.planner_emails;
    let records = history::find(repo, &context::mission_name(repo, name)?, planner_emails.as_deref())?;
    let (record, twins) = records.split_first().expect("at least one mission is found");
    for twin in twins {
        let path = shell_word(&twin.listed.path);
        output::warn(&format!("another mission has this id too: `gantry mission show {path}`"));
    }
    let landed = landed(repo, record)?;
    if as_json {
        output::json(&render::json_in_full(record, landed.as_ref()));
    } else {
        output::out(&render::page(record, landed.as_ref()).for_terminal());
    }
    Ok(0)
}

fn landed(repo: &Repo, record: &MissionHistory) -> Result<Option<LandedMission>> {
    let Some((id, landing)) = record.listed.id.zip(record.landing.as_ref()) else { return Ok(None) };
    let Some(replay) = Replay::of(repo, id, landing)? else { return Ok(None) };
    let background = replay.background(repo)?;
    Ok(Some(LandedMission { replay, background }))
}

pub fn renumber(repo: &Repo, name: &str, to: Option<MissionId>, base: Option<String>) -> Result<Exit> {
    environment::refuse_executor("renumber a mission")?;
    let turn = LegislationLock::wait(repo)?;
    let request = Request { mission: None, ..CaseArgs { base, ..CaseArgs::default() }.request(repo)? };
    stamp::require_planner(&turn.files, request.planner_emails.as_deref()).map_err(|mut error| {
        error.hint = "ask a Planner to renumber the mission".to_owned();
        error
    })?;
    let authority = Authority::open(repo, request)?;
    let done = renumber::renumber(&turn, &authority, &context::mission_name(repo, name)?, to)?;
    let (id, path) = (done.file.id(), printable(&done.file.path));
    say!("{GREEN}Renumbered{GREEN:#} {} to {id}: {path}", done.from);
    match done.stamp {
        Some(stamp) => say!(
            "It is stamped in {}. Its evidence still holds, and an audit must be given again.",
            git::short(stamp)
        ),
        None => say!(
            "It had no stamp, so nothing is committed. Only a Planner may stamp it: gantry legislate --reseal {id} --commit"
        ),
    }
    Ok(0)
}
