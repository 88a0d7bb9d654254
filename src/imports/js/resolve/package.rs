//! One package.json or deno.json: what it exports, and what it depends on.

use std::sync::OnceLock;

use serde_json::Value;

use super::paths::{is_path, join, match_key};
use super::settings::{Parsed, Settings};
use super::{Resolution, Resolver};
use crate::ecosystem::js::package_json::KINDS_OF_DEPENDENCY;
use crate::file_path::{self, below, folder_of};
use crate::finding::Result;
use crate::imports::Depth;

pub struct Package {
    pub folder: String,
    pub json: Value,
    /// In a deno.json, `imports` is an import map, and not what Node means by it.
    is_deno: bool,
    /// The package manager's own files in the same folder, read when first needed.
    pub manager_settings: OnceLock<Result<Vec<Value>>>,
}

impl Package {
    pub fn new(path: &str, json: Value) -> Self {
        let is_deno = !path.ends_with("package.json");
        Self { folder: folder_of(path).to_owned(), json, is_deno, manager_settings: OnceLock::new() }
    }

    /// Whether its own files may import it as `name`.
    pub fn exports_itself_as(&self, name: &str) -> bool {
        self.json["name"] == name && !self.json["exports"].is_null()
    }

    pub fn main_files(&self) -> impl Iterator<Item = String> {
        let fields = ["types", "typings", "module", "main"].into_iter();
        fields.filter_map(|field| Some(join(&self.folder, self.json[field].as_str()?)))
    }

    /// The files that importing this package, followed by `subpath`, may load.
    pub fn entry_points(&self, subpath: &str) -> Vec<String> {
        let exports = &self.json["exports"];
        let has_subpaths =
            (exports.as_object()).is_some_and(|map| map.keys().any(|key| key.starts_with('.')));
        let exported = match (has_subpaths, subpath) {
            (false, "") => leaves(exports).into_iter().map(str::to_owned).collect(),
            _ => mapped(exports, &format!(".{subpath}")),
        };
        let mut files: Vec<String> = exported.iter().map(|file| join(&self.folder, file)).collect();
        if files.is_empty() && subpath.is_empty() {
            files.extend(self.main_files());
        }
        if files.is_empty() {
            files.push(join(&self.folder, &format!(".{subpath}")));
        }
        files
    }

    /// The version, path or alias under which this package asks for `name`.
    pub fn dependency(&self, name: &str) -> Option<&str> {
        KINDS_OF_DEPENDENCY.iter().find_map(|kind| self.json[kind][name].as_str())
    }

    pub fn dependency_names(&self) -> impl Iterator<Item = &String> {
        KINDS_OF_DEPENDENCY.iter().filter_map(|kind| self.json[kind].as_object()).flat_map(|map| map.keys())
    }
}

/// Every string in a tree of conditions and fallbacks.
pub fn leaves(value: &Value) -> Vec<&str> {
    match value {
        Value::String(leaf) => vec![leaf],
        Value::Array(items) => items.iter().flat_map(leaves).collect(),
        Value::Object(map) => map.values().flat_map(leaves).collect(),
        _ => Vec::new(),
    }
}

/// What an `imports` or `exports` map gives for `name`, under any condition. Of two keys that start alike,
/// Node takes the longer one.
fn mapped(map: &Value, name: &str) -> Vec<String> {
    let matches = map.as_object().into_iter().flatten().filter_map(|(key, value)| {
        let (closeness, middle) = match_key(key, name)?;
        Some(((closeness, key.len()), value, middle))
    });
    match matches.max_by_key(|(rank, ..)| *rank) {
        Some((_, value, middle)) => leaves(value).iter().map(|leaf| leaf.replace('*', middle)).collect(),
        None => Vec::new(),
    }
}

/// `@scope/name/sub` as `@scope/name` and `/sub`.
pub fn split(specifier: &str) -> (&str, &str) {
    let mut slashes = specifier.match_indices('/').skip(usize::from(specifier.starts_with('@')));
    specifier.split_at(slashes.next().map_or(specifier.len(), |(at, _)| at))
}

/// `@scope/name@4/sub` as `@scope/name/sub`.
pub fn without_version(specifier: &str) -> String {
    let (name, subpath) = split(specifier);
    let version_mark = name.match_indices('@').find(|(at, _)| *at > 0);
    [&name[..version_mark.map_or(name.len(), |(at, _)| at)], subpath].concat()
}

impl Resolver<'_> {
    pub(super) fn package_at(&self, folder: &str) -> Result<Option<Package>> {
        let path = file_path::join(folder, "package.json");
        match self.read_json(&path)? {
            Parsed::Value(json) => return Ok(Some(Package::new(&path, json))),
            Parsed::Broken => self.note_broken(path),
            Parsed::Absent => {}
        }
        Ok(None)
    }

    /// Follows a name that starts with `#`. False if `imports` does not say what it is.
    pub(super) fn follow_subpath_import(
        &self,
        settings: &Settings,
        name: &str,
        resolution: &mut Resolution,
    ) -> Result<bool> {
        let Some(package) = settings.packages.iter().find(|package| !package.is_deno) else {
            return Ok(false);
        };
        let targets = mapped(&package.json["imports"], name);
        let mut is_known = !targets.is_empty();
        for target in targets {
            if is_path(&target) {
                self.add_built_target(package, &join(&package.folder, &target), resolution)?;
            } else if !target.starts_with('#') {
                is_known &= self.follow_unaliased(settings, &target, Depth::Files, resolution)?;
                resolution.packages.push(target);
            }
        }
        resolution.is_package = true;
        Ok(is_known)
    }

    pub(super) fn add_entry_points(
        &self,
        package: &Package,
        subpath: &str,
        resolution: &mut Resolution,
    ) -> Result<()> {
        let targets = package.entry_points(subpath);
        targets.iter().try_for_each(|target| self.add_built_target(package, target, resolution))
    }

    /// A package often points at build output, which git does not hold. Its source counts then.
    fn add_built_target(&self, package: &Package, path: &str, resolution: &mut Resolution) -> Result<()> {
        if self.add_target(path, resolution)? {
            return Ok(());
        }
        let stated = self.source_of(&package.folder, path)?;
        for source in stated.iter().chain(&usual_source_of(&package.folder, path)) {
            if self.exists(source)? {
                return self.add_target(source, resolution).map(drop);
            }
        }
        match stated {
            Some(source) => drop(self.add_target(&source, resolution)?),
            // A package that names no file has no build output.
            None => resolution.is_unknown |= path.trim_end_matches('/') != package.folder,
        }
        Ok(())
    }
}

/// `src/a` for `dist/esm/a.mjs`, as most bundlers are set up. `folder` is that of the package.
fn usual_source_of(folder: &str, output: &str) -> Option<String> {
    const OUTPUT_FOLDERS: &[&str] = &["dist", "build", "lib", "out", "esm", "cjs", "es", "types", "src"];
    let mut rest = below(output, folder)?;
    while let Some((_, after)) = rest.split_once('/').filter(|(first, _)| OUTPUT_FOLDERS.contains(first)) {
        rest = after;
    }
    let endings = [".d.ts", ".d.mts", ".d.cts", ".js", ".mjs", ".cjs"];
    let stem = endings.iter().find_map(|ending| rest.strip_suffix(ending)).unwrap_or(rest);
    Some(join(folder, &format!("src/{stem}")))
}
