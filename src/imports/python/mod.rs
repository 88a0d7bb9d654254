//! Python.
//!
//! `from os import path, system` is two sites with the same span, `os:path` and `os:system`. Each name may
//! be a module of its own, so each is judged, and [`Language::member`] lets the rules report them as one.

mod names;
mod resolve;
mod source;
mod standard_library;

use std::borrow::Cow;

use super::js::script::isolate::Parsers;
use super::language::{Member, Resolve, Search};
use super::{Language, Site, Specifier, Wanted};
use crate::finding::Result;
use crate::git::Snapshot;
use crate::law::module_entry::LanguageName;
use names::{SEPARATORS, full_name, split_dots};
pub use source::sites;

pub struct Python;

impl Language for Python {
    fn name(&self) -> LanguageName {
        LanguageName::Python
    }

    fn endings(&self) -> &'static [&'static str] {
        crate::ecosystem::python::ENDINGS
    }

    fn ending_for_interpreter(&self, program: &str) -> Option<&'static str> {
        let version = ["pythonw", "python", "pypy"].iter().find_map(|name| program.strip_prefix(name));
        let is_python =
            version.is_some_and(|it| it.is_empty() || it.starts_with(|c: char| c.is_ascii_digit()));
        (is_python || matches!(program, "uv" | "pipx")).then_some("py")
    }

    fn resolver_settings(&self) -> &'static [&'static str] {
        resolve::SETTINGS
    }

    /// Python's tokens are simple enough for the filter to be exact.
    fn suspects<'s>(&self, source: &'s str, _ending: &str) -> Vec<Site<'s>> {
        sites(source)
    }

    fn sites<'s>(&self, source: &'s str, _ending: &str, _: &Wanted, _: &Parsers) -> Result<Vec<Site<'s>>> {
        Ok(sites(source))
    }

    fn resolver<'a>(&self, snapshot: &'a Snapshot<'a>, search: &Search) -> Box<dyn Resolve + 'a> {
        Box::new(resolve::Resolver::new(snapshot, search))
    }

    fn is_builtin(&self, specifier: &str) -> bool {
        standard_library::versions_with(specifier.split(SEPARATORS).next().unwrap_or(specifier)).is_some()
    }

    fn is_relative(&self, specifier: &str) -> bool {
        specifier.starts_with('.')
    }

    fn comparable<'n>(&self, name: &'n str) -> Cow<'n, str> {
        if !name.contains(SEPARATORS) {
            return name.into();
        }
        let (dots, rest) = split_dots(name);
        let path = rest.replace(SEPARATORS, "/");
        if dots.is_empty() || path.is_empty() || path.starts_with('/') {
            [dots, &path].concat().into()
        } else {
            [dots, "/", &path].concat().into()
        }
    }

    fn member<'s>(&self, specifier: &'s str) -> Option<Member<'s>> {
        let (module, name) = specifier.split_once(':')?;
        Some(Member { module, full_name: full_name(module, name) })
    }

    fn has_attributes(&self) -> bool {
        true
    }

    fn attributes(
        &self,
        source: &str,
        is_followed: &dyn Fn(&str) -> bool,
        wanted: &Wanted,
    ) -> Result<Vec<Site<'static>>> {
        source::attributes(source, is_followed, wanted)
    }

    fn files_that_may_define(&self, specifier: &str) -> Vec<String> {
        resolve::files_that_may_define(specifier)
    }
}
