//! The members of npm, Yarn, pnpm, Bun and Deno workspaces.

use std::collections::HashMap;

use super::package::{self, Package, leaves};
use super::settings::Parsed;
use super::{Resolution, Resolver};
use crate::ecosystem::js::package_json;
use crate::file_path::{file_name, folder_of};
use crate::finding::Result;
use crate::law::paths::{PathSet, clean};

/// The members, by name.
pub type Workspace = HashMap<String, Package>;

/// What a search through some folders found.
#[derive(Default)]
struct Manifests {
    packages: Vec<Package>,
    /// Each names the package.json of some members, even of those that have only a deno.json.
    patterns: Vec<String>,
    broken: Vec<String>,
}

impl Resolver<'_> {
    /// False if `specifier` names no member.
    pub(super) fn follow_member(&self, specifier: &str, resolution: &mut Resolution) -> Result<bool> {
        let (name, subpath) = package::split(specifier);
        let Some(member) = self.workspace()?.get(name) else { return Ok(false) };
        self.add_entry_points(member, subpath, resolution)?;
        Ok(true)
    }

    /// Where `extends` may find the settings that a member shares.
    pub(super) fn shared_settings(&self, specifier: &str) -> Result<Vec<String>> {
        let (name, subpath) = package::split(specifier);
        let subpath = if subpath.is_empty() { "/tsconfig.json" } else { subpath };
        Ok(self.workspace()?.get(name).map(|member| member.entry_points(subpath)).unwrap_or_default())
    }

    fn workspace(&self) -> Result<&Workspace> {
        let found = self.workspace.get_or_init(|| self.find_workspace());
        found.as_ref().map_err(Clone::clone)
    }

    fn find_workspace(&self) -> Result<Workspace> {
        let found = match &self.workspace_roots {
            Some(roots) => self.find_manifests_from(roots)?,
            None => self.find_manifests(|_| true)?,
        };
        let members = PathSet::new(&found.patterns)?;
        let is_member = |folder: &str| members.covers(&clean(&format!("{folder}/package.json")));
        // A broken file in some folder of templates or fixtures declares nothing.
        for path in found.broken.into_iter().filter(|path| is_member(folder_of(path))) {
            self.note_broken(path);
        }
        let packages = found.packages.into_iter().filter(|package| is_member(&package.folder));
        Ok(packages
            .filter_map(|package| Some((package.json["name"].as_str()?.to_owned(), package)))
            .collect())
    }

    /// Searches the folders that `enter` accepts.
    fn find_manifests(&self, enter: impl Fn(&str) -> bool) -> Result<Manifests> {
        let files = self
            .snapshot
            .files_named(&["package.json", "pnpm-workspace.yaml", "deno.json", "deno.jsonc"], |folder| {
                file_name(folder) != "node_modules" && enter(folder)
            })?;
        let mut found = Manifests::default();
        for path in files.into_iter().map(|file| file.path) {
            let is_yaml = path.ends_with(".yaml");
            let json = match if is_yaml { self.read_yaml(&path)? } else { self.read_json(&path)? } {
                Parsed::Value(json) => json,
                Parsed::Absent => continue,
                Parsed::Broken => {
                    found.broken.push(path);
                    continue;
                }
            };
            let lists = match file_name(&path) {
                "package.json" => vec![package_json::workspaces(&json)],
                "pnpm-workspace.yaml" => vec![&json["packages"]],
                // Deno takes a package from `links` in place of the registry's.
                _ => vec![&json["workspace"], &json["links"]],
            };
            let members = lists.into_iter().flat_map(leaves);
            found
                .patterns
                .extend(members.map(|member| format!("{}/{member}/package.json", folder_of(&path))));
            if !is_yaml {
                found.packages.push(Package::new(&path, json));
            }
        }
        Ok(found)
    }

    /// Searches `roots`, and wherever their members may lie.
    fn find_manifests_from(&self, roots: &[String]) -> Result<Manifests> {
        let is_root = |folder: &str| roots.iter().any(|root| root == folder);
        let patterns = self.find_manifests(is_root)?.patterns;
        let members = PathSet::new(&patterns)?;
        let depth =
            |path: &str| if path.contains("**") { usize::MAX } else { clean(path).split('/').count() };
        let deepest = patterns.iter().map(|pattern| depth(pattern)).max().unwrap_or(0);
        self.find_manifests(|folder| {
            is_root(folder) || (depth(folder) < deepest && members.reaches_into(folder))
        })
    }
}
