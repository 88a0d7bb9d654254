//! What became of each mission: who stamped and audited it, and where it landed.
//!
//! This only reports. No verdict rests on it.

mod approvals;
mod changes;
mod filter;
mod landing;
mod record;
mod replay;
mod sign_offs;

use std::collections::BTreeSet;

pub use filter::Filter;
pub use record::{ApprovalEvent, ApprovalProof, MissionHistory};
pub use replay::{Replay, explain_landed};

use crate::authority::trusted;
use crate::finding::{Code, Result, fail};
use crate::git::{Branches, Oid, Repo};
use crate::law::mission::MissionId;
use crate::law::progress::{self, MissionState};
use crate::law::{catalog, layout};
use changes::History;
use landing::Trail;
use record::Records;

/// The missions of the work tree, in order of path, and then those of other branches, in order of id.
pub fn all(repo: &Repo, planner_emails: Option<&str>) -> Result<Vec<MissionHistory>> {
    read(repo, None, planner_emails)
}

fn read(repo: &Repo, only: Option<MissionId>, planner_emails: Option<&str>) -> Result<Vec<MissionHistory>> {
    let branches = repo.branches()?;
    let tips = BTreeSet::from_iter(branches.iter().map(|branch| branch.id).chain(repo.resolve("HEAD")?));
    let tips = Vec::from_iter(tips);
    let (history, here, audits) = std::thread::scope(|scope| {
        let history = scope.spawn(|| History::read(repo, &tips, only));
        let audits = scope.spawn(|| approvals::possible_audits(repo, &tips, only));
        let here =
            repo.work_tree().and_then(|(files, head)| Ok((progress::list(&files, head, only)?, files)));
        (history.join().expect("reading never panics"), here, audits.join().expect("reading never panics"))
    });
    let (history, (listed, work_tree)) = (history?, here?);

    let mut records = Records::default();
    let here = listed.len();
    for listed in listed {
        records.add(MissionHistory::of(listed, true));
    }
    let trusted = trusted::at_home(repo, &branches)?;
    for branch in &trusted {
        for trail in landing::trails(repo, branch, &history)? {
            add_trail(&mut records, trail, branch.id);
        }
    }
    let trusted_names = Vec::from_iter(trusted.iter().map(|branch| branch.label.as_str()));
    add_work_branches(repo, &branches, &trusted_names, only, &mut records)?;
    approvals::fill_in(&work_tree, &history, &audits?, planner_emails, &mut records)?;
    records.all[here..].sort_by_key(|record| record.listed.id);
    Ok(records.all)
}

/// The missions with this id, or at this path. There are several only if an id was taken twice.
pub fn find(repo: &Repo, name: &str, planner_emails: Option<&str>) -> Result<Vec<MissionHistory>> {
    let id = name.to_ascii_uppercase().parse::<MissionId>().ok();
    let mut records = read(repo, id, planner_emails)?;
    records.retain(|record| record.listed.path == name || (id.is_some() && record.listed.id == id));
    if records.is_empty() {
        let message = format!("no branch of this clone has a mission `{name}`");
        let hint = "`gantry mission list` shows the missions, and `git fetch` brings those of others";
        return fail(Code::ParseError, message, hint);
    }
    Ok(records)
}

fn add_trail(records: &mut Records, trail: Trail, tip: Oid) {
    let index = records.position(&trail.file).unwrap_or_else(|| {
        let state = if !trail.is_present {
            MissionState::Removed
        } else if trail.is_finished {
            MissionState::Closed
        } else {
            MissionState::Open
        };
        records.add(MissionHistory::elsewhere(&trail.file, state))
    });
    let record = &mut records.all[index];
    record.holders.push(tip);
    let landings = record.landing.take().into_iter().chain(trail.landing);
    record.landing = landings.min_by_key(|landing| landing.commit.committed_at());
}

fn add_work_branches(
    repo: &Repo,
    branches: &Branches,
    trusted_names: &[&str],
    only: Option<MissionId>,
    records: &mut Records,
) -> Result<()> {
    let default =
        branches.default().map_or(Ok(repo.empty_snapshot()), |default| repo.snapshot(default.id))?;
    for branch in branches.iter().filter(|branch| !trusted_names.contains(&branch.label.as_str())) {
        let files = repo.snapshot(branch.id)?;
        for file in changes::written(repo, &files.changes_under(layout::MISSIONS, &default)?, only)? {
            let index = (records.position(&file))
                .unwrap_or_else(|| records.add(MissionHistory::elsewhere(&file, MissionState::Open)));
            let record = &mut records.all[index];
            if record.landing.is_some() || record.listed.state == MissionState::Removed {
                continue;
            }
            record.branches.push(branch.label.clone());
            record.holders.push(branch.id);
            if !record.is_here && catalog::has_evidence(&files, &file)? {
                record.listed = MissionHistory::elsewhere(&file, MissionState::Recorded).listed;
            }
        }
    }
    Ok(())
}
