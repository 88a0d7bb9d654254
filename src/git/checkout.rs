//! A commit unpacked into a repository of its own, so that nothing run there reaches the user's.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use super::{Git, Kind, Oid, Repo};
use crate::finding::{Context, Result};

/// Ignored folders that a gate cannot do without, and that are too slow to install again.
pub(super) const DEPENDENCY_FOLDERS: &[&str] = &["node_modules", ".venv", "venv", "vendor", "Pods"];

impl Repo {
    pub fn temporary_checkout(&self, commit: Oid) -> Result<TempDir> {
        let directory = tempfile::Builder::new().prefix("gantry-checkout-").tempdir();
        let directory = directory.trying_to("make a temporary checkout")?;
        self.unpack(commit, directory.path())?;
        Ok(directory)
    }

    fn unpack(&self, commit: Oid, target: &Path) -> Result<()> {
        let there = || Git::new(target, super::Environment::Isolated);
        let format = format!("--object-format={}", self.objects.hash);
        there().args(["init", "--quiet", "--template=", &format]).bytes()?;
        let git_dir = target.join(".git");
        let objects = self.common_dir.join("objects");
        let shallow: String = self.objects.shallow.iter().map(|id| format!("{id}\n")).collect();
        fs::write(git_dir.join("objects/info/alternates"), objects.as_os_str().as_bytes())
            .and_then(|()| match shallow.as_str() {
                "" => Ok(()),
                shallow => fs::write(git_dir.join("shallow"), shallow),
            })
            .trying_to("set up a temporary checkout")?;

        // The source repository writes the files: it has the filters, and can fetch what is missing.
        let id = commit.to_string();
        (self.git().env("GIT_DIR", &self.git_dir))
            .env("GIT_WORK_TREE", target)
            .env("GIT_INDEX_FILE", git_dir.join("index"))
            .args(["-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"])
            .args(["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"])
            .args(["read-tree", "--reset", "-u", "--no-recurse-submodules", &id])
            .bytes()?;
        there().args(["update-ref", "--no-deref", "HEAD", &id]).bytes()?;

        let Some(root) = &self.root else {
            return Ok(());
        };
        for file in self.snapshot(commit)?.files(|_| true, |_| true)? {
            let source = root.join(&file.path);
            if file.entry.kind == Kind::Submodule && source.join(".git").exists() {
                Repo::open(&source)?.unpack(file.entry.id, &target.join(&file.path))?;
            }
        }
        self.lend_dependencies(root, target)
    }

    /// Ignored files, and folders that are ignored whole.
    pub(super) fn ignored(&self) -> Result<Vec<PathBuf>> {
        let listing = self
            .git()
            .args(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])
            .bytes()?;
        let paths = listing.split(|&byte| byte == 0).filter(|path| !path.is_empty());
        Ok(paths.map(|path| OsStr::from_bytes(path.strip_suffix(b"/").unwrap_or(path)).into()).collect())
    }

    fn lend_dependencies(&self, root: &Path, target: &Path) -> Result<()> {
        for path in &self.ignored()? {
            let (source, copy) = (root.join(path), target.join(path));
            // A symlink on the way would lead the new links out of the checkout.
            let lands_inside = (path.ancestors().skip(1).map(|folder| target.join(folder)))
                .all(|folder| folder.symlink_metadata().is_ok_and(|meta| meta.is_dir()));
            if DEPENDENCY_FOLDERS.iter().any(|name| path.ends_with(name))
                && lands_inside
                && source.is_dir()
                && copy.symlink_metadata().is_err()
            {
                mirror(&source, &copy).trying_to(format_args!("link {}", path.display()))?;
            }
        }
        Ok(())
    }
}

/// Links each package, not the folder. A workspace's relative links then lead to the checkout's
/// own packages, and a gate that empties the folder removes only links.
fn mirror(source: &Path, copy: &Path) -> io::Result<()> {
    fs::create_dir(copy)?;
    let movable = !source.is_symlink();
    for entry in fs::read_dir(source)? {
        let entry = entry?;
        let (name, kind) = (entry.file_name(), entry.file_type()?);
        let holds_links = name == ".bin" || name.as_bytes().starts_with(b"@");
        if kind.is_symlink() && movable {
            symlink(entry.path().read_link()?, copy.join(&name))?;
        } else if kind.is_dir() && holds_links && movable {
            mirror(&entry.path(), &copy.join(&name))?;
        } else {
            symlink(entry.path(), copy.join(&name))?;
        }
    }
    Ok(())
}
