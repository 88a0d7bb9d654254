//! What an agent's tool is about to do to a file, and the content that would result.

use std::path::{Component, Path, PathBuf};

use super::chunks::{self, Chunk};
use crate::finding::Result;
use crate::git::Snapshot;
use crate::text;
use crate::verify::preview::Draft;

#[derive(Debug, PartialEq)]
pub struct Edit {
    /// As the agent wrote it.
    pub path: PathBuf,
    pub operation: Operation,
}

#[derive(Debug, PartialEq)]
pub enum Operation {
    Write(String),
    Replace(Vec<Replacement>),
    Patch {
        chunks: Vec<Chunk>,
        move_to: Option<PathBuf>,
    },
    Delete,
    /// The file changes in a way that the event does not spell out.
    Unknown,
}

#[derive(Debug, PartialEq)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    pub is_everywhere: bool,
}

impl Edit {
    /// The file that changes. A write goes through a link, and a deletion removes the link itself.
    pub fn target(&self, folder: &Path) -> PathBuf {
        let path = folder.join(&self.path);
        match (&self.operation, path.parent(), path.file_name()) {
            (Operation::Delete, Some(parent), Some(name)) => real_path(parent).join(name),
            _ => real_path(&path),
        }
    }
}

/// `path` with `..` and links resolved, whether or not it exists.
pub fn real_path(path: &Path) -> PathBuf {
    fn walk(real: &mut PathBuf, path: &Path, links_left: &mut u32) {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => drop(real.pop()),
                part => real.push(part),
            }
            if *links_left > 0
                && let Ok(target) = real.read_link()
            {
                *links_left -= 1;
                real.pop();
                walk(real, &target, links_left);
            }
        }
    }
    let mut real = PathBuf::new();
    walk(&mut real, path, &mut 40);
    real
}

/// The drafts of the files in the work tree of `committed`. Relative paths start at `folder`.
pub fn drafts(edits: &[&Edit], folder: &Path, committed: &Snapshot) -> Result<Vec<Draft>> {
    let mut drafts = Drafts { root: committed.repo.root()?, all: Vec::new() };
    for edit in edits {
        let mut target = edit.target(folder);
        if matches!(edit.operation, Operation::Replace(_)) && edit.path.is_relative() && !target.exists() {
            target = only_file_ending_in(&edit.path, committed)?.unwrap_or(target);
        }
        if edit.operation == Operation::Delete && target.is_dir() && !target.is_symlink() {
            let inside = drafts.path_of(&target).map(|folder| committed.files_under(&folder)).transpose()?;
            for file in inside.unwrap_or_default() {
                drafts.set(&drafts.root.join(file.path), None);
            }
            continue;
        }
        let before = drafts.content(&target).unwrap_or_default();
        let old = || text::decode(&before).into_owned();
        let known = match &edit.operation {
            Operation::Write(content) => Some(content.clone()),
            Operation::Replace(steps) => steps.iter().try_fold(old(), replace),
            Operation::Patch { chunks, .. } => chunks::apply(&old(), chunks),
            Operation::Delete | Operation::Unknown => None,
        };
        // Where the result cannot be worked out, a line end stands for it: the path changes, and nothing else.
        let after = known.map_or_else(|| [&before[..], b"\n"].concat(), String::into_bytes);
        match &edit.operation {
            Operation::Delete => drafts.set(&target, None),
            Operation::Patch { move_to: Some(to), .. } => {
                drafts.set(&target, None);
                drafts.set(&real_path(&folder.join(to)), Some(after));
            }
            _ => drafts.set(&target, Some(after)),
        }
    }
    Ok(drafts.all)
}

/// Gemini CLI takes a relative path that names nothing for the end of another.
fn only_file_ending_in(ending: &Path, committed: &Snapshot) -> Result<Option<PathBuf>> {
    Ok(match &committed.files(|_| true, |path| Path::new(path).ends_with(ending))?[..] {
        [only] => Some(committed.repo.root()?.join(&only.path)),
        _ => None,
    })
}

fn replace(text: String, step: &Replacement) -> Option<String> {
    if step.old.is_empty() {
        return Some(step.new.clone()).filter(|_| text.is_empty());
    }
    // The programs match an edit with plain line ends against a file with CRLF.
    let (old, new) = if text.contains(&step.old) {
        (step.old.clone(), step.new.clone())
    } else {
        (step.old.replace('\n', "\r\n"), step.new.replace('\n', "\r\n"))
    };
    text.contains(&old).then(|| text.replacen(&old, &new, if step.is_everywhere { usize::MAX } else { 1 }))
}

struct Drafts<'r> {
    root: &'r Path,
    all: Vec<Draft>,
}

impl Drafts<'_> {
    fn path_of(&self, file: &Path) -> Option<String> {
        let inside = file.strip_prefix(self.root).ok()?;
        let is_work = inside.file_name().is_some() && !inside.iter().any(|name| name == ".git");
        is_work.then(|| inside.to_string_lossy().into_owned())
    }

    /// What the earlier edits have left in `file`.
    fn content(&self, file: &Path) -> Option<Vec<u8>> {
        let path = self.path_of(file)?;
        match self.all.iter().find(|draft| draft.path == path) {
            Some(draft) => draft.after.clone(),
            None => read(file),
        }
    }

    fn set(&mut self, file: &Path, after: Option<Vec<u8>>) {
        let Some(path) = self.path_of(file) else { return };
        match self.all.iter_mut().find(|draft| draft.path == path) {
            Some(draft) => draft.after = after,
            None => self.all.push(Draft { path, before: read(file), after }),
        }
    }
}

fn read(file: &Path) -> Option<Vec<u8>> {
    // To open a pipe would wait for a writer.
    if file.is_file() { crate::files::read(file).ok() } else { None }
}
