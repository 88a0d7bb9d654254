//! Replacing a file in one step, so that a kill, a full disk or a second Gantry loses nothing.
//!
//! The new content is written to a draft, which is then renamed over the file. A rename works only
//! within one file system, so the draft lies beside the file, in `.gantry-draft-XXXXXX/.git/`. Git
//! never looks into a folder called `.git` and never lists an empty one, so a draft that a kill
//! leaves behind is no change to git or to verify. The next write to that folder removes it.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const DRAFT_PREFIX: &str = ".gantry-draft-";

/// A folder in which no other Gantry writes while this value lives.
pub struct LockedFolder {
    path: PathBuf,
    /// The system releases the lock when the process ends, so a kill leaves no stale lock.
    _lock: File,
}

impl LockedFolder {
    /// Makes the folder if it is missing, and waits for other writers. A process that locks one
    /// folder twice waits for itself for ever.
    pub fn lock(path: &Path) -> io::Result<Self> {
        fs::create_dir_all(path)?;
        let lock = crate::os::lock_folder(path)?;
        for entry in fs::read_dir(path)?.flatten() {
            let has_prefix = entry.file_name().as_encoded_bytes().starts_with(DRAFT_PREFIX.as_bytes());
            if has_prefix && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                // These fail for another user's draft in a shared folder, and for a folder that only
                // has such a name and holds other files. Both may stay.
                let _ = fs::remove_dir_all(entry.path().join(".git"));
                let _ = fs::remove_dir(entry.path());
            }
        }
        Ok(Self { path: path.to_owned(), _lock: lock })
    }

    /// Locks the folder that holds `file`, and also returns the file's name in it.
    pub fn around(file: &Path) -> io::Result<(Self, &OsStr)> {
        let name = file.file_name().ok_or(io::ErrorKind::InvalidFilename)?;
        let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty());
        Ok((Self::lock(folder.unwrap_or(Path::new(".")))?, name))
    }

    /// A missing file counts as empty. Any other failure is an error, since the caller is about to
    /// replace what could not be read.
    pub fn read_or_empty(&self, name: impl AsRef<Path>) -> io::Result<Vec<u8>> {
        match fs::read(self.path.join(name)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            result => result,
        }
    }

    /// Replaces or makes a file. A file keeps its permissions; a link is replaced, not followed.
    pub fn write(&self, name: impl AsRef<Path>, content: &[u8]) -> io::Result<()> {
        let existing = self.path.join(&name).symlink_metadata().ok().filter(fs::Metadata::is_file);
        self.write_with_permissions(name, content, existing.map(|meta| meta.permissions()))
    }

    /// Like [`Self::write`]. With `None`, the file gets the permissions of any new file.
    pub fn write_with_permissions(
        &self,
        name: impl AsRef<Path>,
        content: &[u8],
        permissions: Option<Permissions>,
    ) -> io::Result<()> {
        let drafts = tempfile::Builder::new().prefix(DRAFT_PREFIX).tempdir_in(&self.path)?;
        let hidden = drafts.path().join(".git");
        fs::create_dir(&hidden)?;
        let draft_path = hidden.join("draft");
        let mut draft = File::create_new(&draft_path)?;
        if let Some(permissions) = permissions {
            draft.set_permissions(permissions)?;
        }
        draft.write_all(content)?;
        let target = self.path.join(name);
        if target.exists() {
            // A network file system reports a full disk only now, while the old content still stands.
            draft.sync_data()?;
        }
        fs::rename(draft_path, target)
    }
}

/// Replaces or makes the file at `path`, and the folders that lead to it.
pub fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    let (folder, name) = LockedFolder::around(path)?;
    folder.write(name, content)
}
