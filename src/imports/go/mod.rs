//! Go. Its imports are always literal, and stand before every other declaration.

mod header;
mod resolve;

use std::borrow::Cow;

use super::js::script::isolate::Parsers;
use super::language::{Resolve, Search, Wanted};
use super::{Language, Site, grammar};
use crate::finding::Result;
use crate::git::Snapshot;
use crate::law::module_entry::LanguageName;
use header::Header;

pub struct Go;

/// The first names of the standard library's import paths, and `C`, which is cgo.
const STANDARD: &str = "C archive bufio builtin bytes cmp compress container context crypto database debug \
    embed encoding errors expvar flag fmt go hash html image index internal io iter log maps math mime net \
    os path plugin reflect regexp runtime simd slices sort strconv strings structs sync syscall testing \
    text time unicode unique unsafe uuid weak";

impl Language for Go {
    fn name(&self) -> LanguageName {
        LanguageName::Go
    }

    fn endings(&self) -> &'static [&'static str] {
        &["go"]
    }

    fn resolver_settings(&self) -> &'static [&'static str] {
        &["go.mod", "go.work"]
    }

    fn suspects<'s>(&self, source: &'s str, _ending: &str) -> Vec<Site<'s>> {
        Header::of(source).strings
    }

    fn sites<'s>(&self, source: &'s str, _: &str, _: &Wanted, _: &Parsers) -> Result<Vec<Site<'s>>> {
        let Header { mut strings, end } = Header::of(source);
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
        let first = specifier.split('/').next().unwrap_or(specifier);
        STANDARD.split_whitespace().any(|name| name == first)
    }

    fn is_relative(&self, specifier: &str) -> bool {
        matches!(specifier.split('/').next(), Some("." | ".."))
    }

    fn comparable<'n>(&self, name: &'n str) -> Cow<'n, str> {
        name.into()
    }
}
