//! What the resolver needs to know of a source file.

use std::collections::HashMap;

use crate::imports::rust::meaning::{FreeName, PathMeanings, Referent};
use crate::imports::rust::names::first_name;
use crate::imports::rust::syntax::{self, Role, Start, Syntax};
use crate::imports::rust::{reader, standard};

#[derive(Default)]
pub struct Outline {
    /// By their path from the file: `self`, `self::tests`.
    pub modules: HashMap<String, Contents>,
    /// The names that start a path and that the file does not declare, each with its different uses.
    pub free_names: HashMap<String, Vec<NameUsage>>,
}

#[derive(Default)]
pub struct Contents {
    pub items: HashMap<String, Vec<Item>>,
    /// The modules that its globs open.
    pub globs: Vec<String>,
}

pub enum Item {
    InlineModule,
    /// With the file specifiers of its `#[path]` attributes.
    FileModule(Vec<String>),
    ExternCrate(String),
    /// A `use` without `pub`, which the modules below see all the same.
    PrivateImport(String),
    PublicImport(String),
    Other,
}

#[derive(Default, PartialEq)]
pub struct NameUsage {
    /// The modules that the globs in scope open.
    pub globs: Vec<String>,
    /// Whether the 2015 edition looks for it in the crate's root.
    pub starts_at_root: bool,
    pub may_be_declared: bool,
    /// Whether a macro may have declared the name, or may give the path a meaning of its own.
    pub may_be_generated: bool,
}

impl Item {
    pub fn imported(&self) -> Option<&str> {
        match self {
            Self::ExternCrate(path) | Self::PrivateImport(path) | Self::PublicImport(path) => Some(path),
            Self::InlineModule | Self::FileModule(_) | Self::Other => None,
        }
    }
}

impl Outline {
    pub fn of(source: &str) -> Self {
        let mut outline = Self::default();
        let Some(syntax) = reader::read(source) else { return outline };
        let mut meanings = PathMeanings::new(&syntax);
        for (_, scope) in syntax.scopes.iter().enumerate().filter(|(id, scope)| scope.module == *id) {
            let contents = outline.modules.entry(scope.name.clone()).or_default();
            for (&name, declarations) in &scope.names {
                let items = declarations.iter().flat_map(|it| items(&syntax, &mut meanings, it));
                contents.items.entry(name.to_owned()).or_default().extend(items);
            }
            for glob in &scope.globs {
                contents
                    .globs
                    .extend(meanings.of(glob.path).iter().filter_map(|it| specifier(&syntax, &it.place)));
            }
        }
        let type_names = type_names(&syntax);
        for id in 0..syntax.paths.len() {
            for meaning in meanings.of(id).iter() {
                let Referent::Free(path, free) = &meaning.place else { continue };
                let name = first_name(path);
                if free.path != id || name == "std" || standard::is_capitalized(name) {
                    continue;
                }
                let usages = outline.free_names.entry(name.to_owned()).or_default();
                let usage = NameUsage::of(&syntax, name, free, &type_names);
                if !usages.contains(&usage) {
                    usages.push(usage);
                }
            }
        }
        outline
    }

    /// `module` is its path from this file: `self`, or `self::a` for an inline module.
    pub fn contents(&self, module: &str) -> Option<&Contents> {
        self.modules.get(module)
    }

    pub fn items(&self, module: &str, name: &str) -> &[Item] {
        self.contents(module).and_then(|contents| contents.items.get(name)).map_or(&[], Vec::as_slice)
    }
}

fn specifier(syntax: &Syntax, place: &Referent) -> Option<String> {
    match place {
        Referent::Module(id) => Some(syntax.scopes[*id].name.clone()),
        _ => place.specifier().map(str::to_owned),
    }
}

fn items(syntax: &Syntax, meanings: &mut PathMeanings, declaration: &syntax::Declaration) -> Vec<Item> {
    match &declaration.item {
        syntax::Item::InlineModule(_) => vec![Item::InlineModule],
        syntax::Item::FileModule(files) => {
            let files = files.iter().filter_map(|&id| match &syntax.paths[id].role {
                Role::File(specifier) => Some(specifier.clone()),
                _ => None,
            });
            vec![Item::FileModule(files.collect())]
        }
        &syntax::Item::Import(id) => {
            let item = |place| match specifier(syntax, place) {
                Some(path) if syntax.paths[id].role == Role::ExternCrate => Item::ExternCrate(path),
                Some(path) if declaration.is_public => Item::PublicImport(path),
                Some(path) => Item::PrivateImport(path),
                None => Item::Other,
            };
            meanings.of(id).iter().map(|meaning| item(&meaning.place)).collect()
        }
        syntax::Item::Type | syntax::Item::Value => vec![Item::Other],
    }
}

/// The types that the file declares, in lower case and in order.
fn type_names(syntax: &Syntax) -> Vec<String> {
    let declared = syntax.scopes.iter().flat_map(|scope| &scope.names);
    let types = declared.filter(|(_, all)| all.iter().any(|it| matches!(it.item, syntax::Item::Type)));
    let mut names = Vec::from_iter(types.map(|(name, _)| name.to_lowercase()));
    names.sort_unstable();
    names
}

impl NameUsage {
    fn of(syntax: &Syntax, name: &str, free: &FreeName, type_names: &[String]) -> Self {
        let path = &syntax.paths[free.path];
        let calls_macros = syntax.scopes_around(path.scope).any(|scope| syntax.scopes[scope].calls_macros);
        // A derive names the module that it makes after its type: `my_query` or `my_query_builder` for `MyQuery`.
        let mut ends = name.match_indices('_').map(|(end, _)| end).chain([name.len()]).take(8);
        let is_named_after_type =
            ends.any(|end| type_names.binary_search(&name[..end].replace('_', "")).is_ok());
        Self {
            globs: free.globs.iter().map(|(_, module)| module.clone()).collect(),
            starts_at_root: path.role != Role::ExternCrate
                && (path.role != Role::Code || path.start == Start::Global),
            may_be_declared: free.may_be_declared,
            may_be_generated: path.is_in_macro
                || path.start == Start::AfterAngle
                || syntax.macro_subjects.contains(name)
                || (path.start == Start::Name && (calls_macros || is_named_after_type)),
        }
    }
}
