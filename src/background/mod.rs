//! What a reviewer wants to know of a change, and no check needs. It is gathered only for a brief.

mod diff;
mod packages;

pub use diff::{Diff, DiffLength};
pub use packages::NewPackage;

use std::sync::Arc;

use crate::authority::audits;
use crate::file_path::is_under;
use crate::finding::Result;
use crate::git::{Change, Commit, Oid, Repo, Snapshot};
use crate::law::evidence::{EntryId, LOG_HEADER};
use crate::law::naming::{NamedMissions, RUN_TRAILER};
use crate::law::{Law, approval, catalog, layout};
use crate::suite::suppressions::{self, Suppression};
use crate::suite::{Suite, Touched};
use crate::text;
use crate::verify::ChangeContext;

#[derive(Debug, Default)]
pub struct Background {
    /// The work: every change but those to Gantry's own files.
    pub changes: Vec<Change>,
    pub gantry_changes: Vec<Change>,
    pub tests: Vec<Touched>,
    pub packages: Vec<NewPackage>,
    /// Lists of dependencies that changed, and could not be read.
    pub unread_manifests: Vec<String>,
    pub suppressions: Vec<Suppression>,
    /// What the work's commits say, oldest first.
    pub messages: Vec<String>,
    /// What was written in the logs by hand.
    pub log_notes: Vec<String>,
    /// The runs that made the commits, oldest first.
    pub runs: Vec<String>,
    pub agents: AgentWords,
    pub diff: Diff,
}

/// What a run's agents said last. Only the clone that has the run's book knows.
#[derive(Debug, Default)]
pub struct AgentWords {
    pub closing: Option<String>,
    pub review: Option<String>,
    /// What the person who ran them has told them, which may have changed the task.
    pub answers: Vec<String>,
    /// Newest first.
    pub opinions: Vec<Opinion>,
}

/// What an agent that had no part in the work has said of exactly these files. It decides nothing.
#[derive(Debug)]
pub struct Opinion {
    pub run: String,
    /// The harness, if it has a name.
    pub author: Option<String>,
    pub verdict: Option<String>,
    pub note: Option<String>,
}

impl Opinion {
    pub fn is_doubtful(&self) -> bool {
        self.verdict.as_deref() == Some("doubtful")
    }
}

/// Missions, evidence and the law under `.gitagent/`, which the checks speak for. Any other file there could
/// be code, and is shown like code.
fn is_gantry_file(path: &str) -> bool {
    let is_law = layout::is_law(path) && is_under(path, ".gitagent");
    catalog::is_record(path) || (is_law && !layout::is_scratch(path))
}

impl Background {
    pub fn of(change: &ChangeContext, length: DiffLength) -> Result<Self> {
        let authority = &change.authority;
        let (old, new) = (&authority.at_merge_base, &authority.subject);
        let missions = authority.missions()?;
        let gates = Vec::from_iter(missions.iter().flat_map(|mission| mission.approved.mission.commands()));
        let suite = Suite::new(&authority.law.manifest.test_paths, &gates, [old, new])?;
        let mut background = Self::between(old, new, change.changes.clone(), &suite, length)?;
        background.read_commits(authority.repo, &authority.timeline.commits)?;
        let is_by_hand = |line: &String| {
            EntryId::of_line(line).is_none() && !LOG_HEADER.lines().any(|own| own == line.trim())
        };
        background.log_notes = audits::new_evidence(authority, old)?.into_iter().filter(is_by_hand).collect();
        Ok(background)
    }

    /// For work that nobody is judging: it has landed, or the repository has no law.
    pub fn of_commits(repo: &Repo, base: Oid, head: Oid, length: DiffLength) -> Result<Self> {
        let fork = repo.fork(base, &[head])?;
        let (old, new) =
            (repo.snapshot(fork.merge_bases.first().copied().unwrap_or(base))?, repo.snapshot(head)?);
        let test_paths = Law::read(&old).map(|law| law.manifest.test_paths).unwrap_or_default();
        let suite = Suite::new(&test_paths, &[], [&old, &new])?;
        let mut background = Self::between(&old, &new, new.changes_since(&old)?, &suite, length)?;
        background.read_commits(repo, &fork.commits)?;
        Ok(background)
    }

    fn between(
        old: &Snapshot,
        new: &Snapshot,
        all: Vec<Change>,
        suite: &Suite,
        length: DiffLength,
    ) -> Result<Self> {
        new.repo.learn_secrets();
        let (gantry_changes, changes): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|change| is_gantry_file(&change.path));
        let mut background = Self {
            suppressions: suppressions::added(&Vec::from_iter(&changes), old, new)?,
            diff: Diff::of(new.repo, &changes, length)?,
            gantry_changes,
            ..Self::default()
        };
        for change in &changes {
            background.tests.extend(suite.touched_by(change, old, new)?);
            match packages::added_by(&change.path, old, new)? {
                Some(packages) => background.packages.extend(packages),
                None => background.unread_manifests.push(change.path.clone()),
            }
        }
        Ok(Self { changes, ..background })
    }

    fn read_commits(&mut self, repo: &Repo, commits: &[Arc<Commit>]) -> Result<()> {
        for commit in commits.iter().filter(|commit| commit.parents.len() == 1 && !approval::is_audit(commit))
        {
            // Gantry words a run's commits, so they are not the agent's words.
            if let Some(run) = commit.body.lines().find_map(|line| line.strip_prefix(RUN_TRAILER)) {
                self.runs.push(run.trim().to_owned());
            } else if repo.touched(commit)?.iter().any(|change| !is_gantry_file(&change.path)) {
                let is_prose = |line: &&str| {
                    !line.starts_with("Gantry-") && NamedMissions::in_message("", line).is_empty()
                };
                let body = Vec::from_iter(commit.body.lines().filter(is_prose)).join("\n");
                let message = format!("{}: {}\n{}", commit.author_name, commit.subject, body.trim());
                self.messages.push(text::shorten(&crate::secrets::mask(message.trim()), 1500));
            }
        }
        self.runs.dedup();
        Ok(())
    }
}
