//! The paths that a file writes, and the names that it declares.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// Indexes `Syntax::scopes`. The file itself is scope 0.
pub type ScopeId = usize;
/// Indexes `Syntax::paths`.
pub type PathId = usize;

#[derive(Default)]
pub struct Syntax<'s> {
    pub scopes: Vec<LexicalScope<'s>>,
    pub paths: Vec<Path<'s>>,
    pub lone_names: Vec<LoneName<'s>>,
    /// The names that are a macro's first argument. Even inside a function, `new!(a, 1)` may declare `mod a`.
    pub macro_subjects: HashSet<&'s str>,
}

/// A module or a block.
#[derive(Default)]
pub struct LexicalScope<'s> {
    pub parent: Option<ScopeId>,
    /// The module that it is, or that it lies in.
    pub module: ScopeId,
    /// For a module, its path from the file, such as `self::tests`.
    pub name: String,
    /// For a module, the folder of its submodules, as a file specifier.
    pub folder: String,
    pub names: HashMap<&'s str, Vec<Declaration>>,
    pub globs: Vec<Glob>,
    /// Whether a macro is called among a module's items, where it may declare anything.
    pub calls_macros: bool,
}

pub struct Declaration {
    pub item: Item,
    pub is_public: bool,
    /// Whether it stands under a `#[cfg]` or in a macro, so that some builds lack it.
    pub is_conditional: bool,
}

pub enum Item {
    InlineModule(ScopeId),
    /// `mod a;`, with its `#[path]` attributes.
    FileModule(Vec<PathId>),
    Import(PathId),
    Type,
    /// A function, a constant or a macro. No path goes on from one.
    Value,
}

pub struct Glob {
    pub path: PathId,
    pub is_public: bool,
}

pub struct Path<'s> {
    /// In a group, only the part after the brace.
    pub span: Range<usize>,
    /// Without `r#`, and without a final `self` or `*`.
    pub segments: Vec<&'s str>,
    pub role: Role,
    pub start: Start,
    pub scope: ScopeId,
    /// In a macro or an attribute, what looks like a path may mean anything.
    pub is_in_macro: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Role {
    Use,
    Glob,
    ExternCrate,
    /// In an expression, a type, a pattern or an attribute.
    Code,
    /// A file specifier, from `#[path]` or `include!`. It starts with `.` for the folder of the importing
    /// file, [`MODULE_FOLDER`], [`PACKAGE_FOLDER`] or `/`.
    File(String),
    /// An `include!` whose argument a macro makes.
    ComputedFile,
}

/// The folder that holds the submodules of the importing file.
pub const MODULE_FOLDER: &str = "self";
pub const PACKAGE_FOLDER: &str = "$CARGO_MANIFEST_DIR";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Start {
    Name,
    /// A leading `::`, or `extern crate`.
    Global,
    /// `::` after `>`. It leads in `impl<T> ::a::B for T`, and does not in `<T>::a::B`.
    AfterAngle,
}

/// A name that stands alone and is called or capitalized, so that a glob may have brought it in.
pub struct LoneName<'s> {
    pub name: &'s str,
    pub span: Range<usize>,
    pub scope: ScopeId,
}

impl Syntax<'_> {
    /// `scope` and the blocks around it, up to its module. Names outside the module are not in scope.
    pub fn scopes_around(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&id| {
            self.scopes[id].parent.filter(|_| self.scopes[id].module != id)
        })
    }

    pub fn lies_in(&self, inner: ScopeId, outer: ScopeId) -> bool {
        std::iter::successors(Some(inner), |&id| self.scopes[id].parent).any(|id| id == outer)
    }
}
