//! Where a Python import leads.
//!
//! Python looks in the folders of `sys.path`, which no file states in full. `roots` infers them from the
//! layout, `modules` follows a name from one of them, and this file decides what a match is worth.

mod modules;
mod project;
mod root;
mod search_path;
mod settings;

use std::sync::Arc;

use super::names::{names_in, split_dots};
use super::standard_library::{self, Versions};
use crate::file_path::{folder_of, folders_above, is_under, join};
use crate::finding::Result;
use crate::git::Snapshot;
use crate::imports::language::{Resolve, Search};
use crate::imports::memo::Memo;
use crate::imports::{Depth, Resolution};
pub use modules::files_that_may_define;
use modules::{ModuleMatch, Modules};
pub use project::SETTINGS;
use project::{Project, Projects};
use root::{Root, RootKind};
use search_path::{Namespaces, SearchPath};

/// Namespaces that many packages share, so that the next name tells which package is meant.
const SHARED_NAMESPACES: &[&str] = &[
    "azure",
    "azure.ai",
    "azure.keyvault",
    "azure.mgmt",
    "azure.storage",
    "backports",
    "google",
    "google.cloud",
    "jaraco",
    "ruamel",
    "sphinxcontrib",
    "zope",
];

pub struct Resolver<'a> {
    modules: Modules<'a>,
    projects: Projects<'a>,
    /// By the folder of an importer.
    search_path: Memo<SearchPath>,
}

/// What a match says of the import.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    /// Python will not load this.
    Unrelated,
    /// Python may load this or an installed package, so both zones and the allowlist apply.
    Possible,
    Own,
}

/// An import that is being resolved.
struct Import<'a> {
    importer: &'a str,
    names: &'a [&'a str],
    around: &'a SearchPath,
}

impl Resolve for Resolver<'_> {
    fn resolve(&self, importer: &str, specifier: &str, depth: Depth) -> Result<Resolution> {
        let (dots, rest) = split_dots(specifier);
        let names = names_in(rest);
        let versions = names.first().and_then(|top| standard_library::versions_with(top));
        if dots.is_empty() && (names.is_empty() || (versions.is_some() && depth == Depth::Names)) {
            return Ok(Resolution::default());
        }
        let folder = folder_of(importer);
        let around =
            self.search_path.get(folder, || SearchPath::of(folder, &self.modules, &self.projects))?;
        let import = Import { importer, names: &names, around: &around };
        if dots.is_empty() {
            self.absolute(&import, versions, depth)
        } else {
            self.relative(&import, dots.len())
        }
    }

    fn package_of(&self, _importer: &str, specifier: &str) -> Result<String> {
        let (dots, rest) = split_dots(specifier);
        let names = names_in(rest);
        let is_shared = |count: &usize| SHARED_NAMESPACES.contains(&names[..*count].join(".").as_str());
        let count = (1..names.len()).find(|count| !is_shared(count)).unwrap_or(names.len());
        Ok(dots.to_owned() + &names[..count].join("."))
    }
}

impl<'a> Resolver<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>, search: &Search) -> Self {
        Self {
            modules: Modules::new(snapshot),
            projects: Projects::new(snapshot, search),
            search_path: Memo::default(),
        }
    }

    fn relative(&self, import: &Import, level: usize) -> Result<Resolution> {
        let Some(package) = folders_above(import.importer).nth(level - 1) else {
            return Ok(Resolution { targets: vec![Arc::default()], ..Resolution::default() });
        };
        let found = self.modules.follow(package, import.names)?;
        let own_names = import.around.names_of(&found.as_written, &self.modules, Namespaces::Count)?;
        Ok(Resolution { targets: vec![found.files.into()], own_names, ..Resolution::default() })
    }

    fn absolute(&self, import: &Import, versions: Option<Versions>, depth: Depth) -> Result<Resolution> {
        let mut matches = Vec::new();
        for root in &import.around.roots {
            if let Some(found) = self.find(root, import)? {
                let standing = match versions {
                    Some(Versions::All) => against_standard_library(root, &found, import),
                    _ => self.standing_nearby(root, &found, import)?,
                };
                matches.push((standing, found));
            }
        }
        let best = |matches: &[(Standing, ModuleMatch)]| matches.iter().map(|(standing, _)| *standing).max();
        if versions.is_none() && best(&matches) < Some(Standing::Own) {
            let linked =
                self.projects.linked(folder_of(import.importer), &import.around.projects, import.names[0])?;
            matches.extend(
                self.find_in_projects(&linked, import)?.into_iter().map(|found| (Standing::Own, found)),
            );
        }
        if versions.is_none() && best(&matches) < Some(Standing::Own) && depth == Depth::Files {
            let far = self.find_in_projects(self.projects.everywhere()?, import)?;
            matches.extend(far.into_iter().map(|found| (Standing::Possible, found)));
        }

        let best = best(&matches).unwrap_or(Standing::Unrelated);
        let mut resolution =
            Resolution { is_package: versions.is_none() && best < Standing::Own, ..Resolution::default() };
        if best == Standing::Unrelated {
            return Ok(resolution);
        }
        // Python loads one of the matches, and which one depends on how it is started.
        let mut files = Vec::new();
        for (_, found) in matches.into_iter().filter(|(standing, _)| *standing == best) {
            if best == Standing::Own {
                resolution.own_names.extend(import.around.names_of(
                    &found.as_written,
                    &self.modules,
                    Namespaces::Ignore,
                )?);
            }
            files.extend(found.files);
        }
        resolution.targets.push(files.into());
        Ok(resolution)
    }

    /// What the import's names lead to from `root`, if at least the first of them is there.
    fn find(&self, root: &Root, import: &Import) -> Result<Option<ModuleMatch>> {
        let package = names_in(&root.package);
        let Some(names) = import.names.strip_prefix(&package[..]) else { return Ok(None) };
        if package.is_empty() && !self.modules.exists(&root.folder, names[0])? {
            return Ok(None);
        }
        let mut found = self.modules.follow(&root.folder, names)?;
        if !package.is_empty() {
            found = ModuleMatch {
                reaches_module: true,
                starts_in_folder: true,
                starts_in_namespace: false,
                ..found
            };
        }
        // A module called `redis.py` that imports `redis` does not mean itself.
        let is_importer = !found.starts_in_folder && found.files.iter().any(|file| file == import.importer);
        Ok((!is_importer || import.around.is_project_name(import.names[0])).then_some(found))
    }

    fn standing_nearby(&self, root: &Root, found: &ModuleMatch, import: &Import) -> Result<Standing> {
        let top = import.names[0];
        let is_stated = matches!(root.kind, RootKind::Project | RootKind::Sources);
        // An installed package wins over a folder without `__init__.py`, wherever that is.
        if import.around.depends_on(top) && (found.starts_in_namespace || !is_stated) {
            return Ok(Standing::Unrelated);
        }
        let holds_importer = is_under(import.importer, &join(&root.folder, top));
        if self.reaches_code(found, import)? {
            return Ok(match root.kind {
                RootKind::Above if !holds_importer => Standing::Possible,
                RootKind::InNamespace if found.starts_in_folder && !holds_importer => Standing::Possible,
                _ => Standing::Own,
            });
        }
        // Only a folder has the name, as `alembic/` and `docker/` often do beside the packages of those names.
        let in_sources = root.kind == RootKind::Sources;
        Ok(if SHARED_NAMESPACES.contains(&top) {
            Standing::Unrelated
        } else if (is_stated && import.around.is_project_name(top)) || (in_sources && holds_importer) {
            Standing::Own
        } else if holds_importer || (in_sources && self.modules.holds_python(&join(&root.folder, top))?) {
            Standing::Possible
        } else {
            Standing::Unrelated
        })
    }

    /// Whether the match is more than a folder that happens to have the first name.
    fn reaches_code(&self, found: &ModuleMatch, import: &Import) -> Result<bool> {
        let is_shared = || SHARED_NAMESPACES.contains(&import.names[..found.depth].join(".").as_str());
        Ok(found.reaches_module
            || (found.depth > 1 && !is_shared() && self.modules.holds_python(&found.deepest)?))
    }

    fn find_in_projects(&self, projects: &[Arc<Project>], import: &Import) -> Result<Vec<ModuleMatch>> {
        let top = import.names[0];
        let mut matches = Vec::new();
        for project in
            projects.iter().filter(|project| project.is_named(top) || !import.around.depends_on(top))
        {
            for root in &project.roots {
                if let Some(found) = self.find(root, import)?
                    && self.reaches_code(&found, import)?
                {
                    matches.push(found);
                }
            }
        }
        Ok(matches)
    }
}

/// The standard library comes before installed projects, and after the folder of the script that runs. Where
/// the project also has the module below the first name, as in `secrets.keys`, the import means that one.
fn against_standard_library(root: &Root, found: &ModuleMatch, import: &Import) -> Standing {
    let is_beside_script = root.folder == folder_of(import.importer) && root.kind != RootKind::InNamespace;
    let is_whole_match = found.depth > 1 && matches!(root.kind, RootKind::Project | RootKind::Sources);
    if !found.starts_in_namespace && (is_beside_script || is_whole_match) {
        Standing::Own
    } else {
        Standing::Unrelated
    }
}
