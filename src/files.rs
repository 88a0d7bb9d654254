//! Reading files within a limit, and copying and removing files and folders.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use crate::os;

/// The limit for a file that has none of its own.
pub const LARGEST_READ: u64 = 32 << 20;

/// The content of a file. One of more than `limit` bytes is not read, and gives [`io::ErrorKind::FileTooLarge`].
/// The error has the cause and the next step, and the caller names the file.
pub fn read_at_most(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = fs::File::open(path)?;
    let size = file.metadata()?.len();
    if size > limit {
        return Err(too_large(limit));
    }
    // A pipe or a device has no size, and a file may grow while it is read.
    fill(Vec::with_capacity(size as usize), file, limit)
}

/// Like [`read_at_most`], for a stream.
pub fn read_stream_at_most(stream: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    fill(Vec::new(), stream, limit)
}

/// [`read_at_most`] with the usual limit.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    read_at_most(path, LARGEST_READ)
}

/// Like [`read`], for a file that must be UTF-8.
pub fn read_utf8(path: &Path) -> io::Result<String> {
    String::from_utf8(read(path)?).map_err(|cause| io::Error::new(io::ErrorKind::InvalidData, cause))
}

/// Counts a missing file as empty. Any other failure stays an error.
pub fn empty_if_missing<T: Default>(read: io::Result<T>) -> io::Result<T> {
    match read {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(T::default()),
        read => read,
    }
}

fn fill(mut bytes: Vec<u8>, stream: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    stream.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(too_large(limit)) } else { Ok(bytes) }
}

fn too_large(limit: u64) -> io::Error {
    let limit = match limit >> 20 {
        0 => format!("{limit} bytes"),
        mebibytes => format!("{mebibytes} MiB"),
    };
    io::Error::new(
        io::ErrorKind::FileTooLarge,
        format!("it is larger than the limit of {limit}, so shorten it"),
    )
}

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
    sync_open(&fs::File::open(path)?)
}

pub fn sync_open(file: &fs::File) -> io::Result<()> {
    match file.sync_all() {
        // Some network and virtual file systems cannot sync a folder.
        Err(cause) if matches!(cause.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported) => {
            Ok(())
        }
        synced => synced,
    }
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

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::seeded(64))]

    #[test]
    fn a_file_is_read_whole_or_refused(size in 0..20usize, limit in 0..20u64) {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, vec![b'x'; size]).unwrap();
        let expected = if size as u64 <= limit { Ok(size) } else { Err(io::ErrorKind::FileTooLarge) };
        for read in [read_at_most(file.path(), limit), read_stream_at_most(&file, limit)] {
            proptest::prop_assert_eq!(read.map(|bytes| bytes.len()).map_err(|cause| cause.kind()), expected);
        }
    }
}
