//! What ecosystems share in finding installed packages, and in saying how to install them again.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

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

/// The folder that `variable` names, or else the one at `default` in the home folder.
pub fn folder(variable: &str, default: &str) -> PathBuf {
    let get = |name| crate::process::inherited_unless_empty(name).map(PathBuf::from);
    get(variable).unwrap_or_else(|| get("HOME").unwrap_or_default().join(default))
}

/// Whether a file in `folder` whose name has that `ending` was written after `time`.
pub fn has_newer_file(folder: &Path, ending: &str, time: SystemTime) -> bool {
    let mut files = ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
    files.any(|file| {
        file.path().extension().is_some_and(|other| other == ending)
            && file
                .metadata()
                .ok()
                .and_then(|meta| meta.modified().ok())
                .is_some_and(|written| written > time)
    })
}
