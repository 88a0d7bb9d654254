//! The files of a checkout, as a quick way to the content of their blobs.

use std::fs;
use std::io::Read;
use std::path::Path;

use jiff::Timestamp;

use crate::os;

/// Where the committed files of a snapshot lie unpacked.
#[derive(Clone, Copy)]
pub(super) struct Unpacked<'r> {
    root: &'r Path,
    /// A moment before git compared the files with their blobs.
    before_status: Timestamp,
}

impl<'r> Unpacked<'r> {
    pub fn new(root: &'r Path, before_status: Timestamp) -> Self {
        Self { root, before_status }
    }

    /// `None` also for a file that a sparse checkout leaves out, or that is larger than `limit` on disk.
    pub fn read(&self, path: &str, limit: u64) -> Option<FileContent> {
        // Until git has had its look, anything may lie there, even a pipe.
        let file = os::open_without_following(&self.root.join(path)).ok()?;
        let size = file.metadata().ok().filter(|meta| meta.is_file() && meta.len() <= limit)?.len();
        let mut bytes = Vec::with_capacity(size as usize);
        (&file).take(size).read_to_end(&mut bytes).ok()?;
        Some(FileContent { bytes, on_disk: Some(file) })
    }

    /// Whether nothing has written to the file since well before git found it unchanged.
    pub fn is_at_rest(&self, file: &fs::File) -> bool {
        /// The coarsest file systems count time in steps of two seconds.
        const MARGIN: i64 = 2;
        let changed_at =
            file.metadata().ok().and_then(|meta| Timestamp::try_from(os::changed_at(&meta)).ok());
        changed_at.is_some_and(|time| time.as_second() < self.before_status.as_second() - MARGIN)
    }
}

/// The content of a file, as it was read.
pub struct FileContent {
    pub bytes: Vec<u8>,
    pub(super) on_disk: Option<fs::File>,
}
