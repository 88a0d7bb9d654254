//! What the hook remembers of one conversation. It is scratch: losing it only repeats a message.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::authorship::TreeNotes;
use crate::finding::{Context, Result};
use crate::git::Repo;
use crate::{files, os, text};

const LIFETIME: Duration = Duration::from_hours(7 * 24);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionNotes {
    /// The work trees that this turn has been in, by their top.
    pub trees: BTreeMap<String, TreeNotes>,
    /// Until a program has told of a tool that runs, its hooks for tools may be off: Codex has each hook approved by itself.
    pub has_seen_tools: bool,
    /// The warnings that the agent has been told of.
    pub warned: BTreeSet<String>,
    /// How often this turn has been sent back.
    pub tries: u32,
    pub needs_briefing: bool,
    /// The turn has ended while subagents were still at work, so it goes on with the next.
    pub awaits_subagents: bool,
    pub wish: Option<Wish>,
    /// The person has answered a question of this turn with no.
    pub was_refused: bool,
}

/// A command that the agent needs in this turn, and about which the person could not be asked.
#[derive(Clone, Serialize, Deserialize)]
pub struct Wish {
    pub command: String,
    /// The agent has tried to run it. Otherwise an edit was refused, and the agent may have found another way.
    pub was_tried: bool,
}

impl SessionNotes {
    pub fn begin_turn(&mut self, root: &Path, notes: TreeNotes) {
        (self.trees, self.tries, self.wish, self.was_refused) = Default::default();
        *self.tree(root) = notes;
    }

    pub fn tree(&mut self, root: &Path) -> &mut TreeNotes {
        self.trees.entry(root.to_string_lossy().into_owned()).or_default()
    }

    pub fn roots(&self, keep: impl Fn(&TreeNotes) -> bool) -> Vec<PathBuf> {
        self.trees.iter().filter(|(_, tree)| keep(tree)).map(|(root, _)| root.into()).collect()
    }
}

/// Hooks run side by side, so each change is made under a lock. It does not wait for the disk, since it comes before
/// every edit.
pub fn update<T>(repo: &Repo, id: &str, change: impl FnOnce(&mut SessionNotes) -> T) -> Result<T> {
    let folder = repo.private_folder().join("agent-sessions");
    let file = folder.join(format!("{}.json", text::sha256(id)));
    let locked = || {
        std::fs::create_dir_all(&folder)?;
        let _lock = os::lock_folder(&folder)?;
        let stored = files::empty_if_missing(files::read(&file))?;
        if stored.is_empty() {
            remove_old(&folder);
        }
        let mut session = serde_json::from_slice(&stored).unwrap_or_default();
        let result = change(&mut session);
        let changed = serde_json::to_vec(&session)?;
        if changed != stored {
            std::fs::write(&file, changed)?;
        }
        std::io::Result::Ok(result)
    };
    locked().trying_to("remember the agent's session")
}

fn remove_old(folder: &Path) {
    for file in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = file.metadata().and_then(|meta| meta.modified()).ok().and_then(|time| time.elapsed().ok());
        if age > Some(LIFETIME) {
            let _ = std::fs::remove_file(file.path());
        }
    }
}
