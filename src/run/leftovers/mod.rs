//! What agents have left in the work tree that no commit holds: ignored files, and changes inside
//! submodules. The last gate must do without it. What `setup` or a command has made is no leftover.

mod aside;

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub(super) use aside::{put_back, set_aside_for_setup};

use super::context::RunContext;
use super::work_tree::WorkTree;
use crate::finding::{Context, Result};
use crate::law::disk;

/// In the run directory, but not in the journal: it is about one checkout, and can be long.
const FILE: &str = "ignored-by-agents.json";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    #[serde(rename = "made")]
    by_agents: BTreeSet<String>,
    /// What was there when the step in flight began. It outlasts a kill, as ignored files do.
    before: Option<BTreeSet<String>>,
}

impl Record {
    fn read(context: &RunContext) -> Self {
        let bytes = std::fs::read(context.run_dir.folder.join(FILE)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    fn write(&self, context: &RunContext) -> Result<()> {
        disk::write(&context.run_dir.folder, FILE, serde_json::to_vec(self).trying_to("list ignored files")?)
    }

    /// Notes what the step in flight has made, if there is one, and forgets what is gone.
    fn settle(&mut self, now: &BTreeSet<String>) {
        if let Some(before) = self.before.take() {
            self.by_agents.extend(now.difference(&before).cloned());
        }
        self.by_agents.retain(|path| now.contains(path));
    }
}

fn listing(work_tree: &WorkTree) -> Result<BTreeSet<String>> {
    Ok(work_tree.uncommittable()?.iter().map(|path| path.to_string_lossy().into_owned()).collect())
}

pub(super) fn before_step(context: &RunContext, work_tree: &WorkTree) -> Result<()> {
    let (mut record, now) = (Record::read(context), listing(work_tree)?);
    record.settle(&now);
    Record { before: Some(now), ..record }.write(context)
}

/// Returns whether all that was there before the step is still there.
pub(super) fn after_step(context: &RunContext, work_tree: &WorkTree) -> Result<bool> {
    let (mut record, now) = (Record::read(context), listing(work_tree)?);
    let has_kept_all = record.before.as_ref().is_some_and(|before| before.is_subset(&now));
    record.settle(&now);
    record.write(context)?;
    Ok(has_kept_all)
}

/// As paths from the top of the work tree.
pub(super) fn of_agents(context: &RunContext) -> Vec<PathBuf> {
    Record::read(context).by_agents.into_iter().map(PathBuf::from).collect()
}
