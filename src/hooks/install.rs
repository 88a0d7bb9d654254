//! Installing keeps a hook that was there, and changes no file that git tracks.
//!
//! At every instant git finds either the user's hook, or a whole shim that runs it: the hook is
//! copied first, and the shim then takes its place in one step.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::manager::{self, Manager};
use super::read;
use super::{CLIENT, Hook, SERVER};
use crate::atomic::LockedFolder;
use crate::file_path::folder_of;
use crate::finding::{Code, Context, Result, fail};
use crate::git::Repo;
use crate::os;

const MARK: &str = "# Written by `gantry hook install`";

pub const OFF_HERE: &str = "this shell's environment turns git's hooks off, as Gemini CLI's does";
pub const OFF_HERE_CURE: &str = "push and merge from a shell of your own, or run `gantry verify` first";
pub const JUJUTSU: &str =
    "Jujutsu works in this clone, and runs none of git's hooks, so `jj git push` is not verified";
pub const JUJUTSU_CURE: &str = "run `gantry verify` before it, and make the CI job a required check";
pub const OPENGANTRY_SHIM_CURE: &str = "delete that file, or the call if the file does more";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HookState {
    /// Gantry's shim is in place.
    Installed,
    /// A script or manager of the user's calls Gantry.
    Called,
    Missing,
}

/// One hook in one folder.
pub struct HookSlot {
    pub hook: Hook,
    pub path: PathBuf,
    /// Set where the file is not Gantry's to write.
    pub manager: Option<Manager>,
    /// The top of the work tree. Empty in a bare repository, which has no manager.
    root: PathBuf,
    /// From the top of the work tree, if it lies in one.
    listed_as: Option<String>,
    /// Where husky will look for scripts, if the project runs it.
    pub(super) husky_folder: Option<PathBuf>,
}

/// A relative `core.hooksPath` gives each work tree a folder of its own.
pub fn slots(repo: &Repo, server: bool) -> Result<Vec<HookSlot>> {
    let hooks = if server || repo.root().is_err() { SERVER } else { CLIENT };
    let others = repo.other_work_trees()?.into_iter().map(|root| Repo::open(&root));
    let others = others.collect::<Result<Vec<_>>>()?;
    let mut slots: Vec<HookSlot> = Vec::new();
    for repo in [repo].into_iter().chain(&others) {
        let folder = repo.hooks_folder()?;
        if slots.iter().any(|slot| slot.path.parent() == Some(&folder)) {
            continue;
        }
        let root = repo.root().ok();
        let husky_folder = manager::future_husky_folder(repo)?;
        let manager = root
            .filter(|_| hooks == CLIENT)
            .and_then(|root| Manager::detect(root, &folder, husky_folder.is_some()));
        for &hook in hooks {
            let path = folder.join(hook.name);
            let listed_as = repo.path_in_work_tree(&path);
            let is_tracked = listed_as.as_ref().map_or(Ok(false), |path| repo.tracks(path))?;
            let manager = manager.or(is_tracked.then_some(Manager::Tracked));
            slots.push(HookSlot {
                hook,
                path,
                manager,
                root: root.map(Path::to_owned).unwrap_or_default(),
                listed_as,
                husky_folder: husky_folder.clone(),
            });
        }
    }
    Ok(slots)
}

/// Git LFS never overwrites a hook, so where Gantry's shim came first, nothing else would upload its files.
pub fn displaces_lfs_hook(repo: &Repo) -> Result<bool> {
    if !repo.has_large_files()? {
        return Ok(false);
    }
    let folder = repo.hooks_folder()?;
    let kept = twin_of(&folder).join("pre-push");
    let uploads = is_executable(&kept) && read(&kept).contains("lfs pre-push");
    Ok(read(&folder.join("pre-push")).contains(MARK) && !uploads)
}

/// Says what is wrong if OpenGantry's `post-checkout` hook is in place. Git fails each checkout whose hook does.
/// The project usually tracks that file and may have added to it, so it is not Gantry's to delete.
pub fn opengantry_shim(repo: &Repo) -> Result<Option<String>> {
    let path = repo.hooks_folder()?.join("post-checkout");
    let script = read(&path).to_lowercase();
    // The shim may hold the program's path in a variable.
    let is_call = |line: &str| !line.trim_start().starts_with('#') && line.contains("hook post-checkout");
    let is_shim = is_executable(&path) && script.contains("gantry") && script.lines().any(is_call);
    Ok(is_shim
        .then(|| format!("{} calls `gantry hook post-checkout`, which only OpenGantry has", path.display())))
}

fn twin_of(folder: &Path) -> PathBuf {
    folder.with_added_extension("before-gantry")
}

fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|meta| os::anyone_may_execute(&meta))
}

impl HookSlot {
    /// Where the hook that was there is kept, for the shim to run first. Hooks go by their own name
    /// and find their helpers beside them, so it keeps its name and depth, in a twin of the folder.
    pub fn kept(&self) -> PathBuf {
        self.twin_folder().join(self.hook.name)
    }

    pub(super) fn root(&self) -> &Path {
        &self.root
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    fn twin_folder(&self) -> PathBuf {
        twin_of(self.folder())
    }

    /// Copies the user's hook to the twin folder, beside links to its neighbours.
    fn keep(&self) -> io::Result<()> {
        let (folder, twin) = (self.folder(), self.twin_folder());
        let locked_twin = LockedFolder::lock(&twin)?;
        for name in fs::read_dir(folder)?.flatten().map(|entry| entry.file_name()) {
            let is_hook = CLIENT.iter().chain(SERVER).any(|hook| name == hook.name);
            if !is_hook && twin.join(&name).symlink_metadata().is_err() {
                let neighbour = Path::new("..").join(folder.file_name().unwrap_or_default()).join(&name);
                os::symlink(neighbour, twin.join(&name))?;
            }
        }
        if self.is_kept_already() {
            Ok(())
        } else if self.path.is_symlink() {
            os::symlink(fs::read_link(&self.path)?, self.kept())
        } else {
            let permissions = fs::metadata(&self.path)?.permissions();
            locked_twin.write_with_permissions(self.hook.name, &content_of(&self.path)?, Some(permissions))
        }
    }

    /// Whether the twin folder has the hook that is in place, as after an install that was cut short.
    fn is_kept_already(&self) -> bool {
        let kept = self.kept();
        kept.symlink_metadata().is_ok()
            && match (content_of(&kept), content_of(&self.path)) {
                (Ok(kept), Ok(in_place)) => kept == in_place,
                // Two links may lead to the same missing or oversized file.
                _ => kept.read_link().is_ok_and(|target| self.path.read_link().ok() == Some(target)),
            }
            && is_executable(&kept) == is_executable(&self.path)
    }

    fn has_shim(&self) -> bool {
        read(&self.path).contains(MARK)
    }

    /// Where `pre-commit install` has moved Gantry's shim, if it has. It goes on running it from there.
    fn shim_under_pre_commit(&self) -> Option<PathBuf> {
        let moved = self.path.with_added_extension("legacy");
        (Manager::PreCommit.runs(&self.path) && is_executable(&moved) && read(&moved).contains(MARK))
            .then_some(moved)
    }

    pub fn state(&self) -> HookState {
        if !is_executable(&self.path) {
            return HookState::Missing;
        }
        if self.has_shim() || self.shim_under_pre_commit().is_some() {
            return HookState::Installed;
        }
        let is_managed_call = |manager: Manager| manager.runs(&self.path) && manager.is_set_to_call(self);
        if self.manager.is_some_and(is_managed_call) || self.hook.is_called_in(&read(&self.path)) {
            HookState::Called
        } else {
            HookState::Missing
        }
    }

    /// Does nothing where the file is another's to write.
    pub fn install(&self, repo: &Repo) -> Result<()> {
        if self.manager.is_some() || self.state() == HookState::Called {
            return Ok(());
        }
        let (path, kept) = (&self.path, self.kept());
        let folder = LockedFolder::lock(self.folder()).trying_to(format_args!("write {}", path.display()))?;
        let is_occupied = path.symlink_metadata().is_ok() && !self.has_shim();
        if is_occupied && kept.symlink_metadata().is_ok() && !self.is_kept_already() {
            let message = format!(
                "{} has replaced Gantry's shim, and {} holds an earlier hook",
                path.display(),
                kept.display()
            );
            return fail(
                Code::InvalidArgument,
                message,
                "merge the two into one of them and delete the other, then install again",
            );
        }
        if let Some(listed) = &self.listed_as {
            repo.exclude(listed)?;
            repo.exclude(&format!("{}.before-gantry", folder_of(listed)))?;
        }
        if is_occupied {
            self.keep().trying_to(format_args!("write {}", kept.display()))?;
        }
        let executable = os::executable_permissions();
        folder
            .write_with_permissions(self.hook.name, self.hook.shim.as_bytes(), Some(executable))
            .trying_to(format_args!("write {}", path.display()))
    }

    /// Whether there was a shim to remove.
    pub fn uninstall(&self) -> Result<bool> {
        if !self.path.exists() || self.manager == Some(Manager::Tracked) {
            return Ok(false);
        }
        let remove_shim = || -> io::Result<bool> {
            let _lock = LockedFolder::lock(self.folder())?;
            let moved = self.shim_under_pre_commit();
            if !self.has_shim() && moved.is_none() {
                // An install that was cut short leaves a copy, which would outlive edits to the hook.
                if self.is_kept_already() && !self.path.is_symlink() {
                    fs::remove_file(self.kept())?;
                }
                return Ok(false);
            }
            let shim = moved.as_ref().unwrap_or(&self.path);
            if self.kept().symlink_metadata().is_ok() {
                let _twin_lock = LockedFolder::lock(&self.twin_folder())?;
                fs::rename(self.kept(), shim)?;
            } else {
                fs::remove_file(shim)?;
            }
            Ok(true)
        };
        remove_shim().trying_to(format_args!("remove {}", self.path.display()))
    }
}

/// A hook may be a compiled program, so its limit is higher than that of other files.
fn content_of(hook: &Path) -> io::Result<Vec<u8>> {
    crate::files::read_at_most(hook, 128 << 20)
}
