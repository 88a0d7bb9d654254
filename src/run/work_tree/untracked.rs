//! What a run does with the files that no commit holds, according to their origin.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError};

use super::WorkTree;
use super::copies::keep_small_files;
use super::origins::{Record, Seen};
use crate::finding::{Context, Result};
use crate::gate::Withheld;
use crate::gate::origin::{Origin, Surroundings, cache_around};
use crate::git::{ExactPaths, Repo};
use crate::run::directory::RunProgress;
use crate::run::journal::Journal;
use crate::{ecosystem, files};

/// How the gates that decide on a commit are to run.
pub struct LastGates {
    pub withheld: Arc<Withheld>,
    /// Prepares a temporary checkout.
    pub setup: Option<String>,
    /// What they do without, for a message.
    pub missing: Vec<PathBuf>,
    /// The last gate step may have passed only because it saw some of that.
    pub differ_from_last_step: bool,
}

impl Record {
    pub fn files(&self, counts: impl Fn(Origin) -> bool) -> impl Iterator<Item = &PathBuf> {
        self.paths.iter().filter(move |(_, seen)| !seen.is_folder() && counts(seen.0)).map(|(path, _)| path)
    }

    pub fn at_or_below(&self, place: &Path) -> impl Iterator<Item = (&PathBuf, &Seen)> {
        self.paths.range(place.to_owned()..).take_while(move |(path, _)| path.starts_with(place))
    }

    /// The outermost paths that count, and that hold nothing but caches and what counts too.
    pub fn outermost(&self, counts: impl Fn(Origin) -> bool) -> Vec<PathBuf> {
        let others = self.files(|origin| origin != Origin::Cache && !counts(origin));
        let mixed: BTreeSet<&Path> = others.flat_map(|path| path.ancestors()).collect();
        let mut found: Vec<PathBuf> = Vec::new();
        for (path, seen) in &self.paths {
            let is_inside = found.last().is_some_and(|outer| path.starts_with(outer));
            if counts(seen.0) && !is_inside && !mixed.contains(path.as_path()) {
                found.push(path.clone());
            }
        }
        found
    }

    /// Whether the folder at `path` was made only to hold a cache.
    fn holds_only_a_cache(&self, path: &Path) -> bool {
        let inside = self.at_or_below(path);
        let origins = Vec::from_iter(inside.filter(|(_, seen)| !seen.is_folder() || seen.0 == Origin::Cache));
        !origins.is_empty() && origins.iter().all(|(_, seen)| seen.0 == Origin::Cache)
    }

    fn withheld(&self) -> Vec<PathBuf> {
        let mut paths = self.outermost(Origin::is_withheld);
        paths.retain(|path| !self.holds_only_a_cache(path));
        paths
    }
}

impl WorkTree<'_> {
    /// The outermost untracked files and folders that are not the operator's.
    pub fn made_by_steps(&self) -> Vec<PathBuf> {
        self.origins.record().outermost(|origin| origin != Origin::Operator)
    }

    pub fn has_changed_packages(&self) -> bool {
        self.origins.record().has_changed_packages
    }

    /// Takes the untracked files that change from now on, up to the next boundary, for the doing of `maker`.
    pub fn watch(&mut self, maker: Origin) -> Result<()> {
        if maker == Origin::Gate {
            // A gate may ask for `main`, which a step may have moved in the checkout's own repository.
            self.boundaries.renew_refs()?;
        }
        self.origins.watch(self.boundaries.repo(), self.boundaries.protected(), maker)
    }

    pub fn watch_gate_step(&mut self, maker: Origin) -> Result<()> {
        self.watch(maker)?;
        let sees_more = !self.origins.record().withheld().is_empty();
        if sees_more == self.origins.record().last_gate_saw_more {
            return Ok(());
        }
        self.origins.edit(|record| record.last_gate_saw_more = sees_more)
    }

    pub fn stop_watching(&mut self) -> Result<()> {
        if self.origins.is_watching_a_step() { self.watch(Origin::Operator) } else { Ok(()) }
    }

    /// Whether an agent has removed or replaced an untracked file since the last call.
    pub fn take_has_lost_files(&mut self) -> bool {
        self.origins.take_has_lost_files()
    }

    /// One file is not enough, since that is the record of the loan, which Gantry wrote itself.
    pub fn has_untracked_files(&self) -> bool {
        self.origins.record().files(|_| true).nth(1).is_some()
    }

    /// Whether `path` is an agent's, and neither a package nor a cache.
    pub fn is_agents_own(&self, path: &Path) -> bool {
        self.origins.record().paths.get(path).is_some_and(|seen| seen.0 == Origin::Agent)
            && Surroundings::of(&self.context.root, path) == Surroundings::Plain
    }

    /// Removes what gates have made and nobody has touched since, and returns that. In the operator's own checkout
    /// nothing is removed, since they may have saved a file there while a gate ran.
    pub fn remove_gates_files(&mut self, progress: &RunProgress) -> Result<Vec<PathBuf>> {
        self.watch(Origin::Operator)?;
        let record = self.origins.record();
        let mut paths = record.outermost(|origin| origin == Origin::Gate);
        paths.retain(|path| !record.holds_only_a_cache(path));
        if self.context.manifest.in_place || paths.is_empty() {
            return Ok(Vec::new());
        }
        let work = self.files(progress)?;
        let in_submodules = self.repo().uncommitted_in_submodules()?.into_iter();
        let edits: ExactPaths = in_submodules.filter(|file| !file.is_ignored).map(|file| file.path).collect();
        let mut removed = Vec::new();
        for path in paths {
            let name = path.to_string_lossy();
            if !edits.covers(&path) && work.entry(&name)?.is_none() && !work.has_directory(&name)? {
                keep_small_files(self.context.run_dir, &self.context.root, record, &path)?;
                files::remove_own_folder(&self.context.root.join(&path))
                    .trying_to(format_args!("remove {name}"))?;
                removed.push(path);
            }
        }
        drop(work);
        self.watch(Origin::Operator)?;
        Ok(removed)
    }

    /// An agent's files may be all that there is of its work, so they stay, and the gates run elsewhere.
    pub fn prepare_last_gates(&mut self, progress: &RunProgress) -> Result<LastGates> {
        let removed = self.remove_gates_files(progress)?;
        let (context, record) = (self.context, self.origins.record());
        let (is_in_place, has_changed_packages) = (context.manifest.in_place, record.has_changed_packages);
        let of_agents = Vec::from_iter(record.files(|origin| origin == Origin::Agent).map(PathBuf::as_path));
        let files = self.repo().snapshot(progress.tip.0)?;
        let mut commands = Vec::new();
        for ecosystem in ecosystem::ALL.iter().filter(|_| has_changed_packages || !of_agents.is_empty()) {
            commands.extend((ecosystem.installed.reinstall)(&files, &of_agents, is_in_place)?);
        }
        let setup = context.config.setup.as_ref();
        // A line end closes a comment that the user's command may end in.
        commands.extend(
            setup.map(|setup| if commands.is_empty() { setup.clone() } else { format!("({setup}\n)") }),
        );
        // A gate may have put an agent's file among the packages. The operator's own there must not go missing.
        let is_in_doubt =
            !of_agents.is_empty() && record.files(|origin| origin == Origin::Operator).next().is_none();
        let lender =
            ((has_changed_packages || is_in_doubt) && !is_in_place).then(|| context.run_dir.project.clone());
        let is_made_anew = |origin| match origin {
            Origin::Setup => setup.is_some(),
            Origin::Installed => lender.is_some(),
            _ => false,
        };
        let withheld = Withheld {
            paths: record.withheld(),
            made_anew: record.outermost(is_made_anew),
            has_changed_packages,
            unique: of_agents.iter().map(PathBuf::from).collect::<BTreeSet<_>>().into(),
            lender,
        };
        Ok(LastGates {
            missing: [removed, withheld.paths.clone()].concat(),
            differ_from_last_step: record.last_gate_saw_more || has_changed_packages,
            setup: (!commands.is_empty()).then(|| commands.join(" && ")),
            withheld: Arc::new(withheld),
        })
    }

    /// The files of agents that an install or a build has made again need not be kept.
    pub fn finish_last_gates(&mut self, journal: &mut Journal, gates: &LastGates) -> Result<()> {
        self.protect_gates_secrets(journal)?;
        let compared = Vec::from_iter(self.origins.record().files(|origin| origin == Origin::Agent).cloned());
        self.stop_watching()?;
        let unique = gates.withheld.unique.lock().unwrap_or_else(PoisonError::into_inner);
        self.origins.edit(|record| {
            record.made_again.extend(compared.into_iter().filter(|path| !unique.contains(path)));
        })
    }
}

/// Has git ignore the caches among the `untracked` files, in the way that many tools do for theirs. Says whether
/// there were any.
pub(super) fn ignore_caches(repo: &Repo, untracked: &ExactPaths) -> Result<bool> {
    let root = repo.root()?;
    let mut has_ignored = false;
    for folder in BTreeSet::from_iter(untracked.iter().filter_map(|path| cache_around(root, path))) {
        let rules = folder.join(".gitignore");
        let is_cache = Surroundings::of(root, &rules) == Surroundings::Cache;
        if is_cache
            && root.join(&rules).symlink_metadata().is_err()
            && !repo.tracks(&folder.to_string_lossy())?
        {
            fs::write(root.join(&rules), "*\n").trying_to(format_args!("write {}", rules.display()))?;
            has_ignored = true;
        }
    }
    Ok(has_ignored)
}
