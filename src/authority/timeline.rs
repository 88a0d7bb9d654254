//! The commits since the base, indexed. A branch may stamp thousands of missions, so what is asked for each
//! of them must not walk the history again.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use crate::finding::Result;
use crate::git::{Commit, Fork, Oid, Repo, Snapshot};
use crate::law::mission::MissionId;
use crate::law::naming::NamedMissions;
use crate::law::{approval, layout};

/// A commit's position is its place in `commits`, so parents come before children.
pub struct Timeline<'r> {
    pub(super) repo: &'r Repo,
    pub(super) base: Oid,
    pub at_base: Snapshot<'r>,
    /// The head or the commits that it is a squash of, and what a merge in progress is bringing in.
    pub tips: Vec<Oid>,
    /// Those that lead to the tips, and that the base does not have.
    pub commits: Vec<Arc<Commit>>,
    /// As in [`Fork::merge_bases`].
    pub merge_bases: Vec<Oid>,
    positions: HashMap<Oid, usize>,
    /// For each commit, the earliest ancestor that is known to have left the base at the same point.
    leaders: Vec<usize>,
    /// The merge bases of a commit and the base.
    origins: RefCell<HashMap<Oid, Vec<Oid>>>,
    naming: OnceCell<HashMap<MissionId, Vec<usize>>>,
    /// By file or folder: the commits in which it differs from the first parent's.
    changing: OnceCell<HashMap<String, Vec<usize>>>,
}

impl<'r> Timeline<'r> {
    pub(super) fn new(repo: &'r Repo, base: Oid, tips: Vec<Oid>, fork: Fork) -> Result<Self> {
        let mut positions = HashMap::with_capacity(fork.commits.len());
        let mut leaders = Vec::with_capacity(fork.commits.len());
        for (position, commit) in fork.commits.iter().enumerate() {
            let mut of_parents = commit.parents.iter().map(|id| positions.get(id).map(|&at| leaders[at]));
            let first = of_parents.next().flatten();
            let shared = first.filter(|_| of_parents.all(|other| other == first));
            leaders.push(shared.unwrap_or(position));
            positions.insert(commit.id, position);
        }
        let (origins, naming, changing) = Default::default();
        let (at_base, Fork { commits, merge_bases }) = (repo.snapshot(base)?, fork);
        Ok(Self {
            repo,
            base,
            at_base,
            tips,
            commits,
            merge_bases,
            positions,
            leaders,
            origins,
            naming,
            changing,
        })
    }

    pub fn position(&self, commit: Oid) -> Option<usize> {
        self.positions.get(&commit).copied()
    }

    pub fn commit(&self, position: usize) -> &Commit {
        &self.commits[position]
    }

    /// The files at the point where `commit` left the base.
    pub fn origin_of(&self, commit: Oid) -> Result<Snapshot<'r>> {
        let origin = self.merge_bases_of(commit)?.first().copied();
        origin.map_or_else(|| Ok(self.repo.empty_snapshot()), |origin| self.repo.snapshot(origin))
    }

    /// As in [`Fork::merge_bases`].
    pub fn merge_bases_of(&self, commit: Oid) -> Result<Vec<Oid>> {
        let leader = self.position(commit).map_or(commit, |position| self.commits[self.leaders[position]].id);
        if let Some(known) = self.origins.borrow().get(&leader) {
            return Ok(known.clone());
        }
        let merge_bases = self.repo.fork(self.base, &[leader])?.merge_bases;
        self.origins.borrow_mut().insert(leader, merge_bases.clone());
        Ok(merge_bases)
    }

    /// The positions of the commits that name `mission`, in order.
    pub fn naming(&self, mission: MissionId) -> &[usize] {
        let naming = self.naming.get_or_init(|| positions_by_mission(&self.commits));
        naming.get(&mission).map_or(&[], Vec::as_slice)
    }

    /// The positions of the commits that name `mission`, or change its file at `path` or its evidence.
    pub fn commits_of(&self, mission: MissionId, path: &str) -> Result<BTreeSet<usize>> {
        let mut positions = BTreeSet::from_iter(self.naming(mission).iter().copied());
        for path in files_of(mission, path) {
            positions.extend(self.touching(&path)?);
        }
        Ok(positions)
    }

    /// The commit at which the work of `mission` and its audits end, if other work is stacked on that commit and
    /// none is mixed in before it.
    pub fn top_of(&self, mission: MissionId, path: &str) -> Result<Option<Oid>> {
        let own = self.commits_of(mission, path)?;
        let (Some(&first), Some(&last)) = (own.first(), own.last()) else { return Ok(None) };
        let audits = |commit: &&Arc<Commit>| approval::missions_audited_in(commit) == [mission];
        let top = last + self.commits[last + 1..].iter().take_while(audits).count();
        for other in (first..last).filter(|position| !own.contains(position)).map(|at| self.commit(at)) {
            if !NamedMissions::by(other).is_empty() && self.repo.contains(self.commits[top].id, other.id)? {
                return Ok(None);
            }
        }
        let is_stacked_on = self.commits[top + 1..].iter().any(|commit| commit.parents.len() == 1);
        Ok(is_stacked_on.then_some(self.commits[top].id))
    }

    /// The positions of the commits that touch `path`, in order. It must be a mission's file or evidence.
    fn touching(&self, path: &str) -> Result<Vec<usize>> {
        if self.changing.get().is_none() {
            let changing = self.index_changes()?;
            self.changing.get_or_init(|| changing);
        }
        let mut positions = Vec::new();
        for &position in self.changing.get().and_then(|changing| changing.get(path)).into_iter().flatten() {
            let commit = self.commit(position);
            if commit.parents.len() < 2 || self.repo.touches(commit, path)? {
                positions.push(position);
            }
        }
        Ok(positions)
    }

    fn index_changes(&self) -> Result<HashMap<String, Vec<usize>>> {
        let mut changing: HashMap<String, Vec<usize>> = HashMap::new();
        for (position, commit) in self.commits.iter().enumerate() {
            let (before, after) = (self.repo.before(commit)?, self.repo.snapshot(commit.id)?);
            for change in after.changes_under(layout::OWN_FOLDER, &before)? {
                let folders = change.path.match_indices('/').map(|(end, _)| &change.path[..end]);
                for path in folders.chain([&*change.path]) {
                    let positions = changing.entry(path.to_owned()).or_default();
                    if positions.last() != Some(&position) {
                        positions.push(position);
                    }
                }
            }
        }
        Ok(changing)
    }

    /// For each position, whether its commit is the one at `ancestor`, or descends from that.
    pub fn descendants_of(&self, ancestor: usize) -> Vec<bool> {
        let mut descends = vec![false; self.commits.len()];
        descends[ancestor] = true;
        for (position, commit) in self.commits.iter().enumerate().skip(ancestor + 1) {
            let mut parents = commit.parents.iter().filter_map(|&id| self.position(id));
            descends[position] = parents.any(|parent| descends[parent]);
        }
        descends
    }
}

/// The file of a mission, which is at `path`, and those of its evidence.
pub fn files_of(mission: MissionId, path: &str) -> [String; 3] {
    [path.to_owned(), layout::mission_log(mission), layout::run_record(mission)]
}

/// For each mission, where the commits that name it stand among `commits`.
pub fn positions_by_mission(commits: &[Arc<Commit>]) -> HashMap<MissionId, Vec<usize>> {
    let mut naming: HashMap<MissionId, Vec<usize>> = HashMap::new();
    for (position, commit) in commits.iter().enumerate() {
        for mission in NamedMissions::by(commit).missions() {
            let positions = naming.entry(mission).or_default();
            if positions.last() != Some(&position) {
                positions.push(position);
            }
        }
    }
    naming
}
