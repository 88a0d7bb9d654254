//! What became of each mission: who stamped and audited it, and where it landed.
//!
//! This only reports. No verdict rests on it.

mod approvals;
mod filter;
mod landing;
mod record;
mod replay;
mod versions;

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
use landing::Trail;
use record::position;
use versions::Versions;

/// The missions of the work tree, in order of path, and then those of other branches, in order of id.
pub fn all(repo: &Repo, planner_emails: Option<&str>) -> Result<Vec<MissionHistory>> {
    let mut records =
        Vec::from_iter(progress::list(repo)?.into_iter().map(|listed| MissionHistory::of(listed, true)));
    let here = records.len();
    let (branches, versions) = (repo.branches()?, Versions::default());
    let trusted = trusted::at_home(repo, &branches)?;
    for branch in &trusted {
        for trail in landing::trails(repo, branch, &versions)? {
            add_trail(&mut records, trail, branch.id);
        }
    }
    let trusted_names = Vec::from_iter(trusted.iter().map(|branch| branch.label.as_str()));
    add_work_branches(repo, &branches, &trusted_names, &versions, &mut records)?;
    records[here..].sort_by_key(|record| record.listed.id);

    let tips = BTreeSet::from_iter(branches.iter().map(|branch| branch.id).chain(repo.resolve("HEAD")?));
    approvals::fill_in(repo, &Vec::from_iter(tips), &versions, planner_emails, &mut records)?;
    Ok(records)
}

/// The missions with this id, or at this path. There are several only if an id was taken twice.
pub fn find(repo: &Repo, name: &str, planner_emails: Option<&str>) -> Result<Vec<MissionHistory>> {
    let id = name.to_ascii_uppercase().parse::<MissionId>().ok();
    let mut records = all(repo, planner_emails)?;
    records.retain(|record| record.listed.path == name || (id.is_some() && record.listed.id == id));
    if records.is_empty() {
        let message = format!("no branch of this clone has a mission `{name}`");
        let hint = "`gantry mission list` shows the missions, and `git fetch` brings those of others";
        return fail(Code::ParseError, message, hint);
    }
    Ok(records)
}

fn add_trail(records: &mut Vec<MissionHistory>, trail: Trail, tip: Oid) {
    let index = position(records, &trail.file).unwrap_or_else(|| {
        let state = if !trail.is_present {
            MissionState::Removed
        } else if trail.is_finished {
            MissionState::Closed
        } else {
            MissionState::Open
        };
        records.push(MissionHistory::elsewhere(&trail.file, state));
        records.len() - 1
    });
    let record = &mut records[index];
    record.holders.push(tip);
    // A log may have been removed since, and the landing still has it.
    record.holders.extend(trail.landing.as_ref().map(|landing| landing.commit.id));
    let landings = record.landing.take().into_iter().chain(trail.landing);
    record.landing = landings.min_by_key(|landing| landing.commit.committed_at());
}

fn add_work_branches(
    repo: &Repo,
    branches: &Branches,
    trusted_names: &[&str],
    versions: &Versions,
    records: &mut Vec<MissionHistory>,
) -> Result<()> {
    let default =
        branches.default().map_or(Ok(repo.empty_snapshot()), |default| repo.snapshot(default.id))?;
    for branch in branches.iter().filter(|branch| !trusted_names.contains(&branch.label.as_str())) {
        let files = repo.snapshot(branch.id)?;
        for change in files.changes_under(layout::MISSIONS, &default)? {
            let Some(file) = versions.read(repo, &change.path, change.new)? else { continue };
            let index = position(records, &file).unwrap_or_else(|| {
                records.push(MissionHistory::elsewhere(&file, MissionState::Open));
                records.len() - 1
            });
            let record = &mut records[index];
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
