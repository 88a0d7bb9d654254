//! A unified diff of the files that are judged.
//!
//! It is made from snapshots and not by git, so it works for a work tree too, and no `.gitattributes` of the
//! branch can hide a file from the reviewer.

use std::time::Duration;

use similar::DiffableStr;

use crate::ecosystem::is_lock_file;
use crate::file_path::file_name;
use crate::finding::Result;
use crate::git::{Change, EntryKind, Repo, TreeEntry};
use crate::{secrets, text};

const LARGEST_SHOWN: u64 = 4 << 20;

#[derive(Debug, Clone, Copy)]
pub enum DiffLength {
    Whole,
    /// In lines.
    AtMost(usize),
}

#[derive(Debug, Default)]
pub struct Diff {
    pub lines: Vec<String>,
    pub is_cut: bool,
}

impl Diff {
    pub(super) fn of(repo: &Repo, changes: &[Change], length: DiffLength) -> Result<Self> {
        let mut deleted = Vec::from_iter(changes.iter().filter(|change| change.new.is_none()));
        let mut pairs = Vec::new();
        for change in changes.iter().filter(|change| change.new.is_some()) {
            let source = if change.old.is_none() { take_source(change, &mut deleted) } else { None };
            pairs.push((source.unwrap_or(change), change));
        }
        pairs.extend(deleted.into_iter().map(|change| (change, change)));
        // Lock files are long and seldom read, so they come last.
        pairs.sort_by_key(|&(_, after)| (is_lock_file(&after.path), &after.path));

        let most = match length {
            DiffLength::Whole => usize::MAX,
            DiffLength::AtMost(lines) => lines,
        };
        let mut lines = Vec::new();
        for (before, after) in pairs {
            if lines.len() > most {
                break;
            }
            lines.extend(of_file(repo, before, after)?);
        }
        let is_cut = lines.len() > most;
        lines.truncate(most);
        Ok(Self { lines, is_cut })
    }
}

/// The deleted file that `added` was moved from: one with its content, or else with its name.
fn take_source<'c>(added: &Change, deleted: &mut Vec<&'c Change>) -> Option<&'c Change> {
    let same_content = deleted.iter().position(|gone| gone.old == added.new);
    let index = same_content
        .or_else(|| deleted.iter().position(|gone| file_name(&gone.path) == file_name(&added.path)))?;
    Some(deleted.remove(index))
}

fn of_file(repo: &Repo, before: &Change, after: &Change) -> Result<Vec<String>> {
    let (old, new) = (before.old, after.new);
    let label = |side: &str, path: &str, entry: Option<TreeEntry>| match entry {
        Some(_) => format!("{side}/{path}"),
        None => "/dev/null".to_owned(),
    };
    let mut lines = vec![
        format!("--- {}", label("a", &before.path, old)),
        format!("+++ {}", label("b", &after.path, new)),
    ];
    if let Some(new) = new.filter(|new| new.kind != old.map_or(EntryKind::File, |old| old.kind)) {
        lines.push(match new.kind {
            EntryKind::Executable => "(it is now executable)".to_owned(),
            EntryKind::Symlink => "(it is now a symbolic link)".to_owned(),
            EntryKind::Submodule => "(it is now a submodule)".to_owned(),
            EntryKind::File | EntryKind::Directory => "(it is now a plain file)".to_owned(),
        });
    }
    if old.map(|old| old.id) == new.map(|new| new.id) {
        lines.extend((before.path != after.path).then(|| "(moved, with the same content)".to_owned()));
        return Ok(lines);
    }
    let (Some(old), Some(new)) = (text_of(repo, old)?, text_of(repo, new)?) else {
        lines.push("(not shown: it is binary, or larger than 4 MiB)".to_owned());
        return Ok(lines);
    };
    if old.is_empty() && new.is_empty() {
        lines.push("(it is empty)".to_owned());
    }
    // Past the time limit the diff is still right, and only longer than it need be.
    let diff = similar::TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(&old, &new);
    // Each side is masked whole, since a hunk may hold only the middle of a key. A secret that was replaced still
    // shows as a changed line.
    let masked = [&old, &new].map(|side| secrets::mask(side));
    let [old_lines, new_lines] = masked.each_ref().map(|side| side.tokenize_lines());
    for hunk in diff.unified_diff().iter_hunks() {
        lines.push(hunk.header().to_string());
        for change in hunk.iter_changes() {
            let line = match (change.new_index(), change.old_index()) {
                (Some(index), _) => new_lines.get(index),
                (None, index) => index.and_then(|index| old_lines.get(index)),
            };
            lines.push(format!("{}{}", change.tag(), line.unwrap_or(&"").trim_end_matches(['\r', '\n'])));
        }
    }
    Ok(lines)
}

/// `None` if the file cannot be shown.
fn text_of(repo: &Repo, entry: Option<TreeEntry>) -> Result<Option<String>> {
    let Some(entry) = entry else { return Ok(Some(String::new())) };
    if entry.kind == EntryKind::Submodule {
        return Ok(Some(format!("commit {}\n", entry.id)));
    }
    if repo.blob_size(entry.id)? > LARGEST_SHOWN {
        return Ok(None);
    }
    let text = text::decode(&repo.blob(entry.id)?).into_owned();
    // One NUL in a comment must not hide a source file, so a file is binary only if it is no text either.
    let is_binary = text.contains('\0') && text.contains(char::REPLACEMENT_CHARACTER);
    Ok((!is_binary).then_some(text))
}
