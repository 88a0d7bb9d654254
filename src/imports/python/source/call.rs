//! Calls of the functions that import a module by its name.

use std::ops::Range;

use tree_sitter::Node;

use super::loader::Loader;
use super::{Site, Specifier, string};
use crate::ecosystem::python::lexer::CodeRanges;
use crate::imports::grammar;
use crate::imports::python::names::split_dots;

/// A longer call is not parsed.
const LONGEST_CALL: usize = 4096;

/// The sites of the call whose `(` is at `open`. `None` if it cannot be parsed.
pub fn read(source: &str, open: usize, loader: Loader) -> Option<Vec<Site<'static>>> {
    let written = in_brackets(&source[open..source.floor_char_boundary(open + LONGEST_CALL)])?;
    // The grammar takes no lone CR for a line's end. Each character keeps its place.
    let with_line_feeds = Vec::from_iter(written.split("\r\n").map(|part| part.replace('\r', "\n")));
    let text = format!("f{}", with_line_feeds.join("\r\n"));
    let tree = grammar::parse(tree_sitter_python::LANGUAGE, &text)?;
    let list = tree.root_node().named_child(0)?.named_child(0)?.child_by_field_name("arguments")?;
    let call = Call { text: &text, arguments: parts_of(list) };
    let (Some(first), Some(last)) = (call.arguments.first(), call.arguments.last()) else {
        return Some(Vec::new());
    };
    let site =
        |span: Range<usize>, specifier| Site { span: open + span.start - 1..open + span.end - 1, specifier };
    let Some((name, specifiers)) = call.specifiers(loader) else {
        return Some(vec![site(first.start_byte()..last.end_byte(), Specifier::Computed)]);
    };
    Some(specifiers.into_iter().map(|specifier| site(name.byte_range(), specifier)).collect())
}

/// `code` from its `(` up to the bracket that closes it.
fn in_brackets(code: &str) -> Option<&str> {
    let mut depth = 0;
    let close = CodeRanges::new(code).flatten().find(|at| {
        match code.as_bytes()[*at] {
            b'(' => depth += 1,
            b')' => depth -= 1,
            _ => {}
        }
        depth == 0
    })?;
    Some(&code[..=close])
}

/// The children of `node`, without marks, comments and continued line ends.
fn parts_of(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

fn without_brackets(mut node: Node) -> Node {
    while node.kind() == "parenthesized_expression"
        && let [inner] = parts_of(node)[..]
    {
        node = inner;
    }
    node
}

struct Call<'t> {
    text: &'t str,
    arguments: Vec<Node<'t>>,
}

impl<'t> Call<'t> {
    /// The argument that names the module, and what is imported. `None` if the module is computed.
    fn specifiers(&self, loader: Loader) -> Option<(Node<'t>, Vec<Specifier<'static>>)> {
        let argument = self.argument(0, if loader == Loader::ImportOrSkip { "modname" } else { "name" })?;
        let name = self.string(argument)?;
        let specifiers = match loader {
            Loader::Builtin => self.of_builtin(&name)?,
            Loader::ImportModule if name.starts_with('.') => {
                vec![Specifier::Literal(self.in_package(&name)?.into())]
            }
            _ if name.is_empty() => Vec::new(),
            _ => vec![Specifier::Literal(name.into())],
        };
        Some((argument, specifiers))
    }

    /// What `import_module(name, package)` imports for a relative name.
    fn in_package(&self, name: &str) -> Option<String> {
        let package = self.argument(1, "package")?;
        let (dots, rest) = split_dots(name);
        match self.text_of(package) {
            "__package__" | "__spec__.parent" => return Some(name.to_owned()),
            // It is the package only in `__init__.py`. Elsewhere one dot fails, and two lead to another place.
            "__name__" => return (dots.len() == 1).then(|| name.to_owned()),
            _ => {}
        }
        let package = self.string(package)?;
        let above = package.rsplitn(dots.len(), '.').nth(dots.len() - 1)?;
        Some(if rest.is_empty() { above.to_owned() } else { format!("{above}.{rest}") })
    }

    /// What `__import__(name, globals, locals, fromlist, level)` imports.
    fn of_builtin(&self, name: &str) -> Option<Vec<Specifier<'static>>> {
        if self.arguments.iter().any(|argument| argument.kind().ends_with("_splat")) {
            return None;
        }
        let level: u8 =
            self.argument(4, "level").map_or(Some(0), |level| self.text_of(level).parse().ok())?;
        if level > 0 && self.text_of(self.argument(1, "globals")?) != "globals()" {
            return None;
        }
        let module = ".".repeat(level.into()) + name;
        let members = match self.argument(3, "fromlist") {
            None => Some(Vec::new()),
            Some(list) if matches!(list.kind(), "list" | "tuple" | "none") => {
                parts_of(list).into_iter().map(|member| self.string(member)).collect()
            }
            Some(_) => None,
        };
        let Some(mut members) = members else {
            return Some(vec![Specifier::Literal(module.into()), Specifier::Computed]);
        };
        members.retain(|member| !matches!(member.as_str(), "" | "*"));
        let mut names = Vec::from_iter(members.iter().map(|member| format!("{module}:{member}")));
        if names.is_empty() && !module.is_empty() {
            names.push(module);
        }
        Some(names.into_iter().map(|name| Specifier::Literal(name.into())).collect())
    }

    fn argument(&self, position: usize, keyword: &str) -> Option<Node<'t>> {
        let by_keyword = self.arguments.iter().find_map(|argument| {
            let name =
                argument.child_by_field_name("name").filter(|_| argument.kind() == "keyword_argument")?;
            let is_it = super::words::normalized(self.text_of(name)) == keyword;
            argument.child_by_field_name("value").filter(|_| is_it)
        });
        let mut positional = self.arguments.iter().take_while(|argument| {
            !matches!(argument.kind(), "keyword_argument" | "list_splat" | "dictionary_splat")
        });
        by_keyword.or(positional.nth(position).copied()).map(without_brackets)
    }

    /// The value of a string literal, or of several that stand side by side.
    fn string(&self, node: Node) -> Option<String> {
        let node = without_brackets(node);
        match node.kind() {
            "string" => string::value(self.text_of(node)),
            "concatenated_string" => parts_of(node).into_iter().map(|part| self.string(part)).collect(),
            _ => None,
        }
    }

    fn text_of(&self, node: Node) -> &'t str {
        &self.text[node.byte_range()]
    }
}
