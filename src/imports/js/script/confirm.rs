//! Confirms suspects with tree-sitter, which need only parse as far as the last of them.

use tree_sitter::Node;

use super::{Dialect, Site, Specifier};
use crate::imports::grammar;

/// Past this, parsing the whole file with oxc is quicker.
const LONGEST_PREFIX: usize = 4096;

pub fn all_are_sites(source: &str, dialect: Dialect, suspects: &[Site]) -> bool {
    let last = suspects.last().map_or(0, |site| site.span.end);
    let end = source[last..].find('\n').map_or(source.len(), |at| last + at);
    let literal = |site: &Site| matches!(site.specifier, Specifier::Literal(_));
    if end > LONGEST_PREFIX || !suspects.iter().all(literal) {
        return false;
    }
    let language = match dialect {
        Dialect::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        Dialect::Tsx | Dialect::JavaScript | Dialect::Braces => tree_sitter_typescript::LANGUAGE_TSX,
    };
    grammar::parse(language, &source[..end]).is_some_and(|tree| {
        let root = tree.root_node();
        let confirmed = |site: &Site| {
            let node = root.descendant_for_byte_range(site.span.start, site.span.end);
            node.filter(|node| node.byte_range() == site.span)
                .is_some_and(|node| is_specifier(node, source) == Some(true))
        };
        suspects.iter().all(confirmed)
    })
}

fn is_specifier(string: Node, source: &str) -> Option<bool> {
    let parent = string.parent()?;
    Some(match parent.kind() {
        "import_statement" | "export_statement" | "import_require_clause" => {
            parent.child_by_field_name("source")? == string
        }
        "arguments" => {
            let callee = parent.parent()?.child_by_field_name("function")?;
            matches!(&source[callee.byte_range()], "import" | "require")
        }
        _ => false,
    })
}
