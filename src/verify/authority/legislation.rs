//! The commits since the base that may change the rules, and the law that results.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::attribution::{Attribution, Flaw, Worth};
use super::planners_tests::{self, Brought, BroughtTest};
use super::taken_back::{BaseHistory, TakenBack};
use super::{Base, Timeline};
use crate::finding::{Code, Finding, Result};
use crate::git::{self, Change, Commit, Entry, File, Fork, Oid, Snapshot};
use crate::law::catalog::{self, Catalog};
use crate::law::mission::MissionId;
use crate::law::naming::Named;
use crate::law::planners::Planners;
use crate::law::{Law, agent_settings, approval, layout, log_lines};

/// A Planner's commit that is a mission's first stamp, or that touches nothing but law and, in a
/// reseal, tests. It may delete evidence too, so that a mission and its run record can go together.
pub struct LawCommit {
    pub commit: Oid,
    pub names: Named,
    /// Only those to law.
    pub changes: Vec<Change>,
    /// It is a stamp that changes more than law.
    pub holds_work: bool,
    pub tests: Vec<BroughtTest>,
}

/// A commit that has a Planner as its author, but does not show that it is still what the Planner wants.
pub struct ForeignCommit {
    pub commit: Arc<Commit>,
    pub worth: Worth,
    /// The first file that it needs a Planner's approval for.
    pub path: String,
}

/// Evidence that a Planner deleted or rewrote, in a commit that touches nothing but law and evidence.
pub struct Removal {
    commit: Oid,
    pub change: Change,
}

impl Removal {
    /// The lines that the commit took out, if the file is a log.
    pub fn lost_lines(&self, repo: &git::Repo) -> Result<Vec<String>> {
        let (old, new) = (log_text(repo, self.change.old)?, log_text(repo, self.change.new)?);
        Ok(log_lines::lost(&old, &new).into_iter().map(str::to_owned).collect())
    }
}

fn log_text(repo: &git::Repo, entry: Option<Entry>) -> Result<String> {
    let files = repo.empty_snapshot().patched([(layout::LOG.to_owned(), entry)]);
    Ok(files.read_text(layout::LOG)?.unwrap_or_default())
}

pub struct Legislation<'r> {
    /// Oldest first.
    pub acts: Vec<LawCommit>,
    /// Oldest first. Those that count are among `acts` or `removals` too.
    pub foreign: Vec<ForeignCommit>,
    /// Oldest first.
    pub removals: Vec<Removal>,
    /// The law files that legislation, not the base, has the last word on.
    pub enacted: BTreeMap<String, Option<Entry>>,
    /// The finished missions that the base has archived since they landed from this branch: by the path that the
    /// branch gave them, the one that they have now. The base's version is enacted, so a copy is no new mission.
    pub archived: BTreeMap<String, String>,
    /// The base, with `enacted` laid over it.
    pub in_force: Snapshot<'r>,
    /// Whether the manifest itself is new since the base.
    pub is_adoption: bool,
    /// Where in `acts` each commit stands.
    by_commit: HashMap<Oid, usize>,
    /// For each path, where in `acts` the changes to it stand, and what each left there.
    by_path: HashMap<String, Vec<(usize, Option<Entry>)>>,
}

impl Legislation<'_> {
    pub fn enacts(&self, change: &Change) -> bool {
        self.enacted.get(&change.path) == Some(&change.new)
    }

    /// Whether `change` leaves a file of evidence exactly as a Planner's removal left it.
    pub fn removes(&self, change: &Change) -> bool {
        let last = self.removals.iter().rfind(|removal| removal.change.path == change.path);
        last.is_some_and(|removal| removal.change.new == change.new)
    }

    /// Why `commit` counts for nothing, although a Planner is its author.
    pub fn why_void(&self, commit: &Commit) -> Option<String> {
        let foreign = self.foreign.iter().find(|foreign| foreign.commit.id == commit.id)?;
        if foreign.worth.counts() { None } else { foreign.worth.objection(commit) }
    }

    /// Whether `commit` counts for nothing because the base has taken its change back.
    pub fn is_taken_back(&self, commit: Oid) -> bool {
        self.foreign.iter().any(|foreign| foreign.commit.id == commit && foreign.worth.is_taken_back())
    }

    /// The acts that changed `path`, and what each left there.
    pub fn versions(&self, path: &str) -> impl Iterator<Item = (&LawCommit, Option<Entry>)> {
        self.by_path.get(path).into_iter().flatten().map(|&(index, entry)| (&self.acts[index], entry))
    }

    pub fn act(&self, commit: Oid) -> Option<&LawCommit> {
        self.by_commit.get(&commit).map(|&index| &self.acts[index])
    }

    /// What `commit` left at `path`, if it is an act that changed that file. Knowing this spares reading its tree.
    pub fn left_by(&self, commit: Oid, path: &str) -> Option<Option<Entry>> {
        // The changes of an adoption include those of the commits before it.
        let version = self.versions(path).find(|(act, _)| act.commit == commit && !self.is_adoption);
        version.map(|(_, entry)| entry)
    }
}

/// What the commits with a Planner as their author amount to.
#[derive(Default)]
struct PlannerCommits {
    acts: Vec<LawCommit>,
    foreign: Vec<ForeignCommit>,
    removals: Vec<Removal>,
}

impl PlannerCommits {
    /// Each change that counts, with its commit.
    fn changes(&self, repo: &git::Repo) -> Result<Vec<(Arc<Commit>, &Change)>> {
        let enacted = self.acts.iter().flat_map(|act| act.changes.iter().map(|change| (act.commit, change)));
        let removed = self.removals.iter().map(|removal| (removal.commit, &removal.change));
        enacted.chain(removed).map(|(id, change)| Ok((repo.commit(id)?, change))).collect()
    }
}

/// The changes of one commit.
struct Sorted {
    law: Vec<Change>,
    /// Those that delete or rewrite evidence. Empty unless the commit touches only law and evidence.
    removed: Vec<Change>,
    /// Whether `removed` adds no evidence in place of what it removes.
    only_removes: bool,
    others: Vec<Change>,
}

pub(super) struct LawReader<'a, 'r> {
    pub base: &'a Base,
    pub timeline: &'a Timeline<'r>,
    pub at_base: &'a Snapshot<'r>,
    pub at_merge_base: &'a Snapshot<'r>,
    pub subject: &'a Snapshot<'r>,
    pub base_law: &'a Law,
    pub planners: &'a Planners<'r>,
    pub catalog: &'a Catalog,
}

impl<'r> LawReader<'_, 'r> {
    pub fn read(&self, fork: &Fork, adoption: Option<Oid>) -> Result<Legislation<'r>> {
        let mut found = self.planner_commits(fork, adoption, &TakenBack::default())?;
        let taken_back = self.base_history().taken_back(&found.changes(self.subject.repo)?)?;
        if !taken_back.is_empty() {
            // What a commit amounts to depends on which of those before it count.
            found = self.planner_commits(fork, adoption, &taken_back)?;
        }
        let PlannerCommits { acts, foreign, removals } = found;
        let mut last: BTreeMap<&str, (Oid, Option<Entry>)> = BTreeMap::new();
        let mut by_path: HashMap<String, Vec<_>> = HashMap::new();
        for (index, act) in acts.iter().enumerate() {
            for change in &act.changes {
                last.insert(&change.path, (act.commit, change.new));
                by_path.entry(change.path.clone()).or_default().push((index, change.new));
            }
        }
        let (mut enacted, mut archived) = (BTreeMap::new(), BTreeMap::new());
        for (path, (commit, entry)) in last {
            if let Some(moved) = taken_back.moved_to(commit, path)
                && self.timeline.origin_of(commit)?.entry(path)?.is_none()
                && catalog::is_complete(self.at_base, moved)?
            {
                enacted.insert(path.to_owned(), self.at_base.entry(moved)?);
                archived.insert(path.to_owned(), moved.to_owned());
            } else if let Some(entry) = self.reconcile(path, commit, entry)? {
                enacted.insert(path.to_owned(), entry);
            }
        }
        Ok(Legislation {
            in_force: self.at_base.patched(enacted.clone()),
            is_adoption: adoption.is_some(),
            by_commit: acts.iter().enumerate().map(|(index, act)| (act.commit, index)).collect(),
            by_path,
            enacted,
            archived,
            acts,
            foreign,
            removals,
        })
    }

    fn base_history(&self) -> BaseHistory<'_, 'r> {
        let &Self { at_base, timeline, planners, catalog, .. } = self;
        BaseHistory { repo: at_base.repo, base: self.base.id, at_base, timeline, planners, catalog }
    }

    fn planner_commits(
        &self,
        fork: &Fork,
        adoption: Option<Oid>,
        taken_back: &TakenBack,
    ) -> Result<PlannerCommits> {
        let repo = self.subject.repo;
        let attribution = Attribution {
            repo,
            base: self.base,
            fork,
            timeline: self.timeline,
            planners: self.planners,
            foreign_stamps: self.base_law.config.foreign_stamps,
        };
        let mut found = PlannerCommits::default();
        let mut stamped = BTreeSet::new();
        // A commit is classed by the perimeter in force before it, never by its own.
        let mut amended: Option<Law> = None;
        for commit in &fork.commits {
            let adopts = adoption == Some(commit.id);
            let has_planner_as_author = self.planners.lists_author(commit);
            if !adopts && !has_planner_as_author {
                continue;
            }
            let after = repo.snapshot(commit.id)?;
            let own = self.sort(repo.touched(commit)?, &after, amended.as_ref())?;
            let is_audit = approval::is_audit(commit);
            // An audit must hold nothing, so any change in it needs an approval.
            let mut to_approve = [&own.law[..], &own.removed[..]].concat();
            if is_audit {
                to_approve.extend(own.others.iter().cloned());
            }
            if !adopts && (to_approve.is_empty() || !self.planners.made(commit)?) {
                continue;
            }

            let stamps = self.stamped_by(commit, &own.law)?;
            let is_only_law = own.others.is_empty() && own.only_removes;
            let is_first_stamp = match stamps {
                Some(id) if !stamped.contains(&id) => {
                    is_only_law || self.catalog.paths_of(self.at_merge_base, id)?.is_empty()
                }
                _ => false,
            };
            let brought = match stamps {
                Some(id) => {
                    let test_paths = &amended.as_ref().unwrap_or(self.base_law).manifest.test_paths;
                    let changes = (&own.law[..], &own.others[..]);
                    planners_tests::brought_by(commit, id, changes, &after, test_paths, self.planners)?
                }
                None => Brought::default(),
            };
            let is_act = adopts || is_first_stamp || brought.is_all || (is_only_law && !own.law.is_empty());
            let claims_approval = is_act || is_audit || !own.removed.is_empty();
            if let Some(first) = to_approve.first().filter(|_| claims_approval && has_planner_as_author) {
                let worth = match self.base_history().brought_back(taken_back, commit, &to_approve)? {
                    Some((path, landing)) => Worth::Void(Flaw::TakenBack { path, landing }),
                    None => attribution.worth(commit, &to_approve)?,
                };
                let counts = worth.counts();
                if worth != Worth::Approved {
                    found.foreign.push(ForeignCommit {
                        commit: commit.clone(),
                        worth,
                        path: first.path.clone(),
                    });
                }
                // Before an adoption there is no law to fall back on. Its law stands, and the law check fails.
                if !counts && !adopts {
                    continue;
                }
            }

            stamped.extend(stamps);
            found
                .removals
                .extend(own.removed.into_iter().map(|change| Removal { commit: commit.id, change }));
            if is_act {
                let changes = if adopts {
                    let since_base = after.changes_since(&self.timeline.origin_of(commit.id)?)?;
                    self.sort(since_base, &after, amended.as_ref())?.law
                } else {
                    own.law
                };
                if changes.iter().any(|change| change.path.starts_with(layout::MANIFEST)) {
                    amended = Law::read(&after).ok();
                }
                found.acts.push(LawCommit {
                    commit: commit.id,
                    names: Named::by(commit),
                    changes,
                    holds_work: !adopts && !is_only_law,
                    tests: brought.tests,
                });
            }
        }
        Ok(found)
    }

    /// `after` is the commit that made `changes`, and `amended` is the law as earlier legislation left it.
    fn sort(&self, mut changes: Vec<Change>, after: &Snapshot, amended: Option<&Law>) -> Result<Sorted> {
        changes.retain(|change| !layout::is_scratch(&change.path));
        let has_gitlab_job = after.entry(layout::GITLAB_JOB)?.is_some();
        let protects = |path: &str| {
            (has_gitlab_job && path == layout::GITLAB_ENTRY)
                || self.base_law.protects(path)
                || amended.is_some_and(|law| law.protects(path))
        };
        let (mut law, mut rest) = (Vec::new(), Vec::new());
        for change in changes {
            if protects(&change.path) || agent_settings::changes_entries(after.repo, &change)? {
                law.push(change);
            } else {
                rest.push(change);
            }
        }
        let mut sorted = Sorted { law, removed: Vec::new(), only_removes: true, others: Vec::new() };
        if !rest.iter().all(|change| layout::is_evidence(&change.path)) {
            return Ok(Sorted { others: rest, ..sorted });
        }
        for change in rest {
            let (removes, adds) = if layout::is_log(&change.path) {
                let (old, new) = (log_text(after.repo, change.old)?, log_text(after.repo, change.new)?);
                (!log_lines::lost(&old, &new).is_empty(), !log_lines::lost(&new, &old).is_empty())
            } else {
                (change.old.is_some(), change.new.is_some())
            };
            if removes {
                sorted.only_removes &= !adds;
                sorted.removed.push(change);
            } else {
                sorted.others.push(change);
            }
        }
        Ok(sorted)
    }

    /// The mission that the commit both names and writes.
    fn stamped_by(&self, commit: &Commit, changes: &[Change]) -> Result<Option<MissionId>> {
        let named = Named::by(commit);
        let files = self.subject.repo.snapshot(commit.id)?;
        for change in changes.iter().filter(|_| !named.is_empty()) {
            let file = change.new.map(|entry| File { path: change.path.clone(), entry });
            if let Some(file) = file
                && let Some(id) = self.catalog.id_in(&files, &file)?
                && named.includes(id)
            {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }

    /// A merge would conflict in a mission that has landed from another version of this branch's commits.
    fn conflict_hint(&self, path: &str) -> Result<String> {
        let label = &self.base.label;
        if catalog::is_mission_path(path)
            && let Some(ours) = self.catalog.read_if_valid(self.subject, path)?
            && let Some(theirs) = self.catalog.read_if_valid(self.at_base, path)?
            && theirs.id() == ours.id()
            && catalog::has_evidence(self.at_base, &theirs)?
            && let Some(top) = self.timeline.top_of(ours.id(), path)?
        {
            let (id, rebase) = (ours.id(), self.base.rebase_command(top));
            return Ok(format!(
                "{id} is finished on {label}, so keep only the commits that follow it: run `{rebase}`"
            ));
        }
        Ok(format!("merge {label} into this branch, then verify again"))
    }

    /// What stands at `path`, given that `commit` legislated `entry` there. `None` is the base's.
    fn reconcile(&self, path: &str, commit: Oid, entry: Option<Entry>) -> Result<Option<Option<Entry>>> {
        let repo = self.subject.repo;
        let on_base = self.at_base.entry(path)?;
        if on_base == entry {
            return Ok(Some(entry));
        }
        let known = self.timeline.origin_of(commit)?.entry(path)?;
        if on_base == known {
            return Ok(Some(entry));
        }
        if on_base != self.at_merge_base.entry(path)? {
            let label = &self.base.label;
            let message = format!(
                "{path} was changed both by {} and on {label}, so it is unclear which holds",
                git::short(commit)
            );
            let hint = self.conflict_hint(path)?;
            return Finding::new(Code::LawConflict, message, hint).in_file(path).stop();
        }
        // The base has been merged in. Git's own merge of the two stands, and no other.
        let merged = self.subject.entry(path)?;
        let (Some(known), Some(ours), Some(theirs), Some(actual)) = (known, entry, on_base, merged) else {
            return Ok(None);
        };
        let expected = git::merge_text(&repo.blob(known.id)?, &repo.blob(ours.id)?, &repo.blob(theirs.id)?)?;
        let expected = expected.map(|bytes| repo.blob_id(&bytes)).transpose()?;
        Ok((expected == Some(actual.id)).then_some(merged))
    }
}
