//! Test files: everything that decides what a gate checks. Some are whole files, and some are parts of a
//! file that also holds code or dependencies. This module reads snapshots, and runs nothing.
#![allow(dead_code, unused_imports)]

mod causes;
mod conventions;
mod source;

use std::collections::BTreeSet;

pub use causes::{Cause, CauseKind};
pub use conventions::{Role, decides_what_runs};

use crate::finding::Result;
use crate::gate;
use crate::git::{Change, Entry, Snapshot};
use crate::law::layout;
use crate::law::paths::PathSet;
use crate::text;

/// Larger files are data, and are neither shown nor searched.
const LARGEST_TEXT: u64 = 4 << 20;

/// Which files are test files, for some gates.
pub struct Suite {
    test_paths: PathSet,
    scripts: BTreeSet<String>,
}

/// A test file that differs between two snapshots.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Touched {
    pub path: String,
    pub role: Role,
    pub how: How,
    /// The lines that differ, marked `-` and `+`. Of a mixed file, only those of its test parts.
    pub edit: Vec<String>,
}

/// What happened to a test file, or to the test parts of a mixed one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum How {
    Added,
    Modified,
    Deleted,
}

impl Suite {
    /// `test_paths` are the manifest's. The scripts that the commands `gates` run are looked for in each
    /// of `sides`, which are the two snapshots that will be compared.
    pub fn new(test_paths: &[String], gates: &[&str], sides: [&Snapshot; 2]) -> Result<Self> {
        let _ = sides;
        let scripts = gates.iter().flat_map(|command| gate::scripts_of(command));
        let scripts = scripts.filter(|path| path != "package.json").collect();
        Ok(Self { test_paths: PathSet::new(test_paths)?, scripts })
    }

    /// The role of a file that is a test file from its first line to its last.
    fn role_of_whole(&self, path: &str) -> Option<Role> {
        if layout::is_scratch(path) {
            return None;
        }
        if self.scripts.contains(path) {
            return Some(conventions::role(path).unwrap_or(Role::Script));
        }
        conventions::role(path).or(self.test_paths.covers(path).then_some(Role::Test))
    }

    /// The test files that differ, in order of path.
    pub fn touched(&self, old: &Snapshot, new: &Snapshot) -> Result<Vec<Touched>> {
        let mut touched = Vec::new();
        for change in new.changes_since(old)? {
            let Some(role) = self.role_of_whole(&change.path) else { continue };
            let how = match (change.old, change.new) {
                (None, _) => How::Added,
                (_, None) => How::Deleted,
                _ => How::Modified,
            };
            let edit = text::diff(&text_of(old, &change.path)?, &text_of(new, &change.path)?);
            touched.push(Touched { path: change.path, role, how, edit });
        }
        Ok(touched)
    }

    /// The code of `code` with the test files of `tests`, and without those that only `code` has. A path that
    /// `leave` accepts stays as it is in `code`. Merged files are written to the object store.
    pub fn transplant<'r>(
        &self,
        code: &Snapshot<'r>,
        tests: &Snapshot<'r>,
        leave: &dyn Fn(&str) -> bool,
    ) -> Result<Snapshot<'r>> {
        let mut patch = Vec::new();
        for change in tests.changes_since(code)? {
            if !leave(&change.path) && self.role_of_whole(&change.path).is_some() {
                patch.push((change.path, change.new));
            }
        }
        Ok(code.patched(patch))
    }

    /// The reasons to doubt that every test of `old` still runs in `new`.
    pub fn causes(&self, old: &Snapshot, new: &Snapshot) -> Result<Vec<Cause>> {
        let mut causes = Vec::new();
        for Change { path, .. } in new.changes_since(old)? {
            let role = self.role_of_whole(&path);
            causes.extend(causes::in_file(&path, role, old, new)?);
        }
        Ok(causes)
    }
}

/// The text of a file with plain line ends. It is empty if the file is missing, binary or very large.
fn text_of(files: &Snapshot, path: &str) -> Result<String> {
    if files.size_of(path)?.is_none_or(|size| size > LARGEST_TEXT) {
        return Ok(String::new());
    }
    let text = files.read_text(path)?.filter(|text| !text.contains('\0'));
    Ok(text.unwrap_or_default().replace("\r\n", "\n"))
}
