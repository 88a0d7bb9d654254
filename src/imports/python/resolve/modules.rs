//! Follows a dotted name through the folders of a snapshot.

use std::sync::Arc;

use super::join;
use crate::finding::Result;
use crate::git::{EntryKind, Snapshot};
use crate::imports::memo::Memo;
use crate::imports::python::names::names_in;

const ENDINGS: &[&str] = &[".py", ".pyi", ".pyw", ".pyx", ".pyc", ".so", ".pyd"];
/// No real module lies deeper, and the work on a name grows with the square of its length.
const MOST_NAMES: usize = 32;

pub struct Modules<'a> {
    snapshot: &'a Snapshot<'a>,
    /// By path, without an ending.
    places: Memo<Place>,
    holds_python: Memo<bool>,
}

/// What Python finds for a path. Each path in it has its links followed.
enum Place {
    Module(Vec<String>),
    /// Without an `__init__` file, the folder is a namespace package.
    Folder {
        path: String,
        init_files: Vec<String>,
    },
    Nothing,
}

#[derive(Default)]
pub struct ModuleMatch {
    /// The files that the names lead to, and after them those that they would lead to if these existed.
    pub files: Vec<String>,
    /// The folder and all the names, as a path.
    pub as_written: String,
    /// How many of the names exist, and the path of the last of those.
    pub depth: usize,
    pub deepest: String,
    /// Whether one of the names is a file, or a folder with `__init__.py`.
    pub reaches_module: bool,
    pub starts_in_folder: bool,
    pub starts_in_namespace: bool,
}

impl<'a> Modules<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>) -> Self {
        Self { snapshot, places: Memo::default(), holds_python: Memo::default() }
    }

    pub fn exists(&self, folder: &str, name: &str) -> Result<bool> {
        Ok(!matches!(*self.place(&join(folder, name))?, Place::Nothing))
    }

    /// Whether `folder` has an `__init__` file.
    pub fn is_package(&self, folder: &str) -> Result<bool> {
        Ok(matches!(*self.place(&join(folder, "__init__"))?, Place::Module(_)))
    }

    /// Whether a Python file lies in `folder` itself.
    pub fn holds_python(&self, folder: &str) -> Result<bool> {
        let is_python = |path: &str| ENDINGS.iter().any(|it| path.ends_with(it));
        let look = || Ok(self.snapshot.files_in(folder)?.iter().any(|file| is_python(&file.path)));
        self.holds_python.get(folder, look).map(|holds| *holds)
    }

    /// Goes from `folder` as far as `names` exist. What follows a module's file is a name inside it.
    pub fn follow(&self, folder: &str, names: &[&str]) -> Result<ModuleMatch> {
        let names = &names[..names.len().min(MOST_NAMES)];
        let as_written = names.iter().fold(folder.to_owned(), |path, name| join(&path, name));
        let mut found = ModuleMatch { as_written, deepest: folder.to_owned(), ..ModuleMatch::default() };
        if let Place::Module(init_files) = &*self.place(&join(folder, "__init__"))? {
            found.files.clone_from(init_files);
        }
        for name in names {
            match &*self.place(&join(&found.deepest, name))? {
                Place::Nothing => break,
                Place::Module(files) => {
                    return Ok(ModuleMatch {
                        files: files.clone(),
                        depth: found.depth + 1,
                        reaches_module: true,
                        ..found
                    });
                }
                Place::Folder { path, init_files } => {
                    if found.depth == 0 {
                        (found.starts_in_folder, found.starts_in_namespace) = (true, init_files.is_empty());
                    }
                    found.reaches_module |= !init_files.is_empty();
                    (found.depth, found.deepest, found.files) =
                        (found.depth + 1, path.clone(), init_files.clone());
                }
            }
        }
        let missing = &names[found.depth..];
        // `Admin` is a class in `__init__.py`, and must not match the zone `admin/`, as zones ignore case.
        let is_class =
            matches!(missing, [name] if name.starts_with(char::is_uppercase)) && !found.files.is_empty();
        if !is_class {
            found.files.extend(files_for(&found.deepest, missing));
        }
        if found.files.is_empty() {
            found.files.push(join(&found.deepest, "__init__.py"));
        }
        Ok(found)
    }

    /// Python prefers a folder with `__init__.py` to a file, and a file to a folder without.
    fn place(&self, path: &str) -> Result<Arc<Place>> {
        self.places.get(path, || {
            let mut folder = None;
            if let Some(real) = self.snapshot.real_path(path)? {
                if self.snapshot.entry(&real)?.is_some_and(|entry| entry.kind == EntryKind::Submodule) {
                    return Ok(Place::Folder { init_files: vec![join(&real, "__init__.py")], path: real });
                }
                if self.snapshot.has_directory(&real)? {
                    let init_files = self.files_of(&join(&real, "__init__"))?;
                    if !init_files.is_empty() {
                        return Ok(Place::Folder { path: real, init_files });
                    }
                    folder = Some(Place::Folder { path: real, init_files });
                }
            }
            let files = self.files_of(path)?;
            Ok(if files.is_empty() { folder.unwrap_or(Place::Nothing) } else { Place::Module(files) })
        })
    }

    fn files_of(&self, module: &str) -> Result<Vec<String>> {
        let mut files = Vec::new();
        for path in ENDINGS.iter().map(|ending| [module, ending].concat()) {
            if self.snapshot.entry(&path)?.is_some() {
                files.push(self.snapshot.real_path(&path)?.unwrap_or(path));
            }
        }
        Ok(files)
    }
}

/// The files below `folder` that would hold each of `names`, each name lying below the one before it.
fn files_for(folder: &str, names: &[&str]) -> Vec<String> {
    let mut path = folder.to_owned();
    let of_name = |name: &&str| {
        path = join(&path, name);
        [format!("{path}.py"), format!("{path}/__init__.py")]
    };
    names.iter().take(MOST_NAMES).flat_map(of_name).collect()
}

/// From a folder above the importer.
pub fn files_that_may_define(specifier: &str) -> Vec<String> {
    let mut names = names_in(specifier);
    // A literal can hold any text, and must not name a file elsewhere on the disk.
    names.retain(|name| !name.contains(['/', '\\']));
    ["", "src"].iter().flat_map(|folder| files_for(folder, &names)).collect()
}
