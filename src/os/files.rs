//! Links, permissions, times and the other things about files that the standard library leaves to each system.

use std::fs::{DirBuilder, File, Metadata, Permissions};
use std::io;
pub use std::os::unix::fs::symlink;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

use nix::fcntl::OFlag;

/// This is what makes git record a file as executable.
pub fn owner_may_execute(file: &Metadata) -> bool {
    file.mode() & 0o100 != 0
}

pub fn anyone_may_execute(file: &Metadata) -> bool {
    file.mode() & 0o111 != 0
}

/// Those of a program that everyone may run.
pub fn executable_permissions() -> Permissions {
    Permissions::from_mode(0o755)
}

/// The file's permissions, and the owner's right to read it, write it and, if it is a folder, enter it.
pub fn with_owner_access(file: &Metadata) -> Permissions {
    Permissions::from_mode(file.mode() | if file.is_dir() { 0o700 } else { 0o600 })
}

/// The folder is private from its first moment. It is an error if something is at `path` already.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(path)
}

/// Waits until no other process has locked the folder. The lock lasts until the result is dropped.
pub fn lock_folder(path: &Path) -> io::Result<File> {
    let folder = File::open(path)?;
    folder.lock()?;
    Ok(folder)
}

/// Opens for reading. A link is an error, and a pipe does not make it wait for a writer.
pub fn open_without_following(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags((OFlag::O_NONBLOCK | OFlag::O_NOFOLLOW).bits()).open(path)
}

pub fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(buffer, offset)
}

pub fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

/// Tells a file from the others in its file system.
pub fn inode(file: &Metadata) -> u64 {
    file.ino()
}

/// When the file's content or status last changed. Unlike the time of modification, no program can set it back.
pub fn changed_at(file: &Metadata) -> SystemTime {
    let seconds = Duration::from_secs(file.ctime().unsigned_abs());
    let whole =
        if file.ctime() < 0 { SystemTime::UNIX_EPOCH - seconds } else { SystemTime::UNIX_EPOCH + seconds };
    whole + Duration::from_nanos(file.ctime_nsec().unsigned_abs())
}

/// Waits until all that has been written to the file system which holds `path` is on the disk.
#[cfg(target_os = "linux")]
pub fn sync_file_system(path: &Path) -> io::Result<()> {
    Ok(nix::unistd::syncfs(File::open(path)?)?)
}

#[cfg(not(target_os = "linux"))]
pub fn sync_file_system(_: &Path) -> io::Result<()> {
    nix::unistd::sync();
    Ok(())
}

/// Whether this process has the right to change the file, or the folder's entries.
pub fn may_write(path: &Path) -> bool {
    nix::unistd::access(path, nix::unistd::AccessFlags::W_OK).is_ok()
}
