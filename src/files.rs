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

/// Waits until a file's content, or the names in a folder, are on the disk.
pub fn sync(path: &Path) -> io::Result<()> {
    fs::File::open(path)?.sync_all()
}

/// Like [`sync`], for a folder and all that lies in it.
pub fn sync_all_in(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        match entry.file_type()? {
            kind if kind.is_dir() => sync_all_in(&entry.path())?,
            kind if kind.is_file() => sync(&entry.path())?,
            _ => {}
        }
    }
    sync(folder)
}

/// Like [`remove`], for a folder that Gantry has made. Tools such as Go leave folders that their owner may not write to.
pub fn remove_own_folder(folder: &Path) -> io::Result<()> {
    fn make_writable(folder: &Path) {
        if let Some(meta) = folder.symlink_metadata().ok().filter(fs::Metadata::is_dir) {
            let _ = fs::set_permissions(folder, os::with_owner_access(&meta));
            fs::read_dir(folder)
                .into_iter()
                .flatten()
                .flatten()
                .for_each(|entry| make_writable(&entry.path()));
        }
    }
    remove(folder).or_else(|_| {
        make_writable(folder);
        remove(folder)
    })
}
