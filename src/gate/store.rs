//! The results of the gates that Gantry has run in this clone, by files and gate, so that none need be repeated.
//!
//! Anything that can write to the git directory can forge one, just as it can remove a hook. So CI reads none.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::output::StoredRun;
use super::sides::SideRun;
use super::{Checkout, Gate, GateRun, dependencies, hidden};
use crate::finding::Result;
use crate::git::Snapshot;
use crate::law::{catalog, layout};
use crate::{atomic, text};

/// It is part of each key, so another format's results are never found.
const FORMAT: u32 = 3;
/// In bytes. A result holds the name of every test. With a larger one, the gate runs again.
const LARGEST: u64 = 128 << 20;
/// Tools and packages outside the project are not part of the key, and they drift.
const LIFETIME: Duration = Duration::from_hours(24);

/// Which stored results may stand in for a run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Reuse {
    #[default]
    Never,
    /// Those of a comparison of tests that found no error. Whoever doubts an error can thus have it tried again.
    Comparisons,
    /// Those of any comparison, and the passes of the gate itself. A red gate always runs again, since its cause may
    /// lie outside the files.
    All,
}

/// Names a set of files, leaving out those that hold evidence: the logs, run records and missions.
pub fn fingerprint(files: &Snapshot) -> Result<String> {
    let own_files = files.files_under(".gitagent")?.into_iter().map(|file| file.path);
    let left_out = own_files
        .chain([layout::LOG.to_owned()])
        .filter(|path| catalog::is_record(path) || layout::is_scratch(path));
    Ok(files.patched(left_out.map(|path| (path, None))).tree_id()?.to_string())
}

#[derive(Clone)]
pub struct Store {
    pub reuse: Reuse,
    /// What a result depends on besides the files and the gate, such as the command that prepares the checkout.
    pub conditions: Option<String>,
}

impl Store {
    /// An earlier pass of the gate itself.
    pub fn pass(&self, files: &Snapshot, gate: &Gate) -> Result<Option<GateRun>> {
        if self.reuse != Reuse::All {
            return Ok(None);
        }
        let entry = self.slot(files, gate, None)?.read();
        Ok(entry.map(|entry| GateRun::reused(gate, entry.run)))
    }

    /// Notes a result of the gate itself. A failure takes back an earlier pass, so that no hook lets through what
    /// verify has just refused.
    pub fn note(&self, run: &GateRun, checkout: &Checkout, before: &Snapshot) -> Result<()> {
        let slot = self.slot(checkout.files(), &run.gate, None)?;
        if !run.passed() {
            let _ = fs::remove_file(&slot.0);
        } else if run.gate.env.is_empty() && slot.read().is_none() && is_faithful(checkout, before)? {
            // A command that is given variables depends on more than the files.
            slot.write(run, false);
        }
        Ok(())
    }

    pub(super) fn slot_of_side(&self, side: &SideRun) -> Result<Slot> {
        self.slot(side.files, side.gate, Some((side.attempt, side.without_builds_since.is_some())))
    }

    /// Also says whether the result has led to an error.
    pub(super) fn comparison(&self, slot: &Slot, gate: &Gate) -> Option<(GateRun, bool)> {
        let Entry { run, led_to_an_error } = (self.reuse != Reuse::Never).then(|| slot.read())??;
        (self.reuse == Reuse::All || !led_to_an_error).then(|| (GateRun::reused(gate, run), led_to_an_error))
    }

    fn slot(&self, files: &Snapshot, gate: &Gate, of_side: Option<(usize, bool)>) -> Result<Slot> {
        let Gate { command, success_substring, env, .. } = gate;
        let key = serde_json::json!([
            FORMAT,
            fingerprint(files)?,
            dependencies::fingerprint(files)?,
            command,
            success_substring,
            env,
            self.conditions,
            of_side
        ]);
        Ok(Slot(files.repo.private_folder().join("results").join(text::sha256(key.to_string()))))
    }
}

/// Whether the checkout holds its files, and none that the change since `before` hides. That cannot be
/// taken for granted in a work tree, which the user or the gate may edit while the gate runs.
fn is_faithful(checkout: &Checkout, before: &Snapshot) -> Result<bool> {
    let repo = checkout.files().repo;
    if checkout.directory() != repo.root()? {
        return Ok(true);
    }
    let (work_tree, _) = repo.work_tree()?;
    Ok(fingerprint(&work_tree)? == fingerprint(checkout.files())?
        && !repo.has_partly_staged_files()?
        && hidden::Ignored::in_work_tree(&work_tree, before)?.hidden.is_empty())
}

/// The file for one result.
#[derive(PartialEq)]
pub(super) struct Slot(PathBuf);

#[derive(Serialize, Deserialize)]
struct Entry {
    run: StoredRun,
    led_to_an_error: bool,
}

impl Slot {
    fn read(&self) -> Option<Entry> {
        fs::metadata(&self.0).ok().filter(is_recent)?;
        serde_json::from_slice(&crate::files::read_at_most(&self.0, LARGEST).ok()?).ok()
    }

    /// A result that cannot be written only costs time later, so that is no error.
    pub fn write(&self, run: &GateRun, led_to_an_error: bool) {
        let (Some(run), Some(folder)) = (run.to_store(), self.0.parent()) else { return };
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.metadata().is_ok_and(|meta| !is_recent(&meta)) {
                let _ = fs::remove_file(entry.path());
            }
        }
        let write = || {
            fs::create_dir_all(folder)?;
            atomic::write(&self.0, &serde_json::to_vec(&Entry { run, led_to_an_error })?)
        };
        if let Err(cause) = write() {
            tracing::debug!(%cause, "the gate's result is not stored");
        }
    }
}

fn is_recent(file: &fs::Metadata) -> bool {
    file.modified().is_ok_and(|time| time.elapsed().unwrap_or_default() < LIFETIME)
}
