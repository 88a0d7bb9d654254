//! Test files: everything that decides what a gate checks. Some are whole files, and some are parts of a
//! file that also holds code or dependencies. This module reads snapshots, and runs nothing.

mod causes;
mod conventions;
mod hiding;
mod keywords;
mod makefile;
mod parts;
mod scripts;
mod source;
pub mod suppressions;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

pub use causes::{Cause, CauseKind};
pub use conventions::{Role, decides_what_runs, is_plain_test, role};

use crate::file_path::{folder_of, is_under};
use crate::finding::Result;
use crate::git::{Change, Entry, Kind, Snapshot};
use crate::law::layout;
use crate::law::paths::PathSet;
use crate::text;
use parts::rust::Versions;
use parts::{Mixed, Table};

/// Larger files are data, and are neither shown nor searched.
const LARGEST_TEXT: u64 = 4 << 20;

/// Which files are test files, for some gates.
#[derive(Clone)]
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

/// How much of a file is about tests.
#[derive(Clone, Copy)]
enum Extent {
    Whole(Role),
    Parts(Mixed),
}

impl Suite {
    /// `test_paths` are the manifest's. The scripts that the commands `gates` run are looked for in each
    /// of `sides`, which are the two snapshots that will be compared.
    pub fn new(test_paths: &[String], gates: &[&str], sides: [&Snapshot; 2]) -> Result<Self> {
        let [mut scripts, others] =
            [scripts::reached_by(gates, sides[0])?, scripts::reached_by(gates, sides[1])?];
        scripts.extend(others);
        Ok(Self { test_paths: PathSet::new(test_paths)?, scripts })
    }

    fn extent(&self, path: &str, sides: [&Snapshot; 2]) -> Result<Option<Extent>> {
        if layout::is_scratch(path) {
            return Ok(None);
        }
        let mixed = Mixed::of(path);
        let is_reached = self.scripts.iter().any(|reached| is_under(path, reached));
        let role = conventions::role(path)
            .or((mixed.is_none() && is_reached).then_some(Role::Script))
            .or(self.test_paths.covers(path).then_some(Role::Test));
        if let Some(role) = role {
            return Ok(Some(Extent::Whole(role)));
        }
        let Some(mixed) = mixed else {
            return Ok(hiding::hides_files(path, sides)?.then_some(Extent::Whole(Role::Config)));
        };
        let mut is_test_module = mixed == Mixed::Rust;
        for side in sides {
            let Some(entry) = side.entry(path)? else { continue };
            // What cannot be read cannot be taken apart. A link to settings is a setting, but one to code is code.
            if !entry.is_regular() || side.size_of(path)? > Some(LARGEST_TEXT) {
                return Ok((mixed != Mixed::Rust).then_some(Extent::Whole(Role::Config)));
            }
            is_test_module = is_test_module && parts::rust::is_test_module(side, path)?;
        }
        Ok(Some(if is_test_module { Extent::Whole(Role::Test) } else { Extent::Parts(mixed) }))
    }

    /// The test files that differ, in order of path.
    pub fn touched(&self, old: &Snapshot, new: &Snapshot) -> Result<Vec<Touched>> {
        let mut touched = Vec::new();
        for change in new.changes_since(old)? {
            touched.extend(self.touched_by(&change, old, new)?);
        }
        Ok(touched)
    }

    /// What one change from `old` to `new` does to a test file, if anything.
    pub fn touched_by(&self, change: &Change, old: &Snapshot, new: &Snapshot) -> Result<Option<Touched>> {
        let path = &change.path;
        let Some(extent) = self.extent(path, [old, new])? else { return Ok(None) };
        let (mut before, mut after) = (text_of(old, path)?, text_of(new, path)?);
        let (role, was_there, is_there) = match extent {
            Extent::Whole(role) => (role, change.old.is_some(), change.new.is_some()),
            Extent::Parts(mixed) => {
                (before, after) = (mixed.test_parts(&before), mixed.test_parts(&after));
                if before == after {
                    return Ok(None);
                }
                (mixed.role(), !before.is_empty(), !after.is_empty())
            }
        };
        let how = match (was_there, is_there) {
            (false, _) => How::Added,
            (_, false) => How::Deleted,
            _ => How::Modified,
        };
        Ok(Some(Touched { path: path.clone(), role, how, edit: text::diff(&before, &after) }))
    }

    /// The code of `code` with the test files of `tests`, and without those that only `code` has. A path that
    /// `leave` accepts stays as it is in `code`. Merged files are written to the object store.
    pub fn transplant<'r>(
        &self,
        code: &Snapshot<'r>,
        tests: &Snapshot<'r>,
        leave: &dyn Fn(&str) -> bool,
    ) -> Result<Snapshot<'r>> {
        let mut changes = tests.changes_since(code)?;
        changes.retain(|change| !leave(&change.path));
        let (mut patch, mut rust_files) = (Vec::new(), Vec::new());
        for change in &changes {
            let path = &change.path;
            let entry = match self.extent(path, [code, tests])? {
                Some(Extent::Whole(_)) if is_build_file_of_new_package(change, tests)? => continue,
                Some(Extent::Whole(_)) => change.new,
                Some(Extent::Parts(Mixed::Rust)) => {
                    let ours = change.old.map(|_| text_of(code, path)).transpose()?;
                    rust_files.push(Versions {
                        path: path.clone(),
                        code: ours,
                        tests: text_of(tests, path)?,
                    });
                    continue;
                }
                Some(Extent::Parts(mixed)) => merged(mixed, change, code, tests)?,
                None => continue,
            };
            if entry != change.old {
                patch.push((path.clone(), entry));
            }
        }
        parts::rust::follow_code(&mut rust_files);
        for Versions { path, code: ours, tests: theirs } in rust_files {
            // Rust tests need the code that they stood in.
            let Some(ours) = ours else { continue };
            let merged = Mixed::Rust.merge(&ours, &theirs);
            if merged != ours {
                patch.push((path, Some(stored(&merged, code)?)));
            }
        }
        Ok(code.patched(patch))
    }

    /// The reasons to doubt that every test of `old` still runs in `new`.
    pub fn causes(&self, old: &Snapshot, new: &Snapshot) -> Result<Vec<Cause>> {
        let mut causes = Vec::new();
        for Change { path, .. } in new.changes_since(old)? {
            let role = match self.extent(&path, [old, new])? {
                Some(Extent::Whole(role)) => Some(role),
                _ => None,
            };
            causes.extend(causes::in_file(&path, role, old, new)?);
        }
        Ok(causes)
    }
}

/// A folder that the other side lacks holds none of its tests, and cannot be built without its own settings.
fn is_build_file_of_new_package(change: &Change, tests: &Snapshot) -> Result<bool> {
    let folder = folder_of(&change.path);
    Ok(conventions::is_needed_to_build(&change.path) && !folder.is_empty() && !tests.has_directory(folder)?)
}

/// What stands in place of a file of settings. `change` leads from `code` to `tests`.
fn merged(mixed: Mixed, change: &Change, code: &Snapshot, tests: &Snapshot) -> Result<Option<Entry>> {
    let path = &change.path;
    let (ours, theirs) = (text_of(code, path)?, text_of(tests, path)?);
    if change.old.is_none() {
        // Settings come back into a folder that is still there. Cargo's are of no use without their package.
        let folder = folder_of(path);
        let has_folder = folder.is_empty() || !code.files_under(folder)?.is_empty();
        if !has_folder || mixed == Mixed::Table(Table::Cargo) {
            return Ok(None);
        }
    }
    let merged = mixed.merge(&ours, &theirs);
    if merged == ours { Ok(change.old) } else { stored(&merged, code).map(Some) }
}

fn stored(text: &str, beside: &Snapshot) -> Result<Entry> {
    Ok(Entry { kind: Kind::File, id: beside.repo.write_blob(text.as_bytes())? })
}

/// The text of a file with plain line ends. It is empty if the file is missing, binary or very large.
fn text_of(files: &Snapshot, path: &str) -> Result<String> {
    if files.size_of(path)?.is_none_or(|size| size > LARGEST_TEXT) {
        return Ok(String::new());
    }
    let text = files.read_text(path)?.filter(|text| !text.contains('\0'));
    Ok(text.unwrap_or_default().replace("\r\n", "\n"))
}
