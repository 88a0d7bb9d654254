//! Import sites in JavaScript and TypeScript.
//!
//! Parsing is the slow part, so each step hands on only what it cannot settle:
//!
//! 1. `filter` finds a superset of the sites by their bytes. Most files have no suspect among them.
//! 2. `lexer` drops suspects that provably lie in a comment or a string.
//! 3. tree-sitter confirms suspects near the top of a file. Its grammar is behind the language, so
//!    it may say yes but never no.
//! 4. oxc parses the whole file. If it cannot, the suspects stand.

mod confirm;
mod cursor;
mod dialect;
mod filter;
pub mod isolate;
mod lexer;
mod loaders;
mod mentions;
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
        lexer::retain_code(source, dialect.may_hold_jsx(), &mut candidates, |candidate| candidate.word);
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
        lexer::retain_code(source, dialect.may_hold_jsx(), &mut suspects, |suspect| suspect.word);
    let suspects: Vec<Site> = suspects.into_iter().map(|suspect| suspect.site).collect();
    if suspects.is_empty() || (all_in_code && confirm::all_are_sites(source, dialect, &suspects)) {
        return Ok(suspects);
    }
    Ok(parse()?.unwrap_or(suspects))
}
