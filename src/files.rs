//! Copying and removing files and folders.

use std::fs;
use std::io;
use std::path::Path;

use crate::os;

/// Removes whatever is at `path`, without following a link.
pub fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(meta) if meta.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

/// Frees `path` below `top` for a new file, and makes real folders of all that leads to it. A link on
/// the way would lead what is written out of `top`.
pub fn make_way(top: &Path, path: &Path) -> io::Result<()> {
    let mut folder = top.to_owned();
    for name in path.parent().into_iter().flatten() {
        folder.push(name);
        if !folder.symlink_metadata().is_ok_and(|meta| meta.is_dir()) {
            remove(&folder)?;
            fs::create_dir(&folder)?;
        }
    }
    remove(&top.join(path))
}

/// Copies what links lead to, so that editing the copy cannot reach the original.
pub fn copy(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    let meta = fs::metadata(from)?;
    if meta.is_dir() {
        fs::create_dir_all(to)?;
        let names = fs::read_dir(from)?
            .flatten()
            .map(|entry| entry.file_name())
            .filter(|name| name != ".git" && name != ".gantry");
        names.into_iter().try_for_each(|name| copy(&from.join(&name), &to.join(&name)))
    } else if meta.is_file() {
        fs::copy(from, to)?;
        fs::set_permissions(to, os::with_owner_access(&meta))
    } else {
        Err(io::Error::other(format!("{} is not a regular file", from.display())))
    }
}
