//! Splits Rust source into its items, by brackets alone.

use std::sync::LazyLock;

use regex::Regex;

use crate::ecosystem::lexing::Lexed;
use crate::ecosystem::rust::tokens::pieces;
use crate::text;

/// The items of a file, of an inline module or of an `impl` block. Its pieces add up to the whole text.
pub struct Block<'t> {
    /// Inner attributes and `//!` comments.
    pub head: &'t str,
    pub is_test_only: bool,
    pub items: Vec<Item<'t>>,
    pub tail: &'t str,
}

pub struct Item<'t> {
    /// The comments and white space before it.
    pub lead: &'t str,
    /// From its first attribute to its end.
    pub text: &'t str,
    /// The same with spaces in place of comments and strings.
    pub code: &'t str,
    /// Without white space.
    attributes: Vec<String>,
    /// Such as `fn`, `mod` or `use`. It is empty for the call of a macro.
    pub keyword: &'t str,
    /// For an item that has none, what comes before its body.
    pub name: String,
    /// Where the text between its braces begins, if that is made of items.
    body_start: Option<usize>,
    depth: usize,
}

/// Deeper blocks are left whole, so that no input exhausts the stack.
const DEEPEST: usize = 32;

static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    text::regex(
        r"(?x)^(?:pub\s*(?:\([^)]*\))?\s*)? (?:(?:default|const|async|unsafe|extern)\s+)*
          (fn|mod|struct|enum|union|trait|type|const|static|use|impl|crate|macro_rules)\b [\s!]* (?:mut\s+)? (?:r\#)?(\w*)",
    )
});
static ONLY_IN_TESTS: LazyLock<Regex> =
    LazyLock::new(|| text::regex(r"^#!?\[cfg\((?:test|all\((?:(?:[^()]|\([^()]*\))*,)?test(?:,.*)?\))\)\]$"));
static TEST_ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
    text::regex(r"#\[\s*(?:\w+::)*(?:test|rstest|test_case|bench|quickcheck|\w+_test)\s*[\](]")
});

/// `text` with spaces in place of comments and strings.
pub fn code_of(text: &str) -> String {
    Lexed::new(text, pieces).code()
}

impl<'t> Block<'t> {
    /// `code` is what [`code_of`] gives for `text`.
    pub fn parse(text: &'t str, code: &'t str) -> Self {
        Self::nested(text, code, 0)
    }

    fn nested(text: &'t str, code: &'t str, depth: usize) -> Self {
        let (mut at, mut is_test_only) = (0, false);
        while code[at..].trim_start().starts_with("#![") {
            let end = end_of(code, at, Closer::Bracket);
            is_test_only |= ONLY_IN_TESTS.is_match(&squeezed(&code[at..end]));
            at = end;
        }
        let first_item = next_code(code, at);
        if let Some(comment) = text[at..first_item].rfind("//!").map(|offset| at + offset) {
            at = text[comment..first_item].find('\n').map_or(first_item, |length| comment + length);
        }
        let (head, mut items) = (&text[..at], Vec::new());
        while next_code(code, at) < code.len() {
            let item = Item::parse(&text[at..], &code[at..], depth);
            at += item.lead.len() + item.text.len();
            items.push(item);
        }
        Self { head, is_test_only, items, tail: &text[at..] }
    }
}

impl<'t> Item<'t> {
    fn parse(text: &'t str, code: &'t str, depth: usize) -> Self {
        let start = next_code(code, 0);
        let (mut at, mut attributes) = (start, Vec::new());
        while code[at..].starts_with('#') {
            let end = end_of(code, at, Closer::Bracket);
            attributes.push(squeezed(&code[at..end]));
            at = next_code(code, end);
        }
        let declared = DECLARATION.captures(&code[at..]).map(|found| found.extract().1);
        let [keyword, name] = declared.unwrap_or_default();
        let is_statement = matches!(keyword, "const" | "static" | "type" | "use");
        let end = end_of(code, at, if is_statement { Closer::Semicolon } else { Closer::BraceOrSemicolon });
        let brace = code[at..end].find('{').map(|offset| at + offset);
        let name = match keyword {
            "use" => squeezed(code[at..end].split_once("use").unwrap_or_default().1),
            "impl" | "" => squeezed(&code[at..brace.unwrap_or(end)]),
            _ => name.to_owned(),
        };
        let has_items = matches!(keyword, "mod" | "impl") && code[..end].ends_with('}') && depth < DEEPEST;
        Self {
            lead: &text[..start],
            text: &text[start..end],
            code: &code[start..end],
            attributes,
            keyword,
            name,
            body_start: brace.filter(|_| has_items).map(|brace| brace + 1 - start),
            depth,
        }
    }

    /// The text up to its opening brace, and the items between the braces.
    pub fn body(&self) -> Option<(&'t str, Block<'t>)> {
        let inside = self.body_start?..self.text.len() - 1;
        let opening = &self.text[..inside.start];
        Some((opening, Block::nested(&self.text[inside.clone()], &self.code[inside], self.depth + 1)))
    }

    /// Whether it is compiled only for tests.
    pub fn is_test_part(&self) -> bool {
        let marks =
            |attribute: &String| ONLY_IN_TESTS.is_match(attribute) || TEST_ATTRIBUTE.is_match(attribute);
        self.attributes.iter().any(marks) || (self.keyword.is_empty() && self.holds_tests())
    }

    pub fn holds_tests(&self) -> bool {
        TEST_ATTRIBUTE.is_match(self.code)
    }

    pub fn has_attribute(&self, start: &str) -> bool {
        self.attributes.iter().any(|attribute| attribute.starts_with(start))
    }

    pub fn key(&self) -> (&str, &str) {
        (self.keyword, &self.name)
    }

    /// Whether a second item with the same key would be an error.
    pub fn is_unique(&self) -> bool {
        match self.keyword {
            "impl" => self.code.split('{').next().is_some_and(|header| header.contains(" for ")),
            keyword => !keyword.is_empty() && self.name != "_",
        }
    }
}

enum Closer {
    Bracket,
    Semicolon,
    BraceOrSemicolon,
}

/// The offset after the first such character that lies outside all brackets.
fn end_of(code: &str, start: usize, closer: Closer) -> usize {
    let mut depth = 0_usize;
    for (offset, byte) in code.bytes().enumerate().skip(start) {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        let is_end = match closer {
            Closer::Bracket => byte == b']',
            Closer::Semicolon => byte == b';',
            Closer::BraceOrSemicolon => byte == b';' || byte == b'}',
        };
        if is_end && depth == 0 {
            return offset + 1;
        }
    }
    code.len()
}

fn next_code(code: &str, at: usize) -> usize {
    code.len() - code[at..].trim_start().len()
}

fn squeezed(code: &str) -> String {
    code.split_whitespace().collect()
}
