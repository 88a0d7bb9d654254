//! What each commit has done to the missions, read in one pass.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use rayon::prelude::*;

use crate::finding::Result;
use crate::git::{Change, File, ListedCommit, Oid, Repo};
use crate::law::catalog::{self, Catalog};
use crate::law::layout;
use crate::law::mission::{MissionFile, MissionId};

/// So many versions of a large folder fit into the object store's cache.
const COMMITS_IN_A_RUN: usize = 64;

pub struct CommitChanges {
    pub id: Oid,
    pub first_parent: Option<Oid>,
    pub is_merge: bool,
    /// The paths of the mission files that the commit has replaced or deleted.
    pub left: Vec<String>,
    /// The valid missions that it has added or modified.
    pub written: Vec<Arc<MissionFile>>,
    /// The missions whose run records it has changed.
    pub recorded: Vec<MissionId>,
}

/// Each commit is compared with its first parent.
pub struct History {
    /// Parents come before children.
    pub commits: Vec<CommitChanges>,
    positions: HashMap<Oid, usize>,
}

impl History {
    /// With `only`, the missions that have another id are left out.
    pub fn read(repo: &Repo, tips: &[Oid], only: Option<MissionId>) -> Result<Self> {
        let listed = repo.list_commits(tips)?;
        let trees = HashMap::<Oid, Oid>::from_iter(listed.iter().map(|commit| (commit.id, commit.tree)));
        let changes_by = |commit: &ListedCommit| {
            let first_parent = commit.parents.first().copied();
            let before = first_parent.map_or(repo.empty_snapshot(), |id| repo.snapshot_of_tree(trees[&id]));
            let after = repo.snapshot_of_tree(commit.tree);
            let missions = after.changes_under(layout::MISSIONS, &before)?;
            let runs = after.changes_under(layout::RUNS, &before)?;
            let recorded = runs.iter().filter_map(|run| layout::mission_of_run_record(&run.path));
            Ok(CommitChanges {
                id: commit.id,
                first_parent,
                is_merge: commit.parents.len() > 1,
                written: written(repo, &missions, only)?,
                left: missions.into_iter().filter(|it| it.old.is_some()).map(|it| it.path).collect(),
                recorded: recorded.collect(),
            })
        };
        let runs = listed.par_chunks(COMMITS_IN_A_RUN).map(|run| by_halves(run, changes_by));
        let commits = Vec::from_iter(runs.collect::<Result<Vec<_>>>()?.into_iter().flatten().rev());
        let positions = commits.iter().enumerate().map(|(position, commit)| (commit.id, position)).collect();
        Ok(Self { commits, positions })
    }

    /// The commits by which `tip` itself gained its files: a merge stands for all that it brought. Oldest first.
    pub fn first_parents(&self, tip: Oid) -> Vec<&CommitChanges> {
        let commit = |id: Oid| &self.commits[self.positions[&id]];
        let mut line =
            Vec::from_iter(std::iter::successors(Some(commit(tip)), |it| it.first_parent.map(commit)));
        line.reverse();
        line
    }
}

/// Maps `commits`, beginning with the two ends, the middle and the quarters. Git stores a folder as its difference
/// from the version before or the one after, in chains of up to 50. In this order a version that has just been read
/// is near in either direction, while a walk against the chain would follow all of it for each commit.
fn by_halves<T>(commits: &[ListedCommit], read: impl Fn(&ListedCommit) -> Result<T>) -> Result<Vec<T>> {
    let mut order = Vec::from_iter(0..commits.len());
    order.sort_by_key(|index| (index + 1 < commits.len(), Reverse(index.trailing_zeros())));
    let results = order.into_iter().map(|index| Ok((index, read(&commits[index])?)));
    Ok(results.collect::<Result<BTreeMap<_, _>>>()?.into_values().collect())
}

/// The valid missions that `changes` add or modify.
pub fn written(repo: &Repo, changes: &[Change], only: Option<MissionId>) -> Result<Vec<Arc<MissionFile>>> {
    let mut missions = Vec::new();
    for Change { path, new, .. } in changes.iter().filter(|it| catalog::is_mission_path(&it.path)) {
        let Some(entry) = new.filter(|entry| entry.is_regular()) else { continue };
        let files = repo.empty_snapshot().patched([(path.clone(), *new)]);
        let file = File { path: path.clone(), entry };
        if only.is_none() || Catalog::default().id_in(&files, &file)? == only {
            missions.extend(catalog::read_if_valid(&files, path)?.map(Arc::new));
        }
    }
    Ok(missions)
}
