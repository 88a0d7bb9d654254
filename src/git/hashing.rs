//! The ids that `git add` would give to files in the work tree.

use super::command::parse_id;
use super::{Oid, Repo, Snapshot};
use crate::finding::Result;

impl Repo {
    /// `paths` has one quoted path a line. No object is written.
    pub(super) fn hash_files(&self, paths: Vec<u8>) -> Result<Vec<Oid>> {
        // Git maps a whole file into memory unless it is past this threshold. It then compresses what it
        // reads, even though nothing is stored, and that takes longer than the hashing.
        let threshold = format!("core.bigFileThreshold={}", Snapshot::MAX_FILE_BYTES);
        let git = self.git().args(["-c", &threshold, "-c", "pack.compression=0"]);
        let ids = git.args(["hash-object", "--stdin-paths"]).input(paths).text()?;
        ids.lines().map(|id| parse_id(id.as_bytes())).collect()
    }
}
