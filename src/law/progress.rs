//! How far each mission has come.

use std::collections::HashMap;

use super::catalog::{self, Catalog};
use super::mission::{MissionFile, MissionId};
use super::{layout, pin};
use crate::file_path::file_name;
use crate::finding::Result;
use crate::git::{Oid, Repo, Snapshot};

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

/// The missions of the work tree, which has `files` and lies on `head`. With `only`, just those that have this id.
pub fn list(files: &Snapshot, head: Option<Oid>, only: Option<MissionId>) -> Result<Vec<Listed>> {
    let repo = files.repo;
    let committed = head.map_or(Ok(repo.empty_snapshot()), |head| repo.snapshot(head))?;
    let landed = match repo.default_branch()? {
        Some(default) if default.remote.is_some() || !default.is_checked_out => repo.snapshot(default.id)?,
        _ => repo.empty_snapshot(),
    };
    let pin = pin::read(repo);
    let catalog = Catalog::default();
    let mut by_name = HashMap::new();
    for file in landed.files_under(layout::MISSIONS)? {
        if files.entry(&file.path)?.is_none() {
            by_name.insert((file_name(&file.path).to_owned(), catalog.id_in(&landed, &file)?), file.path);
        }
    }
    let mut listed = Vec::new();
    for (path, id) in catalog.list(files)?.into_iter().filter(|(_, id)| only.is_none() || *id == only) {
        let file = catalog.read_if_valid(files, &path)?;
        // An archived mission has another path than on the default branch.
        let landed_path = by_name.get(&(file_name(&path).to_owned(), id)).unwrap_or(&path);
        let is_complete = |files, path| {
            catalog.read_if_valid(files, path)?.map_or(Ok(false), |file| catalog::has_evidence(files, &file))
        };
        let state = if file.is_none() {
            MissionState::Invalid
        } else if committed.entry(&path)?.is_none() && committed.entry(landed_path)?.is_none() {
            MissionState::Draft
        } else if !is_complete(files, &path)? {
            MissionState::Open
        } else if is_complete(&landed, landed_path)? {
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
