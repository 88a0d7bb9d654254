//! Where a path leads: to a package, or to a file of the project.
//!
//! A first name is looked for in what the file declares or its globs open, and then among the dependencies of
//! the nearest Cargo.toml, of every kind and platform. Any other name in lower case counts as a package that
//! is yet to be added, unless a glob or a macro could have declared it.

mod modules;
mod outline;
mod package;

use std::sync::Arc;

use super::names::{first_name, is_file, is_own_path};
use super::standard::{is_builtin_crate, is_capitalized, is_primitive_or_tool};
use crate::file_path::{below, join};
use crate::finding::Result;
use crate::git::{File, Snapshot};
use crate::imports::language::Resolve;
use crate::imports::memo::Memo;
use crate::imports::{Depth, Resolution};
use crate::text;
use modules::{CratePosition, End, Module};
pub use outline::Outline;
use outline::{Item, NameUsage};
use package::{CrateDependency, Package, as_identifier};

pub struct Resolver<'a> {
    snapshot: &'a Snapshot<'a>,
    /// By path: the file that is there, with links followed.
    files: Memo<Option<String>>,
    outlines: Memo<Outline>,
    positions: Memo<CratePosition>,
    /// By folder.
    manifests: Memo<Option<serde_json::Value>>,
    packages: Memo<Option<Package>>,
    /// By a package's folder and a name in its code.
    dependencies: Memo<Vec<CrateDependency>>,
    /// By a file and a name that it does not declare.
    origins: Memo<Origins>,
}

/// Where a name that a file does not declare comes from. That may differ between the parts of the file.
#[derive(Default)]
struct Origins {
    /// The project's modules that declare it, and whose names a glob brings in.
    modules: Vec<Module>,
    outside: Outside,
}

/// Whether a name is that of a crate.
#[derive(Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outside {
    #[default]
    No,
    /// It is no dependency, and a macro or a glob may have declared it.
    Perhaps,
    Yes,
}

fn segments(path: &str) -> Vec<&str> {
    path.split("::").collect()
}

/// `path` with another first name.
fn with_start(start: &str, path: &str) -> String {
    [start, &path[first_name(path).len()..]].concat()
}

/// `Vec`, `T`, `u32` and `clippy` are crates only if Cargo.toml says so.
fn may_be_undeclared_crate(name: &str) -> bool {
    !is_capitalized(name) && !is_primitive_or_tool(name) && !is_builtin_crate(name)
}

impl Resolve for Resolver<'_> {
    fn resolve(&self, importer: &str, specifier: &str, depth: Depth) -> Result<Resolution> {
        let mut resolution = Resolution::default();
        if is_file(specifier) {
            let path = self.path_of_file(importer, specifier)?;
            // What a file with another ending imports is not read.
            resolution.is_unknown = path.as_ref().is_none_or(|path| !path.ends_with(".rs"));
            resolution.targets.push(Arc::from_iter(path));
            return Ok(resolution);
        }
        let request = Request { from: &*self.position(importer)?, importer, depth };
        if is_own_path(specifier) {
            self.follow_own(request, specifier, &mut resolution)?;
        } else {
            self.follow_free(request, specifier, &mut resolution)?;
        }
        Ok(resolution)
    }

    fn package_of(&self, importer: &str, specifier: &str) -> Result<String> {
        let from = self.position(importer)?;
        let name = self.extern_crate_called(&from, first_name(specifier))?;
        let name = name.as_deref().unwrap_or(first_name(specifier));
        if let Some(package) = (*from.package).as_ref().filter(|package| package.library_name == name)
            && self.dependencies_of(&from, name)?.is_empty()
        {
            return Ok(package.name.clone());
        }
        Ok(match self.dependencies_of(&from, name)?.first() {
            Some(dependency) => dependency.package.clone(),
            // People ban and allow the standard library, and their own crate, by the module.
            None if is_builtin_crate(name) || is_own_path(name) => {
                Vec::from_iter(specifier.split("::").take(2).filter(|name| *name != "*")).join("::")
            }
            None => name.to_owned(),
        })
    }
}

#[derive(Clone, Copy)]
struct Request<'r> {
    importer: &'r str,
    from: &'r CratePosition,
    depth: Depth,
}

impl<'a> Resolver<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>) -> Self {
        Self {
            snapshot,
            files: Memo::default(),
            outlines: Memo::default(),
            positions: Memo::default(),
            manifests: Memo::default(),
            packages: Memo::default(),
            dependencies: Memo::default(),
            origins: Memo::default(),
        }
    }

    fn existing(&self, path: &str) -> Result<Arc<Option<String>>> {
        self.files.get(path, || {
            let Some(real) = self.snapshot.real_path(path)? else { return Ok(None) };
            Ok(self.snapshot.entry(&real)?.filter(|entry| entry.is_regular()).map(|_| real))
        })
    }

    /// `None` also for a file that is too large.
    fn read(&self, path: &str) -> Result<Option<String>> {
        let Some(path) = (*self.existing(path)?).clone() else { return Ok(None) };
        let Some(entry) = self.snapshot.entry(&path)? else { return Ok(None) };
        let bytes = self.snapshot.read_source_within(&File { path, entry }, Snapshot::MAX_FILE_BYTES)?;
        Ok(bytes.map(|bytes| text::decode(&bytes).into_owned()))
    }

    fn outline(&self, file: &str) -> Result<Arc<Outline>> {
        self.outlines.get(file, || Ok(Outline::of(&self.read(file)?.unwrap_or_default())))
    }

    fn dependencies_of(&self, from: &CratePosition, name: &str) -> Result<Arc<Vec<CrateDependency>>> {
        (*from.package).as_ref().map_or(Ok(Arc::default()), |package| self.dependencies_called(package, name))
    }

    /// `extern crate a as b;` in the root of a crate gives the name `b` to all of its files.
    fn extern_crate_called(&self, from: &CratePosition, name: &str) -> Result<Option<String>> {
        Ok(self.outline_of(&from.root)?.items(&from.root.inside_file, name).iter().find_map(
            |item| match item {
                Item::ExternCrate(real) if real != name => Some(real.clone()),
                _ => None,
            },
        ))
    }

    /// Follows a path that starts with `crate`, `self` or `super`.
    fn follow_own(&self, request: Request, path: &str, resolution: &mut Resolution) -> Result<()> {
        let path = segments(path);
        let (names, start) = self.start_of(request.from, &path)?;
        let absolute =
            ["crate"].into_iter().chain(names.iter().map(String::as_str)).chain(start.rest.iter().copied());
        resolution.own_names.push(Vec::from_iter(absolute).join("::"));
        self.follow_from(request, start, resolution)
    }

    fn follow_from(&self, request: Request, start: End, resolution: &mut Resolution) -> Result<()> {
        let is_above = |module: &Module| request.from.lies_in(module);
        for end in self.descend(start, |module| request.depth == Depth::Files || is_above(module))? {
            if let Some((name, rest)) = end.rest.split_first().filter(|_| is_above(&end.module)) {
                for item in self.outline_of(&end.module)?.items(&end.module.inside_file, name) {
                    // A `pub use` is not followed, since it is how a project offers its own way to a thing.
                    if let Item::PrivateImport(path) | Item::ExternCrate(path) = item
                        && !is_own_path(path)
                    {
                        let path = [&[path.as_str()], rest].concat().join("::");
                        let dependencies = self.dependencies_of(request.from, first_name(&path))?;
                        resolution
                            .own_names
                            .extend(dependencies.iter().map(|it| with_start(&it.package, &path)));
                        resolution.own_names.push(path);
                    }
                }
            }
            if request.depth == Depth::Files {
                resolution.targets.push(self.files_at(&end)?.into());
            }
        }
        Ok(())
    }

    /// Follows a path whose first name the importing file does not declare.
    fn follow_free(&self, request: Request, path: &str, resolution: &mut Resolution) -> Result<()> {
        let name = first_name(path);
        let origins = self.origins_of(request, name)?;
        for module in &origins.modules {
            if let Some(below_root) = below(&module.folder, &request.from.root.folder) {
                let names =
                    ["crate"].into_iter().chain(below_root.split('/').filter(|name| !name.is_empty()));
                resolution.own_names.push(Vec::from_iter(names.chain([path])).join("::"));
            }
            self.follow_from(request, End { module: module.clone(), rest: &segments(path) }, resolution)?;
        }
        match self.extern_crate_called(request.from, name)? {
            Some(real) if real == "crate" => self.follow_own(request, &with_start(&real, path), resolution),
            Some(real) => {
                let path = with_start(&real, path);
                self.follow_crate(request, &path, Outside::Yes, resolution)?;
                if !resolution.is_package {
                    resolution.own_names.push(path);
                } else if !resolution.is_renamed {
                    resolution.packages.push(path);
                    resolution.is_renamed = true;
                }
                Ok(())
            }
            None if origins.outside == Outside::No => {
                resolution.is_shadowed = true;
                Ok(())
            }
            None => self.follow_crate(request, path, origins.outside, resolution),
        }
    }

    fn follow_crate(
        &self,
        request: Request,
        path: &str,
        outside: Outside,
        resolution: &mut Resolution,
    ) -> Result<()> {
        let name = first_name(path);
        let dependencies = self.dependencies_of(request.from, name)?;
        let mut folders =
            Vec::from_iter(dependencies.iter().filter_map(|dependency| dependency.folder.clone()));
        if dependencies.iter().any(|dependency| as_identifier(&dependency.package) != name) {
            resolution
                .packages
                .extend(dependencies.iter().map(|dependency| with_start(&dependency.package, path)));
            resolution.is_renamed = true;
        }
        match &*request.from.package {
            _ if !dependencies.is_empty() => resolution.is_package = true,
            _ if is_builtin_crate(name) => {}
            Some(package) if package.library_name == name => {
                resolution.own_names.push(with_start("crate", path));
                folders.push(package.folder.clone());
            }
            Some(package) if outside == Outside::Yes => {
                resolution.is_package = true;
                folders.extend(self.member_called(package, name)?);
            }
            Some(_) => {}
            None => {
                (resolution.is_package, resolution.is_unknown) =
                    (outside == Outside::Yes, outside != Outside::Yes)
            }
        }
        for folder in folders.iter().filter(|_| request.depth == Depth::Files) {
            let library = (*self.package_in(folder)?).as_ref().map(|package| package.library_file.clone());
            let library = library.unwrap_or_else(|| join(folder, "src/lib.rs"));
            let Some(library) = self.snapshot.real_path(&library)? else {
                resolution.targets.push(Arc::default());
                continue;
            };
            let path = segments(path);
            for end in self.descend(End { module: Module::beside(&library), rest: &path[1..] }, |_| true)? {
                resolution.targets.push(self.files_at(&end)?.into());
            }
        }
        Ok(())
    }

    fn origins_of(&self, Request { importer, from, .. }: Request, name: &str) -> Result<Arc<Origins>> {
        self.origins.get(&format!("{importer}:{name}"), || {
            let package = (*from.package).as_ref();
            let is_crate = is_builtin_crate(name)
                || package.is_some_and(|package| package.library_name == name)
                || !self.dependencies_of(from, name)?.is_empty();
            let mut origins = Origins::default();
            if name == "std" || is_capitalized(name) || is_primitive_or_tool(name) {
                origins.outside = if is_crate { Outside::Yes } else { Outside::No };
                return Ok(origins);
            }
            let (outline, plain) = (self.outline(importer)?, [NameUsage::default()]);
            for usage in outline.free_names.get(name).map_or(&plain[..], Vec::as_slice) {
                let mut modules = self.declared_behind(from, &usage.globs, name)?;
                let looks_in_root =
                    package.is_some_and(|package| package.is_edition_2015) && usage.starts_at_root;
                if looks_in_root {
                    modules.extend(self.declared_behind(from, &["crate".to_owned()], name)?);
                }
                let has_foreign_globs = usage.globs.iter().any(|module| !is_own_path(module));
                let outside = if !modules.is_empty() {
                    Outside::No
                } else if is_crate {
                    Outside::Yes
                } else if package.is_some() && (usage.may_be_declared || has_foreign_globs) {
                    Outside::No
                } else if usage.may_be_declared || usage.may_be_generated || !usage.globs.is_empty() {
                    Outside::Perhaps
                } else {
                    Outside::Yes
                };
                origins.outside = origins.outside.max(outside);
                modules.retain(|module| !origins.modules.contains(module));
                origins.modules.extend(modules);
            }
            Ok(origins)
        })
    }

    /// The project's modules that declare `name`, among those that `globs` open, directly or through more globs.
    fn declared_behind(&self, from: &CratePosition, globs: &[String], name: &str) -> Result<Vec<Module>> {
        /// A crate that passes on all of its modules with globs must not make one import cost a read of them all.
        const MOST_MODULES: usize = 32;
        let (mut opened, mut found) = (Vec::new(), Vec::new());
        self.open_globs(from, globs, &mut opened)?;
        let direct = opened.len();
        let mut index = 0;
        while let Some(module) = opened.get(index).filter(|_| index < direct + MOST_MODULES).cloned() {
            index += 1;
            let outline = self.outline_of(&module)?;
            let items = outline.items(&module.inside_file, name);
            // `use log;` and `use log::log;` both leave `log::info` in the crate.
            let imports_from_crate =
                items.iter().filter_map(Item::imported).any(|path| first_name(path) == name);
            let hides_crate = |item: &Item| match item {
                Item::InlineModule | Item::FileModule(_) => true,
                Item::PrivateImport(_) if !from.lies_in(&module) => false,
                Item::PrivateImport(_) | Item::PublicImport(_) | Item::ExternCrate(_) => !imports_from_crate,
                Item::Other => false,
            };
            if items.iter().any(hides_crate) {
                found.push(module);
            } else if let Some((file, contents)) =
                module.file.as_ref().zip(outline.contents(&module.inside_file))
            {
                self.open_globs(&*self.position(file)?, &contents.globs, &mut opened)?;
            }
        }
        Ok(found)
    }

    fn open_globs(&self, from: &CratePosition, globs: &[String], opened: &mut Vec<Module>) -> Result<()> {
        for glob in globs.iter().filter(|glob| is_own_path(glob)) {
            let path = segments(glob);
            for end in self.descend(self.start_of(from, &path)?.1, |_| true)? {
                if end.rest.is_empty() && !opened.contains(&end.module) {
                    opened.push(end.module);
                }
            }
        }
        Ok(())
    }
}
