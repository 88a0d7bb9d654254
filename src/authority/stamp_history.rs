//! The commits in which to look for a stamp, newest first.

use std::collections::HashMap;
use std::sync::Arc;

use super::timeline::Timeline;
use super::{ActiveMission, Request, timeline};
use crate::finding::{Code, Result};
use crate::git::Commit;
use crate::law::config::StampRule;
use crate::law::mission::MissionId;

/// The start of the history, as far as it is the same for every mission: until the change's own commits, or
/// the scan depth, are used up.
pub struct Start {
    commits: Vec<Arc<Commit>>,
    naming: HashMap<MissionId, Vec<usize>>,
    own: usize,
    scan_depth: usize,
}

impl Start {
    pub fn read(timeline: &Timeline, scan_depth: usize) -> Self {
        let most_own = timeline.commits.len().min(scan_depth);
        let (mut commits, mut own) = (Vec::new(), 0);
        // A search that gets as far as an error meets it again when it goes on from here.
        let mut log = timeline.repo.log(&timeline.tips).map_while(Result::ok);
        while own < most_own
            && let Some(commit) = log.next()
        {
            own += usize::from(timeline.position(commit.id).is_some());
            commits.push(commit);
        }
        Self { naming: timeline::positions_by_mission(&commits), commits, own, scan_depth }
    }
}

/// Only the change's own commits use up the scan depth. The base is searched for as long as it has the
/// mission's file. Commits that cannot be the mission's stamp may be left out.
pub struct StampHistory<'a> {
    start: Box<dyn Iterator<Item = &'a Arc<Commit>> + 'a>,
    rest: Box<dyn Iterator<Item = Result<Arc<Commit>>> + 'a>,
    timeline: &'a Timeline<'a>,
    scan_depth: usize,
    mission_path: &'a str,
    own_seen: usize,
    base_seen: usize,
    /// Commits of the base, in a row, that lack the mission's file.
    base_without_mission: usize,
}

impl<'a> StampHistory<'a> {
    pub fn new<'r: 'a>(
        timeline: &'a Timeline<'r>,
        start: &'a Start,
        rule: StampRule,
        mission: &'a ActiveMission,
    ) -> Self {
        let naming = start.naming.get(&mission.id()).into_iter().flatten();
        Self {
            start: match rule {
                StampRule::Relaxed => Box::new(start.commits.iter()),
                StampRule::Strict => Box::new(naming.map(|&position| &start.commits[position])),
            },
            rest: Box::new(timeline.repo.log(&timeline.tips).skip(start.commits.len())),
            timeline,
            scan_depth: start.scan_depth,
            mission_path: mission.path(),
            own_seen: start.own,
            base_seen: start.commits.len() - start.own,
            base_without_mission: 0,
        }
    }

    /// Whether a greater scan depth would have given more commits.
    pub fn was_cut_short(&self) -> bool {
        self.own_seen > self.scan_depth
    }

    pub fn next_commit(&mut self) -> Result<Option<Arc<Commit>>> {
        if let Some(commit) = self.start.next() {
            return Ok(Some(commit.clone()));
        }
        let depth = self.scan_depth;
        let is_past_own = self.own_seen == self.timeline.commits.len();
        let commit = match self.rest.next().transpose() {
            // A clone that is deep enough for the scan depth need not be any deeper.
            Err(error) if error.code == Code::ShallowHistory && self.base_seen >= depth => None,
            next => next?,
        };
        let Some(commit) = commit else { return Ok(None) };
        if self.timeline.position(commit.id).is_some() {
            self.own_seen += 1;
            return Ok(Some(commit).filter(|_| !self.was_cut_short()));
        }
        self.base_seen += 1;
        if is_past_own && self.base_seen > depth {
            let has_mission = self.timeline.repo.snapshot(commit.id)?.entry(self.mission_path)?.is_some();
            self.base_without_mission = if has_mission { 0 } else { self.base_without_mission + 1 };
        }
        // Side branches that were merged around the stamp lack the file too, so one such commit ends nothing.
        Ok(Some(commit).filter(|_| self.base_without_mission <= Request::SCAN_DEPTH))
    }
}
