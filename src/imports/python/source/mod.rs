//! Import sites in Python source.
//!
//! 1. `words` finds, by their bytes, the few words that can start an import.
//! 2. `lexer` drops those in a comment or a string. It reads no further than the last of them.
//! 3. `import` is a reserved word, so in code it always belongs to a statement, which `statement` reads.
//! 4. The arguments of `import_module` can be any expression, so `call` has tree-sitter parse the call.
//!
//! No file is parsed whole for that, and so syntax that is newer than the grammar hides no import.

mod attributes;
mod call;
mod cursor;
mod encoding;
mod expression;
mod loader;
mod reader;
mod scopes;
mod statement;
mod string;
#[cfg(test)]
mod tests;
mod words;

use std::collections::HashMap;

use super::{Site, Specifier};
pub use attributes::attributes;
use loader::Loader;
use reader::SiteReader;

/// In order of position.
pub fn sites(source: &str) -> Vec<Site<'_>> {
    let mut reader = SiteReader::new(source, HashMap::new());
    reader.read(words::near_import(source));
    // A function may use an alias that is defined further down, so the file is read once more.
    if reader.bound.keys().any(|name| Loader::named(name).is_none()) {
        reader = SiteReader::new(source, reader.bound);
        reader.read(words::all(source));
    }
    let mut sites = reader.sites;
    sites.extend(encoding::hides_text(source).map(|span| Site { span, specifier: Specifier::Unreadable }));
    sites.sort_by_key(|site| site.span.start);
    sites
}
