//! Whether a commit does nothing but take back what the base has.

use std::collections::{BTreeSet, HashSet};

use super::class::Flaw;
use crate::finding::{Code, Result};
use crate::git::{self, Change, Commit, Oid, Repo, Snapshot};
use crate::law::catalog::is_record;
use crate::law::{layout, log_lines};

/// How many commits of the base are searched for one that a message does not name in full.
const SEARCH_DEPTH: usize = 200;

/// A landed change: the step from one commit of the base to another.
#[derive(Debug, Clone, Copy)]
pub struct LandedChange {
    pub before: Oid,
    pub after: Oid,
}

pub enum Match {
    /// It undoes exactly the commits that its message names.
    Named(Vec<LandedChange>),
    /// It undoes exactly this change, which its message does not name.
    Found(LandedChange),
    /// Its message says that it is a revert, but this is what is wrong.
    Flawed(Flaw),
    None,
}

pub fn examine(repo: &Repo, base: Oid, commit: &Commit) -> Result<Match> {
    let &[parent] = repo.parents(commit)? else { return Ok(Match::None) };
    let mut flaw = None;
    let claims = claims_in(&repo.message(commit)?);
    if !claims.is_empty() {
        let landed: Option<Vec<LandedChange>> =
            claims.iter().map(|claim| find_claimed(repo, base, claim)).collect::<Result<_>>()?;
        flaw = Some(match landed {
            None => Flaw::RevertsUnlanded,
            Some(landed) => match departure_from_all(repo, &landed, parent, commit.id)? {
                Some(path) => Flaw::InexactRevert(path),
                None => return Ok(Match::Named(landed)),
            },
        });
    }
    Ok(match search(repo, base, parent, commit.id)? {
        Some(landed) => Match::Found(landed),
        None => flaw.map_or(Match::None, Match::Flawed),
    })
}

/// What `git revert` writes: the id of the reverted commit, and for a merge that of the parent which stays.
#[derive(Debug, PartialEq, Eq)]
struct Claim {
    commit: String,
    mainline: Option<String>,
}

fn claims_in(message: &str) -> Vec<Claim> {
    let id = |word: &str| {
        let hex = word.trim_end_matches(['.', ',']);
        (hex.len() >= 7 && hex.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| hex.to_ascii_lowercase())
    };
    let words: Vec<&str> = message.split_whitespace().collect();
    let mut claims: Vec<Claim> = Vec::new();
    for words in words.windows(4) {
        match (words, claims.last_mut()) {
            (["This", "reverts", "commit", word], _) => {
                claims.extend(id(word).map(|commit| Claim { commit, mainline: None }));
            }
            (["changes", "made", "to", word], Some(last)) => last.mainline = id(word),
            _ => {}
        }
    }
    claims
}

fn find_claimed(repo: &Repo, base: Oid, claim: &Claim) -> Result<Option<LandedChange>> {
    let is = |id: Oid, hex: &str| id.to_string().starts_with(hex);
    let commit = match claim.commit.parse::<Oid>() {
        Ok(id) if id.kind() == base.kind() => repo.commit(id).ok(),
        _ => repo
            .log(&[base])
            .take(SEARCH_DEPTH)
            .map_while(Result::ok)
            .find(|commit| is(commit.id, &claim.commit)),
    };
    let Some(commit) = commit else { return Ok(None) };
    if !repo.contains(base, commit.id)? {
        return Ok(None);
    }
    let mut parents = repo.parents(&commit)?.iter().copied();
    let before = parents.find(|&parent| claim.mainline.as_ref().is_none_or(|hex| is(parent, hex)));
    Ok(before.map(|before| LandedChange { before, after: commit.id }))
}

/// The newest landed change to the commit's files, if the commit puts all of it back. That change may be
/// several commits in a row, as after a rebase merge.
fn search(repo: &Repo, base: Oid, parent: Oid, commit: Oid) -> Result<Option<LandedChange>> {
    let (onto, result) = (repo.snapshot(parent)?, repo.snapshot(commit)?);
    let own = result.changes_since(&onto)?;
    let own: HashSet<&str> = own.iter().map(|change| &*change.path).filter(|path| !is_record(path)).collect();
    let (mut next, mut newest) = (repo.commit(base)?, None);
    for _ in 0..if own.is_empty() { 0 } else { SEARCH_DEPTH } {
        let before = match repo.parents(&next) {
            Ok(&[first, ..]) => first,
            Err(error) if error.code != Code::ShallowHistory => return Err(error),
            _ => break,
        };
        let changes = repo.snapshot(next.id)?.changes_since(&repo.snapshot(before)?)?;
        let work = || changes.iter().filter(|change| !is_record(&change.path));
        if work().any(|change| own.contains(&*change.path)) || newest.is_some() {
            if !work().all(|change| own.contains(&*change.path)) {
                break;
            }
            let landed = LandedChange { before, after: newest.unwrap_or(next.id) };
            if let Some(expected) = undo_whole_files(repo, landed, &onto)?
                && departure(repo, &[landed], &onto, &expected, &result)?.is_none()
            {
                return Ok(Some(landed));
            }
            newest = Some(landed.after);
        } else if work().next().is_none()
            && changes.iter().any(|change| result.entry(&change.path) == Ok(change.old))
        {
            // A mission's evidence may have landed in a commit of its own, after the work.
            newest = Some(next.id);
        }
        next = repo.commit(before)?;
    }
    Ok(None)
}

/// `onto` without `landed`, unless the base has edited that work since.
fn undo_whole_files<'r>(
    repo: &Repo,
    landed: LandedChange,
    onto: &Snapshot<'r>,
) -> Result<Option<Snapshot<'r>>> {
    let mut undone = Vec::new();
    for Change { path, old, new } in
        repo.snapshot(landed.after)?.changes_since(&repo.snapshot(landed.before)?)?
    {
        if onto.entry(&path)? == new {
            undone.push((path, old));
        } else if !is_record(&path) {
            return Ok(None);
        }
    }
    Ok(Some(onto.patched(undone)))
}

/// A squash of several reverts lists them in the order in which they were made, or in the opposite one.
fn departure_from_all(
    repo: &Repo,
    landed: &[LandedChange],
    parent: Oid,
    commit: Oid,
) -> Result<Option<String>> {
    let (onto, result) = (repo.snapshot(parent)?, repo.snapshot(commit)?);
    if let [only] = landed
        && let Some(expected) = undo_whole_files(repo, *only, &onto)?
        && departure(repo, landed, &onto, &expected, &result)?.is_none()
    {
        return Ok(None);
    }
    let departure_in = |order: Vec<&LandedChange>| {
        let undo = |onto, step: &LandedChange| repo.replay_commits(step.after, step.before, onto);
        let expected = repo.snapshot(order.into_iter().try_fold(parent, undo)?)?;
        departure(repo, landed, &onto, &expected, &result)
    };
    match departure_in(landed.iter().collect())? {
        Some(_) if landed.len() > 1 => departure_in(landed.iter().rev().collect()),
        found => Ok(found),
    }
}

/// The first path at which `result` is not what undoing `landed` on `onto` should give.
fn departure(
    repo: &Repo,
    landed: &[LandedChange],
    onto: &Snapshot,
    expected: &Snapshot,
    result: &Snapshot,
) -> Result<Option<String>> {
    for Change { path, new, .. } in result.changes_since(expected)? {
        let is_allowed = (is_record(&path) && new == onto.entry(&path)?)
            || (path == layout::LOG
                && new.is_some_and(git::TreeEntry::is_regular)
                && undoes_only(repo, landed, onto, result)?);
        if !is_allowed {
            return Ok(Some(path));
        }
    }
    Ok(None)
}

/// Later missions have appended to the log, so reverting it conflicts. Any resolution will do that drops only
/// lines which `landed` added, and adds only lines which it dropped.
fn undoes_only(repo: &Repo, landed: &[LandedChange], onto: &Snapshot, result: &Snapshot) -> Result<bool> {
    let lost = |old: &Snapshot, new: &Snapshot| {
        let [old, new] = [old, new].map(|files| files.read_text(layout::LOG).map(Option::unwrap_or_default));
        Result::Ok(BTreeSet::from_iter(log_lines::lost(&old?, &new?).into_iter().map(log_lines::letters)))
    };
    let (mut added, mut dropped) = (BTreeSet::new(), BTreeSet::new());
    for step in landed {
        let (before, after) = (repo.snapshot(step.before)?, repo.snapshot(step.after)?);
        added.extend(lost(&after, &before)?);
        dropped.extend(lost(&before, &after)?);
    }
    Ok(lost(onto, result)?.is_subset(&added) && lost(result, onto)?.is_subset(&dropped))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_forms_that_git_writes_are_read() {
        let claim = |commit: &str, mainline: Option<&str>| Claim {
            commit: commit.to_owned(),
            mainline: mainline.map(str::to_owned),
        };
        for (message, claims) in [
            ("Revert\n\nThis reverts commit 0123abc.\n", vec![claim("0123abc", None)]),
            ("This reverts commit 0123abc (Fix, 2020-01-01).", vec![claim("0123abc", None)]),
            (
                "This reverts commit 0123abc, reversing\nchanges made to 4567def.",
                vec![claim("0123abc", Some("4567def"))],
            ),
            (
                "    This reverts\r\n    commit 0123abc.\n* This reverts commit 4567DEF.",
                vec![claim("0123abc", None), claim("4567def", None)],
            ),
            ("This reverts commit HEAD~1.", vec![]),
            ("This reverts commit", vec![]),
        ] {
            assert_eq!(claims_in(message), claims, "{message}");
        }
    }
}
