//! The tests that a Planner's stamp or reseal brings. They count as the base's, so that a Planner can write
//! the red test first.

use super::Authority;
use crate::finding::Result;
use crate::git::{self, Change, Commit, Entry, Snapshot};
use crate::law::approval::Approval;
use crate::law::catalog;
use crate::law::mission::{MissionId, RowStatus};
use crate::law::planners::Planners;
use crate::suite::Suite;

#[derive(Default)]
pub(super) struct Brought {
    pub tests: Vec<BroughtTest>,
    /// Whether the commit changes nothing else but law.
    pub is_all: bool,
}

pub struct BroughtTest {
    pub change: Change,
    /// False if the commit also changes code in the same file.
    pub is_only_tests: bool,
}

/// `commit` stamps the mission `id`. `law` and `others` are its changes.
pub(super) fn brought_by(
    commit: &Commit,
    id: MissionId,
    (law, others): (&[Change], &[Change]),
    after: &Snapshot,
    test_paths: &[String],
    planners: &Planners,
) -> Result<Brought> {
    if others.is_empty() {
        return Ok(Brought::default());
    }
    let repo = after.repo;
    let before = repo.before(commit)?;
    let mut gates = Vec::new();
    for change in law.iter().filter(|change| catalog::is_mission_path(&change.path)) {
        let Some(file) = catalog::read_if_valid(after, &change.path)?.filter(|file| file.id() == id) else {
            continue;
        };
        // A commit that brings evidence is finished work under a Planner's name, as a shared git identity makes.
        let old_rows = catalog::read_if_valid(&before, &change.path)?.map(|old| old.mission.trace_rows);
        let old_rows = old_rows.unwrap_or_default();
        if file
            .mission
            .trace_rows
            .iter()
            .any(|row| row.status != RowStatus::Pending && !old_rows.contains(row))
        {
            return Ok(Brought::default());
        }
        gates.push(file.mission.gate_command);
    }

    let suite = Suite::new(test_paths, &Vec::from_iter(gates.iter().map(String::as_str)), [&before, after])?;
    let with_old_tests = suite.transplant(after, &before, &|_| false)?;
    // Someone else's amend keeps the author, so then only a digest shows that a test is the Planner's.
    let is_planners_own = planners.vouch_for(commit)?;
    let approvals = Approval::all_in(&repo.message(commit)?);
    let mut tests = Vec::new();
    for change in others {
        if suite.touched_by(change, &before, after)?.is_some()
            && (is_planners_own || approvals.contains(&Approval::of(repo, change)?))
        {
            let is_only_tests = has_same_words(&with_old_tests, &before, &change.path)?;
            tests.push(BroughtTest { change: change.clone(), is_only_tests });
        }
    }
    let is_all = tests.len() == others.len() && tests.iter().all(|test| test.is_only_tests);
    Ok(Brought { tests, is_all })
}

/// Putting a file together from parts may change its blank lines.
fn has_same_words(one: &Snapshot, other: &Snapshot, path: &str) -> Result<bool> {
    if one.entry(path)? == other.entry(path)? {
        return Ok(true);
    }
    Ok(match (one.read_text(path)?, other.read_text(path)?) {
        (Some(one), Some(other)) => one.split_whitespace().eq(other.split_whitespace()),
        _ => false,
    })
}

impl<'r> Authority<'r> {
    /// The merge base, with the files in which Planners brought tests laid over it.
    pub fn with_planners_tests(&self) -> Result<Snapshot<'r>> {
        let mut files = self.at_merge_base.clone();
        for act in &self.legislation.acts {
            for BroughtTest { change, .. } in &act.tests {
                let known = self.timeline.origin_of(act.commit)?.entry(&change.path)?;
                let on_base = self.at_merge_base.entry(&change.path)?;
                let merged = if known == on_base { None } else { self.merged(known, change.new, on_base)? };
                files = files.patched([(change.path.clone(), merged.or(change.new))]);
            }
        }
        Ok(files)
    }

    /// Git's merge of a Planner's version with what the base has made of the file since. `None` on a conflict.
    fn merged(
        &self,
        known: Option<Entry>,
        ours: Option<Entry>,
        theirs: Option<Entry>,
    ) -> Result<Option<Entry>> {
        let (Some(known), Some(ours), Some(theirs)) = (known, ours, theirs) else { return Ok(None) };
        if ![known, ours, theirs].iter().all(|entry| entry.is_regular()) {
            return Ok(None);
        }
        let repo = self.repo;
        let merged = git::merge_text(&repo.blob(known.id)?, &repo.blob(ours.id)?, &repo.blob(theirs.id)?)?;
        merged.map(|bytes| Ok(Entry { id: repo.write_blob(&bytes)?, ..ours })).transpose()
    }

    /// Whether `change` leaves a file as a Planner's tests made it, and so needs no place in a mission's roots.
    pub fn is_planners_test(&self, change: &Change) -> Result<bool> {
        let mut brought = self.legislation.acts.iter().flat_map(|act| &act.tests);
        let Some(first) = brought.find(|test| test.change.path == change.path) else { return Ok(false) };
        let mut later = brought.filter(|test| test.change.path == change.path);
        Ok(first.is_only_tests
            && later.all(|test| test.is_only_tests)
            && self.with_planners_tests()?.entry(&change.path)? == change.new)
    }
}
