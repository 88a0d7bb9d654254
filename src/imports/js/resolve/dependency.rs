//! What the name of a package stands for, going by the package.json files around the importer.
//!
//! A dependency or an override is followed if it is a path, or starts with `npm:`, `jsr:`, `file:`, `link:`,
//! `portal:`, `patch:`, `workspace:` or `catalog:`.

use std::sync::Arc;

use serde_json::Value;

use super::package::{self, Package};
use super::paths::{is_path, join, join_folder};
use super::settings::{Parsed, Settings};
use super::{Resolution, Resolver};
use crate::file_path;
use crate::finding::Result;
use crate::imports::Depth;
use crate::imports::js::builtins::is_builtin;

/// Where a package manager gets a dependency from.
#[derive(Debug, PartialEq, Eq)]
enum Source {
    /// A registry, a git repository or an archive, under the name as it is written.
    Outside,
    /// A registry, under this other name.
    Renamed(String),
    /// The workspace's member of this name.
    Member(String),
    /// Counted from the top of the repository.
    Folder(String),
    Unknown,
}

impl Source {
    /// `version` is what a file in `folder` gives for `name`.
    fn of(name: &str, version: &str, folder: &str) -> Self {
        // `npm:^4` and `workspace:*` give a range, and keep the name.
        let named = |rest: &str| {
            let is_range = rest.trim_matches(['x', 'X']).is_empty()
                || rest.starts_with(['^', '~', '*', '<', '>', '='])
                || (rest.starts_with(|first: char| first.is_ascii_digit()) && !rest.contains('@'));
            if is_range { name.to_owned() } else { package::without_version(rest) }
        };
        let is_folder = |rest: &str| is_path(rest) || (rest.contains('/') && !rest.starts_with('@'));
        match version.split_once(':') {
            Some(("npm" | "jsr", rest)) => Self::Renamed(named(rest)),
            Some(("patch", rest)) => Self::Renamed(package::split(&named(rest)).0.to_owned()),
            Some(("file" | "link" | "portal", path)) => Self::Folder(join_folder(folder, path)),
            Some(("workspace", path)) if is_folder(path) => Self::Folder(join_folder(folder, path)),
            Some(("workspace", rest)) => Self::Member(named(rest)),
            Some(("catalog", _)) => Self::Unknown,
            _ if is_path(version) => Self::Folder(join_folder(folder, version)),
            _ => Self::Outside,
        }
    }
}

impl Resolver<'_> {
    /// False if the package is not declared, or cannot be found where it is said to be.
    pub(super) fn follow_package(
        &self,
        settings: &Settings,
        specifier: &str,
        depth: Depth,
        resolution: &mut Resolution,
    ) -> Result<bool> {
        let (name, subpath) = package::split(specifier);
        // `require` lets a subpath climb out of its package.
        if subpath.split('/').any(|part| part == "..") {
            let folder = settings.packages.first().map_or("", |package| &package.folder);
            self.add_target(&join(folder, &format!("node_modules/{specifier}")), resolution)?;
            resolution.is_unknown = true;
        }
        let knows_name =
            |package: &&Arc<Package>| package.exports_itself_as(name) || package.dependency(name).is_some();
        let holder = settings.packages.iter().find(knows_name);
        resolution.own_names.extend(in_other_case(settings, name, subpath, holder));
        let mut sources = self.overrides(settings, name)?;
        if let Some(package) = holder {
            if package.exports_itself_as(name) {
                if depth == Depth::Files {
                    self.add_entry_points(package, subpath, resolution)?;
                }
                return Ok(true);
            }
            let version = package.dependency(name).unwrap_or_default();
            sources.push(self.source_in(settings, package, name, version)?);
        }
        if sources.is_empty() {
            // A package may be known only by its types, as `vscode` is.
            let types = format!("@types/{}", name.trim_start_matches('@').replace('/', "__"));
            let has_types = settings.packages.iter().any(|package| package.dependency(&types).is_some());
            let may_be_member = depth == Depth::Files && !is_builtin(specifier);
            return Ok((may_be_member && self.follow_member(specifier, resolution)?) || has_types);
        }
        let mut is_known = true;
        for source in sources {
            is_known &= self.follow_source(source, specifier, depth, resolution)?;
        }
        Ok(is_known)
    }

    fn follow_source(
        &self,
        source: Source,
        specifier: &str,
        depth: Depth,
        resolution: &mut Resolution,
    ) -> Result<bool> {
        let (name, subpath) = package::split(specifier);
        if let Source::Renamed(real) | Source::Member(real) = &source
            && real != name
        {
            resolution.packages.push(format!("{real}{subpath}"));
        }
        match source {
            Source::Unknown => return Ok(false),
            _ if depth == Depth::Names => {}
            // npm and Yarn link a member whenever its version fits.
            Source::Outside => drop(self.follow_member(specifier, resolution)?),
            Source::Renamed(real) => drop(self.follow_member(&format!("{real}{subpath}"), resolution)?),
            Source::Member(real) => return self.follow_member(&format!("{real}{subpath}"), resolution),
            Source::Folder(folder) => {
                let bare = || Package::new(&file_path::join(&folder, "package.json"), Value::Null);
                self.add_entry_points(&self.package_at(&folder)?.unwrap_or_else(bare), subpath, resolution)?;
            }
        }
        Ok(true)
    }

    fn source_in(&self, settings: &Settings, package: &Package, name: &str, version: &str) -> Result<Source> {
        if let Some(catalog) = version.strip_prefix("catalog:") {
            for (folder, file) in self.workspace_settings(settings)? {
                let catalog = if catalog.is_empty() { "default" } else { catalog };
                let unnamed = Some(&file["catalog"]).filter(|_| catalog == "default");
                let mut lists = unnamed.into_iter().chain([&file["catalogs"][catalog]]);
                // YAML reads a version such as `4` as a number.
                if let Some(entry) = lists.find_map(|list| list.get(name)) {
                    return Ok(Source::of(name, entry.as_str().unwrap_or_default(), folder));
                }
            }
        }
        // Yarn counts `workspace:packages/core` from the top of the workspace.
        let is_from_top = version.strip_prefix("workspace:").is_some_and(|rest| !is_path(rest));
        let top = settings.packages.iter().find(|package| !package.json["workspaces"].is_null());
        let base = top.filter(|_| is_from_top).map_or(&package.folder, |top| &top.folder);
        Ok(Source::of(name, version, base))
    }

    /// What the workspace puts in the place of `name`, whoever asks for it.
    fn overrides(&self, settings: &Settings, name: &str) -> Result<Vec<Source>> {
        let mut sources = Vec::new();
        for (folder, file) in self.workspace_settings(settings)? {
            for list in [&file["overrides"], &file["resolutions"], &file["pnpm"]["overrides"]] {
                let source = list[name].as_str().map(|version| Source::of(name, version, folder));
                sources.extend(source.filter(|source| !matches!(source, Source::Outside | Source::Unknown)));
            }
        }
        Ok(sources)
    }

    /// Where package managers keep catalogs and overrides, each with its folder.
    fn workspace_settings<'s>(&self, settings: &'s Settings) -> Result<Vec<(&'s str, &'s Value)>> {
        let mut found = Vec::new();
        for package in &settings.packages {
            let beside = package.manager_settings.get_or_init(|| self.read_manager_settings(package));
            let values = [&package.json, &package.json["workspaces"]].into_iter();
            let values = values.chain(beside.as_ref().map_err(Clone::clone)?);
            found.extend(values.map(|value| (package.folder.as_str(), value)));
        }
        Ok(found)
    }

    fn read_manager_settings(&self, package: &Package) -> Result<Vec<Value>> {
        let mut values = Vec::new();
        for name in ["pnpm-workspace.yaml", ".yarnrc.yml"] {
            let path = file_path::join(&package.folder, name);
            match self.read_yaml(&path)? {
                Parsed::Value(value) => values.push(value),
                Parsed::Broken => self.note_broken(path),
                Parsed::Absent => {}
            }
        }
        Ok(values)
    }
}

/// The other names that a disk which ignores letter case may load for this one.
fn in_other_case(
    settings: &Settings,
    name: &str,
    subpath: &str,
    holder: Option<&Arc<Package>>,
) -> Vec<String> {
    let mut names = vec![name.to_owned()];
    // Two packages whose names differ only in case are two packages, as `JSONStream` and `jsonstream` are.
    if holder.is_none() {
        let declared = settings.packages.iter().flat_map(|package| package.dependency_names());
        names.extend(declared.filter(|other| other.eq_ignore_ascii_case(name)).cloned());
        names.push(name.to_ascii_lowercase());
    }
    let spellings = names.into_iter().map(|name| name + &subpath.to_ascii_lowercase());
    spellings.filter(|other| other.strip_prefix(name) != Some(subpath)).collect()
}
