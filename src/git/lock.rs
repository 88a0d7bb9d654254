//! Taking turns with other Gantry processes in the same clone.

use std::fs::File;

use super::Repo;
use crate::finding::{Context, Result};

/// Held until it is dropped, or its process ends in any way.
pub struct Lock {
    _file: File,
}

impl Repo {
    /// Waits until no other process holds the lock called `name`, in any work tree of this clone.
    pub fn wait_for_lock(&self, name: &str) -> Result<Lock> {
        let path = self.common_dir.join(format!("gantry-{name}"));
        let file = File::options().append(true).create(true).open(&path);
        let file = file.and_then(|file| file.lock().map(|()| file));
        Ok(Lock { _file: file.trying_to(format_args!("lock {}", path.display()))? })
    }
}
