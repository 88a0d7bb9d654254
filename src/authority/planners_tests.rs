//! The tests that a Planner's stamp or reseal brings. They count as the base's, so that a Planner can write
//! the red test first.

use crate::finding::Result;
use crate::git::{Change, Commit, Snapshot};
use crate::law::approval::Approval;
use crate::law::catalog;
use crate::law::mission::{MissionId, RowStatus};
use crate::law::planners::Planners;
use crate::suite::Suite;

#[derive(Default)]
pub(super) struct PlannerTests {
    pub tests: Vec<PlannerTest>,
    /// Whether the commit changes nothing else but law.
    pub is_all: bool,
}

pub struct PlannerTest {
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
) -> Result<PlannerTests> {
    if others.is_empty() {
        return Ok(PlannerTests::default());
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
            return Ok(PlannerTests::default());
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
            tests.push(PlannerTest { change: change.clone(), is_only_tests });
        }
    }
    let is_all = tests.len() == others.len() && tests.iter().all(|test| test.is_only_tests);
    Ok(PlannerTests { tests, is_all })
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
