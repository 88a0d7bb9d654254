//! Where an import path leads: to the importer's own module, to one that go.work or a `replace` puts in the
//! repository, or to a download.

use std::sync::Arc;

use super::names;
use crate::ecosystem::go::module_file::ModuleFile;
use crate::file_path::{folder_of, folders_from, is_under, join, join_normalised, normalise};
use crate::finding::{Code, Result};
use crate::git::Snapshot;
use crate::imports::language::{Resolve, in_checkout};
use crate::imports::memo::Memo;
use crate::imports::{Depth, Resolution};
use crate::law::document;

pub struct Resolver<'a> {
    snapshot: &'a Snapshot<'a>,
    /// By the folder of an importer. Empty where there is no go.mod.
    modules: Memo<Vec<Module>>,
    /// By path.
    module_files: Memo<Option<ModuleFile>>,
    /// By folder: the files of the package there.
    packages: Memo<Vec<String>>,
}

struct Module {
    path: String,
    source: Source,
}

enum Source {
    /// The importer's own module, in this folder.
    Own(String),
    Folder(String),
    /// A `replace` names this other module.
    Renamed(String),
    Download,
}

impl Resolve for Resolver<'_> {
    fn resolve(&self, importer: &str, specifier: &str, _depth: Depth) -> Result<Resolution> {
        let folder = folder_of(importer);
        let mut resolution = Resolution::default();
        if names::is_relative(specifier) {
            resolution.targets.push(self.files_or_folder(&join_normalised(folder, specifier))?.into());
            return Ok(resolution);
        }
        let modules = self.modules_for(folder)?;
        let longest = provider(&modules, specifier).map_or(0, |module| module.path.len());
        let is_standard = names::is_standard(specifier);
        let mut is_own = false;
        for module in modules.iter().filter(|module| is_under(specifier, &module.path)) {
            let below = &specifier[module.path.len()..];
            match &module.source {
                Source::Own(root) | Source::Folder(root) => {
                    // Go takes a package from whichever module has it. One that does not exist yet is
                    // expected in the module with the longest name.
                    let package = join_normalised(root, &format!(".{below}"));
                    let is_expected = module.path.len() == longest && !is_standard;
                    if is_expected || !self.files(&package)?.is_empty() {
                        resolution.targets.push(self.files_or_folder(&package)?.into());
                    }
                    is_own |= is_expected && matches!(module.source, Source::Own(_));
                }
                Source::Renamed(other) => resolution.packages.push(format!("{other}{below}")),
                Source::Download => {}
            }
        }
        resolution.is_package = !is_own;
        // A path that can be downloaded starts with a host's name.
        let has_host = specifier.split('/').next().is_some_and(|first| first.contains('.'));
        resolution.is_unknown = !is_standard && longest == 0 && (modules.is_empty() || !has_host);
        Ok(resolution)
    }

    fn package_of(&self, importer: &str, specifier: &str) -> Result<String> {
        let modules = self.modules_for(folder_of(importer))?;
        let module = provider(&modules, specifier).filter(|module| !matches!(module.source, Source::Own(_)));
        Ok(module.map_or(specifier, |module| &module.path).to_owned())
    }
}

impl<'a> Resolver<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>) -> Self {
        Self { snapshot, modules: Memo::default(), module_files: Memo::default(), packages: Memo::default() }
    }

    /// A build may turn go.work off, so both what it says and what go.mod says count.
    fn modules_for(&self, folder: &str) -> Result<Arc<Vec<Module>>> {
        self.modules.get(folder, || {
            let mut modules = Vec::new();
            let Some(own_root) = self.nearest_folder_with("go.mod", folder)? else { return Ok(modules) };
            self.add_modules(&own_root, "go.mod", Source::Own, &mut modules)?;
            if let Some(work_root) = self.nearest_folder_with("go.work", folder)? {
                self.add_modules(&work_root, "go.work", Source::Folder, &mut modules)?;
                let work = self.module_file(&join(&work_root, "go.work"))?;
                for member in
                    work.iter().flat_map(|work| &work.used).map(|used| join_normalised(&work_root, used))
                {
                    if member != own_root {
                        self.add_modules(&member, "go.mod", Source::Folder, &mut modules)?;
                    }
                }
            }
            Ok(modules)
        })
    }

    /// Adds the modules that the file `name` in `root` declares, requires or replaces.
    fn add_modules(
        &self,
        root: &str,
        name: &str,
        declared_as: fn(String) -> Source,
        modules: &mut Vec<Module>,
    ) -> Result<()> {
        let file = self.module_file(&join(root, name))?;
        let Some(file) = &*file else { return Ok(()) };
        let mut add = |path: &String, source| modules.push(Module { path: path.clone(), source });
        if let Some(path) = &file.module {
            add(path, declared_as(root.to_owned()));
        }
        for path in &file.required {
            add(path, Source::Download);
        }
        for (old, new) in &file.replaced {
            if names::is_relative(new) || new.starts_with('/') {
                add(old, Source::Folder(self.folder_named(root, new)));
            } else {
                add(old, Source::Renamed(new.clone()));
            }
        }
        Ok(())
    }

    /// An absolute path outside this checkout becomes `..`, which is outside the repository too.
    fn folder_named(&self, from: &str, written: &str) -> String {
        if !written.starts_with('/') {
            return join_normalised(from, written);
        }
        in_checkout(self.snapshot, written).map_or("..".to_owned(), normalise)
    }

    fn nearest_folder_with(&self, name: &str, from: &str) -> Result<Option<String>> {
        for folder in folders_from(from) {
            if self.module_file(&join(folder, name))?.is_some() {
                return Ok(Some(folder.to_owned()));
            }
        }
        Ok(None)
    }

    fn module_file(&self, path: &str) -> Result<Arc<Option<ModuleFile>>> {
        self.module_files.get(path, || {
            let Some(real) = self.snapshot.real_path(path)? else { return Ok(None) };
            Ok(document::read(self.snapshot, &real, Code::ParseError)?.as_deref().map(ModuleFile::parse))
        })
    }

    /// The files that importing the package in `folder` compiles, under any build constraint.
    fn files(&self, folder: &str) -> Result<Arc<Vec<String>>> {
        self.packages.get(folder, || {
            let Some(real) = self.snapshot.real_path(folder)? else { return Ok(Vec::new()) };
            let is_compiled = |path: &str| path.ends_with(".go") && !path.ends_with("_test.go");
            let mut paths = Vec::new();
            for file in self.snapshot.files_in(&real)?.iter().filter(|file| is_compiled(&file.path)) {
                paths.extend(self.snapshot.real_path(&file.path)?);
            }
            Ok(paths)
        })
    }

    /// A package is one target, whichever of its files a zone or a root names.
    fn files_or_folder(&self, folder: &str) -> Result<Vec<String>> {
        let files = self.files(folder)?;
        if files.is_empty() {
            Ok(Vec::from_iter(self.snapshot.real_path(folder)?))
        } else {
            Ok(files.to_vec())
        }
    }
}

/// The module with the longest name that `specifier` starts with.
fn provider<'m>(modules: &'m [Module], specifier: &str) -> Option<&'m Module> {
    let candidates = modules.iter().filter(|module| is_under(specifier, &module.path));
    candidates.min_by_key(|module| std::cmp::Reverse(module.path.len()))
}
