//! All that is known of one mission.

use std::collections::HashMap;

use jiff::Timestamp;

use super::landing::MissionLanding;
use crate::git::Oid;
use crate::law::catalog;
use crate::law::mission::{MissionFile, MissionId};
use crate::law::progress::{Listed, MissionState};

/// One mission, wherever it is.
pub struct MissionHistory {
    pub listed: Listed,
    /// Whether its file is in the work tree.
    pub is_here: bool,
    /// The branches, other than trusted ones, that have it while it has not landed.
    pub branches: Vec<String>,
    pub stamp: Option<ApprovalEvent>,
    /// Oldest first.
    pub audits: Vec<ApprovalEvent>,
    pub landing: Option<MissionLanding>,
    /// The tips of the branches whose logs may have its sign-offs.
    pub(super) holders: Vec<Oid>,
}

impl MissionHistory {
    pub(super) fn of(listed: Listed, is_here: bool) -> Self {
        let (branches, audits, holders) = Default::default();
        Self { listed, is_here, branches, stamp: None, audits, landing: None, holders }
    }

    pub(super) fn elsewhere(file: &MissionFile, state: MissionState) -> Self {
        let (path, id) = (file.path.clone(), Some(file.id()));
        Self::of(Listed { path, id, file: Some(file.clone()), state, is_pinned: false }, false)
    }

    fn is(&self, file: &MissionFile) -> bool {
        match &self.listed.file {
            Some(own) => catalog::is_same_mission(own, file),
            None => self.listed.path == file.path,
        }
    }
}

/// A stamp or an audit.
#[derive(Debug, Clone, PartialEq)]
pub struct ApprovalEvent {
    pub email: String,
    pub time: Timestamp,
    pub proof: ApprovalProof,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ApprovalProof {
    Commit(Oid),
    /// This clone lacks the Planner's commit, and has only a line that tells of it.
    SignOff,
}

#[derive(Default)]
pub struct Records {
    pub all: Vec<MissionHistory>,
    by_id: HashMap<MissionId, Vec<usize>>,
    /// The files of the work tree that are no valid missions, by path.
    invalid: HashMap<String, usize>,
}

impl Records {
    pub fn add(&mut self, record: MissionHistory) -> usize {
        let position = self.all.len();
        if record.listed.file.is_none() {
            self.invalid.insert(record.listed.path.clone(), position);
        }
        if let Some(id) = record.listed.id {
            self.by_id.entry(id).or_default().push(position);
        }
        self.all.push(record);
        position
    }

    pub fn with_id(&self, id: MissionId) -> &[usize] {
        self.by_id.get(&id).map_or(&[], Vec::as_slice)
    }

    /// The position of the record for `file`. One at its very path comes first.
    pub fn position(&self, file: &MissionFile) -> Option<usize> {
        let candidates = self.invalid.get(&file.path).into_iter().chain(self.with_id(file.id())).copied();
        candidates.filter(|&at| self.all[at].is(file)).min_by_key(|&at| self.all[at].listed.path != file.path)
    }
}
