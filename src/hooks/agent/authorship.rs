//! Which changes in a work tree are the agent's. The person may be editing the same files, and an agent that is told to
//! undo their work would destroy it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::finding::Result;
use crate::verify::ChangeContext;

/// For each path that differs from the base, a name for its content.
pub type Files = BTreeMap<String, String>;

/// One work tree, in one turn.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TreeNotes {
    /// As the turn found them.
    pub at_start: Option<Files>,
    /// HEAD, as the turn found it.
    pub head: Option<String>,
    /// The tips of the other branches, as the turn found them.
    other_tips: BTreeSet<String>,
    /// As the hook last saw them.
    seen: Files,
    /// The paths that the agent's edits named, or that changed while one of its commands ran.
    pub own: BTreeSet<String>,
    /// How many of its commands have begun and not ended.
    pub running: u32,
    /// The paths that are out of scope, and that the agent has been told of.
    pub reported: BTreeSet<String>,
}

pub fn files_of(change: &ChangeContext) -> Result<Files> {
    let mut files = Files::new();
    for file in &change.changes {
        if !change.is_housekeeping(file)? {
            let content = file.new.map(|entry| format!("{} {}", entry.kind.mode(), entry.id));
            files.insert(file.path.clone(), content.unwrap_or_default());
        }
    }
    Ok(files)
}

fn differences<'f>(one: &'f Files, other: &'f Files) -> impl Iterator<Item = &'f String> {
    one.keys().chain(other.keys()).filter(|path| one.get(*path) != other.get(*path))
}

impl TreeNotes {
    pub fn at_start_of_turn(change: &ChangeContext) -> Result<Self> {
        let (authority, files) = (&change.authority, files_of(change)?);
        let branches = authority.repo.branches()?;
        let others = branches.iter().filter(|branch| branch.id != authority.head);
        Ok(Self {
            at_start: Some(files.clone()),
            head: Some(authority.head.to_string()),
            other_tips: others.map(|branch| branch.id.to_string()).collect(),
            seen: files,
            ..Self::default()
        })
    }

    /// `now` is what a turn that began at this moment would note.
    pub fn begin_command(&mut self, now: Self) {
        if self.at_start.is_none() && self.own.is_empty() && self.running == 0 {
            *self = now;
        } else {
            self.look(&now.seen);
        }
        self.running += 1;
    }

    /// A command that `goes_on` in the background may change files for the rest of the turn.
    pub fn end_command(&mut self, now: &Files, goes_on: bool) {
        self.running = self.running.max(1);
        self.look(now);
        self.running -= u32::from(!goes_on);
    }

    /// What has changed since the last look is the agent's, if one of its commands was running.
    pub fn look(&mut self, now: &Files) {
        if self.running > 0 {
            self.own.extend(differences(&self.seen, now).cloned());
        }
        self.seen = now.clone();
    }

    /// The paths that the agent has changed in this turn. Without `knows_tools`, those are all that have changed.
    pub fn changed_by_agent(
        &self,
        change: &ChangeContext,
        now: &Files,
        knows_tools: bool,
    ) -> BTreeSet<String> {
        let mut before = self.at_start.clone().unwrap_or_default();
        // The commits of a branch that the agent has switched to are not its work.
        if self.other_tips.contains(&change.authority.head.to_string()) {
            let is_uncommitted = |path: &str| change.authority.subject.is_uncommitted(path);
            before.retain(|path, _| is_uncommitted(path));
            before.extend(now.clone().into_iter().filter(|(path, _)| !is_uncommitted(path)));
        }
        differences(&before, now).filter(|path| !knows_tools || self.own.contains(*path)).cloned().collect()
    }
}
