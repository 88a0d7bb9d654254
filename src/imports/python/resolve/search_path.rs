//! The folders from which the files of one folder may import by an absolute name.
//!
//! They are the top of the repository, each project above the file, their `src` folders and those that their
//! settings name, and the folder of the file's outermost package. A folder without `__init__.py` is one too,
//! as are those above it that hold an entry point such as `manage.py`.

use std::sync::Arc;

use super::modules::Modules;
use super::project::{Project, Projects};
use super::root::{Root, RootKind};
use crate::file_path::{below, file_name, folder_of, folders_from, is_under, join};
use crate::finding::Result;

/// A module of one of these names is what people run, which puts its folder on the path.
const ENTRY_POINTS: &[&str] = &["__main__", "app", "conftest", "main", "manage"];

/// Whether a folder without `__init__.py` starts a module's name, outside the folders for sources.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Namespaces {
    Count,
    Ignore,
}

pub struct SearchPath {
    /// Nearest first.
    pub roots: Vec<Root>,
    /// The projects in the folder and above it.
    pub projects: Vec<Arc<Project>>,
}

impl SearchPath {
    pub fn of(folder: &str, modules: &Modules, projects: &Projects) -> Result<Self> {
        let mut around = Self { roots: Vec::new(), projects: Vec::new() };
        for above in folders_from(folder) {
            around.projects.extend(projects.at(above)?);
        }
        let mut is_above_package = false;
        for above in folders_from(folder) {
            let is_package = modules.is_package(above)?;
            if let Some(project) = around.projects.iter().find(|project| project.folder == above) {
                around.roots.extend(project.roots.iter().cloned());
            } else if file_name(above) == "src" {
                around.roots.push(Root::new(above, RootKind::Sources));
            } else if !is_package {
                let mut has_entry_point = above == folder;
                for name in ENTRY_POINTS {
                    has_entry_point = has_entry_point || modules.exists(above, name)?;
                }
                let kind = if !has_entry_point && !is_above_package {
                    RootKind::Above
                } else if around.is_below_sources(above) {
                    RootKind::InNamespace
                } else if is_above_package {
                    RootKind::AbovePackage
                } else {
                    RootKind::Scripts
                };
                around.roots.push(Root::new(above, kind));
            }
            is_above_package = is_package;
        }
        Ok(around)
    }

    fn is_below_sources(&self, folder: &str) -> bool {
        let roots = self.projects.iter().filter(|project| project.name.is_some()).flat_map(|it| &it.roots);
        roots
            .filter(|root| root.kind == RootKind::Sources)
            .any(|root| is_under(folder_of(folder), &root.folder))
    }

    /// Whether a project here needs a package of this name from elsewhere.
    pub fn depends_on(&self, name: &str) -> bool {
        self.projects.iter().any(|project| project.depends_on(name)) && !self.is_project_name(name)
    }

    pub fn is_project_name(&self, name: &str) -> bool {
        self.projects.iter().any(|project| project.is_named(name))
    }

    /// The absolute names of the module at `path`, which is given without an ending.
    pub fn names_of(&self, path: &str, modules: &Modules, namespaces: Namespaces) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for root in &self.roots {
            let Some(rest) = below(path, &root.folder) else { continue };
            let mut parts = Vec::from_iter(rest.split('/').filter(|part| !part.is_empty()));
            let top = parts.first().copied().unwrap_or_default();
            let is_name = match root.kind {
                RootKind::Sources => true,
                RootKind::Project if namespaces == Namespaces::Count && !self.depends_on(top) => true,
                RootKind::Project | RootKind::AbovePackage => modules.is_package(&join(&root.folder, top))?,
                RootKind::Scripts | RootKind::InNamespace | RootKind::Above => false,
            };
            if !root.package.is_empty() {
                parts.insert(0, &root.package);
            }
            if is_name && !parts.is_empty() {
                names.push(parts.join("."));
            }
        }
        Ok(names)
    }
}
