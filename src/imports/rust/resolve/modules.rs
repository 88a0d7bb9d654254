//! A crate's tree of modules, as files.

use std::sync::Arc;

use super::Resolver;
use super::outline::{Item, Outline};
use super::package::Package;
use crate::file_path::{file_name, folder_of, folders_above, is_within, join};
use crate::finding::Result;
use crate::imports::language::in_checkout;
use crate::imports::rust::standard::is_capitalized;
use crate::imports::rust::syntax::{MODULE_FOLDER, PACKAGE_FOLDER};

/// The folders of a package in which Cargo takes each file for the root of a crate.
const TARGET_FOLDERS: [&str; 4] = ["src/bin", "tests", "examples", "benches"];

#[derive(Clone, PartialEq)]
pub struct Module {
    /// Where its submodules lie.
    pub folder: String,
    /// The file that holds it, if that exists.
    pub file: Option<String>,
    /// Its path from that file: `self`, or `self::a` for an inline module.
    pub inside_file: String,
}

/// Where a file stands in its crate.
pub struct CratePosition {
    pub package: Arc<Option<Package>>,
    pub root: Module,
    /// The names that lead from the root to the file.
    pub names: Vec<String>,
    pub module: Module,
}

/// Where a path ends.
pub struct End<'p> {
    /// The last module that it reaches.
    pub module: Module,
    /// The segments after that.
    pub rest: &'p [&'p str],
}

impl CratePosition {
    /// If so, the file sees the module's private imports.
    pub fn lies_in(&self, module: &Module) -> bool {
        is_within(&self.module.folder, &module.folder)
    }
}

impl Module {
    fn new(folder: &str, file: Option<String>) -> Self {
        Self { folder: folder.to_owned(), file, inside_file: "self".to_owned() }
    }

    /// The root of a crate, or a module with a `#[path]`. The submodules of either lie beside its file.
    pub fn beside(file: &str) -> Self {
        Self::new(folder_of(file), Some(file.to_owned()))
    }

    /// `a.rs` and `a/mod.rs` are one module, so the zone or the root `a/` holds both.
    pub fn spellings(&self) -> Vec<String> {
        let in_folder = join(&self.folder, "mod.rs");
        match &self.file {
            Some(file) if file.strip_suffix(".rs") == Some(&self.folder) => vec![file.clone(), in_folder],
            Some(file) => vec![file.clone()],
            None if self.folder.is_empty() => vec![in_folder],
            None => vec![format!("{}.rs", self.folder), in_folder],
        }
    }
}

impl Resolver<'_> {
    pub(super) fn position(&self, file: &str) -> Result<Arc<CratePosition>> {
        self.positions.get(file, || {
            let package = self.package_around(file)?;
            let (folder, mut roots) = self.crate_roots_for(file, (*package).as_ref())?;
            if roots.iter().any(|root| root == file) {
                let module = Module::beside(file);
                return Ok(CratePosition { package, root: module.clone(), names: Vec::new(), module });
            }
            let own_folder = file.strip_suffix("/mod.rs").or(file.strip_suffix(".rs")).unwrap_or(file);
            let below_root = own_folder.strip_prefix(&folder).unwrap_or_default().split('/');
            let names = Vec::from_iter(below_root.filter(|name| !name.is_empty()).map(str::to_owned));
            // A library and a program may share a folder.
            while roots.len() > 1 && !self.declares(&roots[0], names.first())? {
                roots.remove(0);
            }
            let root = Module::new(&folder, roots.into_iter().next());
            Ok(CratePosition { package, root, names, module: Module::new(own_folder, Some(file.to_owned())) })
        })
    }

    fn declares(&self, file: &str, name: Option<&String>) -> Result<bool> {
        let outline = self.outline(file)?;
        let items =
            outline.modules.get("self").zip(name).and_then(|(contents, name)| contents.items.get(name));
        Ok(items.into_iter().flatten().any(|item| matches!(item, Item::FileModule(_) | Item::InlineModule)))
    }

    /// The nearest folder at or above `file` in which crates begin, and their root files.
    fn crate_roots_for(&self, file: &str, package: Option<&Package>) -> Result<(String, Vec<String>)> {
        for folder in folders_above(file) {
            let is_one_of = |folder: &str, names: &[&str]| match package {
                Some(package) => names.iter().any(|name| join(&package.folder, name) == folder),
                None => false,
            };
            let is_source = is_one_of(folder, &["src"]) || (package.is_none() && file_name(folder) == "src");
            let holds_targets = is_one_of(folder, &TARGET_FOLDERS);
            let named = package.iter().flat_map(|package| &package.crate_roots);
            let mut candidates = Vec::from_iter(named.filter(|root| folder_of(root) == folder).cloned());
            // Elsewhere in `src`, a main.rs is a module like any other.
            let is_below_source =
                package.is_some_and(|package| folder.starts_with(&(join(&package.folder, "src") + "/")));
            if !is_below_source || holds_targets || is_one_of(folder_of(folder), &TARGET_FOLDERS) {
                candidates.extend(["lib.rs", "main.rs"].map(|name| join(folder, name)));
            }
            let mut roots = Vec::new();
            for candidate in candidates {
                if !roots.contains(&candidate) && self.existing(&candidate)?.is_some() {
                    roots.push(candidate);
                }
            }
            let is_top = package.is_some_and(|package| package.folder == folder);
            let has_main = roots.iter().any(|root| root.ends_with("/main.rs"));
            let is_target = (holds_targets && !has_main) || (is_top && file == join(folder, "build.rs"));
            if is_target && folder_of(file) == folder {
                roots.push(file.to_owned());
            }
            if is_source || holds_targets || is_top || !roots.is_empty() {
                return Ok((folder.to_owned(), roots));
            }
        }
        Ok((folder_of(file).to_owned(), vec![file.to_owned()]))
    }

    /// The module whose submodules lie in `folder`.
    fn module_at(&self, folder: &str) -> Result<Module> {
        let mut module = Module::new(folder, None);
        for path in module.spellings() {
            module.file = (*self.existing(&path)?).clone();
            if module.file.is_some() {
                break;
            }
        }
        Ok(module)
    }

    /// For a path that starts with `crate`, `self` or `super`: the names that lead from the crate's root to
    /// the module that those words stand for, that module, and the segments after them.
    pub(super) fn start_of<'p, 'f>(
        &self,
        from: &'f CratePosition,
        path: &'p [&'p str],
    ) -> Result<(&'f [String], End<'p>)> {
        let (keywords, rest) = path
            .split_at(path.iter().take_while(|name| matches!(**name, "crate" | "self" | "super")).count());
        let levels_up = keywords.iter().filter(|name| **name == "super").count();
        let length =
            if keywords.first() == Some(&"crate") { 0 } else { from.names.len().saturating_sub(levels_up) };
        let names = &from.names[..length];
        let module = if length == from.names.len() {
            from.module.clone()
        } else if length == 0 {
            from.root.clone()
        } else {
            self.module_at(&join(&from.root.folder, &names.join("/")))?
        };
        Ok((names, End { module, rest }))
    }

    pub(super) fn outline_of(&self, module: &Module) -> Result<Arc<Outline>> {
        module.file.as_ref().map_or(Ok(Arc::default()), |file| self.outline(file))
    }

    /// The submodules of this name. There are several if `#[path]` differs between builds.
    pub(super) fn submodules(&self, module: &Module, name: &str) -> Result<Vec<Module>> {
        let usual = self.module_at(&join(&module.folder, name))?;
        if usual.file.is_some() {
            return Ok(vec![usual]);
        }
        let mut found = Vec::new();
        if is_capitalized(name) {
            return Ok(found);
        }
        let outline = self.outline_of(module)?;
        for item in outline.items(&module.inside_file, name) {
            match (item, &module.file) {
                (Item::InlineModule, _) => found.push(Module {
                    file: module.file.clone(),
                    inside_file: format!("{}::{name}", module.inside_file),
                    ..usual.clone()
                }),
                (Item::FileModule(specifiers), Some(file)) if !specifiers.is_empty() => {
                    for specifier in specifiers {
                        found.extend(self.path_of_file(file, specifier)?.as_deref().map(Module::beside));
                    }
                }
                // A file that was itself loaded with `#[path]` has its submodules beside it.
                (Item::FileModule(_), file) => {
                    let beside =
                        self.module_at(&join(folder_of(file.as_deref().unwrap_or_default()), name))?;
                    let is_there = beside.file.is_some() && module.inside_file == "self";
                    found.push(if is_there { beside } else { usual.clone() });
                }
                _ => {}
            }
        }
        found.dedup();
        if outline.items(&module.inside_file, name).is_empty()
            && self.snapshot.has_directory(&usual.folder)?
        {
            found.push(usual);
        }
        Ok(found)
    }

    /// Follows a path down through modules, but not into those that `enter` refuses.
    pub(super) fn descend<'p>(
        &self,
        start: End<'p>,
        enter: impl Fn(&Module) -> bool,
    ) -> Result<Vec<End<'p>>> {
        /// Modules that name one another with `#[path]` could double the ways at each segment.
        const MOST_STEPS: usize = 1024;
        let (mut waiting, mut ends) = (vec![start], Vec::new());
        for _ in 0..MOST_STEPS {
            let Some(end) = waiting.pop() else { break };
            if !enter(&end.module) {
                continue;
            }
            let below = match end.rest.first() {
                Some(&name) if name != "*" => self.submodules(&end.module, name)?,
                _ => Vec::new(),
            };
            if below.is_empty() {
                ends.push(end);
            } else {
                waiting.extend(below.into_iter().map(|module| End { module, rest: &end.rest[1..] }));
            }
        }
        ends.extend(waiting);
        Ok(ends)
    }

    /// The paths that the file at the end of a path has, or would have if it existed.
    pub(super) fn files_at(&self, End { module, rest }: &End) -> Result<Vec<String>> {
        let missing = Vec::from_iter(rest.iter().take_while(|name| !is_capitalized(name) && **name != "*"));
        let Some(&&first) = missing.first() else { return Ok(module.spellings()) };
        let outline = self.outline_of(module)?;
        let has_globs =
            outline.contents(&module.inside_file).is_some_and(|contents| !contents.globs.is_empty());
        if !outline.items(&module.inside_file, first).is_empty() || (has_globs && rest.len() == 1) {
            return Ok(module.spellings());
        }
        // A macro or a glob may have declared the name in the module itself.
        let (mut files, mut folder) = (module.spellings(), module.folder.clone());
        for name in missing {
            folder = join(&folder, name);
            files.extend(Module::new(&folder, None).spellings());
        }
        Ok(files)
    }

    /// Where a file specifier leads. `None` means outside the repository.
    pub(super) fn path_of_file(&self, importer: &str, specifier: &str) -> Result<Option<String>> {
        let position = self.position(importer)?;
        let specifier = specifier.replace('\\', "/");
        let (folder, path) = match specifier.split_once('/').unwrap_or_default() {
            (MODULE_FOLDER, path) => (position.module.folder.as_str(), path),
            (PACKAGE_FOLDER, path) => {
                ((*position.package).as_ref().map_or("", |package| &package.folder), path)
            }
            ("", _) => {
                let Some(inside) = in_checkout(self.snapshot, &specifier) else { return Ok(None) };
                ("", inside)
            }
            _ => (folder_of(importer), specifier.as_str()),
        };
        self.snapshot.real_path(format!("{folder}/{path}").trim_start_matches('/'))
    }
}
