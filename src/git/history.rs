//! Walking history. A walk that a shallow clone cuts short is an error, never a shorter answer.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};
use std::sync::Arc;

use super::{Change, Commit, Oid, Repo, Snapshot};
use crate::finding::{Code, Result, fail};

/// Where a line of work left its base.
#[derive(Debug, Clone)]
pub struct Fork {
    /// The commits that the base does not have, parents before children.
    pub commits: Vec<Arc<Commit>>,
    /// Newest first. Several after criss-cross merges, none if the histories are unrelated.
    pub merge_bases: Vec<Oid>,
}

/// Newest first, and in order of arrival among equals, as in `git log`.
#[derive(Default)]
struct Queue {
    heap: BinaryHeap<(i64, Reverse<usize>, Oid)>,
    arrivals: usize,
}

impl Queue {
    fn push(&mut self, commit: &Commit) {
        self.arrivals += 1;
        (self.heap).push((commit.time, Reverse(self.arrivals), commit.id));
    }

    fn pop(&mut self) -> Option<Oid> {
        self.heap.pop().map(|(.., id)| id)
    }
}

/// Commits to look past the point where dates say to stop, since clocks can be wrong.
const SLOP: usize = 16;

const FROM_BASE: u8 = 1;
const FROM_TIP: u8 = 2;
const BELOW_COMMON: u8 = 4;

impl Repo {
    fn is_cut(&self, commit: &Commit) -> bool {
        !commit.parents.is_empty() && self.objects.shallow.contains(&commit.id)
    }

    pub fn parents<'c>(&self, commit: &'c Commit) -> Result<&'c [Oid]> {
        if self.is_cut(commit) {
            return too_shallow();
        }
        Ok(&commit.parents)
    }

    /// The commits of `git log <tips>`.
    pub fn log(&self, tips: &[Oid]) -> impl Iterator<Item = Result<Arc<Commit>>> {
        let (mut queue, mut seen) = (Queue::default(), HashSet::new());
        let mut tips = tips.to_vec();
        let mut previous: Option<Arc<Commit>> = None;
        let mut step = move || {
            let next = match previous.take() {
                Some(commit) => self.parents(&commit)?.to_vec(),
                None => std::mem::take(&mut tips),
            };
            for id in next.into_iter().filter(|id| seen.insert(*id)) {
                queue.push(&*self.commit(id)?);
            }
            previous = queue.pop().map(|id| self.commit(id)).transpose()?;
            Ok(previous.clone())
        };
        std::iter::from_fn(move || step().transpose())
    }

    /// The commits of `git log <tip>` that were written or committed at `time` or later.
    pub fn log_since(&self, tip: Oid, time: i64) -> Result<Vec<Arc<Commit>>> {
        let (mut commits, mut older_in_a_row) = (Vec::new(), 0);
        for commit in self.log(&[tip]) {
            let commit = match commit {
                // What a shallow clone lacks is older still.
                Err(error) if error.code == Code::ShallowHistory && older_in_a_row > 0 => break,
                commit => commit?,
            };
            if commit.time.max(commit.author_time) >= time {
                commits.push(commit);
                older_in_a_row = 0;
            } else if older_in_a_row == SLOP {
                break;
            } else {
                older_in_a_row += 1;
            }
        }
        Ok(commits)
    }

    /// `git rev-list base..tips` and `git merge-base --all`, in one walk.
    pub fn fork(&self, base: Oid, tips: &[Oid]) -> Result<Fork> {
        let flags = self.paint(base, tips)?;
        let mut commits = Vec::new();
        let mut merge_bases = Vec::new();
        let mut entered = HashSet::new();
        let mut stack: Vec<(Oid, bool)> = tips.iter().rev().map(|&id| (id, false)).collect();
        while let Some((id, parents_done)) = stack.pop() {
            let commit = self.commit(id)?;
            if parents_done {
                commits.push(commit);
            } else if !entered.insert(id) {
                continue;
            } else if flags[&id] == FROM_TIP {
                stack.push((id, true));
                stack.extend(self.parents(&commit)?.iter().rev().map(|&id| (id, false)));
            } else if flags[&id] & BELOW_COMMON == 0 {
                merge_bases.push(commit);
            }
        }
        // What was cut from the base's history may hold commits that look like the branch's own.
        if let Some(oldest) = commits.iter().map(|commit| commit.time).min() {
            for id in &self.objects.shallow {
                if flags.get(id) == Some(&FROM_BASE) {
                    let commit = self.commit(*id)?;
                    if self.is_cut(&commit) && (merge_bases.is_empty() || commit.time >= oldest) {
                        return too_shallow();
                    }
                }
            }
        }
        merge_bases.sort_by_key(|commit| Reverse(commit.time));
        Ok(Fork { commits, merge_bases: merge_bases.iter().map(|commit| commit.id).collect() })
    }

    /// Marks commits by the side that reaches them, until the rest can only be common.
    fn paint(&self, base: Oid, tips: &[Oid]) -> Result<HashMap<Oid, u8>> {
        let mut flags: HashMap<Oid, u8> = HashMap::new();
        let mut queue = Queue::default();
        let starts = tips.iter().map(|&tip| (tip, FROM_TIP));
        for (id, flag) in starts.chain([(base, FROM_BASE)]) {
            *flags.entry(id).or_default() |= flag;
            queue.push(&*self.commit(id)?);
        }
        let (mut oldest_open, mut slop) = (i64::MAX, SLOP);
        while let Some(id) = queue.pop() {
            let commit = self.commit(id)?;
            let mut inherited = flags[&id];
            if inherited & BELOW_COMMON == 0 {
                (oldest_open, slop) = (oldest_open.min(commit.time), SLOP);
            } else if commit.time < oldest_open
                && (queue.heap.iter()).all(|(.., id)| flags[id] & BELOW_COMMON != 0)
            {
                slop -= 1;
                if slop == 0 {
                    break;
                }
            }
            if inherited == FROM_BASE | FROM_TIP {
                inherited |= BELOW_COMMON;
            }
            for &parent in self.parents(&commit).unwrap_or_default() {
                let known = flags.entry(parent).or_default();
                if *known | inherited != *known {
                    *known |= inherited;
                    queue.push(&*self.commit(parent)?);
                }
            }
        }
        Ok(flags)
    }

    /// Whether `commit` is `tip` or one of its ancestors.
    pub fn contains(&self, tip: Oid, commit: Oid) -> Result<bool> {
        Ok(tip == commit || self.fork(tip, &[commit])?.commits.is_empty())
    }

    /// What a commit itself changed: for a merge, the paths that differ from every parent.
    pub fn touched(&self, commit: &Commit) -> Result<Vec<Change>> {
        let after = self.snapshot(commit.id)?;
        let mut changes = after.changes_since(&self.before(commit)?)?;
        for &parent in commit.parents.iter().skip(1) {
            let other = after.changes_since(&self.snapshot(parent)?)?;
            let other: HashSet<&str> = other.iter().map(|change| &*change.path).collect();
            changes.retain(|change| other.contains(&*change.path));
        }
        Ok(changes)
    }

    /// Whether [`Repo::touched`] would list `path`, or a folder of that name changed.
    pub fn touches(&self, commit: &Commit, path: &str) -> Result<bool> {
        let after = self.snapshot(commit.id)?.stored(path)?;
        for &parent in self.parents(commit)? {
            if self.snapshot(parent)?.stored(path)? == after {
                return Ok(false);
            }
        }
        Ok(after.is_some() || !commit.parents.is_empty())
    }

    /// A patch for a person or an agent to read.
    pub fn patch(&self, from: Oid, to: Oid) -> Result<Vec<u8>> {
        let diff =
            self.git().args(["diff", "--no-color", "--no-ext-diff", "--no-textconv", "--stat", "--patch"]);
        diff.args([from, to].map(|id| id.to_string())).arg("--").bytes()
    }

    /// The tree of the first parent.
    pub fn before(&self, commit: &Commit) -> Result<Snapshot<'_>> {
        match self.parents(commit)?.first() {
            Some(&parent) => self.snapshot(parent),
            None => Ok(self.empty_snapshot()),
        }
    }
}

pub fn too_shallow<T>() -> Result<T> {
    fail(
        Code::ShallowHistory,
        "this clone is shallow, and the history needed to judge is missing",
        "run `git fetch --unshallow`, then try again",
    )
}
