//! The strings that the argument of a loader may give.
//!
//! `+` and f-strings join, and each branch of `if` and `or` counts. `cast(…)` and `str(…)` hand a value on,
//! and count as computed too, since a program can redefine them.

use tree_sitter::Node;

use super::{string, words};
use crate::imports::values::Values;

/// A deeper expression is unreadable, since each level takes some of the stack.
const DEEPEST: usize = 100;

/// The children of `node`, without marks, comments and continued line ends.
pub fn parts_of(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

pub fn without_brackets(mut node: Node) -> Node {
    while node.kind() == "parenthesized_expression"
        && let [inner] = parts_of(node)[..]
    {
        node = inner;
    }
    node
}

/// The arguments of a call, with those of `*["a"]` and `**{"name": "a"}` in their places.
pub struct Arguments<'t> {
    positional: Vec<Node<'t>>,
    by_keyword: Vec<(String, Node<'t>)>,
    /// Whether a `*` or `**` brings others, which are not written out.
    pub has_unseen: bool,
}

impl<'t> Arguments<'t> {
    pub fn of(list: Node<'t>, text: &str) -> Self {
        let mut arguments = Self { positional: Vec::new(), by_keyword: Vec::new(), has_unseen: false };
        parts_of(list).into_iter().for_each(|argument| arguments.add(argument, text, 0));
        arguments
    }

    fn add(&mut self, argument: Node<'t>, text: &str, depth: usize) {
        let field = |name| argument.child_by_field_name(name);
        match argument.kind() {
            "keyword_argument" => {
                let keyword =
                    field("name").map(|name| words::normalized(&text[name.byte_range()]).into_owned());
                self.by_keyword.extend(keyword.zip(field("value")));
            }
            "pair" => {
                let keyword = field("key").and_then(|key| string::value(&text[key.byte_range()]));
                self.has_unseen |= keyword.is_none();
                self.by_keyword.extend(keyword.zip(field("value")));
            }
            "list_splat" | "dictionary_splat" => match parts_of(argument).pop().map(without_brackets) {
                Some(all) if matches!(all.kind(), "list" | "tuple" | "dictionary") && depth < DEEPEST => {
                    parts_of(all).into_iter().for_each(|part| self.add(part, text, depth + 1));
                }
                _ => self.has_unseen = true,
            },
            _ if self.has_unseen => {}
            _ => self.positional.push(argument),
        }
    }

    pub fn get(&self, position: usize, keyword: &str) -> Option<Node<'t>> {
        let by_keyword = self.by_keyword.iter().find(|(name, _)| name == keyword).map(|(_, value)| value);
        by_keyword.or(self.positional.get(position)).copied().map(without_brackets)
    }
}

/// `text` is the source that `node` was parsed from.
pub fn values(node: Node, text: &str) -> Values {
    values_at(node, text, 0)
}

fn values_at(node: Node, text: &str, depth: usize) -> Values {
    if depth > DEEPEST {
        return Values::UNREADABLE;
    }
    let node = without_brackets(node);
    let of = |part: Node| values_at(part, text, depth + 1);
    let operator = node.child_by_field_name("operator").map(|operator| operator.kind());
    match (node.kind(), operator, &parts_of(node)[..]) {
        ("string", _, [start, parts @ .., end]) => {
            let [start, end] = [start, end].map(|mark| &text[mark.byte_range()]);
            joined(parts.iter().map(|part| match part.kind() {
                "interpolation" if start.contains(['t', 'T']) => Values::COMPUTED,
                "interpolation" => of(*part),
                _ => of_literal(&[start, &text[part.byte_range()], end].concat()),
            }))
        }
        // `!r`, `=` and a format each change the text.
        ("interpolation", _, [value]) if node.child(2).is_some_and(|next| next.kind() != "=") => {
            match text[value.byte_range()].parse::<u32>() {
                Ok(number) => Values::of(number.to_string()),
                Err(_) => of(*value),
            }
        }
        ("interpolation", _, [value, conversion]) if &text[conversion.byte_range()] == "!s" => of(*value),
        ("concatenated_string", _, parts) | ("binary_operator", Some("+"), parts) => {
            joined(parts.iter().copied().map(of))
        }
        ("conditional_expression", _, [chosen, _, otherwise]) => of(*chosen).or(of(*otherwise)),
        ("boolean_operator", Some("or"), [left, right]) => of(*left).or_if_empty(of(*right)),
        ("boolean_operator", Some("and"), [left, right]) => of(*left).and(of(*right)),
        ("named_expression", _, [_, value]) => of(*value),
        ("call", _, [function, list]) => {
            let arguments = Arguments::of(*list, text);
            let handed_on =
                match &*words::normalized(words::last(&text[without_brackets(*function).byte_range()])) {
                    "cast" => arguments.get(1, "val"),
                    "str" => arguments.get(0, "object"),
                    _ => None,
                };
            handed_on.map_or(Values::COMPUTED, of).through_call()
        }
        _ => Values::COMPUTED,
    }
}

fn of_literal(literal: &str) -> Values {
    match string::value(literal) {
        Some(value) => Values::of(value),
        // Any letter can be written by its name, and Gantry has no table of those.
        None if literal.contains("\\N{") => Values::UNREADABLE,
        None => Values::COMPUTED,
    }
}

fn joined(parts: impl Iterator<Item = Values>) -> Values {
    parts.fold(Values::of(""), |start, part| start.followed_by(&part))
}
