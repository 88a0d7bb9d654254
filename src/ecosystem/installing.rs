//! What ecosystems share in saying how to install a project's packages again.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::finding::Result;
use crate::git::Snapshot;
use crate::text::{self, Words};

/// The folders in whose `packages` folder one of the installer's `notes` has changed, or with `any_change`, anything.
pub fn projects(changed: &[&Path], packages: &str, notes: Words, any_change: bool) -> BTreeSet<PathBuf> {
    let counts = |path: &&&Path| any_change || notes.split_whitespace().any(|note| path.ends_with(note));
    let project_of = |path: &&Path| {
        let depth = path.iter().position(|name| name == packages)?;
        Some(path.iter().take(depth).collect())
    };
    changed.iter().filter(counts).filter_map(project_of).collect()
}

/// For each of `projects`, the first of `installers` whose file lies in it or above it, as a workspace's lock file does.
pub fn commands(
    files: &Snapshot,
    projects: BTreeSet<PathBuf>,
    installers: &[(&str, &str)],
) -> Result<Vec<String>> {
    let mut commands = BTreeSet::new();
    for project in projects {
        'search: for (file, command) in installers {
            for folder in project.ancestors() {
                if files.entry(&folder.join(file).to_string_lossy())?.is_some() {
                    commands.insert(in_folder(folder, command));
                    break 'search;
                }
            }
        }
    }
    Ok(commands.into_iter().collect())
}

pub fn in_folder(folder: &Path, command: &str) -> String {
    if folder.as_os_str().is_empty() {
        return command.to_owned();
    }
    format!("(cd {} && {command})", text::shell_word(&format!("./{}", folder.display())))
}
