//! The files that `--format FORMAT=FILE` names.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::{context, output};
use crate::finding::{Code, Context, Result, fail};
use crate::git::Repo;
use crate::law::{disk, layout};
use crate::report::Format;
use crate::{atomic, text};

/// Removes the reports of the last run, so that a run that is killed leaves no earlier pass
/// standing. Nothing is removed unless every file may be replaced.
pub fn make_room(files: &[(Format, &Path)]) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    // Outside a repository there is still a report to write, which says so.
    let repo = context::repo().ok();
    let mut formats = HashMap::new();
    for &(format, file) in files {
        let is_device = file.metadata().is_ok_and(|meta| !meta.is_file());
        if !is_device && formats.insert(real_path(file), format).is_some_and(|other| other != format) {
            return refuse(file, "is named for two formats");
        }
        if let Some(repo) = &repo {
            refuse_project_file(repo, format, file)?;
        }
    }
    for (_, file) in files {
        if file.symlink_metadata().is_ok_and(|meta| meta.is_file()) {
            fs::remove_file(file).trying_to(format_args!("replace {}", file.display()))?;
        }
    }
    Ok(())
}

fn refuse_project_file(repo: &Repo, format: Format, file: &Path) -> Result<()> {
    let Ok(root) = repo.root() else { return Ok(()) };
    refuse_links_in_gitagent(file)?;
    let Some(path) = repo.path_in_work_tree(&real_path(file)) else { return Ok(()) };
    if layout::is_law(&path) || layout::is_evidence(&path) {
        return refuse(file, "holds Gantry's rules or evidence, which a report must not replace");
    }
    let Ok(existing) = root.join(&path).symlink_metadata() else { return Ok(()) };
    let is_earlier_report = || {
        existing.is_file()
            && crate::files::read(file).is_ok_and(|content| format.could_be(&text::decode(&content)))
    };
    if !existing.is_dir() && repo.tracks(&path)? && !is_earlier_report() {
        return refuse(file, "is tracked by git, and is not an earlier report");
    }
    Ok(())
}

/// A report may go to `.gitagent/tmp`, where Gantry follows no link. Elsewhere a link is the user's.
fn refuse_links_in_gitagent(file: &Path) -> Result<()> {
    let file = std::path::absolute(file).trying_to(format_args!("write {}", file.display()))?;
    let root = file.ancestors().find(|folder| folder.ends_with(".gitagent")).and_then(Path::parent);
    match root {
        Some(root) => disk::refuse_links(root, file.strip_prefix(root).unwrap_or(&file)),
        None => Ok(()),
    }
}

/// The absolute path, with links among its folders resolved if those exist.
fn real_path(file: &Path) -> PathBuf {
    let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    let folder = file.parent().and_then(|folder| folder.canonicalize().ok());
    match (folder, file.file_name()) {
        (Some(folder), Some(name)) => folder.join(name),
        _ => file,
    }
}

fn refuse(file: &Path, reason: &str) -> Result<()> {
    fail(Code::InvalidArgument, format!("{} {reason}", file.display()), "name another file for the report")
}

pub fn write(file: &Path, rendered: &str) -> Result<()> {
    // The gate has run since `make_room` looked.
    refuse_links_in_gitagent(file)?;
    let content = text::without_colour(rendered);
    let written = if file.symlink_metadata().is_ok_and(|meta| !meta.is_file()) {
        // A pipe, a device or a link such as /dev/stdout is written to, and stays what it is.
        output::ignore_closed_pipe(fs::write(file, content))
    } else {
        atomic::write(file, content.as_bytes())
    };
    written.trying_to(format_args!("write {}", file.display()))
}
