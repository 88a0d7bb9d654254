//! Lets the next command clear what a killed one left: its gate's processes and its temporary folder.
//!
//! A lease is a file in the git directory that names the folder. Its holder keeps it locked, so a lease
//! that can be locked has been abandoned.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::files;
use crate::finding::{Context, Result};
use crate::git::Repo;
use crate::os;
use crate::process;

const FOLDER_PREFIX: &str = "gantry-checkout-";

pub struct Lease {
    id: String,
    path: PathBuf,
    folder: Option<PathBuf>,
    /// `None` where the git directory is read-only, as in an agent's sandbox. Only clearing up after a kill needs it.
    _lock: Option<File>,
}

fn leases(repo: &Repo) -> PathBuf {
    repo.private_folder().join("leases")
}

fn mark(id: &str) -> String {
    format!("GANTRY_LEASE_{id}")
}

impl Lease {
    pub fn for_processes(repo: &Repo) -> Self {
        Self::take(repo, None)
    }

    /// Also makes a new folder in the system's temporary one, which goes with the lease.
    pub fn for_folder(repo: &Repo) -> Result<(Self, PathBuf)> {
        let attempt = || -> io::Result<_> {
            let mut parent = std::env::temp_dir().canonicalize()?;
            // From inside the user's checkout, Node would find the user's packages by walking up.
            if repo.root().is_ok_and(|root| parent.starts_with(root)) {
                parent = Path::new("/tmp").canonicalize()?;
            }
            let lease = Self::take(repo, Some(&parent));
            let folder = lease.folder.clone().unwrap_or_default();
            os::create_private_folder(&folder)?;
            Ok((lease, folder))
        };
        attempt().trying_to("make a temporary checkout")
    }

    fn take(repo: &Repo, parent: Option<&Path>) -> Self {
        let id = format!("{:012x}", fastrand::u64(..1 << 48));
        let folder = parent.map(|parent| parent.join(format!("{FOLDER_PREFIX}{id}")));
        let path = leases(repo).join(&id);
        let write = || {
            fs::create_dir_all(leases(repo))?;
            let mut lock = File::create_new(&path)?;
            lock.lock()?;
            // An empty lease is one that is not locked yet, so there is always a line end.
            lock.write_all(&[os::bytes_of_path(folder.as_deref().unwrap_or(Path::new(""))), b"\n"].concat())?;
            io::Result::Ok(lock)
        };
        let lock = write().inspect_err(|cause| tracing::debug!(%cause, "the lease is not written")).ok();
        Self { id, path, folder, _lock: lock }
    }

    /// The variable that the lease's processes carry.
    pub fn mark(&self) -> String {
        mark(&self.id)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        release(&self.path, self.folder.as_deref());
    }
}

/// The lease stays if the folder cannot be removed, so that a later command tries again.
fn release(lease: &Path, folder: Option<&Path>) {
    if folder.is_none_or(|folder| files::remove_own_folder(folder).is_ok()) {
        let _ = fs::remove_file(lease);
    }
}

/// Ends the gates, and removes the checkouts, of every Gantry that was killed in this repository.
pub fn clear_abandoned(repo: &Repo) {
    for entry in fs::read_dir(leases(repo)).into_iter().flatten().flatten() {
        let Ok(lock) = File::open(entry.path()) else { continue };
        let content = lock
            .try_lock()
            .ok()
            .and_then(|()| files::read_stream_at_most(&lock, 8 << 10).ok())
            .unwrap_or_default();
        if content.is_empty() {
            continue;
        }
        let id = entry.file_name().to_string_lossy().into_owned();
        tracing::debug!(id, "clearing up after a killed gantry");
        process::end_leftovers(&mark(&id));
        // Anything can write to a lease, so only a folder that is named after it is ever removed.
        let folder = os::path_of_bytes(content.trim_ascii_end());
        release(&entry.path(), folder.ends_with(format!("{FOLDER_PREFIX}{id}")).then_some(folder));
    }
}
