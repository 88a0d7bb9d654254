//! Calls of the functions that import a module by its name.

use tree_sitter::Node;

use super::expression::{Arguments, parts_of, values};
use super::loader::Loader;
use super::{Site, Specifier};
use crate::ecosystem::python::lexer::CodeRanges;
use crate::imports::grammar;
use crate::imports::python::names::split_dots;
use crate::imports::values::Values;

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
    let written = parts_of(list);
    let (Some(first), Some(last)) = (written.first(), written.last()) else { return Some(Vec::new()) };
    let call = Call { text: &text, arguments: Arguments::of(list, &text) };
    let name = call.arguments.get(0, if loader == Loader::ImportOrSkip { "modname" } else { "name" });
    let specifiers = name.map_or(vec![Specifier::Computed], |name| call.specifiers(name, loader));
    let span = match name {
        Some(name) if specifiers != [Specifier::Computed] => name.byte_range(),
        _ => first.start_byte()..last.end_byte(),
    };
    let site = |specifier| Site { span: open + span.start - 1..open + span.end - 1, specifier };
    Some(specifiers.into_iter().map(site).collect())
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

struct Call<'t> {
    text: &'t str,
    arguments: Arguments<'t>,
}

impl<'t> Call<'t> {
    /// What is imported, if `name` is the argument that names the module.
    fn specifiers(&self, name: Node, loader: Loader) -> Vec<Specifier<'static>> {
        let modules = values(name, self.text).flat_map(|name| match loader {
            Loader::Builtin => self.at_level(name),
            Loader::ImportModule if name.starts_with('.') => self.in_package(name),
            _ => Values::of(name),
        });
        let (mut members, mut unknown) = (Vec::new(), Vec::new());
        for member in if loader == Loader::Builtin { self.listed_members() } else { Vec::new() } {
            match member {
                Specifier::Literal(name) if matches!(&*name, "" | "*") => {}
                Specifier::Literal(name) => members.push(name),
                other => unknown.push(other),
            }
        }
        let mut specifiers = Vec::new();
        for module in modules.into_specifiers() {
            match &module {
                Specifier::Literal(name) if name.is_empty() => {}
                Specifier::Literal(name) if !members.is_empty() => {
                    let of_module = |member| Specifier::Literal(format!("{name}:{member}").into());
                    specifiers.extend(members.iter().map(of_module));
                }
                _ => specifiers.push(module),
            }
        }
        specifiers.extend(unknown);
        specifiers.dedup();
        specifiers
    }

    /// What `import_module(name, package)` imports for a relative name.
    fn in_package(&self, name: &str) -> Values {
        let Some(package) = self.arguments.get(1, "package") else { return Values::COMPUTED };
        let (dots, rest) = split_dots(name);
        match self.text_of(package) {
            "__package__" | "__spec__.parent" => Values::of(name),
            // It is the package only in `__init__.py`. Elsewhere one dot fails, and two lead to another place.
            "__name__" if dots.len() == 1 => Values::of(name),
            _ => values(package, self.text).flat_map(|package| {
                match package.rsplitn(dots.len(), '.').nth(dots.len() - 1) {
                    None => Values::COMPUTED,
                    Some(above) if rest.is_empty() => Values::of(above),
                    Some(above) => Values::of(format!("{above}.{rest}")),
                }
            }),
        }
    }

    /// The module that `__import__(name, globals, locals, fromlist, level)` imports.
    fn at_level(&self, name: &str) -> Values {
        let level = match self.arguments.get(4, "level") {
            Some(level) => self.text_of(level).parse::<u8>().ok(),
            None => Some(0).filter(|_| !self.arguments.has_unseen),
        };
        let is_from_here = self.arguments.get(1, "globals").is_some_and(|it| self.text_of(it) == "globals()");
        match level {
            Some(level) if level == 0 || is_from_here => Values::of(".".repeat(level.into()) + name),
            Some(_) => Values::COMPUTED,
            // A level that is not written out may well be 0.
            None => Values::of(name).or(Values::COMPUTED),
        }
    }

    /// The names in the `fromlist` of `__import__`.
    fn listed_members(&self) -> Vec<Specifier<'static>> {
        match self.arguments.get(3, "fromlist") {
            Some(list) if matches!(list.kind(), "list" | "tuple" | "none") => {
                parts_of(list).into_iter().flat_map(|it| values(it, self.text).into_specifiers()).collect()
            }
            None if !self.arguments.has_unseen => Vec::new(),
            _ => vec![Specifier::Computed],
        }
    }

    fn text_of(&self, node: Node) -> &'t str {
        &self.text[node.byte_range()]
    }
}
