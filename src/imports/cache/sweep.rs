//! Going through all the files under some roots, or through those that can have another verdict than last time.
//!
//! A file's verdict depends on its content, on the rules, and on what the resolvers learnt from the snapshot.
//! So a sweep stores its snapshot, the resolvers' questions, and the files that it cannot call clean. If a later
//! snapshot answers those questions in the same way, only those files and the changed ones are judged again.

use std::collections::BTreeSet;

use super::fields::{push_field, take_field};
use super::{FEWEST_FILES, ScanCache, lock};
use crate::finding::Result;
use crate::git::{CacheFolder, EntryKind, File, Oid, Questions, Snapshot, TreeEntry};
use crate::imports::{Scanner, Violation, may_be_scanned, to_scan};

pub struct Sweep<'a> {
    /// Everything, besides the snapshot, that the choice of files and their verdicts depend on.
    pub rules: String,
    /// Accepts at least the folders of the paths that `covers` accepts.
    pub enter: &'a (dyn Fn(&str) -> bool + Sync),
    /// Whether the rules apply to a path.
    pub covers: &'a (dyn Fn(&str) -> bool + Sync),
}

/// The files to judge, and what is known of the others.
struct Plan {
    files: Vec<File>,
    /// How many files there are under the roots.
    total: usize,
    /// How many of `files` the stored sweep did not have as they are now.
    new: usize,
    /// What the verdicts of the other files rest on.
    questions: Questions,
}

/// A sweep as it is stored.
struct Stored<'r> {
    snapshot: Snapshot<'r>,
    total: usize,
    questions: Questions,
    not_clean: BTreeSet<String>,
}

impl Sweep<'_> {
    fn name(&self, snapshot: &Snapshot) -> String {
        // An import may give an absolute path.
        format!("sweep {:?} {} {}", snapshot.repo.root().ok(), snapshot.is_unpacked(""), self.rules)
    }

    /// Whether the file at `path` is read even if it has not changed.
    fn keeps(&self, path: &str) -> bool {
        may_be_scanned(path) && (self.covers)(path)
    }

    /// What `find` has to say about the files, and how many files there are. `changed` are the files that the
    /// change has written. `scanner` must come from [`Scanner::remembering`].
    pub fn run(
        &self,
        scanner: &Scanner,
        changed: &[File],
        find: impl Fn(&[File]) -> Result<Vec<Violation>>,
    ) -> Result<(Vec<Violation>, usize)> {
        let (mut found, total) = self.run_on_kept_files(scanner, &find)?;
        let mut programs = to_scan(changed);
        programs.retain(|file| !may_be_scanned(&file.path) && (self.covers)(&file.path));
        found.extend(find(&programs)?);
        Ok((found, total))
    }

    fn run_on_kept_files(
        &self,
        scanner: &Scanner,
        find: impl Fn(&[File]) -> Result<Vec<Violation>>,
    ) -> Result<(Vec<Violation>, usize)> {
        let snapshot = scanner.snapshot.unwatched();
        let cache = scanner.memory.and_then(|memory| Some((memory, memory.store.as_ref()?)));
        let plan = match cache.and_then(|(_, store)| self.resume(store, &snapshot)) {
            Some(plan) => plan,
            None => {
                let files = snapshot.files(self.enter, |path| self.keeps(path))?;
                Plan { total: files.len(), new: files.len(), files, questions: Questions::default() }
            }
        };
        tracing::debug!("judging the imports of {} of {} files", plan.files.len(), plan.total);
        let total = plan.total;
        let Some((memory, store)) = cache.filter(|_| plan.new >= FEWEST_FILES) else {
            return Ok((find(&plan.files)?, total));
        };

        memory.load_for(plan.new);
        let found = find(&plan.files)?;
        memory.save_suspects();
        // A report names the broken settings that any file needed, so then none may be skipped.
        if let Some(questions) = scanner.snapshot.questions().filter(|_| scanner.broken_settings().is_empty())
        {
            let not_clean = not_clean(&plan.files, &found, memory);
            let name = self.name(&snapshot);
            store.write(
                &name,
                &Stored { snapshot, total, questions: questions.and(plan.questions), not_clean }.to_bytes(),
            );
        }
        Ok((found, total))
    }

    /// `None` also if git has since thrown away the trees of the stored sweep.
    fn resume(&self, store: &CacheFolder, now: &Snapshot) -> Option<Plan> {
        let stored = Stored::from_bytes(&store.read(&self.name(now))?, now)?;
        let Stored { snapshot: then, mut total, questions, not_clean: mut paths } = stored;
        if !questions.have_same_answers(&then, now).ok()? {
            return None;
        }
        let mut new = 0;
        for change in now.changes_since(&then).ok()?.into_iter().filter(|change| self.keeps(&change.path)) {
            total =
                (total + usize::from(change.new.is_some())).checked_sub(usize::from(change.old.is_some()))?;
            new += usize::from(change.new.is_some());
            paths.insert(change.path);
        }
        // A file that has been committed since is read from the checkout now, and the other way round.
        let moved = then.uncommitted().chain(now.uncommitted());
        let moved =
            moved.filter(|path| then.is_uncommitted(path) != now.is_uncommitted(path) && self.keeps(path));
        paths.extend(moved.map(str::to_owned));
        let mut files = Vec::new();
        for path in paths {
            files.extend(now.entry(&path).ok()?.map(|entry| File { path, entry }));
        }
        Some(Plan { files, total, new, questions })
    }
}

impl ScanCache {
    /// Reads and filters the files of `sweep` from the checkout, until `is_time_up`. `assumed` comes from
    /// [`Snapshot::assumed_checked_out`].
    pub fn read_ahead(&mut self, assumed: &Snapshot, sweep: &Sweep, is_time_up: &(dyn Fn() -> bool + Sync)) {
        if self.store.as_ref().is_some_and(|store| store.has(&sweep.name(assumed))) {
            return;
        }
        let enter = |folder: &str| !is_time_up() && (sweep.enter)(folder);
        if let Ok(files) = assumed.files(enter, |path| sweep.keeps(path)) {
            self.read_early(assumed, files, is_time_up);
        }
    }
}

/// A link is never clean, since its verdict changes with the content of its target.
fn not_clean(files: &[File], found: &[Violation], memory: &ScanCache) -> BTreeSet<String> {
    let doubtful = lock(&memory.doubtful);
    let unsure =
        files.iter().filter(|file| file.entry.kind == EntryKind::Symlink || doubtful.contains(&file.path));
    unsure.map(|file| &file.path).chain(found.iter().map(|it| &it.location.path)).cloned().collect()
}

impl<'r> Stored<'r> {
    fn to_bytes(&self) -> Vec<u8> {
        let (tree, replaced) = self.snapshot.parts();
        let entry = |entry: &TreeEntry| (entry.kind.mode(), entry.id.to_string());
        let replaced = Vec::from_iter(replaced.iter().map(|(path, it)| (path, it.as_ref().map(entry))));
        let header = serde_json::json!([tree.to_string(), replaced, self.total, self.not_clean]);
        let mut bytes = Vec::new();
        push_field(&mut bytes, header.to_string().as_bytes());
        bytes.extend(self.questions.to_bytes());
        bytes
    }

    fn from_bytes(mut bytes: &[u8], now: &Snapshot<'r>) -> Option<Self> {
        type Replaced = Vec<(String, Option<(String, String)>)>;
        let (tree, replaced, total, not_clean): (String, Replaced, usize, BTreeSet<String>) =
            serde_json::from_slice(take_field(&mut bytes)?).ok()?;
        let mut patch = Vec::new();
        for (path, entry) in replaced {
            let entry = match entry {
                Some((mode, id)) => {
                    Some(TreeEntry { kind: EntryKind::of_mode(mode.as_bytes())?, id: id.parse().ok()? })
                }
                None => None,
            };
            patch.push((path, entry));
        }
        let snapshot = now.repo.snapshot_of_tree(tree.parse::<Oid>().ok()?).patched(patch);
        Some(Self { snapshot, total, questions: Questions::from_bytes(bytes), not_clean })
    }
}
