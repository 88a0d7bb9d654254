//! The Python projects of a repository, and which of them can import from which.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use super::root::{Root, RootKind};
use super::settings::{self, Settings};
use crate::file_path::{file_name, folder_of, folders_above, folders_from, is_under, join, join_normalised};
use crate::finding::Result;
use crate::git::Snapshot;
use crate::imports::language::Search;
use crate::imports::memo::Memo;
use crate::law::paths;

/// Each makes its folder a project. The first three make one that can be installed.
pub const SETTINGS: &[&str] =
    &["pyproject.toml", "setup.cfg", "setup.py", "pytest.ini", "pytest.toml", "tox.ini", "requirements.txt"];
const INSTALLABLE: &[&str] = SETTINGS.split_at(3).0;
/// Where repositories keep their projects side by side, from a folder above the importer.
const PROJECT_FOLDERS: &[&str] = &["", "apps", "lib", "libs", "packages", "projects", "python", "services"];
/// A project below one of these is a sample or a copy, unless a workspace or a dependency names it.
const NOT_PROJECT_FOLDERS: &str =
    "docs examples fixtures node_modules site-packages templates test testdata tests third_party vendor";

pub struct Project {
    pub folder: String,
    /// This and the dependencies are in the form that [`settings::canonical`] gives.
    pub name: Option<String>,
    dependencies: HashSet<String>,
    pub roots: Vec<Root>,
    /// The folders of its workspace's members and of its dependencies by path. They may have wildcards.
    links: Vec<String>,
    is_installable: bool,
}

impl Project {
    pub fn is_named(&self, module: &str) -> bool {
        self.name.as_ref().is_some_and(|name| *name == settings::canonical(module))
    }

    pub fn depends_on(&self, module: &str) -> bool {
        !self.dependencies.is_empty() && self.dependencies.contains(&settings::canonical(module))
    }
}

pub struct Projects<'a> {
    snapshot: &'a Snapshot<'a>,
    by_folder: Memo<Option<Arc<Project>>>,
    /// By the folder of the project that links to them.
    links: Memo<Vec<Arc<Project>>>,
    /// By the importer's folder and the module's name.
    linked: Memo<Vec<Arc<Project>>>,
    everywhere: OnceLock<Result<Vec<Arc<Project>>>>,
}

impl<'a> Projects<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>, search: &Search) -> Self {
        let everywhere = match search {
            Search::Everywhere => OnceLock::new(),
            Search::From(_) => OnceLock::from(Ok(Vec::new())),
        };
        Self {
            snapshot,
            by_folder: Memo::default(),
            links: Memo::default(),
            linked: Memo::default(),
            everywhere,
        }
    }

    /// The top of the repository is always one.
    pub fn at(&self, folder: &str) -> Result<Option<Arc<Project>>> {
        Ok((*self.by_folder.get(folder, || Ok(self.read(folder)?.map(Arc::new)))?).clone())
    }

    /// The projects that those `around` a folder link to, and those near it whose folder is called `module`.
    /// It takes no search of the repository, so that the agents' hook and verify agree on what is a package.
    pub fn linked(
        &self,
        folder: &str,
        around: &[Arc<Project>],
        module: &str,
    ) -> Result<Arc<Vec<Arc<Project>>>> {
        let inside = join(folder, module);
        self.linked.get(&inside, || {
            let mut linked = Vec::new();
            for project in around {
                linked
                    .extend(self.links.get(&project.folder, || self.follow_links(project))?.iter().cloned());
            }
            let mut spellings = vec![module.to_owned(), module.replace('_', "-")];
            spellings.dedup();
            for above in folders_above(&inside) {
                for parent in PROJECT_FOLDERS {
                    for name in &spellings {
                        let place = join(above, &join(parent, name));
                        if self.snapshot.has_directory(&place)? {
                            linked.extend(self.at(&place)?.filter(|project| project.is_installable));
                        }
                    }
                }
            }
            Ok(linked)
        })
    }

    /// Every project that can be installed. With [`Search::From`] there are none.
    pub fn everywhere(&self) -> Result<&[Arc<Project>]> {
        let may_hold_projects = |folder: &str| {
            let name = file_name(folder);
            !name.starts_with('.') && !NOT_PROJECT_FOLDERS.split(' ').any(|other| other == name)
        };
        let found = self.everywhere.get_or_init(|| self.search(may_hold_projects, |_| true));
        found.as_deref().map_err(Clone::clone)
    }

    fn follow_links(&self, project: &Project) -> Result<Vec<Arc<Project>>> {
        let mut linked = Vec::new();
        for link in &project.links {
            if !link.contains(['*', '?']) {
                linked.extend(self.at(link)?);
                continue;
            }
            // Each folder on the way to a member matches a start of the pattern.
            let starts = folders_from(link);
            let globs =
                Vec::from_iter(starts.filter_map(|start| Some(paths::glob(start).ok()?.compile_matcher())));
            let is_on_the_way = |folder: &str| globs.iter().any(|glob| glob.is_match(folder));
            linked.extend(
                self.search(is_on_the_way, |folder| globs.first().is_some_and(|it| it.is_match(folder)))?,
            );
        }
        Ok(linked)
    }

    fn search(&self, enter: impl Fn(&str) -> bool, keep: impl Fn(&str) -> bool) -> Result<Vec<Arc<Project>>> {
        let mut files = self.snapshot.files_named(INSTALLABLE, enter)?;
        files.retain(|file| keep(folder_of(&file.path)));
        let mut folders = Vec::from_iter(files.iter().map(|file| folder_of(&file.path)));
        folders.dedup();
        folders.into_iter().filter_map(|folder| self.at(folder).transpose()).collect()
    }

    fn read(&self, folder: &str) -> Result<Option<Project>> {
        const LARGEST_SETTINGS: u64 = 1 << 20;
        let mut present = Vec::new();
        for name in SETTINGS {
            present.extend(self.snapshot.size_of(&join(folder, name))?.map(|size| (*name, size)));
        }
        // In a package, `setup.py` is a module like any other.
        let has_pyproject = present.iter().any(|(name, _)| *name == "pyproject.toml");
        let is_package = || Result::Ok(self.snapshot.entry(&join(folder, "__init__.py"))?.is_some());
        if !folder.is_empty() && (present.is_empty() || (!has_pyproject && is_package()?)) {
            return Ok(None);
        }
        let mut settings = Settings::default();
        for (name, _) in present.iter().filter(|(_, size)| *size <= LARGEST_SETTINGS) {
            if let Some(path) = self.snapshot.real_path(&join(folder, name))? {
                settings.read(name, &self.snapshot.read_text(&path)?.unwrap_or_default());
            }
        }

        let in_repository = |path: &str| {
            let joined = join_normalised(folder, path);
            (!path.starts_with('/') && !is_under(&joined, "..")).then_some(joined)
        };
        let mut roots = vec![Root::new(folder, RootKind::Project)];
        for (package, path) in settings.source_folders.into_iter().chain([(String::new(), "src".to_owned())])
        {
            let Some(path) = in_repository(&path) else { continue };
            let root = Root { folder: path, package, kind: RootKind::Sources };
            if (root.folder != folder || !root.package.is_empty()) && !roots.contains(&root) {
                roots.push(root);
            }
        }
        Ok(Some(Project {
            folder: folder.to_owned(),
            name: settings.name,
            dependencies: settings.dependencies,
            roots,
            links: settings.links.iter().filter_map(|link| in_repository(link)).collect(),
            is_installable: present.iter().any(|(name, _)| INSTALLABLE.contains(name)),
        }))
    }
}
