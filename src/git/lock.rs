//! Taking turns with other Gantry processes in the same clone.

use std::fs::{File, TryLockError};

use super::Repo;
use crate::finding::{Context, Result};

/// Held until it is dropped, or its process ends in any way.
pub struct Lock {
    _file: File,
}

impl Repo {
    /// Waits until no other process holds the lock called `name`, in any work tree of this clone.
    pub fn wait_for_lock(&self, name: &str) -> Result<Lock> {
        let file = self.lock_file(name)?;
        file.lock().trying_to(format_args!("lock gantry-{name} in the git directory"))?;
        Ok(Lock { _file: file })
    }

    /// Like [`Repo::wait_for_lock`]. `None` if another process holds it.
    pub fn try_lock(&self, name: &str) -> Result<Option<Lock>> {
        let file = self.lock_file(name)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            result => result
                .map(|()| Some(Lock { _file: file }))
                .trying_to(format_args!("lock gantry-{name} in the git directory")),
        }
    }

    fn lock_file(&self, name: &str) -> Result<File> {
        let path = self.common_dir.join(format!("gantry-{name}"));
        File::options()
            .append(true)
            .create(true)
            .open(&path)
            .trying_to(format_args!("lock {}", path.display()))
    }
}
