//! Which files are test files, what a change does to them, and one side's tests on the other side's code.

use super::causes::{self, Cause};
use super::hiding;
use crate::ecosystem::mixed::{BothSides, InlineTests, MixedFile};
use crate::ecosystem::{self, FileRole, LARGEST_TEXT, text_of};
use crate::file_path::{folder_of, is_under};
use crate::finding::Result;
use crate::gate::GatePlan;
use crate::git::{Change, EntryKind, Snapshot, TreeEntry};
use crate::law::layout;
use crate::law::paths::PathSet;
use crate::text;

/// Which files are test files, for some gates.
#[derive(Clone)]
pub struct Suite {
    test_paths: PathSet,
    /// What the gates run, on either side.
    pub plan: GatePlan,
}

/// A test file that differs between two snapshots.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Touched {
    pub path: String,
    pub role: FileRole,
    pub how: Alteration,
    /// The lines that differ, marked `-` and `+`. Of a mixed file, only those of its test parts.
    pub edit: Vec<String>,
}

/// What happened to a test file, or to the test parts of a mixed one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Alteration {
    Added,
    Modified,
    Deleted,
}

/// How much of a file is about tests.
#[derive(Clone, Copy)]
enum Extent {
    Whole(FileRole),
    /// A manifest.
    SomeSettings(&'static dyn MixedFile),
    InlineTests(&'static InlineTests),
}

impl Suite {
    /// `test_paths` are the manifest's. The scripts that the commands `gates` run are looked for in each
    /// of `sides`, which are the two snapshots that will be compared.
    pub fn new(test_paths: &[String], gates: &[&str], sides: [&Snapshot; 2]) -> Result<Self> {
        Ok(Self { test_paths: PathSet::new(test_paths)?, plan: GatePlan::of_all(gates, &sides)? })
    }

    fn extent(&self, path: &str, sides: [&Snapshot; 2]) -> Result<Option<Extent>> {
        if layout::is_scratch(path) {
            return Ok(None);
        }
        let manifest = ecosystem::manifest_at(path);
        let settings = manifest.and_then(|manifest| manifest.test_parts).map(Extent::SomeSettings);
        let inline = ecosystem::of_source(path).and_then(|it| it.tests.inline);
        let is_mixed = settings.is_some() || inline.is_some();
        let is_reached = !is_mixed && self.plan.test_files.iter().any(|reached| is_under(path, reached));
        let role = ecosystem::role(path)
            .or(is_reached.then_some(FileRole::Script))
            .or(self.test_paths.covers(path).then_some(FileRole::Test))
            .or((manifest.is_none() && self.holds_settings_of_a_program(path)).then_some(FileRole::Config));
        if let Some(role) = role {
            return Ok(Some(Extent::Whole(role)));
        }
        if let Some(declaration) = ecosystem::declaration_in(path) {
            for side in sides {
                if declaration.is_match(&text_of(side, path)?) {
                    return Ok(Some(Extent::Whole(FileRole::Test)));
                }
            }
        }
        if !is_mixed {
            if hiding::hides_files(path, sides)? {
                return Ok(Some(Extent::Whole(FileRole::Config)));
            }
            let Some(examples) = ecosystem::of_source(path).and_then(|it| it.tests.examples) else {
                return Ok(None);
            };
            for side in sides {
                if side.entry(path)?.is_some_and(TreeEntry::is_regular)
                    && !(examples.test_parts)(&text_of(side, path)?).is_empty()
                {
                    return Ok(Some(Extent::InlineTests(examples)));
                }
            }
            return Ok(None);
        }
        let mut is_all_tests = inline.is_some();
        for side in sides {
            let Some(entry) = side.entry(path)? else { continue };
            // What cannot be read cannot be taken apart. A link to settings is a setting, but one to code is code.
            if !entry.is_regular() || side.size_of(path)? > Some(LARGEST_TEXT) {
                return Ok(settings.map(|_| Extent::Whole(FileRole::Config)));
            }
            if let Some(inline) = inline.filter(|_| is_all_tests) {
                is_all_tests = (inline.is_all_tests)(side, path)?;
            }
        }
        Ok(if is_all_tests {
            Some(Extent::Whole(FileRole::Test))
        } else {
            settings.or(inline.map(Extent::InlineTests))
        })
    }

    /// Whether the whole file is a test, or a fixture or a helper of one.
    pub fn is_test(&self, path: &str, sides: [&Snapshot; 2]) -> Result<bool> {
        Ok(matches!(self.extent(path, sides)?, Some(Extent::Whole(FileRole::Test))))
    }

    pub(super) fn is_whole_test_file(&self, path: &str, sides: [&Snapshot; 2]) -> Result<bool> {
        Ok(matches!(self.extent(path, sides)?, Some(Extent::Whole(_))))
    }

    /// Whether the path alone leaves open that the file declares tests.
    pub fn may_declare_tests(&self, path: &str) -> bool {
        ecosystem::of_source(path).is_some_and(|language| {
            !language.syntax.test.is_empty()
                && (language.tests.inline.is_some()
                    || ecosystem::role(path) == Some(FileRole::Test)
                    || self.test_paths.covers(path)
                    || ecosystem::declaration_in(path).is_some())
        })
    }

    fn holds_settings_of_a_program(&self, path: &str) -> bool {
        self.plan.programs.have_settings_at(path, ecosystem::is_in_source_folder(path))
    }

    /// A folder that the other side lacks holds none of its tests, and cannot be built without its own settings.
    fn is_build_file_of_new_package(&self, change: &Change, tests: &Snapshot) -> Result<bool> {
        let (path, folder) = (&change.path, folder_of(&change.path));
        let is_needed = ecosystem::is_needed_to_build(path)
            || (ecosystem::role(path).is_none() && self.holds_settings_of_a_program(path));
        Ok(is_needed && !folder.is_empty() && !tests.has_directory(folder)?)
    }

    /// What stands in place of a manifest. `change` leads from `code` to `tests`.
    fn merged(
        &self,
        file: &dyn MixedFile,
        change: &Change,
        code: &Snapshot,
        tests: &Snapshot,
    ) -> Result<Option<TreeEntry>> {
        let path = &change.path;
        let (ours, theirs) = (text_of(code, path)?, text_of(tests, path)?);
        if change.old.is_none() {
            // Settings come back into a folder that is still there.
            let folder = folder_of(path);
            let has_folder = folder.is_empty() || !code.files_under(folder)?.is_empty();
            if !has_folder || !file.parts_stand_alone() {
                return Ok(None);
            }
        }
        let merged = file.merge(&ours, &theirs, &self.plan.programs);
        if merged == ours { Ok(change.old) } else { stored(&merged, change.old, code).map(Some) }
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
        let role = match extent {
            Extent::Whole(role) => role,
            Extent::SomeSettings(file) => {
                [before, after] = [before, after].map(|text| file.test_parts(&text, &self.plan.programs));
                FileRole::Config
            }
            Extent::InlineTests(inline) => {
                [before, after] = [before, after].map(|text| (inline.test_parts)(&text));
                FileRole::Test
            }
        };
        let (was_there, is_there) = match extent {
            Extent::Whole(_) => (change.old.is_some(), change.new.is_some()),
            _ if before == after => return Ok(None),
            _ => (!before.is_empty(), !after.is_empty()),
        };
        let how = match (was_there, is_there) {
            (false, _) => Alteration::Added,
            (_, false) => Alteration::Deleted,
            _ => Alteration::Modified,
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
        let (mut patch, mut with_inline_tests) = (Vec::new(), Vec::new());
        for change in &changes {
            let path = &change.path;
            let entry = match self.extent(path, [code, tests])? {
                Some(Extent::Whole(_)) if self.is_build_file_of_new_package(change, tests)? => continue,
                Some(Extent::Whole(_)) => change.new,
                Some(Extent::InlineTests(_)) => {
                    let ours = change.old.map(|_| text_of(code, path)).transpose()?;
                    with_inline_tests.push(BothSides {
                        path: path.clone(),
                        code: ours,
                        tests: text_of(tests, path)?,
                    });
                    continue;
                }
                Some(Extent::SomeSettings(file)) => self.merged(file, change, code, tests)?,
                None => continue,
            };
            if entry != change.old {
                patch.push((path.clone(), entry));
            }
        }
        for (endings, inline) in
            ecosystem::ALL.iter().filter_map(|it| Some((it.endings, it.tests.inline.or(it.tests.examples)?)))
        {
            let is_own = |file: &mut BothSides| {
                ecosystem::of_source(&file.path).is_some_and(|it| it.endings == endings)
            };
            let mut files = Vec::from_iter(with_inline_tests.extract_if(.., is_own));
            (inline.follow_code)(&mut files);
            for BothSides { path, code: ours, tests: theirs } in files {
                // Inline tests need the code that they stood in.
                let Some(ours) = ours else { continue };
                let merged = (inline.merge)(&ours, &theirs);
                if merged != ours {
                    patch.push((path, Some(stored(&merged, None, code)?)));
                }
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

/// A file with this text, which can be run if the one that it `replaces` can.
pub(super) fn stored(text: &str, replaces: Option<TreeEntry>, beside: &Snapshot) -> Result<TreeEntry> {
    let kind = replaces.filter(|entry| entry.is_regular()).map_or(EntryKind::File, |entry| entry.kind);
    Ok(TreeEntry { kind, id: beside.repo.write_blob(text.as_bytes())? })
}
