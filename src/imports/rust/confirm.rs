//! The one question that tokens leave open, and that takes a parser: whether a `::` after `>` starts a path.

use tree_sitter::Tree;

use crate::imports::grammar;

pub fn parse(source: &str) -> Option<Tree> {
    grammar::parse(tree_sitter_rust::LANGUAGE, source)
}

/// Whether the `::` at `offset` has no type before it. Inside a macro the tree cannot tell, and says yes.
pub fn starts_path(tree: &Tree, offset: usize) -> bool {
    let separator = tree.root_node().descendant_for_byte_range(offset, offset + 2);
    let path = separator.and_then(|separator| separator.parent());
    let type_before = path.and_then(|path| path.child_by_field_name("path"));
    type_before.is_none()
}
