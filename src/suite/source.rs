//! Tells code from comments and strings, without parsing it.

use std::ops::Range;

use crate::ecosystem::rust::tokens::{Kind, tokens};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    JavaScript,
    Python,
    Go,
    Rust,
}

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" | "vue" | "svelte" | "astro" => {
                Some(Self::JavaScript)
            }
            "py" | "pyi" => Some(Self::Python),
            "go" => Some(Self::Go),
            "rs" => Some(Self::Rust),
            _ => None,
        }
    }
}

/// A file's text, with the places of its comments and strings.
pub struct Source<'t> {
    pub text: &'t str,
    pub comments: Vec<Range<usize>>,
    strings: Vec<Range<usize>>,
    line_ends: Vec<usize>,
}

impl<'t> Source<'t> {
    pub fn new(text: &'t str, language: Language) -> Self {
        let line_ends = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        let mut source = Self { text, comments: Vec::new(), strings: Vec::new(), line_ends };
        if language == Language::Rust {
            for token in tokens(text) {
                match token.kind {
                    Kind::Comment => source.comments.push(token.span),
                    Kind::Quoted => source.strings.push(token.span),
                    _ => {}
                }
            }
            return source;
        }
        let mut scanner = Scanner { text, language, open_braces: Vec::new() };
        let mut at = 0;
        while at < text.len() {
            if let Some(end) = scanner.comment_end(at) {
                source.comments.push(at..end);
                at = end;
            } else if let Some(end) = scanner.string_end(at) {
                source.strings.push(at..end);
                at = end;
            } else {
                at = text.ceil_char_boundary(at + 1);
            }
        }
        source
    }

    /// The text with spaces in place of comments. Everything keeps its offset.
    pub fn without_comments(&self) -> String {
        blanked(self.text, self.comments.iter())
    }

    /// The text with spaces in place of comments and strings. Everything keeps its offset.
    pub fn code(&self) -> String {
        blanked(self.text, self.comments.iter().chain(&self.strings))
    }

    pub fn is_in_string(&self, offset: usize) -> bool {
        let index = self.strings.partition_point(|string| string.end <= offset);
        self.strings.get(index).is_some_and(|string| string.start <= offset)
    }

    /// Counted from 1.
    pub fn line_number(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|&end| end < offset) + 1
    }

    /// Where the line with this number lies, without its line end.
    pub fn line(&self, number: usize) -> Range<usize> {
        let end_of = |index: usize| self.line_ends.get(index).copied().unwrap_or(self.text.len());
        let start = if number > 1 { end_of(number - 2) + 1 } else { 0 };
        start.min(self.text.len())..end_of(number - 1)
    }
}

fn blanked<'a>(text: &str, ranges: impl Iterator<Item = &'a Range<usize>>) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for range in ranges {
        bytes[range.clone()].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    String::from_utf8(bytes).expect("ranges hold whole characters")
}

struct Scanner<'t> {
    text: &'t str,
    language: Language,
    open_braces: Vec<Brace>,
}

#[derive(PartialEq)]
enum Brace {
    Plain,
    /// The `${` of a JavaScript template.
    Substitution,
}

/// A quote or a slash that is not closed within this many bytes on its line is taken for an ordinary character.
const LONGEST_SHORT_STRING: usize = 4096;

impl Scanner<'_> {
    fn comment_end(&self, at: usize) -> Option<usize> {
        let rest = &self.text[at..];
        let until = |end: &str| rest.find(end).map_or(self.text.len(), |length| at + length);
        match self.language {
            Language::Python => rest.starts_with('#').then(|| until("\n")),
            // In markup, `https://` begins no comment.
            Language::JavaScript if self.text[..at].ends_with("https:") => None,
            _ if rest.starts_with("//") => Some(until("\n")),
            _ if rest.starts_with("/*") => Some(self.raw_end(at + 2, "*/")),
            Language::JavaScript if rest.starts_with("<!--") => Some(until("-->")),
            _ => None,
        }
    }

    fn string_end(&mut self, at: usize) -> Option<usize> {
        let rest = &self.text[at..];
        match (self.language, rest.as_bytes()[0]) {
            (Language::Python, _) if rest.starts_with("\"\"\"") || rest.starts_with("'''") => {
                Some(self.escaped_end(at + 3, &rest[..3]))
            }
            (_, b'"' | b'\'') => self.short_string_end(at),
            (Language::Go, b'`') => Some(self.raw_end(at + 1, "`")),
            (Language::JavaScript, b'`') => Some(self.template_end(at + 1)),
            (Language::JavaScript, b'/') if self.expects_a_value(at) => self.short_string_end(at),
            (Language::JavaScript, b'{') => {
                self.open_braces.push(Brace::Plain);
                None
            }
            (Language::JavaScript, b'}') => {
                (self.open_braces.pop()? == Brace::Substitution).then(|| self.template_end(at + 1))
            }
            _ => None,
        }
    }

    /// Whether a slash here begins a regular expression.
    fn expects_a_value(&self, at: usize) -> bool {
        let before = self.text[..at].trim_end();
        before.ends_with(['(', ',', '=', ':', '[', '!', '&', '|', '?', '{', ';'])
            || before.ends_with("=>")
            || before.ends_with("return")
    }

    /// The end of a string or a regular expression that closes on its own line.
    fn short_string_end(&self, start: usize) -> Option<usize> {
        let bytes = self.text.as_bytes();
        let (mut at, mut is_in_class) = (start + 1, false);
        while at < start + LONGEST_SHORT_STRING {
            match *bytes.get(at)? {
                b'\n' => return None,
                b'\\' => at += 1,
                b'[' if bytes[start] == b'/' => is_in_class = true,
                b']' => is_in_class = false,
                byte if byte == bytes[start] && !is_in_class => return Some(at + 1),
                _ => {}
            }
            at += 1;
        }
        None
    }

    fn raw_end(&self, at: usize, closing: &str) -> usize {
        self.text[at..].find(closing).map_or(self.text.len(), |length| at + length + closing.len())
    }

    fn escaped_end(&self, mut at: usize, closing: &str) -> usize {
        let bytes = self.text.as_bytes();
        while at < bytes.len() {
            if bytes[at..].starts_with(closing.as_bytes()) {
                return at + closing.len();
            }
            at += if bytes[at] == b'\\' { 2 } else { 1 };
        }
        bytes.len()
    }

    /// The end of a template, or of its text before the next substitution.
    fn template_end(&mut self, mut at: usize) -> usize {
        while at < self.text.len() {
            match self.text.as_bytes()[at..] {
                [b'`', ..] => return at + 1,
                [b'$', b'{', ..] => {
                    self.open_braces.push(Brace::Substitution);
                    return at + 2;
                }
                [b'\\', ..] => at += 2,
                _ => at += 1,
            }
        }
        self.text.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const LANGUAGES: [Language; 4] = [Language::JavaScript, Language::Python, Language::Go, Language::Rust];

    #[test]
    fn comments_are_told_from_strings() {
        for (language, text) in [
            (Language::JavaScript, "a = '// no' + `/* ${ {b: `//`}.b } // no` + /[/']\\//.source / 2 // yes"),
            (Language::JavaScript, "<p>Don't see https://a.example</p> // yes"),
            (Language::Python, "a = '# no' + \"\"\"\n# no \" \n\"\"\" # yes"),
            (Language::Go, "a := `\n// no \\` + string('\"') // yes"),
            (Language::Rust, "fn a<'a>(b: &'a u8) { ('\"', '\\'', r#\"\" // no\\\"#, \"\n// no\") } // yes"),
        ] {
            let comments = Source::new(text, language).comments;
            let comments = Vec::from_iter(comments.into_iter().map(|range| &text[range]));
            assert!(matches!(comments[..], ["// yes" | "# yes"]), "{text}: {comments:?}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn blanking_keeps_every_offset_and_line(text in r#"[ré'"`/*#$\{\}\[\]\\=\n ]{0,40}"#) {
            for language in LANGUAGES {
                let code = Source::new(&text, language).code();
                prop_assert_eq!(code.len(), text.len());
                prop_assert!(code.match_indices('\n').eq(text.match_indices('\n')));
            }
        }
    }
}
