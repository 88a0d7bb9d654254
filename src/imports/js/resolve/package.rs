//! package.json: `imports`, `exports`, workspaces, and dependencies under another name.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::{Resolution, Resolver, best_match, folder_of, is_path, join};
use crate::finding::{Code, Result};
use crate::law::document;
use crate::law::paths::{PathSet, clean};

pub struct Package {
    folder: String,
    json: Value,
}

impl Package {
    pub fn main_files(&self) -> impl Iterator<Item = String> {
        let fields = ["types", "typings", "module", "main"].into_iter();
        fields.filter_map(|field| Some(join(&self.folder, self.json[field].as_str()?)))
    }

    /// The files that importing this package, followed by `subpath`, may load.
    fn entry_points(&self, subpath: &str) -> Vec<String> {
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

    fn dependency(&self, name: &str) -> Option<&str> {
        let kinds = ["dependencies", "devDependencies", "optionalDependencies"];
        kinds.iter().find_map(|kind| self.json[kind][name].as_str())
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

/// What an `imports` or `exports` map gives for `name`, under any condition.
fn mapped(map: &Value, name: &str) -> Vec<String> {
    match map.as_object().and_then(|map| best_match(map, name)) {
        Some((_, value, middle)) => leaves(value).iter().map(|leaf| leaf.replace('*', middle)).collect(),
        None => Vec::new(),
    }
}

/// `@scope/name/sub` as `@scope/name` and `/sub`.
pub fn split_package(specifier: &str) -> (&str, &str) {
    let mut slashes = specifier.match_indices('/').skip(usize::from(specifier.starts_with('@')));
    specifier.split_at(slashes.next().map_or(specifier.len(), |(at, _)| at))
}

impl Resolver<'_> {
    pub(super) fn package_at(&self, folder: &str) -> Result<Option<Arc<Package>>> {
        let json = self.read_json(&join(folder, "package.json"))?;
        let folder = folder.to_owned();
        Ok(json.map(|json| Arc::new(Package { folder, json })))
    }

    fn nearest_package(&self, folder: &str) -> Result<Option<Arc<Package>>> {
        let nearest = self.packages.get(folder, || match self.package_at(folder)? {
            None if !folder.is_empty() => self.nearest_package(folder_of(folder)),
            found => Ok(found),
        })?;
        Ok((*nearest).clone())
    }

    pub(super) fn resolve_subpath_import(
        &self,
        folder: &str,
        name: &str,
        resolution: &mut Resolution,
    ) -> Result<()> {
        let Some(package) = self.nearest_package(folder)? else {
            return Ok(());
        };
        for target in mapped(&package.json["imports"], name) {
            if is_path(&target) {
                self.add_built_target(&package, &join(&package.folder, &target), resolution)?;
            } else {
                self.resolve_package(folder, &target, true, resolution)?;
                resolution.packages.push(target);
            }
        }
        Ok(())
    }

    pub(super) fn resolve_package(
        &self,
        folder: &str,
        specifier: &str,
        enter: bool,
        resolution: &mut Resolution,
    ) -> Result<()> {
        let (name, subpath) = split_package(specifier);
        let mut local = None;
        let mut holder = self.nearest_package(folder)?;
        while let Some(package) = holder.take() {
            if package.json["name"] == name && !package.json["exports"].is_null() {
                local = Some(package);
            } else if let Some(version) = package.dependency(name) {
                match version.split_once(':') {
                    Some(("npm", real)) => {
                        let version_mark = real.rfind('@').filter(|&at| at > 0);
                        resolution
                            .packages
                            .push(format!("{}{subpath}", &real[..version_mark.unwrap_or(real.len())]));
                    }
                    Some(("file" | "link" | "portal", path)) => {
                        let folder = join(&package.folder, path).trim_end_matches('/').to_owned();
                        let bare = || Arc::new(Package { folder: folder.clone(), json: Value::Null });
                        local = Some(self.package_at(&folder)?.unwrap_or_else(bare));
                    }
                    _ => {}
                }
            } else if !package.folder.is_empty() {
                holder = self.nearest_package(folder_of(&package.folder))?;
            }
        }
        if !enter {
            return Ok(());
        }
        let Some(package) = local.as_ref().or(self.workspace()?.get(name)) else {
            return Ok(());
        };
        let targets = package.entry_points(subpath);
        (targets.iter()).try_for_each(|target| self.add_built_target(package, target, resolution))
    }

    /// Where `extends` may find the settings that a workspace package shares.
    pub(super) fn shared_settings(&self, specifier: &str) -> Result<Vec<String>> {
        let (name, subpath) = split_package(specifier);
        let subpath = if subpath.is_empty() { "/tsconfig.json" } else { subpath };
        let package = self.workspace()?.get(name);
        Ok(package.map(|package| package.entry_points(subpath)).unwrap_or_default())
    }

    fn workspace(&self) -> Result<&HashMap<String, Arc<Package>>> {
        let found = self.workspace.get_or_init(|| self.find_workspace());
        found.as_ref().map_err(Clone::clone)
    }

    /// A package often points at build output, which git does not hold. Its source counts then.
    fn add_built_target(&self, package: &Package, path: &str, resolution: &mut Resolution) -> Result<()> {
        if !self.add_target(path, resolution)?
            && let Some(source) = self.source_of(&package.folder, path)?
        {
            self.add_target(&source, resolution)?;
        }
        Ok(())
    }

    /// The packages in the folders that `enter` accepts, and the patterns of the members that they declare.
    fn find_packages(&self, enter: impl Fn(&str) -> bool) -> Result<(Vec<Arc<Package>>, Vec<String>)> {
        let is_named = |path: &str, name: &str| path.rsplit('/').next() == Some(name);
        let files = self.snapshot.files(
            |folder| !is_named(folder, "node_modules") && enter(folder),
            |path| is_named(path, "package.json") || is_named(path, "pnpm-workspace.yaml"),
        )?;
        let mut packages = Vec::new();
        let mut patterns = Vec::new();
        for file in &files {
            let folder = folder_of(&file.path);
            // A broken file in some fixture folder declares nothing. One that is only too large may well.
            document::require_within_limit(self.snapshot, &file.path, Code::ParseError)?;
            let members = if is_named(&file.path, "package.json") {
                let package = self.package_at(folder).ok().flatten();
                packages.extend(package.clone());
                package.map(|package| package.json["workspaces"].clone())
            } else {
                let text = self.snapshot.read_text(&file.path)?.unwrap_or_default();
                document::parse::<Value>(&file.path, &text, Code::ParseError).ok()
            };
            let members = members.unwrap_or_default();
            let members = leaves(members.get("packages").unwrap_or(&members)).into_iter();
            patterns.extend(members.map(|member| format!("{folder}/{member}/package.json")));
        }
        Ok((packages, patterns))
    }

    /// Like [`Self::find_packages`], in `roots` and wherever their members may lie.
    fn find_packages_from(&self, roots: &[String]) -> Result<(Vec<Arc<Package>>, Vec<String>)> {
        let is_root = |folder: &str| roots.iter().any(|root| root == folder);
        let (_, patterns) = self.find_packages(is_root)?;
        let members = PathSet::new(&patterns)?;
        let depth =
            |path: &str| if path.contains("**") { usize::MAX } else { clean(path).split('/').count() };
        let deepest = patterns.iter().map(|pattern| depth(pattern)).max().unwrap_or(0);
        self.find_packages(|folder| {
            is_root(folder) || (depth(folder) < deepest && members.reaches_into(folder))
        })
    }

    /// The members of every npm, Yarn or pnpm workspace, by name.
    fn find_workspace(&self) -> Result<HashMap<String, Arc<Package>>> {
        let (mut packages, patterns) = match &self.workspace_roots {
            Some(roots) => self.find_packages_from(roots)?,
            None => self.find_packages(|_| true)?,
        };
        let members = PathSet::new(&patterns)?;
        packages.retain(|package| members.covers(&join(&package.folder, "package.json")));
        let named = |package: Arc<Package>| Some((package.json["name"].as_str()?.to_owned(), package));
        Ok(packages.into_iter().filter_map(named).collect())
    }
}
