//! Lends a temporary checkout the packages that are installed in the user's.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::{fs, io};

use crate::finding::{Context, Result};
use crate::git::Repo;

/// Ignored folders that a gate cannot do without, and that are too slow to install again. Each comes
/// with the files, counted from the folder, that show that a package manager made it.
const FOLDERS: [(&str, &[&str]); 5] = [
    ("node_modules", &["../package.json"]),
    (".venv", &["pyvenv.cfg"]),
    ("venv", &["pyvenv.cfg"]),
    ("vendor", &["../composer.json", "../Gemfile", "../go.mod"]),
    ("Pods", &["../Podfile"]),
];

/// Whether `path` is a folder of packages that a package manager has installed.
pub fn is_installed(root: &Path, path: &Path) -> bool {
    FOLDERS.iter().any(|(name, marks)| {
        path.ends_with(name) && marks.iter().any(|mark| root.join(path).join(mark).is_file())
    })
}

pub fn lend(repo: &Repo, target: &Path) -> Result<()> {
    let Ok(root) = repo.root() else { return Ok(()) };
    for path in &repo.ignored()? {
        let source = root.join(path);
        if FOLDERS.iter().any(|(name, _)| path.ends_with(name)) && source.is_dir() && is_free(target, path) {
            mirror(&source, &target.join(path)).trying_to(format_args!("link {}", path.display()))?;
        }
    }
    Ok(())
}

/// Links one file or folder of the user's checkout into `target`, unless something stands there.
pub fn link(root: &Path, path: &Path, target: &Path) -> Result<()> {
    if is_free(target, path) {
        symlink(root.join(path), target.join(path)).trying_to(format_args!("link {}", path.display()))?;
    }
    Ok(())
}

/// Whether nothing is at `path`, and only real folders lead there. A symlink on the way would lead
/// what is written out of the checkout.
fn is_free(target: &Path, path: &Path) -> bool {
    let is_folder = |folder: &Path| target.join(folder).symlink_metadata().is_ok_and(|meta| meta.is_dir());
    path.ancestors().skip(1).all(is_folder) && target.join(path).symlink_metadata().is_err()
}

/// Links each package, not the folder. A workspace's relative links then lead to the checkout's
/// own packages, and a gate that empties the folder removes only links.
fn mirror(source: &Path, copy: &Path) -> io::Result<()> {
    fs::create_dir(copy)?;
    let movable = !source.is_symlink();
    for entry in fs::read_dir(source)? {
        let entry = entry?;
        let name = entry.file_name();
        let kind = entry.file_type()?;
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
