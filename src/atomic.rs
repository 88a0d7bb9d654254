//! Replacing a file in one step, so that a kill, a full disk, a loss of power or a second Gantry loses nothing.
//!
//! The new content is written to a draft, which is then renamed over the file. The draft lies in the git
//! directory, so that a kill leaves nothing among the project's files. The next write in that checkout removes it.
//!
//! A rename works only within one file system, and the git directory may be read-only or missing. Then the draft
//! lies beside the file, in `.gantry-draft-XXXXXX/.git/`. Git never looks into a folder called `.git` and never
//! lists an empty one, so that draft is no change to git or to verify. The next write to that folder removes it.

use std::ffi::OsStr;
use std::fs::{self, DirEntry, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::{files, os};

const DRAFT_PREFIX: &str = ".gantry-draft-";

/// A folder in which no other Gantry writes while this value lives.
pub struct LockedFolder {
    path: PathBuf,
    git_dir: Option<PathBuf>,
    /// The open folder. The system releases the lock when the process ends, so a kill leaves no stale lock.
    lock: File,
}

impl LockedFolder {
    /// Makes the folder if it is missing, and waits for other writers. A process that locks one
    /// folder twice waits for itself for ever.
    pub fn lock(path: &Path) -> io::Result<Self> {
        make_folder(path)?;
        let lock = os::lock_folder(path)?;
        for entry in drafts_in(path).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())) {
            // These fail for another user's draft in a shared folder, and for a folder that only
            // has such a name and holds other files. Both may stay.
            let _ = fs::remove_dir_all(entry.path().join(".git"));
            let _ = fs::remove_dir(entry.path());
        }
        let git_dir = git_dir_above(path);
        for entry in git_dir.iter().flat_map(|git_dir| drafts_in(git_dir)) {
            // Writers to other folders keep their drafts here too, and each holds a lock on its own.
            if os::open_without_following(&entry.path()).is_ok_and(|draft| draft.try_lock().is_ok()) {
                let _ = fs::remove_file(entry.path());
            }
        }
        Ok(Self { path: path.to_owned(), git_dir, lock })
    }

    /// Locks the folder that holds `file`, and also returns the file's name in it.
    pub fn around(file: &Path) -> io::Result<(Self, &OsStr)> {
        let name = file.file_name().ok_or(ErrorKind::InvalidFilename)?;
        Ok((Self::lock(parent_of(file))?, name))
    }

    /// A missing file counts as empty. Any other failure is an error, since the caller is about to
    /// replace what could not be read.
    pub fn read_or_empty(&self, name: impl AsRef<Path>) -> io::Result<Vec<u8>> {
        files::empty_if_missing(files::read(&self.path.join(name)))
    }

    /// Replaces or makes a file. A file keeps its permissions; a link is replaced, not followed.
    /// Once this has returned, the file is on the disk.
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
        let target = self.path.join(name);
        let replace_through = |folder: &Path| -> io::Result<()> {
            let mut draft = tempfile::Builder::new()
                .prefix(DRAFT_PREFIX)
                .make_in(folder, |path| File::create_new(path))?;
            let file = draft.as_file_mut();
            // Without the lock, another writer may remove the draft. The rename then fails, and nothing is lost.
            let _ = file.try_lock();
            if let Some(permissions) = &permissions {
                file.set_permissions(permissions.clone())?;
            }
            file.write_all(content)?;
            // Otherwise the new name could reach the disk before the content. A network file system also
            // reports a full disk only now, while the old content still stands.
            file.sync_all()?;
            draft.persist(&target)?;
            Ok(())
        };
        if self.git_dir.as_deref().is_none_or(|git_dir| replace_through(git_dir).is_err()) {
            let drafts = tempfile::Builder::new().prefix(DRAFT_PREFIX).tempdir_in(&self.path)?;
            let hidden = drafts.path().join(".git");
            fs::create_dir(&hidden)?;
            replace_through(&hidden)?;
        }
        files::sync_open(&self.lock)
    }
}

/// Replaces or makes the file at `path`, and the folders that lead to it.
pub fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    let (folder, name) = LockedFolder::around(path)?;
    folder.write(name, content)
}

fn parent_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A new folder is on the disk only once the folder that names it is.
fn make_folder(path: &Path) -> io::Result<()> {
    let missing = Vec::from_iter(
        path.ancestors().take_while(|folder| !folder.as_os_str().is_empty() && !folder.exists()),
    );
    fs::create_dir_all(path)?;
    // A folder that may be written but not read cannot be opened, and so not synced.
    missing
        .into_iter()
        .flat_map(|folder| File::open(parent_of(folder)))
        .try_for_each(|parent| files::sync_open(&parent))
}

fn drafts_in(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(DRAFT_PREFIX.as_bytes()))
}

/// The git directory of the checkout that `folder` lies in. In a linked work tree or a submodule, `.git` is a file
/// that names it.
fn git_dir_above(folder: &Path) -> Option<PathBuf> {
    let folder = folder.canonicalize().ok()?;
    let top = folder.ancestors().find(|top| top.join(".git").exists())?;
    let mut git_dir = top.join(".git");
    if git_dir.is_file() {
        let link = files::read_at_most(&git_dir, 8 << 10).ok()?;
        git_dir = top.join(os::path_of_bytes(link.strip_prefix(b"gitdir:")?.trim_ascii()));
    }
    git_dir.join("HEAD").exists().then_some(git_dir)
}
