//! Rust. A specifier is a full path such as `std::process::Command` or `super::view`, or a file.

#[cfg(test)]
mod against_syn;
mod confirm;
mod meaning;
mod names;
mod reader;
mod resolve;
mod sites;
mod standard;
mod syntax;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use super::js::script::isolate::Parsers;
use super::language::{Resolve, Search};
use super::{Language, Site, Wanted};
use crate::finding::Result;
use crate::git::Snapshot;
use crate::law::module_entry::LanguageName;
use names::{first_name, is_file, is_own_path};

pub struct Rust;

impl Language for Rust {
    fn name(&self) -> LanguageName {
        LanguageName::Rust
    }

    fn endings(&self) -> &'static [&'static str] {
        crate::ecosystem::rust::ENDINGS
    }

    fn ending_for_interpreter(&self, program: &str) -> Option<&'static str> {
        matches!(program, "cargo" | "rust-script").then_some("rs")
    }

    fn resolver_settings(&self) -> &'static [&'static str] {
        &["Cargo.toml"]
    }

    fn suspects<'s>(&self, source: &'s str, _ending: &str) -> Vec<Site<'s>> {
        sites::suspects(source)
    }

    fn sites<'s>(
        &self,
        source: &'s str,
        _ending: &str,
        wanted: &Wanted,
        _: &Parsers,
    ) -> Result<Vec<Site<'s>>> {
        sites::sites(source, wanted)
    }

    /// A Cargo.toml says where each of its dependencies is, so there is nothing to search for.
    fn resolver<'a>(&self, snapshot: &'a Snapshot<'a>, _search: &Search) -> Box<dyn Resolve + 'a> {
        Box::new(resolve::Resolver::new(snapshot))
    }

    fn is_builtin(&self, specifier: &str) -> bool {
        standard::is_builtin_crate(first_name(specifier))
    }

    fn is_relative(&self, specifier: &str) -> bool {
        is_own_path(specifier) || is_file(specifier)
    }

    fn comparable<'n>(&self, name: &'n str) -> Cow<'n, str> {
        let mut comparable = String::with_capacity(name.len());
        for (index, segment) in name.trim_start_matches("::").split("::").enumerate() {
            if index > 0 {
                comparable.push('/');
            }
            comparable += segment.strip_prefix("r#").unwrap_or(segment);
        }
        if comparable.contains('-') { comparable.replace('-', "_") } else { comparable }.into()
    }

    /// `core::mem` is `std::mem`, and the other way round.
    fn other_spelling(&self, name: &str) -> Option<String> {
        let (library, rest) =
            name.split_once('/').filter(|(library, _)| standard::is_standard_library(library))?;
        let home = standard::home_of(first_name(rest)).filter(|home| *home != "std")?;
        Some(format!("{}/{rest}", if library == "std" { home } else { "std" }))
    }
}

/// What must hold on any input: the filter loses no site, and each span can be shown.
#[cfg(any(test, fuzzing))]
pub fn check(source: &str) {
    let suspects = sites::suspects(source);
    for site in sites::sites(source, &|_| Ok(true)).expect("nothing here can fail") {
        assert!(suspects.contains(&site), "{site:?} is not in {suspects:?}");
        assert!(source.get(site.span).is_some_and(|text| !text.is_empty()));
    }
    resolve::Outline::of(source);
}
