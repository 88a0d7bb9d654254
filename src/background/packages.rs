//! The packages that a change adds to a project's lists of dependencies.

use std::collections::{BTreeMap, BTreeSet};

use crate::ecosystem::{self, description::Requirement};
use crate::finding::Result;
use crate::git::Snapshot;
use crate::law::document;

/// A package that is new, or is now asked for in another version or from another source.
#[derive(Debug)]
pub struct NewPackage {
    pub manifest: String,
    pub name: String,
    /// Its version or source, as written. Empty if there is neither.
    pub wanted: String,
    pub before: Option<String>,
}

/// Each package's versions and sources. Several lists of one file may name it.
type Listed = BTreeMap<String, BTreeSet<String>>;

/// `None` if `path` lists dependencies, and cannot be read.
pub fn added_by(path: &str, old: &Snapshot, new: &Snapshot) -> Result<Option<Vec<NewPackage>>> {
    let Some(read) = ecosystem::manifest_at(path).map(|it| it.dependencies) else {
        return Ok(Some(Vec::new()));
    };
    let listed = |files: &Snapshot| -> Result<Option<Listed>> {
        if document::is_too_large(files, path)? {
            return Ok(None);
        }
        let entries = files.read_text(path)?.map_or(Some(Vec::new()), |text| read(&text));
        Ok(entries.map(|entries| {
            let mut listed = Listed::new();
            for Requirement { name, wanted } in entries {
                listed.entry(name).or_default().insert(wanted);
            }
            listed
        }))
    };
    let (before, Some(after)) = (listed(old)?.unwrap_or_default(), listed(new)?) else { return Ok(None) };
    let join = |wanted: &BTreeSet<String>| Vec::from_iter(wanted.iter().map(String::as_str)).join(", ");
    let changed =
        after.iter().filter(|(name, wanted)| !before.get(*name).is_some_and(|known| wanted.is_subset(known)));
    let package = |(name, wanted): (&String, &BTreeSet<String>)| NewPackage {
        manifest: path.to_owned(),
        name: name.clone(),
        wanted: join(wanted),
        before: before.get(name).map(join),
    };
    Ok(Some(changed.map(package).collect()))
}
