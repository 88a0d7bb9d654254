//! The files of the cache of imports, in the git directory.
//!
//! One that is missing, damaged or another build's is as good as none, and one that cannot
//! be written only costs time later. So nothing here fails.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use sha2::{Digest, Sha256};

use super::Repo;
use crate::os;

/// Each file starts with this, and then has a checksum and the content.
const FORMAT: &[u8] = b"gantry imports 1\n";
const CHECKSUM_BYTES: usize = 32;
const MOST_FILES: usize = 32;
const MOST_BYTES: u64 = 64 << 20;

pub struct CacheFolder {
    folder: PathBuf,
    /// What every file depends on.
    context: String,
}

impl CacheFolder {
    pub const MOST_BYTES_IN_A_FILE: usize = 16 << 20;

    pub fn of(repo: &Repo) -> Option<Self> {
        // Another build may filter and resolve differently, even under the same version number.
        let binary = std::env::current_exe().and_then(fs::metadata).ok()?;
        let build = (env!("CARGO_PKG_VERSION"), os::inode(&binary), binary.len(), os::changed_at(&binary));
        // Setting up a filter, as `git-crypt unlock` does, changes what the checkout holds for a blob.
        let config = crate::files::read(&repo.common_dir().join("config")).ok()?;
        let config = String::from_utf8_lossy(&config);
        let filters = Vec::from_iter(config.lines().filter(|line| line.starts_with("[filter")));
        Some(Self {
            folder: repo.private_folder().join("imports"),
            context: format!("{build:?} {filters:?}"),
        })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(hex::encode(&self.checksum(name, &[])[..16]))
    }

    fn checksum(&self, name: &str, content: &[u8]) -> [u8; CHECKSUM_BYTES] {
        Sha256::new().chain_update(&self.context).chain_update(name).chain_update(content).finalize().into()
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        let (path, start) = (self.path(name), FORMAT.len() + CHECKSUM_BYTES);
        let path = Some(path).filter(|path| path.is_file())?;
        let mut bytes =
            crate::files::read_at_most(&path, (start + Self::MOST_BYTES_IN_A_FILE) as u64).ok()?;
        let (checksum, content) = bytes.strip_prefix(FORMAT)?.split_at_checked(CHECKSUM_BYTES)?;
        if checksum != self.checksum(name, content) {
            tracing::debug!("a file of the cache is damaged");
            return None;
        }
        bytes.drain(..start);
        Some(bytes)
    }

    pub fn write(&self, name: &str, content: &[u8]) {
        if content.len() > Self::MOST_BYTES_IN_A_FILE {
            return;
        }
        if let Err(cause) = self.replace(name, content).and_then(|()| self.prune()) {
            tracing::debug!(%cause, "the cache is not written");
        }
    }

    /// The last of several writers wins. There is no lock to wait for, and no wait for the disk: the checksum
    /// exposes what a crash leaves.
    fn replace(&self, name: &str, content: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(&[FORMAT, &self.checksum(name, content)].concat())?;
        draft.write_all(content)?;
        draft.persist(self.path(name))?;
        Ok(())
    }

    /// Keeps the newest files. The drafts of killed writers, and the files of other builds, go in their turn.
    fn prune(&self) -> io::Result<()> {
        let entries = fs::read_dir(&self.folder)?.flatten();
        let mut files =
            Vec::from_iter(entries.filter_map(|entry| Some((entry.metadata().ok()?, entry.path()))));
        files.sort_by_key(|(meta, _)| std::cmp::Reverse(os::changed_at(meta)));
        let mut bytes = 0;
        for (index, (meta, path)) in files.iter().enumerate() {
            bytes += meta.len();
            if index >= MOST_FILES || bytes > MOST_BYTES {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}
