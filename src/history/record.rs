//! All that is known of one mission.

use jiff::Timestamp;

use super::landing::MissionLanding;
use crate::git::Oid;
use crate::law::catalog;
use crate::law::mission::MissionFile;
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
    /// The commits whose logs may have its sign-offs.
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

/// The position of the record for `file`. One at its very path comes first.
pub fn position(records: &[MissionHistory], file: &MissionFile) -> Option<usize> {
    let at_path = records.iter().position(|record| record.listed.path == file.path && record.is(file));
    at_path.or_else(|| records.iter().position(|record| record.is(file)))
}
