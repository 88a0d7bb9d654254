//! What Gantry must know of a language to hold its imports to a contract.

use std::borrow::Cow;
use std::sync::Arc;

use super::js::script::isolate::Parsers;
use super::site::{Site, Wanted};
use crate::file_path::below;
use crate::finding::Result;
use crate::git::Snapshot;
use crate::law::module_entry::LanguageName;

pub trait Language: Sync {
    fn name(&self) -> LanguageName;

    /// The endings of its files, in lower case and without the dot.
    fn endings(&self) -> &'static [&'static str];

    /// The ending that a script would have, if one of the words of its `#!` line is this `program`.
    fn ending_for_interpreter(&self, _program: &str) -> Option<&'static str> {
        None
    }

    /// The names of the files that say where imports lead, such as `go.mod`.
    fn resolver_settings(&self) -> &'static [&'static str];

    /// A quick filter. For each real site it gives one with the same specifier, or one that is
    /// [unreadable](super::Specifier::Unreadable). It may give more. It depends on nothing but its arguments.
    fn suspects<'s>(&self, source: &'s str, ending: &str) -> Vec<Site<'s>>;

    /// At least the real sites whose specifier is `wanted`, in order. It is called only where a suspect is
    /// wanted. In a file that cannot be parsed, the suspects stand.
    fn sites<'s>(
        &self,
        source: &'s str,
        ending: &str,
        wanted: &Wanted,
        parsers: &Parsers,
    ) -> Result<Vec<Site<'s>>>;

    /// Making one costs nothing, since it reads settings only when an import needs them.
    fn resolver<'a>(&self, snapshot: &'a Snapshot<'a>, search: &Search) -> Box<dyn Resolve + 'a>;

    /// Whether the module comes with the language, so that an allowlist need not name it.
    fn is_builtin(&self, specifier: &str) -> bool;

    /// Whether the specifier means something else in each file, as `./view` does.
    fn is_relative(&self, specifier: &str) -> bool;

    /// The one spelling in which specifiers and list entries are compared, with `/` between a module and
    /// what lies below it. Wildcards stay as they are.
    fn comparable<'n>(&self, name: &'n str) -> Cow<'n, str>;

    /// A second spelling of a comparable name, which an entry with a wildcard or a `/` may match too.
    fn other_spelling(&self, _name: &str) -> Option<String> {
        None
    }

    /// The plain name of the package that an entry names by its registry, as `npm:lodash` does.
    fn package_in_registry(&self, _entry: &str) -> Option<String> {
        None
    }

    /// The parts of a specifier that takes one name out of a module. The names of one statement share a span.
    fn member<'s>(&self, _specifier: &'s str) -> Option<Member<'s>> {
        None
    }

    /// Whether code can reach below a module that it has imported, without another import.
    fn has_attributes(&self) -> bool {
        false
    }

    /// The `wanted` places where it does so, each as a [member](Language::member), such as `os.system` after
    /// `import os`. Only the imports that `is_followed` accepts are looked at.
    fn attributes(
        &self,
        _source: &str,
        _is_followed: &dyn Fn(&str) -> bool,
        _: &Wanted,
    ) -> Result<Vec<Site<'static>>> {
        Ok(Vec::new())
    }

    /// The files that would make the specifier one of the project's own, from a folder above the importer.
    fn files_that_may_define(&self, _specifier: &str) -> Vec<String> {
        Vec::new()
    }
}

/// For Python's `from os import path`, the module is `os` and the full name is `os.path`.
pub struct Member<'s> {
    pub module: &'s str,
    pub full_name: String,
}

/// Says where specifiers lead, from a snapshot and never from the disk.
pub trait Resolve: Send + Sync {
    fn resolve(&self, importer: &str, specifier: &str, depth: Depth) -> Result<Resolution>;

    /// The package that a specifier names, as an allowlist would hold it: `lodash` for `lodash/fp`.
    fn package_of(&self, importer: &str, specifier: &str) -> Result<String>;

    /// The settings that were needed so far and could not be parsed, so that what they say is unknown.
    fn broken_settings(&self) -> Vec<String> {
        Vec::new()
    }
}

/// The path in the repository that an absolute path names, if it lies in this checkout.
pub fn in_checkout<'p>(snapshot: &Snapshot, absolute: &'p str) -> Option<&'p str> {
    below(absolute, snapshot.repo.root().ok()?.to_str()?)
}

/// Where a resolver may look for the project's other packages.
pub enum Search {
    Everywhere,
    /// Only from these folders, in a time that does not grow with the repository. With each folder, the
    /// list has those above it.
    From(Vec<String>),
}

/// How much of a [`Resolution`] the caller needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// The targets may be left out.
    Names,
    Files,
}

/// Every place that an import could lead, under any condition and whether or not the file exists yet.
#[derive(Debug, Default, Clone)]
pub struct Resolution {
    /// Per target, its path; or the paths it might have, if it does not exist. No path at all means a
    /// place outside the repository.
    pub targets: Vec<Arc<[String]>>,
    /// Packages that the specifier is another name for. Bans and allowlists apply to them.
    pub packages: Vec<String>,
    /// Other names of the project's own module, such as the absolute name for a relative import. Only bans
    /// apply to them.
    pub own_names: Vec<String>,
    /// Whether the specifier names a package, not a file of this project.
    pub is_package: bool,
    /// Whether Gantry can neither follow the specifier nor tell that it is a package.
    pub is_unknown: bool,
    /// Whether the specifier only looks like a package's name, as `log::x` does where a glob brings in the
    /// project's own `log`. No ban applies to it as it is written.
    pub is_shadowed: bool,
    /// Whether the specifier is a name that the project chose. An allowlist must hold the `packages` instead.
    pub is_renamed: bool,
}

impl Resolution {
    /// Every path that one of the targets may have.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.targets.iter().flat_map(|spellings| spellings.iter())
    }
}
