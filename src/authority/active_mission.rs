//! A mission that a change is judged by.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use regex::Regex;

use super::request::MissionSource;
use super::stamp::StampSearch;
use super::timeline::Timeline;
use crate::finding::{Code, Finding, Result, planner_only};
use crate::law::mission::{MissionFile, MissionId};
use crate::law::scope::Scope;
use crate::text;

pub struct ActiveMission {
    /// The mission as the subject has it. Only its evidence is believed.
    pub actual: MissionFile,
    /// As the law in force has it; failing that, as the subject has it.
    pub approved: MissionFile,
    /// The last approved version that the branch has seen. The base may have moved on.
    pub as_seen: Option<MissionFile>,
    pub scope: Scope,
    pub source: MissionSource,
    /// Why the mission allows nothing any more.
    pub closed: Option<String>,
    /// Several checks ask for the stamp, and finding it walks the history.
    pub(super) stamp: OnceCell<StampSearch>,
    /// The positions of its commits in the timeline, which every other mission of a stack asks for.
    pub(super) commits: OnceCell<BTreeSet<usize>>,
    /// For each trace row, the pattern that finds its quote. The rows of a stack are judged twice.
    pub quotes: OnceCell<Vec<Option<Regex>>>,
}

impl ActiveMission {
    pub fn id(&self) -> MissionId {
        self.actual.id()
    }

    pub fn path(&self) -> &str {
        &self.actual.path
    }

    pub fn closed_finding(&self) -> Option<Finding> {
        let message = format!("{} {}, so it allows no more changes", self.id(), self.closed.as_ref()?);
        let unpin = if self.source == MissionSource::Pin { "run `gantry mission unpin`, or " } else { "" };
        let path = text::shell_word(self.path());
        let reseal = planner_only(format_args!("gantry legislate --reseal {path} --commit"));
        let hint = format!("{unpin}ask a Planner for a new mission, or to reopen this one with {reseal}");
        Some(Finding::new(Code::MissionClosed, message, hint).in_file(self.path()))
    }

    /// The positions of the commits that name the mission, or change its file or its evidence.
    pub(super) fn commits(&self, timeline: &Timeline) -> Result<&BTreeSet<usize>> {
        if let Some(known) = self.commits.get() {
            return Ok(known);
        }
        let positions = timeline.commits_of(self.id(), self.path())?;
        Ok(self.commits.get_or_init(|| positions))
    }

    /// The position of the first of its commits.
    pub(super) fn start(&self, timeline: &Timeline) -> Result<Option<usize>> {
        Ok(self.commits(timeline)?.first().copied())
    }
}
