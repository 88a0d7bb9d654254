//! Go. Its imports are always literal, and stand before every other declaration.

mod header;
mod names;
mod resolve;

use std::borrow::Cow;

use super::js::script::isolate::Parsers;
use super::language::{Resolve, Search};
use super::{Language, Site, Wanted, grammar};
use crate::finding::Result;
use crate::git::Snapshot;
use crate::law::module_entry::LanguageName;
use header::ImportSection;

pub struct Go;

impl Language for Go {
    fn name(&self) -> LanguageName {
        LanguageName::Go
    }

    fn endings(&self) -> &'static [&'static str] {
        crate::ecosystem::go::ENDINGS
    }

    fn resolver_settings(&self) -> &'static [&'static str] {
        &["go.mod", "go.work"]
    }

    fn suspects<'s>(&self, source: &'s str, _ending: &str) -> Vec<Site<'s>> {
        ImportSection::of(source).strings
    }

    fn sites<'s>(&self, source: &'s str, _: &str, _: &Wanted, _: &Parsers) -> Result<Vec<Site<'s>>> {
        let ImportSection { mut strings, end } = ImportSection::of(source);
        if let Some(tree) = grammar::parse(tree_sitter_go::LANGUAGE, &source[..end]) {
            strings.retain(|site| {
                let node = tree.root_node().descendant_for_byte_range(site.span.start, site.span.end);
                let mut ancestors = std::iter::successors(node, |node| node.parent());
                ancestors.any(|node| node.kind() == "import_declaration")
            });
        }
        Ok(strings)
    }

    fn resolver<'a>(&self, snapshot: &'a Snapshot<'a>, _search: &Search) -> Box<dyn Resolve + 'a> {
        Box::new(resolve::Resolver::new(snapshot))
    }

    fn is_builtin(&self, specifier: &str) -> bool {
        names::is_standard(specifier)
    }

    fn is_relative(&self, specifier: &str) -> bool {
        names::is_relative(specifier)
    }

    fn comparable<'n>(&self, name: &'n str) -> Cow<'n, str> {
        name.into()
    }
}
