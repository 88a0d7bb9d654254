//! Gives a temporary repository copies of another's refs and settings, so that a command finds there
//! what it would find in the original, and changes nothing in it.

use std::collections::HashSet;
use std::fs;

use super::Repo;
use crate::finding::{Context, Result};

/// The starts of the keys that say where or how one repository is stored. Included files are listed
/// with their keys, so they need not be included again.
const NOT_COPIED: [&str; 12] = [
    "core.bare",
    "core.worktree",
    "core.repositoryformatversion",
    "core.hookspath",
    "core.sparsecheckout",
    "core.splitindex",
    "core.fsmonitor",
    "index.",
    "extensions.",
    "include.",
    "includeif.",
    "submodule.",
];

impl Repo {
    /// Copies the branches and tags. A broken ref in `original` is no reason to fail.
    pub fn copy_refs_of(&self, original: &Repo) -> Result<()> {
        let list = original.git().args(["for-each-ref", "--format=update %(refname) %(objectname)"]);
        let updates = list.args(["refs/heads", "refs/remotes", "refs/tags"]).output()?.stdout;
        self.git().without_hooks().args(["update-ref", "--stdin"]).input(updates).output().map(drop)
    }

    /// Copies the settings that hold in `original` and not here, and its own ignore rules and attributes.
    pub fn copy_settings_of(&self, original: &Repo) -> Result<()> {
        let list = |repo: &Repo| repo.git().args(["config", "--list", "-z"]).text();
        let (ours, theirs) = (list(self)?, list(original)?);
        let ours: HashSet<&str> = ours.split('\0').collect();
        // A key's last value counts, so all of a key's values are copied, in their order, if one is new.
        let new_keys: HashSet<&str> =
            theirs.split('\0').filter(|entry| !ours.contains(entry)).map(key_of).collect();
        let is_copied =
            |key: &str| new_keys.contains(key) && !NOT_COPIED.iter().any(|start| key.starts_with(start));
        let added: String =
            theirs.split('\0').filter(|entry| is_copied(key_of(entry))).filter_map(as_section).collect();
        let attempt = || {
            let config = self.common_dir.join("config");
            fs::write(&config, crate::files::read_utf8(&config)? + &added)?;
            for file in ["info/exclude", "info/attributes"] {
                if original.common_dir.join(file).is_file() {
                    crate::files::copy(&original.common_dir.join(file), &self.common_dir.join(file))?;
                }
            }
            std::io::Result::Ok(())
        };
        attempt().trying_to("copy git's settings")
    }

    pub fn set_hooks_folder(&self, folder: &std::path::Path) -> Result<()> {
        self.git().args(["config", "core.hooksPath"]).arg(folder).bytes().map(drop)
    }
}

fn key_of(entry: &str) -> &str {
    entry.split_once('\n').map_or(entry, |(key, _)| key)
}

/// An entry of `git config --list -z`, as a config file spells it.
fn as_section(entry: &str) -> Option<String> {
    let quoted =
        |text: &str| format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"));
    let (section, name) = key_of(entry).rsplit_once('.')?;
    let header = match section.split_once('.') {
        Some((section, subsection)) => format!("{section} {}", quoted(subsection)),
        None => section.to_owned(),
    };
    let value = entry.split_once('\n').map(|(_, value)| format!(" = {}", quoted(value)));
    Some(format!("[{header}]\n\t{name}{}\n", value.unwrap_or_default()))
}
