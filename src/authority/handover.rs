//! A mission allows its own work, and lends its roots to no mission that is stacked on it.
//!
//! Missions that are worked on side by side share their commits, so each allows any of them. That ends when a
//! mission is finished and another begins on top of it: from then on it allows only the commits that name it.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::{ActiveMission, Authority, MissionSource};
use crate::finding::Result;
use crate::git::{Oid, TreeEntry};
use crate::law::catalog;
use crate::law::mission::MissionId;

pub struct Handovers<'a, 'r> {
    authority: &'a Authority<'r>,
    open: &'a [&'a ActiveMission],
    /// For each parent, the position at which the first mission began on top of it.
    children: HashMap<MissionId, usize>,
    edits: OnceCell<HashMap<String, Vec<Edit>>>,
}

#[derive(Clone, Copy)]
struct Edit {
    /// `None` if it is not committed.
    position: Option<usize>,
    made_on: Oid,
    old: Option<TreeEntry>,
    new: Option<TreeEntry>,
}

/// A path that has been changed since one or more missions handed the branch over.
pub struct LaterWork<'a> {
    /// The open missions but those, the newest first.
    pub answering: Vec<&'a ActiveMission>,
    /// The last of those that have the path under their roots.
    pub parent: MissionId,
    /// A commit that has the path as that parent left it. `None` if it left no such file.
    pub undone_in: Option<Oid>,
}

impl<'a, 'r> Handovers<'a, 'r> {
    pub fn among(authority: &'a Authority<'r>, open: &'a [&'a ActiveMission]) -> Result<Self> {
        let (mut starts, mut children) = (Vec::new(), HashMap::new());
        for &mission in open.iter().filter(|_| open.len() > 1) {
            starts.extend(mission.start(&authority.timeline)?.map(|start| (mission, start)));
        }
        starts.sort_by_key(|&(_, start)| start);
        // To ask for a mission is to say that the work is now its own, even if an earlier one is unfinished.
        let is_asked_for = |mission: &ActiveMission| mission.source != MissionSource::Commits;
        for (index, &(parent, _)) in starts.iter().enumerate() {
            let is_finished = catalog::has_evidence(&authority.subject, &parent.actual)?;
            for &(child, start) in &starts[index + 1..] {
                let was_finished = || {
                    let commit = authority.timeline.commit(start).id;
                    let Some(then) = authority.mission_at(commit, parent.path())? else { return Ok(false) };
                    catalog::has_evidence(&authority.repo.snapshot(commit)?, &then)
                };
                if is_asked_for(child) || (is_finished && was_finished()?) {
                    children.insert(parent.id(), start);
                    break;
                }
            }
        }
        Ok(Self { authority, open, children, edits: OnceCell::new() })
    }

    /// The missions that still allow any commit. `None` if all do.
    pub fn current(&self) -> Option<Vec<&'a ActiveMission>> {
        let current = self.open.iter().copied().filter(|mission| !self.children.contains_key(&mission.id()));
        (!self.children.is_empty()).then(|| current.collect())
    }

    pub fn later_work(&self, path: &str) -> Result<Option<LaterWork<'a>>> {
        let (mut answering, mut left) = (Vec::new(), None);
        for &mission in self.open {
            let first =
                if mission.scope.in_roots(path) { self.first_later_edit(mission, path)? } else { None };
            match first {
                Some(edit) => left = Some((mission.id(), edit.old.map(|_| edit.made_on))),
                None => answering.push(mission),
            }
        }
        answering.sort_by_key(|mission| std::cmp::Reverse(mission.id()));
        Ok(left.map(|(parent, undone_in)| LaterWork { answering, parent, undone_in }))
    }

    /// `None` also if the later edits have undone each other.
    fn first_later_edit(&self, parent: &ActiveMission, path: &str) -> Result<Option<Edit>> {
        let Some(&start) = self.children.get(&parent.id()) else { return Ok(None) };
        let timeline = &self.authority.timeline;
        let is_later = timeline.descendants_of(start);
        let is_parents = |position: usize| timeline.naming(parent.id()).contains(&position);
        let edits = self.edits()?.get(path).into_iter().flatten().copied();
        let mut later = edits.filter(|edit| edit.position.is_none_or(|at| is_later[at] && !is_parents(at)));
        Ok(later.next().filter(|first| first.old != later.next_back().unwrap_or(*first).new))
    }

    /// By path, oldest first. What a merge brings was edited on its other side.
    fn edits(&self) -> Result<&HashMap<String, Vec<Edit>>> {
        if let Some(known) = self.edits.get() {
            return Ok(known);
        }
        let Authority { repo, timeline, subject, head, .. } = self.authority;
        let first = self.children.values().copied().min().unwrap_or_default();
        let mut steps = Vec::new();
        for (position, commit) in timeline.commits.iter().enumerate().skip(first) {
            if let [parent] = commit.parents[..] {
                steps.push((Some(position), parent, repo.touched(commit)?));
            }
        }
        if timeline.tips.len() == 1 {
            steps.push((None, *head, subject.changes_since(&repo.snapshot(*head)?)?));
        }
        let mut edits: HashMap<String, Vec<Edit>> = HashMap::new();
        for (position, made_on, changes) in steps {
            for change in changes {
                let edit = Edit { position, made_on, old: change.old, new: change.new };
                edits.entry(change.path).or_default().push(edit);
            }
        }
        Ok(self.edits.get_or_init(|| edits))
    }
}
