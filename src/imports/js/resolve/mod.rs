//! Where a specifier leads, judged from a snapshot and never from the disk.
//!
//! A bundler needs the one file that loads. A verifier needs every place that the import could
//! lead, under any export condition and whether or not the file exists yet.

mod aliases;
mod config_script;
mod deno;
mod dependency;
mod files;
mod frameworks;
mod package;
mod paths;
mod settings;
mod tsconfig;
mod url;
mod workspace;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock};

use super::builtins::is_builtin;
use crate::file_path::folder_of;
use crate::finding::Result;
use crate::git::Snapshot;
use crate::imports::language::{Resolve, Search};
use crate::imports::memo::Memo;
use crate::imports::{Depth, Resolution};
use aliases::AliasTarget;
pub use paths::{is_path, without_query};
pub use settings::FILE_NAMES as SETTINGS;
use settings::Settings;
pub use url::Url;
use workspace::Workspace;

pub struct Resolver<'a> {
    snapshot: &'a Snapshot<'a>,
    /// By the path that an import gives.
    places: Memo<files::PathTarget>,
    /// By folder.
    settings: Memo<Arc<Settings>>,
    workspace: OnceLock<Result<Workspace>>,
    /// If set, only the workspaces that these folders declare are known.
    workspace_roots: Option<Vec<String>>,
    /// The settings that an import needed, and that could not be parsed.
    broken: Mutex<BTreeSet<String>>,
}

/// How far one kind of setting could follow a name, from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Followed {
    No,
    /// To a file that git does not hold, such as a generated one.
    ToAbsentFile,
    Fully,
}

impl Resolve for Resolver<'_> {
    fn resolve(&self, importer: &str, specifier: &str, depth: Depth) -> Result<Resolution> {
        if specifier.starts_with("node:") {
            return Ok(Resolution::default());
        }
        let folder = folder_of(importer);
        if is_path(specifier) {
            let mut resolution = Resolution::default();
            if depth == Depth::Files || specifier.contains('%') || files::mentions_node_modules(specifier) {
                self.follow_path(folder, without_query(specifier), &mut resolution)?;
            }
            return Ok(resolution);
        }
        let settings = self.settings_of(folder)?;
        let known =
            settings.resolved(depth).get(specifier, || self.follow_name(&settings, specifier, depth))?;
        Ok(Resolution::clone(&known))
    }

    fn package_of(&self, _importer: &str, specifier: &str) -> Result<String> {
        let name = without_query(specifier);
        Ok(match Url::parse(name) {
            Some(Url::Registry(package)) if !is_builtin(&package) => package::split(&package).0.to_owned(),
            Some(Url::Remote { origin, .. }) => origin.to_owned(),
            _ => package::split(name).0.to_owned(),
        })
    }

    fn broken_settings(&self) -> Vec<String> {
        self.broken.lock().expect("no holder panics").iter().cloned().collect()
    }
}

impl<'a> Resolver<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>, search: &Search) -> Self {
        Self {
            snapshot,
            places: Memo::default(),
            settings: Memo::default(),
            workspace: OnceLock::new(),
            workspace_roots: match search {
                Search::Everywhere => None,
                Search::From(folders) => Some(folders.clone()),
            },
            broken: Mutex::default(),
        }
    }

    /// Where a specifier that is no path leads. It is the same for all the files that share `settings`.
    fn follow_name(&self, settings: &Settings, specifier: &str, depth: Depth) -> Result<Resolution> {
        let mut resolution = Resolution::default();
        if let Some(Url::Data(content)) = Url::parse(specifier) {
            self.follow_data(settings, content, depth, &mut resolution)?;
            return Ok(resolution);
        }
        let name = without_query(specifier).replace('\\', "/");
        if is_path(&name) {
            self.follow_path(&settings.folder, &name, &mut resolution)?;
            return Ok(resolution);
        }
        let mut followed = self.follow_compiler_paths(settings, &name, &mut resolution)?;
        // The compiler and the package's own bundler may disagree, and then both count. The bundler of a
        // package further up counts only for a name that the compiler cannot follow.
        let count = if followed == Followed::Fully { settings.own_aliases } else { settings.aliases.len() };
        if let Some(target) = settings.aliases[..count].iter().find_map(|aliases| aliases.target_of(&name)) {
            followed = followed.max(self.follow_alias(settings, target, depth, &mut resolution)?);
        }
        if followed == Followed::Fully {
            resolution.is_package |= name.starts_with('#');
        } else {
            let is_known = self.follow_unaliased(settings, &name, depth, &mut resolution)?;
            resolution.is_unknown |= !is_known && followed == Followed::No;
        }
        // A file that cannot be parsed may give any name another meaning.
        resolution.is_unknown |= settings.has_broken_file && !is_builtin(&name);
        Ok(resolution)
    }

    fn follow_alias(
        &self,
        settings: &Settings,
        target: AliasTarget,
        depth: Depth,
        resolution: &mut Resolution,
    ) -> Result<Followed> {
        match target {
            AliasTarget::Path(path) => {
                if !self.add_target(&path, resolution)? {
                    return Ok(Followed::ToAbsentFile);
                }
            }
            AliasTarget::Module(module) => {
                resolution.is_unknown |= !self.follow_unaliased(settings, &module, depth, resolution)?;
                if Url::parse(&module).is_none() {
                    resolution.packages.push(module);
                }
                // An allowlist names the alias, as it does for one in package.json.
                resolution.is_package = true;
            }
            AliasTarget::Unknown => {
                resolution.is_unknown = true;
                return Ok(Followed::No);
            }
        }
        Ok(Followed::Fully)
    }

    /// Follows a name as the runtime does. False if nothing says what it is.
    fn follow_unaliased(
        &self,
        settings: &Settings,
        name: &str,
        depth: Depth,
        resolution: &mut Resolution,
    ) -> Result<bool> {
        if let Some(url) = Url::parse(name) {
            return self.follow_url(settings, url, depth, resolution);
        }
        // No package can be called `@/x` or `~/x`: a bundler's own set-up resolves those.
        resolution.is_package = !(name.starts_with("@/") || name.starts_with("~/"));
        let is_found = if name.starts_with('#') {
            self.follow_subpath_import(settings, name, resolution)?
        } else {
            self.follow_package(settings, name, depth, resolution)?
        };
        // In webpack, `loader!./file` loads what follows the mark.
        Ok(!name.contains('!') && (is_found || is_builtin(name) || settings.is_provided(name)))
    }
}
