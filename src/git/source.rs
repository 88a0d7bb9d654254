//! Reading files from the checkout, which is several times quicker than unpacking their blobs.

use jiff::Timestamp;

use super::unpacked::{FileContent, Unpacked};
use super::watch::Question;
use super::{File, Snapshot};
use crate::finding::Result;

impl Snapshot<'_> {
    /// This snapshot, on the assumption that the work tree holds its files. Whatever is read from it counts only
    /// for the paths that a `git status`, started after `before_status`, finds unchanged.
    pub fn assumed_checked_out(&self, before_status: Timestamp) -> Result<Self> {
        Ok(self.clone().checked_out(Unpacked::new(self.repo.root()?, before_status)))
    }

    /// Whether `path` is read from the checkout, where git's filters may have changed it.
    pub fn is_unpacked(&self, path: &str) -> bool {
        self.unpacked.is_some() && !self.overlay.contains_key(path)
    }

    /// Like [`Snapshot::read`], from the checkout where there is one, so git's filters may have
    /// changed the line ends. A file of more than `limit` bytes gives `None`.
    pub fn read_source_within(&self, file: &File, limit: u64) -> Result<Option<Vec<u8>>> {
        self.note(Question::Content(&file.path));
        let source = self.source(file, limit)?;
        if let (Some(watch), Some(source)) = (&self.watch, &source)
            && !self.vouches_for(source, file)
        {
            watch.spoil();
        }
        Ok(source.map(|source| source.bytes))
    }

    /// Like [`Snapshot::read_source_within`], but a watch does not note it.
    pub fn source(&self, file: &File, limit: u64) -> Result<Option<FileContent>> {
        let unpacked = self.unpacked.filter(|_| self.is_unpacked(&file.path));
        if let Some(source) = unpacked.and_then(|unpacked| unpacked.read(&file.path, limit)) {
            return Ok(Some(source));
        }
        if self.repo.blob_size(file.entry.id)? > limit {
            return Ok(None);
        }
        Ok(Some(FileContent { bytes: self.repo.blob(file.entry.id)?, on_disk: None }))
    }

    /// Like [`Snapshot::source`], but only from the checkout.
    pub fn unpacked_source(&self, file: &File, limit: u64) -> Option<FileContent> {
        self.unpacked?.read(&file.path, limit)
    }

    /// Whether `source` is sure to be the content that the id of `file` stands for. It need not be: someone may
    /// have edited the file since git looked at it.
    pub fn vouches_for(&self, source: &FileContent, file: &File) -> bool {
        let is_sure = match (&source.on_disk, self.unpacked) {
            (Some(on_disk), Some(unpacked)) => unpacked.is_at_rest(on_disk),
            _ => !self.overlay.contains_key(&file.path),
        };
        is_sure || self.repo.blob_id(&source.bytes) == Ok(file.entry.id)
    }
}
