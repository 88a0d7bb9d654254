//! The secrets in a run's work, which it neither commits nor pushes: tokens of a well-known shape, the passwords of
//! the operator's `.env` files, and copies of their ignored files.
//!
//! What a person has committed on the run's branch is their decision, and is left to verify.

use std::path::Path;

use super::directory::{RunDir, RunProgress};
use super::work_tree::protected::PrivateFiles;
use crate::ecosystem::text_of;
use crate::finding::{Code, Finding, Location, Result};
use crate::git::{Change, Oid, Repo, Snapshot};
use crate::law::Law;
use crate::review;

/// Those that a commit of the files as they are would add.
pub(super) fn in_work(repo: &Repo, run_dir: &RunDir, progress: &RunProgress) -> Result<Vec<Finding>> {
    Search::new(repo, run_dir, progress)?.between(progress.tip.0, progress.boundary()?)
}

/// The first in the boundaries and the steps' own commits that have come since `pushed`.
pub(super) fn in_boundaries(
    repo: &Repo,
    run_dir: &RunDir,
    progress: &RunProgress,
    pushed: Option<Oid>,
) -> Result<Option<Finding>> {
    let (search, tips) = (Search::new(repo, run_dir, progress)?, [progress.boundary()?]);
    let mut commits = repo.fork(progress.tip.0, &tips)?.commits;
    if let Some(pushed) = pushed {
        let new = repo.fork(pushed, &tips)?.commits;
        commits.retain(|commit| new.iter().any(|it| it.id == commit.id));
    }
    for commit in commits {
        if let Some(&parent) = commit.parents.first()
            && let Some(leak) = search.between(parent, commit.id)?.into_iter().next()
        {
            return Ok(Some(leak));
        }
    }
    Ok(None)
}

struct Search<'r> {
    repo: &'r Repo,
    private: PrivateFiles,
    /// The commits whose content is not the run's to hold back.
    known: Vec<Oid>,
    test_paths: Vec<String>,
}

impl<'r> Search<'r> {
    fn new(repo: &'r Repo, run_dir: &RunDir, progress: &RunProgress) -> Result<Self> {
        let manifest = run_dir.manifest()?;
        let mut known = vec![progress.tip.0, progress.merged.0, manifest.start_commit.0];
        known.extend(progress.stage.merging());
        known.dedup();
        let test_paths = Law::read_or_default(&repo.snapshot(progress.merged.0)?)?.manifest.test_paths;
        Ok(Self { repo, private: PrivateFiles::read(run_dir, &manifest)?, known, test_paths })
    }

    fn between(&self, old: Oid, new: Oid) -> Result<Vec<Finding>> {
        let (old, new) = (self.repo.snapshot(old)?, self.repo.snapshot(new)?);
        let known = self.known.iter().map(|&id| self.repo.snapshot(id)).collect::<Result<Vec<_>>>()?;
        let changes = new.changes_since(&old)?;
        let shaped =
            review::secrets::added_by(&changes, [&old, &new], &Vec::from_iter(&known), &self.test_paths)?;
        let mut found = Vec::from_iter(shaped.into_iter().map(|secret| (secret.name, secret.place)));
        found.dedup_by(|one, other| one.0 == other.0 && one.1.path == other.1.path);
        for change in &changes {
            if let Some(what) = self.private_content(change, &new, &known)? {
                found.push((what, Location::file(&change.path)));
            }
        }
        let hint = "take it out, since a run commits no secret; if it is meant to be there, only a person can commit it";
        let finding = |(what, place): (String, Location)| {
            Finding::new(Code::SecretAdded, format!("the work adds {what} to {}", place.path), hint).at(place)
        };
        Ok(found.into_iter().map(finding).collect())
    }

    /// What the project's commits hold anyway, such as the password of an example, is not private.
    fn private_content(&self, change: &Change, new: &Snapshot, known: &[Snapshot]) -> Result<Option<String>> {
        let Some(entry) = change.new else { return Ok(None) };
        let original = self.private.originals.get(&entry.id).filter(|&it| it != Path::new(&change.path));
        if let Some(original) = original {
            let has_it = |files: &Snapshot| {
                files.files(|_| true, |_| true).is_ok_and(|all| all.iter().any(|it| it.entry.id == entry.id))
            };
            if !known.iter().any(has_it) {
                return Ok(Some(format!("a copy of the ignored {}", original.display())));
            }
        }
        let text = if self.private.values.is_empty() { String::new() } else { text_of(new, &change.path)? };
        for (value, about) in &self.private.values {
            if has_whole(&text, value) && !self.repo.any_file_holds(&self.known, value)? {
                return Ok(Some(format!("the value of {about}")));
            }
        }
        Ok(None)
    }
}

/// A short password may be part of an ordinary word.
fn has_whole(text: &str, value: &str) -> bool {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    text.match_indices(value)
        .any(|(at, _)| !text[..at].ends_with(is_in_word) && !text[at + value.len()..].starts_with(is_in_word))
}
