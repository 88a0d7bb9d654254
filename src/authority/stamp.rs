//! What the search for a mission's stamp can end in.

use std::sync::Arc;

use super::class::CommitClass;
use crate::git::{Commit, Oid};

#[derive(Debug, Clone)]
pub struct FoundStamp {
    pub commit: Arc<Commit>,
    /// Through the base's mailmap.
    pub author: String,
    /// With one of the base's keys.
    pub signed: bool,
}

pub enum StampSearch {
    Found(FoundStamp),
    /// The config's rule is relaxed, and the mission's file has come from the base.
    NotNeeded,
    /// With `was_cut_short`, a greater scan depth would have given more commits.
    Missing {
        why: NoStamp,
        was_cut_short: bool,
    },
}

/// The commit that came nearest to being the stamp.
pub enum NoStamp {
    /// It lacks a good signature, and the config requires one.
    Unsigned(Oid),
    /// A Planner's commit has the mission in its subject, and leaves the mission's file alone.
    FileNotModified(Oid),
    Void(CommitClass),
    NotByPlanner(Arc<Commit>),
    /// Only a Planner's work names the mission, by a trailer.
    NamedOnlyByWork,
    NeverNamed,
}

impl StampSearch {
    pub fn found(&self) -> Option<&FoundStamp> {
        match self {
            Self::Found(stamp) => Some(stamp),
            Self::NotNeeded | Self::Missing { .. } => None,
        }
    }
}
