//! How far each mission has come.

use super::catalog::{self, Catalog};
use super::mission::{MissionFile, MissionId};
use super::pin;
use crate::file_path::file_name;
use crate::finding::Result;
use crate::git::Repo;

keyword! {
    MissionState {
        /// The file cannot be read as a mission.
        Invalid = "invalid",
        /// The file is not committed.
        Draft = "draft",
        Open = "open",
        /// Its evidence is complete, and not yet on the default branch.
        Recorded = "recorded",
        Closed = "closed",
        /// A trusted branch had it once, and has it no longer.
        Removed = "removed",
    }
}

pub struct Listed {
    pub path: String,
    pub id: Option<MissionId>,
    pub file: Option<MissionFile>,
    pub state: MissionState,
    pub is_pinned: bool,
}

/// The missions in the work tree.
pub fn list(repo: &Repo) -> Result<Vec<Listed>> {
    let (files, head) = repo.work_tree()?;
    let committed = head.map_or(Ok(repo.empty_snapshot()), |head| repo.snapshot(head))?;
    let landed = match repo.default_branch()? {
        Some(default) if default.remote.is_some() || !default.is_checked_out => repo.snapshot(default.id)?,
        _ => repo.empty_snapshot(),
    };
    let pin = pin::read(repo);
    let catalog = Catalog::default();
    let on_default = catalog.list(&landed)?;
    let mut listed = Vec::new();
    for (path, id) in catalog.list(&files)? {
        let file = catalog::read_if_valid(&files, &path)?;
        // An archived mission has another path than on the default branch.
        let mut landed_path = &path;
        for (other, _) in on_default.iter().filter(|(_, other)| *other == id) {
            if file_name(other) == file_name(&path) && files.entry(other)?.is_none() {
                landed_path = other;
            }
        }
        let state = if file.is_none() {
            MissionState::Invalid
        } else if committed.entry(&path)?.is_none() && committed.entry(landed_path)?.is_none() {
            MissionState::Draft
        } else if !catalog::is_complete(&files, &path)? {
            MissionState::Open
        } else if catalog::is_complete(&landed, landed_path)? {
            MissionState::Closed
        } else {
            MissionState::Recorded
        };
        listed.push(Listed { is_pinned: pin.as_ref() == Some(&path), path, id, file, state });
    }
    Ok(listed)
}

/// The open missions at HEAD that have changed since the revision `since`.
pub fn handed_off(repo: &Repo, since: &str) -> Result<Vec<MissionId>> {
    let files = repo.snapshot(repo.head()?)?;
    // What came along with a merge of the default branch was handed off there.
    let current = repo.current_branch()?;
    let default = repo.default_branch()?.filter(|default| Some(&default.name) != current.as_ref());
    let earlier = repo.resolve(since)?.into_iter().chain(default.map(|default| default.id));
    let earlier = earlier.map(|commit| repo.snapshot(commit)).collect::<Result<Vec<_>>>()?;
    let mut ids = Vec::new();
    for (path, id) in Catalog::default().list(&files)? {
        let versions = earlier.iter().map(|snapshot| snapshot.entry(&path)).collect::<Result<Vec<_>>>()?;
        if let Some(id) = id
            && !versions.contains(&files.entry(&path)?)
            && !catalog::is_complete(&files, &path)?
        {
            ids.push(id);
        }
    }
    Ok(ids)
}
