//! What a commit claims to be, and whether that counts. Any other commit that changes files is work.

use std::collections::HashSet;
use std::sync::Arc;

use crate::git::{Change, Commit, Oid};

#[derive(Debug, Clone)]
pub struct CommitClass {
    pub commit: Arc<Commit>,
    pub kind: CommitKind,
    pub validity: Validity,
    /// Those of the commit's changes that rest on its claim.
    pub changes: Vec<Change>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CommitKind {
    /// The first commit since the base that names a mission and writes its file.
    Stamp,
    /// A later one for the same mission.
    Reseal,
    /// It changes other law, or removes evidence.
    Law,
    Audit,
    /// It undoes these commits of the base. Empty if it only says that it is a revert.
    Revert(Vec<Oid>),
    /// With its reason.
    BreakGlass(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Validity {
    /// Someone who may make it committed or signed it, or it holds exactly what its digests say.
    Approved,
    /// Someone else committed it, and it has no digest. It counts, with a warning.
    Unproven,
    /// It counts for nothing.
    Void(Flaw),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Flaw {
    /// At this path it differs from what the Planner approved.
    Altered(String),
    /// It is a copy of this commit, which the base or its own history already has.
    Replayed(Oid),
    /// It has no digest, and the config refuses that.
    NoDigest,
    /// Its change to `path` came to the base with `landing`, and the base has taken that back.
    TakenBack { path: String, landing: Oid },
    /// It lacks a good signature, and the config requires one.
    Unsigned,
    /// The commit that a revert names is not on the base.
    RevertsUnlanded,
    /// At this path a revert does more, or less, than undo the commits that it names.
    InexactRevert(String),
    /// Someone else committed a revert, and its message does not fix what it may change.
    UnnamedRevert,
    /// The config does not let its author break the glass.
    AuthorNotListed,
    /// The config does not let its committer break the glass.
    CommitterNotListed,
    /// It breaks the glass, and does not say why.
    NoReason,
}

impl CommitClass {
    pub fn flaw(&self) -> Option<&Flaw> {
        match &self.validity {
            Validity::Void(flaw) => Some(flaw),
            Validity::Approved | Validity::Unproven => None,
        }
    }

    pub fn counts(&self) -> bool {
        self.flaw().is_none()
    }

    pub fn is_taken_back(&self) -> bool {
        matches!(self.flaw(), Some(Flaw::TakenBack { .. }))
    }

    pub(super) fn log(&self) {
        tracing::debug!(commit = %self.commit.id, kind = ?self.kind, validity = ?self.validity, "classed a commit");
    }
}

/// The commits that claim to need no mission: reverts, and break-glass commits.
#[derive(Default)]
pub struct Waivers {
    /// Oldest first. A revert that does not count may be here again as a break-glass commit.
    pub classes: Vec<CommitClass>,
    /// The break-glass commits that count have changed these files of evidence.
    pub(super) evidence_under_glass: HashSet<String>,
}

impl Waivers {
    pub fn granted(&self) -> impl Iterator<Item = &CommitClass> {
        self.classes.iter().filter(|class| class.counts())
    }

    pub fn is_empty(&self) -> bool {
        self.granted().next().is_none()
    }

    pub fn has_break_glass(&self) -> bool {
        self.granted().any(|class| matches!(class.kind, CommitKind::BreakGlass(_)))
    }

    pub fn broke_glass_on(&self, evidence: &str) -> bool {
        self.evidence_under_glass.contains(evidence)
    }
}
