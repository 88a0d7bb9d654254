//! Import sites in JavaScript and TypeScript.
//!
//! Parsing is the slow part, so each step hands on only what it cannot settle:
//!
//! 1. `filter` finds a superset of the sites by their bytes. Most files have no suspect among them.
//! 2. `lexer` drops suspects that provably lie in a comment or a string.
//! 3. tree-sitter confirms suspects near the top of a file. Its grammar is behind the language, so
//!    it may say yes but never no.
//! 4. oxc parses the whole file. If it cannot, the suspects stand, and only the arguments among them are parsed.

mod argument;
mod confirm;
mod cursor;
mod dialect;
mod expression;
mod filter;
pub mod isolate;
mod loaders;
mod mentions;
mod outside_text;
pub mod parse;
#[cfg(test)]
mod tests;

use crate::finding::Result;
use crate::imports::Wanted;
use crate::imports::{Site, Specifier};
pub use dialect::Dialect;

/// A superset of the sites.
pub fn suspects(source: &str) -> Vec<Site<'_>> {
    filter::candidates(source).map(|candidate| candidate.site).collect()
}

/// Like [`suspects`], without the unreadable ones in comments and strings. Nearly every judge wants an
/// unreadable suspect, so each that is left has the file read and searched a second time.
pub fn likely_suspects(source: &str, dialect: Dialect) -> Vec<Site<'_>> {
    let mut candidates = Vec::from_iter(filter::candidates(source));
    if candidates.iter().any(|candidate| candidate.site.specifier == Specifier::Unreadable) {
        outside_text::retain_code(source, dialect.may_hold_jsx(), &mut candidates, |candidate| {
            candidate.word
        });
    }
    candidates.into_iter().map(|candidate| candidate.site).collect()
}

/// At least the sites whose specifier is `wanted`, in order. `parse` is the last step.
pub fn sites<'s>(
    source: &'s str,
    dialect: Dialect,
    wanted: &Wanted,
    parse: impl FnOnce() -> Result<Option<Vec<Site<'static>>>>,
) -> Result<Vec<Site<'s>>> {
    let mut suspects = Vec::new();
    for candidate in filter::candidates(source) {
        if wanted(&candidate.site.specifier)? {
            suspects.push(candidate);
        }
    }
    let all_in_code =
        outside_text::retain_code(source, dialect.may_hold_jsx(), &mut suspects, |suspect| suspect.word);
    let suspects: Vec<Site> = suspects.into_iter().map(|suspect| suspect.site).collect();
    if suspects.is_empty() || (all_in_code && confirm::all_are_sites(source, dialect, &suspects)) {
        return Ok(suspects);
    }
    Ok(parse()?.unwrap_or(suspects))
}

/// Replaces each argument list that still stands in `sites`, since its script could not be parsed, with what
/// `parse` finds in that list alone. Flow's types and Svelte's blocks surround calls that are plain JavaScript.
pub fn read_arguments_alone<'s>(
    source: &str,
    dialect: Dialect,
    mut sites: Vec<Site<'s>>,
    parse: impl FnOnce(&str, Dialect) -> Result<Option<Vec<Site<'static>>>>,
) -> Result<Vec<Site<'s>>> {
    // One request holds them all, so that the limit on its time is one for the script.
    let (mut calls, mut lists, mut end) = (String::new(), Vec::new(), 0);
    for (index, site) in sites.iter().enumerate() {
        if site.span.start >= end && filter::is_argument_list(source, site) {
            calls += ";require";
            lists.push((index, calls.len()));
            calls += &source[site.span.clone()];
            end = site.span.end;
        }
    }
    if lists.is_empty() {
        return Ok(sites);
    }
    let dialect = if dialect == Dialect::Braces { Dialect::Tsx } else { dialect };
    let mut found = parse(&calls, dialect)?.unwrap_or_default();
    for (index, start) in lists.into_iter().rev() {
        let inside = found.split_off(found.partition_point(|site| site.span.start < start));
        let list = sites[index].span.clone();
        // Where a list was cut at the wrong place, the parser has read something else.
        if !inside.is_empty() && inside.iter().all(|site| site.span.end < start + list.len()) {
            let in_source = |at: usize| at - start + list.start;
            let moved =
                |site: Site<'s>| Site { span: in_source(site.span.start)..in_source(site.span.end), ..site };
            sites.splice(index..=index, inside.into_iter().map(moved));
        }
    }
    // A call inside a list is a suspect of its own too.
    sites.sort_by_key(|site| site.span.start);
    sites.dedup();
    Ok(sites)
}
