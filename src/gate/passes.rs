//! Passes that Gantry has seen in this clone, so that a long gate need not run again on the same files.
//!
//! Anything that can write to the git directory can forge one, just as it can remove a hook. So only
//! callers that are a convenience ask here. Whatever has the last word runs its gates afresh.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use super::output::GreenRun;
use super::{Checkout, Gate, GateRun, hidden};
use crate::finding::Result;
use crate::git::{Repo, Snapshot};
use crate::law::{catalog, layout};
use crate::results::Names;
use crate::{atomic, text};

/// It is part of each key, so another format's passes are never found.
const FORMAT: u32 = 2;
/// In bytes. A pass holds the name of every test. With a larger one, the gate runs again.
const LARGEST: u64 = 128 << 20;
/// Installed packages and tools are not part of the key, and they drift.
const LIFETIME: Duration = Duration::from_hours(24);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Reuse {
    #[default]
    Never,
    /// A pass on the same files, with the same gate and set-up, stands in for running the gate.
    Passes,
}

/// Names a set of files, leaving out those that hold evidence: the logs, run records and missions.
pub fn fingerprint(files: &Snapshot) -> Result<String> {
    let own_files = files.files_under(".gitagent")?.into_iter().map(|file| file.path);
    let left_out = own_files.chain([layout::LOG.to_owned()]).filter(|path| {
        layout::is_evidence(path) || layout::is_scratch(path) || catalog::is_mission_path(path)
    });
    Ok(files.patched(left_out.map(|path| (path, None))).tree_id()?.to_string())
}

/// Whether the checkout holds its files, and none that the change since `before` hides. That cannot be
/// taken for granted in a work tree, which the user or the gate may edit while the gate runs.
pub(super) fn is_faithful(checkout: &Checkout, before: &Snapshot) -> Result<bool> {
    let repo = checkout.files().repo;
    if checkout.directory() != repo.root()? {
        return Ok(true);
    }
    let (work_tree, _) = repo.work_tree()?;
    Ok(fingerprint(&work_tree)? == fingerprint(checkout.files())?
        && !repo.has_partly_staged_files()?
        && hidden::Ignored::in_work_tree(&work_tree, before)?.hidden.is_empty())
}

/// The place for the pass of one gate, after one set-up, on one set of files.
pub(super) struct PassSlot {
    folder: PathBuf,
    key: String,
}

impl PassSlot {
    /// `None` for a command that is given variables, since its result depends on more than the files.
    pub fn of(files: &Snapshot, gate: &Gate, setup: Option<&str>) -> Result<Option<Self>> {
        if !gate.env.is_empty() {
            return Ok(None);
        }
        let key = serde_json::json!([
            FORMAT,
            fingerprint(files)?,
            gate.command,
            gate.success_substring,
            gate.names == Names::All,
            setup
        ]);
        Ok(Some(Self { folder: folder(files.repo), key: text::sha256(key.to_string()) }))
    }

    fn file(&self) -> PathBuf {
        self.folder.join(&self.key)
    }

    pub fn read(&self, gate: &Gate) -> Option<GateRun> {
        if !is_recent(&fs::metadata(self.file()).ok()?) {
            return None;
        }
        let pass: GreenRun =
            serde_json::from_slice(&crate::files::read_at_most(&self.file(), LARGEST).ok()?).ok()?;
        Some(GateRun::reused(gate, pass))
    }

    /// A pass that cannot be written only costs time later, so that is no error.
    pub fn remember(&self, run: &GateRun) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            if entry.metadata().is_ok_and(|meta| !is_recent(&meta)) {
                let _ = fs::remove_file(entry.path());
            }
        }
        let GateRun { duration, excerpt, log_path, output_sha256, tests, .. } = run.clone();
        let pass = GreenRun { duration, excerpt, log_path, output_sha256, tests };
        let write = || {
            fs::create_dir_all(&self.folder)?;
            atomic::write(&self.file(), &serde_json::to_vec(&pass)?)
        };
        if let Err(cause) = write() {
            tracing::debug!(%cause, "the gate's pass is not remembered");
        }
    }

    pub fn forget(&self) {
        let _ = fs::remove_file(self.file());
    }
}

fn folder(repo: &Repo) -> PathBuf {
    repo.private_folder().join("passes")
}

fn is_recent(file: &fs::Metadata) -> bool {
    file.modified().is_ok_and(|time| time.elapsed().unwrap_or_default() < LIFETIME)
}
