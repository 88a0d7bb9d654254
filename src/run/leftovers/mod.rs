//! What agents and gates have left in the work tree that no commit holds: ignored files, empty folders, and
//! changes inside submodules. The last gate must do without it. What `setup` or a command has made is no leftover.

mod aside;

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub(super) use aside::{SetAside, put_back, set_aside_for_last_gates, set_aside_for_setup};

use super::context::RunContext;
use super::work_tree::{Uncommittable, WorkTree};
use crate::finding::{Context, Result};
use crate::law::disk;

/// In the run directory, but not in the journal: it is about one checkout, and can be long.
const FILE: &str = "ignored-by-agents.json";

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Maker {
    #[default]
    Agent,
    Gate,
}

/// Paths from the top of the work tree. A bare folder's ends in a slash.
type Paths = BTreeSet<String>;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Leftovers {
    #[serde(rename = "made")]
    by_agents: Paths,
    by_gates: Paths,
    /// What the gate that ran last has made, and so did not find when it began.
    by_last_gate: Paths,
    /// Those that either has made.
    bare_folders: Paths,
    /// What was there when the step in flight began. It outlasts a kill, as ignored files do.
    before: Option<Paths>,
    in_flight: Maker,
}

impl Leftovers {
    fn read(context: &RunContext) -> Self {
        let bytes = std::fs::read(context.run_dir.folder.join(FILE)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    fn write(&self, context: &RunContext) -> Result<()> {
        disk::write(&context.run_dir.folder, FILE, serde_json::to_vec(self).trying_to("list ignored files")?)
    }

    /// Notes what the step in flight has made, if there is one, and forgets what is gone.
    fn settle(&mut self, now: &Paths) {
        if let Some(before) = self.before.take() {
            let made: Paths = now.difference(&before).cloned().collect();
            let (folders, files): (Paths, Paths) = made.iter().cloned().partition(|path| path.ends_with('/'));
            self.bare_folders.extend(folders);
            match self.in_flight {
                Maker::Agent => self.by_agents.extend(files),
                Maker::Gate => {
                    self.by_gates.extend(files);
                    self.by_last_gate = made;
                }
            }
        }
        self.retain(|path| now.contains(path));
    }

    fn retain(&mut self, keep: impl Fn(&String) -> bool) {
        for paths in [&mut self.by_agents, &mut self.by_gates, &mut self.by_last_gate, &mut self.bare_folders]
        {
            paths.retain(&keep);
        }
    }
}

fn listing(work_tree: &WorkTree) -> Result<Paths> {
    let Uncommittable { files, bare_folders } = work_tree.uncommittable()?;
    let files = files.iter().map(|path| path.display().to_string());
    Ok(files.chain(bare_folders.iter().map(|path| format!("{}/", path.display()))).collect())
}

pub(super) fn before_step(context: &RunContext, work_tree: &WorkTree, maker: Maker) -> Result<()> {
    let (mut record, now) = (Leftovers::read(context), listing(work_tree)?);
    record.settle(&now);
    Leftovers { before: Some(now), in_flight: maker, ..record }.write(context)
}

/// Returns whether all that was there before the step is still there.
pub(super) fn after_step(context: &RunContext, work_tree: &WorkTree) -> Result<bool> {
    let (mut record, now) = (Leftovers::read(context), listing(work_tree)?);
    let has_kept_all = record.before.as_ref().is_some_and(|before| before.is_subset(&now));
    record.settle(&now);
    record.write(context)?;
    Ok(has_kept_all)
}

/// As paths from the top of the work tree.
pub(super) fn of_agents(context: &RunContext) -> Vec<PathBuf> {
    Leftovers::read(context).by_agents.into_iter().map(PathBuf::from).collect()
}
