//! Evidence that was taken on top of other missions, which the base has gained since.
//!
//! That evidence saw their work, so only the rest of the base's change must be taken out. Nothing records which
//! missions those were, so the ones that have landed are tried. A wrong guess only gives another digest.

use std::collections::{BTreeMap, HashMap};

use crate::authority::roots_digest::counts;
use crate::authority::{Authority, BranchPoint};
use crate::finding::Result;
use crate::git::{Change, Commit, File, Oid, Replayed, Snapshot, TreeEntry};
use crate::law::layout;
use crate::law::mission::MissionId;
use crate::law::naming::NamedMissions;
use crate::law::scope::Scope;

/// How far back the base is followed to the point at which the evidence was taken.
const MOST_COMMITS: usize = 200;
/// Each try reads the roots, so there are few.
const MOST_TRIES: usize = 64;

/// A file as the evidence may have seen it.
#[derive(Clone, Copy)]
pub enum Version {
    /// `None` if there was no such file.
    Known(Option<TreeEntry>),
    Unknown,
}

/// The undoing of what one commit of the base did to one file.
struct Undo {
    change: Change,
    /// The mission that landed with that commit. If several did, one stands for them all.
    mission: Option<MissionId>,
}

/// Whether the files at `now` have the recorded digest without what the base has gained since `then`, apart from
/// the work of some missions.
pub fn holds_with_them(
    now: &BranchPoint,
    scope: &Scope,
    is_recorded: impl Fn(&str) -> bool,
    then: &Snapshot,
) -> Result<bool> {
    let authority = now.authority;
    let mut by_path: BTreeMap<String, Vec<Undo>> = BTreeMap::new();
    let mut missions = Vec::new();
    for (commit, parent) in steps_back(now, then)? {
        let (before, after) = (authority.repo.snapshot(parent)?, authority.repo.snapshot(commit)?);
        let mut undoing = before.changes_since(&after)?;
        let mission = mission_of(authority, &*authority.repo.commit(commit)?, &after, &undoing)?;
        undoing.retain(|change| counts(scope, &change.path));
        missions.extend(mission.filter(|id| !undoing.is_empty() && !missions.contains(id)));
        for change in undoing {
            by_path.entry(change.path.clone()).or_default().push(Undo { change, mission });
        }
    }

    // Undoing an edit may start git, and most tries ask the same of most files.
    let mut known: HashMap<(&str, Vec<bool>), Version> = HashMap::new();
    'tries: for kept in guesses(&missions) {
        let mut undone = Vec::new();
        for (path, undos) in &by_path {
            let is_undone = |undo: &&Undo| undo.mission.is_none_or(|id| !kept.contains(&id));
            let key = (path.as_str(), undos.iter().map(|undo| is_undone(&undo)).collect());
            let entry = match known.get(&key) {
                Some(&entry) => entry,
                None => {
                    let changes = Vec::from_iter(undos.iter().filter(is_undone).map(|undo| &undo.change));
                    *known.entry(key).or_insert(without(now, path, &changes)?)
                }
            };
            let Version::Known(entry) = entry else { continue 'tries };
            undone.push((path.clone(), entry));
        }
        if is_recorded(&authority.roots_digest(&now.files.patched(undone), scope)?) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The file at `path` after `undoing`. Unknown on a conflict, or if the branch itself has undone those changes.
fn without(now: &BranchPoint, path: &str, undoing: &[&Change]) -> Result<Version> {
    let ours = now.files.entry(path)?;
    let cancels_out = undoing.first().map(|change| change.old) == undoing.last().map(|change| change.new);
    Ok(match now.authority.repo.replay(undoing, ours)? {
        Replayed::Gives(entry) if cancels_out || entry != ours => Version::Known(entry),
        _ => Version::Unknown,
    })
}

/// Each commit of the base from the merge base back to `then`, with its first parent. Empty if that leads elsewhere.
fn steps_back(now: &BranchPoint, then: &Snapshot) -> Result<Vec<(Oid, Oid)>> {
    let repo = now.authority.repo;
    let (mut steps, mut commit) = (Vec::new(), repo.commit(now.merge_base)?);
    while commit.tree != then.parts().0 {
        match repo.parents(&commit) {
            Ok(&[parent, ..]) if steps.len() < MOST_COMMITS => {
                steps.push((commit.id, parent));
                commit = repo.commit(parent)?;
            }
            _ => return Ok(Vec::new()),
        }
    }
    Ok(steps)
}

/// The mission whose file or run record `commit` wrote, else the one that it names. A squash may name none.
fn mission_of(
    authority: &Authority,
    commit: &Commit,
    files: &Snapshot,
    undoing: &[Change],
) -> Result<Option<MissionId>> {
    for change in undoing {
        let Some(entry) = change.old else { continue };
        let written = authority.catalog.id_in(files, &File { path: change.path.clone(), entry })?;
        if let Some(id) = written.or_else(|| layout::mission_of_run_record(&change.path)) {
            return Ok(Some(id));
        }
    }
    Ok(NamedMissions::by(commit).missions().next())
}

/// The sets of missions to try, the smallest first. `missions` are in order of landing, newest first.
fn guesses(missions: &[MissionId]) -> Vec<Vec<MissionId>> {
    let mut sets = Vec::from_iter((0..missions.len()).take(MOST_TRIES).map(|index| vec![index]));
    let mut next = 0;
    while sets.len() < MOST_TRIES
        && let Some(set) = sets.get(next).cloned()
    {
        let older = set[set.len() - 1] + 1..missions.len();
        sets.extend(older.map(|index| [&set[..], &[index]].concat()));
        next += 1;
    }
    sets.iter().take(MOST_TRIES).map(|set| set.iter().map(|&index| missions[index]).collect()).collect()
}
