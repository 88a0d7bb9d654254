//! Uses of what lies below an imported module, such as `os.system` after `import os`.

use std::ops::Range;

use memchr::memmem;
use tree_sitter::Node;

use super::cursor::{Cursor, trim_blanks_end};
use super::lexer::CodeRanges;
use super::statement::Binding;
use super::{MOST_SITES, Reader, Site, Specifier, words};
use crate::finding::Result;
use crate::imports::grammar;
use crate::imports::language::Wanted;

/// Each has a specifier such as `os:system`: what was imported, and the names that follow it. Only the imports
/// that `is_followed` accepts are looked at.
pub fn attributes(
    source: &str,
    is_followed: &dyn Fn(&str) -> bool,
    wanted: &Wanted,
) -> Result<Vec<Site<'static>>> {
    /// Each name costs a search through the file.
    const MOST_NAMES: usize = 500;
    let mut reader = Reader::new(source, Default::default());
    reader.read(words::near_import(source));
    let mut bindings = reader.bindings;
    bindings.retain(|binding| is_followed(&binding.imported));
    // Of `import a` and `import a.b`, the second answers for `a.b.c`.
    bindings.sort_by(|a, b| {
        (&a.name, b.imported.len(), &a.imported).cmp(&(&b.name, a.imported.len(), &b.imported))
    });
    bindings.dedup();

    let code = Vec::from_iter(CodeRanges::new(source));
    let mut uses = Vec::new();
    for of_one_name in bindings.chunk_by(|a, b| a.name == b.name).take(MOST_NAMES) {
        let name = &*of_one_name[0].name;
        for start in memmem::find_iter(source.as_bytes(), name) {
            let Some((span, below)) = chain_at(source, &code, start..start + name.len()) else { continue };
            for specifier in specifiers(of_one_name, &below) {
                let specifier = Specifier::Literal(specifier.into());
                if uses.len() < MOST_SITES && wanted(&specifier)? {
                    uses.push((name, Site { span: span.clone(), specifier }));
                }
            }
        }
    }
    // In a file that cannot be parsed, no name is known to be a variable.
    if let Some(tree) = uses.first().and_then(|_| grammar::parse(tree_sitter_python::LANGUAGE, source)) {
        let mut variables = Variables { source, root: tree.root_node(), known: Default::default() };
        uses.retain(|(name, site)| !variables.has(name, site.span.start));
    }
    uses.sort_by_key(|(_, site)| site.span.start);
    Ok(uses.into_iter().map(|(_, site)| site).collect())
}

/// If the word at `name` starts a chain such as `os.path.join`: its extent, and `.path.join`.
fn chain_at(source: &str, code: &[Range<usize>], name: Range<usize>) -> Option<(Range<usize>, String)> {
    const MOST_NAMES: usize = 8;
    let stretch = code.get(code.partition_point(|stretch| stretch.end <= name.start))?;
    let before = source.get(stretch.start..name.start)?;
    if before.bytes().last().is_some_and(words::is_word_byte) || trim_blanks_end(before).ends_with('.') {
        return None;
    }
    let (mut cursor, mut below, mut end) = (Cursor::new(source, name.end), String::new(), name.end);
    for _ in 0..MOST_NAMES {
        let Some(next) = cursor.take(b'.').then(|| cursor.take_name()).flatten() else { break };
        below.extend([".", &words::normalized(&source[next.clone()])]);
        end = next.end;
    }
    // The module of an import statement is a site already.
    let is_imported = words::last(trim_blanks_end(before)) == "import" || cursor.take_keyword("import");
    (!below.is_empty() && !is_imported).then_some((name.start..end, below))
}

/// What the chain means under each import that gives its first name. The longest imports come first.
fn specifiers(bindings: &[Binding], below: &str) -> Vec<String> {
    const MOST_MEANINGS: usize = 64;
    let bindings = &bindings[..bindings.len().min(MOST_MEANINGS)];
    let mut meanings: Vec<(String, String)> = Vec::new();
    for binding in bindings {
        let whole = [binding.value(), below].concat();
        let longest_import = bindings.iter().map(|it| &*it.imported).find(|imported| {
            whole.strip_prefix(imported).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        });
        let (module, rest) = whole.split_at(longest_import.unwrap_or(binding.value()).len());
        meanings.extend(rest.strip_prefix('.').map(|rest| (module.to_owned(), rest.to_owned())));
    }
    meanings.sort();
    meanings.dedup();
    meanings.into_iter().map(|(module, rest)| format!("{module}:{rest}")).collect()
}

/// Tells where a name is that of a parameter or a local variable, and so hides an import.
struct Variables<'t> {
    source: &'t str,
    root: Node<'t>,
    /// By the id of a scope's node, and a name.
    known: foldhash::HashMap<(usize, &'t str), bool>,
}

const SCOPES: [&str; 6] = [
    "function_definition",
    "lambda",
    "list_comprehension",
    "set_comprehension",
    "dictionary_comprehension",
    "generator_expression",
];

impl<'t> Variables<'t> {
    fn has(&mut self, name: &'t str, at: usize) -> bool {
        let Some(word) = self.root.descendant_for_byte_range(at, at + name.len()) else { return false };
        let around = std::iter::successors(Some(self.root), |node| node.child_with_descendant(word));
        let source = self.source;
        // In `def f(os=os.name)`, the default is worked out before the parameter exists.
        let is_inside = |scope: &Node| {
            scope.child_by_field_name("parameters").is_none()
                || scope.child_by_field_name("body").is_some_and(|body| body.start_byte() <= at)
        };
        (around.filter(|node| SCOPES.contains(&node.kind()) && is_inside(node))).any(|scope| {
            *self.known.entry((scope.id(), name)).or_insert_with(|| assigns(source, scope, name))
        })
    }
}

/// Whether `scope` gives `name` a value, and never by an import.
fn assigns(source: &str, scope: Node, name: &str) -> bool {
    let mut is_assigned = false;
    // Each has whether it is something that is assigned to.
    let mut open = vec![(scope, false)];
    while let Some((node, is_target)) = open.pop() {
        let mut cursor = node.walk();
        let mut has_child = cursor.goto_first_child();
        while has_child {
            let (child, field) = (cursor.node(), cursor.field_name());
            has_child = cursor.goto_next_sibling();
            let is_target = match (node.kind(), field) {
                ("parameters" | "lambda_parameters" | "as_pattern_target", _)
                | ("assignment" | "for_statement" | "for_in_clause", Some("left"))
                | ("named_expression", Some("name")) => true,
                ("attribute" | "subscript", _) | (_, Some("type" | "value")) => false,
                _ => is_target,
            };
            let text = &source[child.byte_range()];
            match child.kind() {
                "identifier" => is_assigned |= is_target && text == name,
                "import_statement" | "import_from_statement" | "global_statement" | "nonlocal_statement"
                    if words::all(text).into_iter().any(|word| &text[word] == name) =>
                {
                    return false;
                }
                kind if SCOPES.contains(&kind) || kind == "class_definition" => {}
                _ => open.push((child, is_target)),
            }
        }
    }
    is_assigned
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_of_names_is_followed_from_the_import_that_gives_its_first() {
        for (source, expected) in [
            ("import os\nos.system('x'); os . path.join", "os:system os:path.join"),
            ("import os as o\nf'{o.system}'; os.kill", "os:system"),
            ("import a.b, a.c\na.b.f; a.d; a.c", "a.b:f a:d"),
            ("import a.b as c\nc.f; a.g", "a.b:f"),
            ("from .. import db\nfrom a import b as c\ndb.session; c.f", "..db:session a.b:f"),
            ("try: import a as j\nexcept E: import b as j\nj.f", "a:f b:f"),
            ("import os\nfrom os.path import join\nimport os.path", ""),
            ("import os  # os.a\n'os.b'; pos.c; oss.d; self.os.e; os", ""),
            ("import db\ndef f(db): db.a\ndef g(x, *, db: T = 1): db.b\nh = lambda db: db.c", ""),
            ("import db\ndef f():\n  x, db = g()\n  def h(): db.a\n[db.b for db in c]", ""),
            ("import db\ndef f():\n  with g() as db: db.a\ndef h():\n  for db in c: db.b", ""),
            ("import db\ndef f(db=db.a): pass\ndef g(x: db.b = db): db.c = 1", "db:a db:b db:c"),
            ("def f():\n  try: import db\n  except E: db = None\n  db.a", "db:a"),
            ("import db\ndef f():\n  def g(db): pass\n  db.a", "db:a"),
            ("import db\ndef f(db): db.a\n)", "db:a"),
        ] {
            let name = |site: Site| match site.specifier {
                Specifier::Literal(name) => name.into_owned(),
                other => format!("{other:?}"),
            };
            let found = attributes(source, &|_| true, &|_| Ok(true)).unwrap();
            assert_eq!(Vec::from_iter(found.into_iter().map(name)).join(" "), expected, "{source}");
        }
    }
}
