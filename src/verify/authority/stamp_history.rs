//! The commits in which to look for a stamp, newest first.

use std::collections::HashMap;
use std::sync::Arc;

use super::{ActiveMission, Authority, Request, timeline};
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
}

impl Start {
    fn read(authority: &Authority) -> Self {
        let most_own = authority.fork.commits.len().min(authority.request.scan_depth);
        let (mut commits, mut own) = (Vec::new(), 0);
        // A search that gets as far as an error meets it again when it goes on from here.
        let mut log = authority.repo.log(&authority.tips).map_while(Result::ok);
        while own < most_own
            && let Some(commit) = log.next()
        {
            own += usize::from(authority.timeline.position(commit.id).is_some());
            commits.push(commit);
        }
        Self { naming: timeline::positions_by_mission(&commits), commits, own }
    }
}

/// Only the change's own commits use up the scan depth. The base is searched for as long as it has the
/// mission's file. Commits that cannot be the mission's stamp may be left out.
pub struct StampHistory<'a> {
    start: Box<dyn Iterator<Item = &'a Arc<Commit>> + 'a>,
    rest: Box<dyn Iterator<Item = Result<Arc<Commit>>> + 'a>,
    authority: &'a Authority<'a>,
    mission_path: &'a str,
    own_seen: usize,
    base_seen: usize,
    /// Commits of the base, in a row, that lack the mission's file.
    base_without_mission: usize,
}

impl<'a> StampHistory<'a> {
    pub fn new<'r: 'a>(authority: &'a Authority<'r>, mission: &'a ActiveMission) -> Self {
        let start = authority.start_of_history.get_or_init(|| Start::read(authority));
        let naming = start.naming.get(&mission.id()).into_iter().flatten();
        Self {
            start: match authority.law.config.stamp_rule {
                StampRule::Relaxed => Box::new(start.commits.iter()),
                StampRule::Strict => Box::new(naming.map(|&position| &start.commits[position])),
            },
            rest: Box::new(authority.repo.log(&authority.tips).skip(start.commits.len())),
            authority,
            mission_path: mission.path(),
            own_seen: start.own,
            base_seen: start.commits.len() - start.own,
            base_without_mission: 0,
        }
    }

    /// Whether a greater scan depth would have given more commits.
    pub fn was_cut_short(&self) -> bool {
        self.own_seen > self.authority.request.scan_depth
    }

    pub fn next_commit(&mut self) -> Result<Option<Arc<Commit>>> {
        if let Some(commit) = self.start.next() {
            return Ok(Some(commit.clone()));
        }
        let depth = self.authority.request.scan_depth;
        let is_past_own = self.own_seen == self.authority.fork.commits.len();
        let commit = match self.rest.next().transpose() {
            // A clone that is deep enough for the scan depth need not be any deeper.
            Err(error) if error.code == Code::ShallowHistory && self.base_seen >= depth => None,
            next => next?,
        };
        let Some(commit) = commit else { return Ok(None) };
        if self.authority.timeline.position(commit.id).is_some() {
            self.own_seen += 1;
            return Ok(Some(commit).filter(|_| !self.was_cut_short()));
        }
        self.base_seen += 1;
        if is_past_own && self.base_seen > depth {
            let has_mission = self.authority.repo.snapshot(commit.id)?.entry(self.mission_path)?.is_some();
            self.base_without_mission = if has_mission { 0 } else { self.base_without_mission + 1 };
        }
        // Side branches that were merged around the stamp lack the file too, so one such commit ends nothing.
        Ok(Some(commit).filter(|_| self.base_without_mission <= Request::SCAN_DEPTH))
    }
}
