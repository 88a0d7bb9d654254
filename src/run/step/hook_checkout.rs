//! The repository in which the pre-commit hook judges a run's work.
//!
//! It is a repository of its own, so the hook needs no variable such as `GIT_DIR`, which every git that
//! the hook starts would obey. The hooks are copied into it, since many find the project by their own path.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::files;
use crate::finding::{Context, Result};
use crate::gate::Checkout;
use crate::git::{ExactPaths, Oid, OwnRepository, Repo};
use crate::os;

pub struct HookCheckout<'r> {
    pub checkout: Checkout<'r>,
    /// The hook to start.
    pub hook: PathBuf,
    work: Oid,
    /// The files that are the operator's version and not the work's.
    replaced: ExactPaths,
}

impl<'r> HookCheckout<'r> {
    /// HEAD is `base`, and the commit `work` of `repo` is staged. `hook` lies in the hooks folder of `project`.
    pub fn new(project: &Repo, hook: &Path, repo: &'r Repo, base: Oid, work: Oid) -> Result<Self> {
        let mut checkout = Checkout::temporary(&repo.snapshot(work)?, base, &Default::default())?;
        let top = checkout.directory();
        let here = Repo::open(top)?;

        let mut copier = Copier {
            places: [(project.common_dir(), ".git"), (project.root()?, ""), (project.home(), "")],
            top,
            seen: ExactPaths::default(),
            replaced: ExactPaths::default(),
        };
        copier.copy_hooks(hook).trying_to("copy the repository's hooks")?;
        let hook = copier.counterpart(hook);
        if let Some(folder) = hook.parent().filter(|folder| *folder != top.join(".git/hooks")) {
            here.set_hooks_folder(folder)?;
        }
        let replaced = copier.replaced;
        here.overlook(&replaced)?;

        // A cache may record the path that it was filled from, and this one is soon gone.
        let root = repo.root()?;
        let is_cache =
            |path: &Path| path.ancestors().any(|path| root.join(path).join("CACHEDIR.TAG").exists());
        let mut uncommitted = repo.ignored()?;
        let bare_folders = repo.bare_folders(&uncommitted)?;
        uncommitted.extend(repo.uncommitted_in_submodules()?.into_iter().map(|file| file.path));
        uncommitted.extend(bare_folders.into_iter().rev());
        uncommitted.retain(|path| !path.starts_with(".gantry") && !is_cache(path));
        checkout.link_from_work_tree(&uncommitted)?;
        Ok(Self { checkout, hook, work, replaced })
    }

    /// Makes the hook's edits in the run's work tree too.
    pub fn carry_edits_back(&self) -> Result<()> {
        let (top, root) = (self.checkout.directory(), self.checkout.files().repo.root()?);
        // The hook has run the work's code, which may have written settings that make git start a program.
        OwnRepository::at(top).copy_settings(self.checkout.files().repo)?;
        let changed = Repo::open(top)?.paths_changed_since(self.work)?;
        for path in changed.iter().filter(|path| !self.replaced.covers(path)) {
            let (edited, original) = (top.join(path), root.join(path));
            let carry = || match edited.symlink_metadata() {
                Ok(meta) if meta.is_symlink() => {
                    files::make_way(root, path).and_then(|()| os::symlink(edited.read_link()?, &original))
                }
                Ok(meta) if meta.is_file() => {
                    files::make_way(root, path).and_then(|()| fs::copy(&edited, &original).map(drop))
                }
                // Git lists the files of a new folder one by one.
                _ if original.symlink_metadata().is_ok_and(|meta| meta.is_dir()) => Ok(()),
                _ => files::remove(&original),
            };
            carry().trying_to(format_args!("keep the hook's edit of {}", path.display()))?;
        }
        Ok(())
    }
}

/// Copies files of the operator's repository to the same places in the hook's.
struct Copier<'a> {
    /// The operator's folders, each with its place below `top`. The first that holds a path counts.
    places: [(&'a Path, &'a str); 3],
    top: &'a Path,
    /// Links may lead in a circle.
    seen: ExactPaths,
    replaced: ExactPaths,
}

impl Copier<'_> {
    /// `None` for a path outside the repository.
    fn place_of(&self, path: &Path) -> Option<PathBuf> {
        self.places.iter().find_map(|(from, to)| Some(Path::new(to).join(path.strip_prefix(from).ok()?)))
    }

    fn counterpart(&self, path: &Path) -> PathBuf {
        self.place_of(path).map_or_else(|| path.to_owned(), |place| self.top.join(place))
    }

    fn copy_hooks(&mut self, hook: &Path) -> io::Result<()> {
        self.copy(hook)?;
        let Some(folder) = hook.parent() else { return Ok(()) };
        for folder in [folder, &self.places[0].0.join("hooks")] {
            self.copy(folder)?;
            let (Some(parent), Some(name)) = (folder.parent(), folder.file_name()) else { continue };
            // Husky's hooks in `.husky/_` run the scripts in `.husky`.
            if name == "_" {
                self.copy(parent)?;
            }
            // A hook may call those that it has displaced, as Gantry's calls `hooks.before-gantry`.
            let start = format!("{}.", name.display());
            for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
                if entry.file_name().to_string_lossy().starts_with(&start) && entry.path().is_dir() {
                    self.copy(&entry.path())?;
                }
            }
        }
        Ok(())
    }

    fn copy(&mut self, source: &Path) -> io::Result<()> {
        let (Some(place), Ok(meta)) = (self.place_of(source), source.symlink_metadata()) else {
            return Ok(());
        };
        // Copying the whole checkout would replace the work.
        if place == Path::new("") || place == Path::new(".git") || self.seen.covers(source) {
            return Ok(());
        }
        let copy = self.top.join(&place);
        if meta.is_dir() {
            return fs::read_dir(source)?.try_for_each(|entry| self.copy(&entry?.path()));
        }
        self.seen.extend([source.to_owned()]);
        if meta.is_symlink() {
            let Ok(target) = source.canonicalize() else { return Ok(()) };
            files::make_way(self.top, &place)?;
            os::symlink(self.counterpart(&target), &copy)?;
            self.copy(&target)?;
        } else if meta.is_file() {
            let has_same_mode =
                copy.symlink_metadata().is_ok_and(|own| own.permissions() == meta.permissions());
            let read = |path| files::read(path).ok();
            if has_same_mode
                && copy.canonicalize()? == copy
                && read(&copy).is_some_and(|own| Some(own) == read(source))
            {
                return Ok(());
            }
            files::make_way(self.top, &place)?;
            fs::copy(source, &copy)?;
        }
        if !place.starts_with(".git") {
            self.replaced.extend([place]);
        }
        Ok(())
    }
}
