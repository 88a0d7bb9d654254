//! The ignored files, and the changes inside submodules, that appeared while an agent was at work. No commit
//! holds them, so the last gate must do without them. What `setup`, a command or a gate has made is not the agent's.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::context::RunContext;
use super::work_tree::WorkTree;
use crate::finding::{Context, Result};
use crate::law::disk;

/// In the run directory, but not in the journal: it is about one checkout, and can be long.
const FILE: &str = "ignored-by-agents.json";

#[derive(Default, Serialize, Deserialize)]
struct Record {
    /// Another `setup` may make the same files, so the record starts again with it.
    setup: Option<String>,
    made: BTreeSet<String>,
    /// What was ignored when the agent step in flight began. It outlasts a kill, as ignored files do.
    before: Option<BTreeSet<String>>,
}

fn listing(work_tree: &WorkTree) -> Result<BTreeSet<String>> {
    Ok(work_tree.uncommittable()?.iter().map(|path| path.to_string_lossy().into_owned()).collect())
}

fn read(context: &RunContext) -> Record {
    let bytes = std::fs::read(context.run_dir.folder.join(FILE)).unwrap_or_default();
    let stored = serde_json::from_slice::<Record>(&bytes).ok();
    let setup = context.config.setup.clone();
    stored.filter(|record| record.setup == setup).unwrap_or(Record { setup, ..Record::default() })
}

fn write(context: &RunContext, record: &Record) -> Result<()> {
    disk::write(&context.run_dir.folder, FILE, serde_json::to_vec(record).trying_to("list ignored files")?)
}

pub(super) fn before_agent(context: &RunContext, work_tree: &WorkTree) -> Result<()> {
    let mut record = read(context);
    if record.before.is_none() {
        record.before = Some(listing(work_tree)?);
    }
    write(context, &record)
}

/// Returns whether all that was ignored before the step is still there.
pub(super) fn after_agent(context: &RunContext, work_tree: &WorkTree) -> Result<bool> {
    let mut record = read(context);
    let Some(before) = record.before.take() else { return Ok(false) };
    let mut now = listing(work_tree)?;
    let has_kept_all = before.is_subset(&now);
    now.retain(|path| record.made.contains(path) || !before.contains(path));
    write(context, &Record { made: now, ..record })?;
    Ok(has_kept_all)
}

/// As paths from the top of the work tree.
pub(super) fn paths(context: &RunContext) -> Vec<PathBuf> {
    read(context).made.into_iter().map(PathBuf::from).collect()
}
