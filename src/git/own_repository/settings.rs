//! The user's git settings, as a checkout's own repository gets them.

use std::collections::HashSet;
use std::fs;

use super::OwnRepository;
use crate::finding::{Context, Result};
use crate::git::{Environment, Git, Repo};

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
    "lfs.storage",
];

impl OwnRepository {
    /// Replaces the settings by those that hold in `source`.
    pub fn copy_settings(&self, source: &Repo) -> Result<()> {
        const COPYING: &str = "copy git's settings";
        let mut config = match source.objects.hash {
            gix::hash::Kind::Sha1 => "[core]\n\trepositoryformatversion = 0\n".to_owned(),
            hash => format!("[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = {hash}\n"),
        };
        self.replace("config", &config).trying_to(COPYING)?;
        let list = |git: Git| git.args(["config", "--list", "-z"]).text();
        let (ours, theirs) = (list(Git::new(&self.root, Environment::Isolated))?, list(source.git())?);
        let ours: HashSet<&str> = ours.split('\0').collect();
        // A key's last value counts, so all of a key's values are copied, in their order, if one is new.
        let new_keys: HashSet<&str> =
            theirs.split('\0').filter(|entry| !ours.contains(entry)).map(key_of).collect();
        let is_copied =
            |key: &str| new_keys.contains(key) && !NOT_COPIED.iter().any(|start| key.starts_with(start));
        config.extend(theirs.split('\0').filter(|entry| is_copied(key_of(entry))).filter_map(as_section));
        // The user's global settings may name a folder of hooks, which an installer would then write to.
        if ours.iter().any(|entry| key_of(entry) == "core.hookspath") {
            config.extend(as_section("core.hookspath\n.git/hooks"));
        }
        let attempt = || {
            // The settings may hold a token, so they are as private as the user keeps them.
            self.replace("config", "")?;
            let permissions = crate::os::with_owner_access(&source.common_dir.join("config").metadata()?);
            fs::set_permissions(self.file("config"), permissions)?;
            fs::write(self.file("config"), config)
        };
        attempt().trying_to(COPYING)
    }
}

impl Repo {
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
