//! Which changes in a work tree are the agent's. The person may be editing the same files, and an agent that is told to
//! undo their work would destroy it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::finding::Result;
use crate::git::Oid;
use crate::verify::ChangeContext;

/// For each path that differs from the base, a name for its content.
pub type Files = BTreeMap<String, String>;

/// What tells the commits of a command from those that were there.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CommandStart {
    /// In seconds, as git counts.
    pub time: i64,
    /// HEAD, and then the tips of all branches.
    pub tips: Vec<String>,
}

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
    /// What someone else has written in this turn. If a command only puts that back, as `git stash pop` does, it stays theirs.
    by_others: Files,
    /// That of the agent's last command, until it has ended.
    pub command_start: Option<CommandStart>,
    /// The commits that its commands have made, and that count as a Planner's approval.
    pub unasked_approvals: BTreeSet<String>,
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

    /// `now` is what a turn that began at this moment would note. A command that `awaits_consent` may never run, and
    /// no program says so.
    pub fn begin_command(&mut self, now: Self, awaits_consent: bool) {
        let tips = now.head.iter().chain(&now.other_tips).cloned().collect();
        if self.at_start.is_none() && self.own.is_empty() && self.running == 0 {
            *self = now;
        } else {
            self.look(&now.seen);
        }
        self.command_start = Some(CommandStart { time: jiff::Timestamp::now().as_second(), tips });
        self.running += u32::from(!awaits_consent);
    }

    /// A command that `goes_on` in the background may change files for the rest of the turn.
    pub fn end_command(&mut self, now: &Files, goes_on: bool) {
        self.running = self.running.max(1);
        self.look(now);
        self.running -= u32::from(!goes_on);
    }

    /// What has changed since the last look is the agent's, if one of its commands was running.
    pub fn look(&mut self, now: &Files) {
        for path in differences(&self.seen, now) {
            if self.running > 0 {
                self.own.insert(path.clone());
            } else if let Some(content) = now.get(path).filter(|_| !self.own.contains(path)) {
                self.by_others.insert(path.clone(), content.clone());
            }
        }
        self.seen = now.clone();
    }

    /// Whether `head` is a commit that no branch was at when the turn began.
    pub fn has_new_commit(&self, head: Oid) -> bool {
        let head = head.to_string();
        self.head.as_ref().is_some_and(|start| *start != head) && !self.other_tips.contains(&head)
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
        let is_own = |path: &String| {
            self.own.contains(path)
                && self.by_others.get(path).is_none_or(|theirs| now.get(path) != Some(theirs))
        };
        differences(&before, now).filter(|path| !knows_tools || is_own(path)).cloned().collect()
    }
}
