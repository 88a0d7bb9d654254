//! Cargo's packages, from their Cargo.toml.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::Resolver;
use crate::ecosystem::rust::cargo_manifest;
use crate::file_path::{folders_above, folders_from, join, join_normalised};
use crate::finding::Result;

pub struct Package {
    pub folder: String,
    pub name: String,
    /// The name by which code imports its library.
    pub library_name: String,
    pub library_file: String,
    /// The files that Cargo.toml names as the roots of crates.
    pub crate_roots: Vec<String>,
    pub is_edition_2015: bool,
    /// By their key, with `_` for `-`. One key may stand for a different package on each platform.
    dependencies: HashMap<String, Vec<CrateDependency>>,
    /// The patterns of the workspace's members.
    members: Vec<String>,
}

#[derive(Clone, PartialEq)]
pub struct CrateDependency {
    pub package: String,
    /// Where it lies, if Cargo.toml gives a path.
    pub folder: Option<String>,
}

pub fn as_identifier(name: &str) -> String {
    name.replace('-', "_")
}

fn get<'t>(table: &'t Value, keys: &[&str]) -> Option<&'t Value> {
    keys[1..].iter().try_fold(table.get(keys[0])?, |value, key| value.get(key))
}

fn entries(value: Option<&Value>) -> impl Iterator<Item = (&String, &Value)> {
    value.and_then(Value::as_object).into_iter().flatten()
}

fn elements(value: Option<&Value>) -> impl Iterator<Item = &Value> {
    value.and_then(Value::as_array).into_iter().flatten()
}

/// A Cargo.toml, and the folder that its paths count from.
#[derive(Clone, Copy)]
struct Manifest<'t> {
    folder: &'t str,
    table: &'t Value,
}

impl<'t> Manifest<'t> {
    fn get(self, keys: &[&str]) -> Option<&'t Value> {
        get(self.table, keys)
    }

    fn path(self, value: Option<&Value>) -> Option<String> {
        Some(join_normalised(self.folder, value?.as_str()?))
    }

    fn dependency(self, key: &str, value: &Value) -> CrateDependency {
        let package = value.get("package").and_then(Value::as_str).unwrap_or(key).to_owned();
        CrateDependency { package, folder: self.path(value.get("path")) }
    }

    /// The folder that a `[patch]` table puts in place of a package.
    fn patch_for(self, package: &str) -> Option<String> {
        let patches = entries(self.get(&["patch"])).flat_map(|(_, registry)| entries(Some(registry)));
        patches.map(|(key, value)| self.dependency(key, value)).find(|it| it.package == package)?.folder
    }
}

impl Package {
    fn new(manifest: Manifest, workspace: Manifest) -> Option<Self> {
        let name = manifest.get(&["package", "name"])?.as_str()?;
        let library_name = manifest.get(&["lib", "name"]).and_then(Value::as_str).unwrap_or(name);
        let library_file = manifest.path(manifest.get(&["lib", "path"]));
        let library_file = library_file.unwrap_or_else(|| join(manifest.folder, "src/lib.rs"));
        let targets =
            ["bin", "test", "example", "bench"].into_iter().flat_map(|kind| elements(manifest.get(&[kind])));
        let paths = targets.map(|target| target.get("path")).chain([manifest.get(&["package", "build"])]);
        let crate_roots =
            [library_file.clone()].into_iter().chain(paths.filter_map(|path| manifest.path(path)));
        let edition = match manifest.get(&["package", "edition"]) {
            Some(Value::Object(_)) => workspace.get(&["workspace", "package", "edition"]),
            edition => edition,
        };
        let members = cargo_manifest::members(workspace.table);
        Some(Self {
            folder: manifest.folder.to_owned(),
            name: name.to_owned(),
            library_name: as_identifier(library_name),
            crate_roots: crate_roots.collect(),
            library_file,
            is_edition_2015: edition.is_none_or(|edition| edition.as_str() == Some("2015")),
            dependencies: dependencies(manifest, workspace),
            members: members.map(|member| join_normalised(workspace.folder, member)).collect(),
        })
    }
}

fn dependencies(manifest: Manifest, workspace: Manifest) -> HashMap<String, Vec<CrateDependency>> {
    let mut all = HashMap::<String, Vec<CrateDependency>>::new();
    for (key, value) in cargo_manifest::dependency_tables(manifest.table).map(Some).flat_map(entries) {
        let inherited = value.get("workspace").and(workspace.get(&["workspace", "dependencies", key]));
        let mut dependency = match inherited {
            Some(inherited) => workspace.dependency(key, inherited),
            None => manifest.dependency(key, value),
        };
        dependency.folder = dependency.folder.or_else(|| workspace.patch_for(&dependency.package));
        let same_key = all.entry(as_identifier(key)).or_default();
        if !same_key.contains(&dependency) {
            same_key.push(dependency);
        }
    }
    all
}

/// Only a package's own Cargo.toml names its library. These are the usual ways in which the two names differ,
/// as in `md-5`, `xml-rs` and `rust-ini`.
fn may_have_library(package: &str, library: &str) -> bool {
    let package = package.to_lowercase();
    let words = package.split(['-', '_']).filter(|word| !matches!(*word, "rs" | "rust"));
    words.collect::<String>() == library.replace('_', "")
}

impl Resolver<'_> {
    /// A file that is no valid TOML, such as a template, counts as an empty one.
    fn manifest_in(&self, folder: &str) -> Result<Arc<Option<Value>>> {
        self.manifests.get(folder, || {
            let text = self.read(&join(folder, cargo_manifest::NAME))?;
            Ok(text.map(|text| cargo_manifest::parse(&text).unwrap_or_default()))
        })
    }

    pub(super) fn package_in(&self, folder: &str) -> Result<Arc<Option<Package>>> {
        self.packages.get(folder, || {
            let table = self.manifest_in(folder)?;
            let Some(table) = &*table else { return Ok(None) };
            let manifest = Manifest { folder, table };
            let named_root = manifest.path(manifest.get(&["package", "workspace"]));
            for folder in folders_from(named_root.as_deref().unwrap_or(folder)) {
                if let Some(table) = &*self.manifest_in(folder)?
                    && table.get("workspace").is_some()
                {
                    return Ok(Package::new(manifest, Manifest { folder, table }));
                }
            }
            Ok(Package::new(manifest, manifest))
        })
    }

    /// The package of the nearest Cargo.toml, if that can be read and is not only a workspace's.
    pub(super) fn package_around(&self, file: &str) -> Result<Arc<Option<Package>>> {
        for folder in folders_above(file) {
            if self.manifest_in(folder)?.is_some() {
                return self.package_in(folder);
            }
        }
        Ok(Arc::default())
    }

    /// The dependencies that the code of `package` imports as `name`.
    pub(super) fn dependencies_called(
        &self,
        package: &Package,
        name: &str,
    ) -> Result<Arc<Vec<CrateDependency>>> {
        self.dependencies.get(&format!("{}:{name}", package.folder), || {
            if let Some(declared) = package.dependencies.get(name) {
                return Ok(declared.clone());
            }
            let mut found = Vec::new();
            if !super::may_be_undeclared_crate(name) || name == package.library_name {
                return Ok(found);
            }
            for (key, dependencies) in &package.dependencies {
                for dependency in dependencies.iter().filter(|it| as_identifier(&it.package) == *key) {
                    let has_the_name = match &dependency.folder {
                        Some(folder) => {
                            (*self.package_in(folder)?).as_ref().is_some_and(|it| it.library_name == name)
                        }
                        None => may_have_library(key, name),
                    };
                    if has_the_name {
                        found.push(dependency.clone());
                    }
                }
            }
            found.sort_by(|a, b| a.package.cmp(&b.package));
            Ok(found)
        })
    }

    /// The member of the workspace that has this name and lies in a folder of that name. Code may import one
    /// before Cargo.toml lists it.
    pub(super) fn member_called(&self, package: &Package, name: &str) -> Result<Option<String>> {
        for pattern in &package.members {
            for spelling in [name.to_owned(), name.replace('_', "-")] {
                let folder = pattern.replace('*', &spelling);
                if folder.ends_with(&spelling)
                    && (*self.package_in(&folder)?).as_ref().is_some_and(|member| member.library_name == name)
                {
                    return Ok(Some(folder));
                }
            }
        }
        Ok(None)
    }
}
