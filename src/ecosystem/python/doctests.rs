//! The examples in docstrings, which `doctest` runs.

use std::collections::HashMap;
use std::ops::Range;

use super::lexer;
use crate::ecosystem::lexing::Lexed;
use crate::ecosystem::mixed::InlineTests;
use crate::ecosystem::patterns;
use crate::text::replaced;

pub const DOCTESTS: InlineTests =
    InlineTests { test_parts, merge, is_all_tests: |_, _| Ok(false), follow_code: |_| {} };

/// The docstring of a module, a class or a function.
struct Docstring<'t> {
    /// Such as `Cart.total`, and how many of that name come before it.
    owner: (String, usize),
    /// If there is none, this is empty, and lies where one would start.
    span: Range<usize>,
    text: &'t str,
    indent: &'t str,
}

impl Docstring<'_> {
    /// Each reaches from a prompt to the next blank line.
    fn examples(&self) -> String {
        let (mut examples, mut indent) = (String::new(), None);
        let quotes = if self.text.ends_with('"') { '"' } else { '\'' };
        let inside = self.text.trim_start_matches(['r', 'R', 'u', 'U']).trim_start_matches(quotes);
        for line in inside.strip_suffix(&quotes.to_string().repeat(3)).unwrap_or(inside).lines() {
            let words = line.trim_start();
            if words.starts_with(">>>") {
                indent = Some(&line[..line.len() - words.len()]);
            } else if words.is_empty() {
                indent = None;
            }
            examples.extend(indent.map(|indent| format!("{}\n", line.strip_prefix(indent).unwrap_or(line))));
        }
        examples
    }
}

fn docstrings(text: &str) -> Vec<Docstring<'_>> {
    let lexed = Lexed::new(text, lexer::pieces);
    let (code, statements) = (lexed.code(), lexed.without_comments());
    let (mut bodies, mut around) = (vec![(String::new(), 0)], Vec::<(usize, &str)>::new());
    for head in patterns::regex(r"(?m)^([\ \t]*)(?:async\ +)?(?:def|class)\ +(\w+)").captures_iter(&code) {
        let (end, [indent, name]) = (head.get_match().end(), head.extract().1);
        around.retain(|(outer, _)| *outer < indent.len());
        around.push((indent.len(), name));
        let mut depth = 0;
        let colon = code[end..].find(|c| {
            depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
            c == ':' && depth == 0
        });
        bodies.extend(colon.map(|at| (Vec::from_iter(around.iter().map(|it| it.1)).join("."), end + at + 1)));
    }
    let (mut found, mut namesakes) = (Vec::new(), HashMap::<String, usize>::new());
    for (name, body) in bodies {
        let start = text.len()
            - statements[body..].trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}').len();
        let quote = start + usize::from(text[start..].starts_with(['r', 'R', 'u', 'U']));
        let string = lexed.strings.binary_search_by_key(&quote, |string| string.start);
        let span = start..string.map_or(start, |index| lexed.strings[index].end);
        let indent = &text[text[..start].rfind('\n').map_or(0, |end| end + 1)..start];
        let number = *namesakes.entry(name.clone()).and_modify(|number| *number += 1).or_default();
        // A body on the line of its head has no room for one.
        if indent.trim().is_empty() || !span.is_empty() {
            found.push(Docstring { owner: (name, number), text: &text[span.clone()], span, indent });
        }
    }
    found
}

fn test_parts(text: &str) -> String {
    if text.contains(">>>") {
        docstrings(text).iter().map(Docstring::examples).collect()
    } else {
        String::new()
    }
}

/// Where the examples differ, the whole docstring is taken, since its prefix and its quotes decide what they say.
fn merge(code: &str, tests: &str) -> String {
    let theirs = HashMap::<_, _>::from_iter(docstrings(tests).into_iter().map(|it| (it.owner.clone(), it)));
    let mut edits = Vec::new();
    for ours in docstrings(code) {
        let other = theirs.get(&ours.owner).filter(|it| !it.text.is_empty());
        if other.map(Docstring::examples).unwrap_or_default() != ours.examples() {
            let next_line = if ours.span.is_empty() { format!("\n{}", ours.indent) } else { String::new() };
            edits.push((ours.span, format!("{}{next_line}", other.map_or(r#""""Text.""""#, |it| it.text))));
        }
    }
    replaced(code, edits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn examples_go_back_to_their_owner_and_the_code_stays() {
        let old = "'''>>> 1\n1'''\nclass A:\n  def f(a: int):  # c\n    r'''Hi.\n\n    >>> f()\n    2\n    '''\n    return 1\n";
        assert_eq!(test_parts(old), ">>> 1\n1\n>>> f()\n2\n");
        let new = "class A:\n  def f(a: int):  # c\n    return 2\n";
        assert_eq!(merge(new, old), old.replace("return 1", "return 2"));
        assert_eq!(test_parts(&merge(old, new)), "");
        assert_eq!(test_parts("def f(): return '>>> 1'\nprompt = '''\n>>> 1\n'''"), "");
    }
}
