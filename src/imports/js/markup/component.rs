//! The script parts of Vue, Svelte and Astro files.
//!
//! Those are the script tags, in Svelte and Astro also the expressions in braces, and Astro's front matter.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::Part;
use super::skim::{self, Code};
use crate::imports::js::script::Dialect;
use crate::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Framework {
    Vue,
    Svelte,
    Astro,
}

/// Matches a comment, an opening script tag, what `special` matches, or another tag, whose quoted attributes
/// may hold `<` and `>`. Such an attribute ends the match if it holds one of `live`.
fn markup(special: &str, live: &str) -> Regex {
    let attributes = r#"(?:"[^"]*"|'[^']*'|\{[^{}]*(?:\{[^{}]*\}[^{}]*)*\}|[^'">])*"#;
    let other = format!(r#"<[a-z][a-z0-9:.-]*(?:\s+[^\s'"<>={{}}]+(?:=(?:"[^"{live}]*"|'[^'{live}]*'))?)*"#);
    text::regex(&format!(r"(?is)<!--|<script(?:\s{attributes})?>|{special}|{other}"))
}

static VUE: LazyLock<Regex> = LazyLock::new(|| markup(r"\{\{[^{}\n]*\}\}", ""));
static SVELTE: LazyLock<Regex> = LazyLock::new(|| markup(r"\{", "{"));
static ASTRO: LazyLock<Regex> = LazyLock::new(|| markup(r"\{", ""));
static ATTRIBUTE: LazyLock<Regex> =
    LazyLock::new(|| text::regex(r#"([^\s=]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))"#));
static CLOSE: LazyLock<Regex> = LazyLock::new(|| text::regex(r"(?i)</script[\s>]"));

struct Reader<'s> {
    source: &'s str,
    framework: Framework,
    at: usize,
    parts: Vec<Part>,
}

pub fn parts(source: &str, framework: Framework) -> Vec<Part> {
    let mut reader = Reader { source, framework, at: 0, parts: Vec::new() };
    if framework == Framework::Astro {
        reader.front_matter();
    }
    let last_comment_end = source.rfind("-->").unwrap_or(0);
    while let Some(found) = reader.markup().find_at(source, reader.at) {
        reader.at = found.end();
        match found.as_str() {
            "<!--" if reader.at <= last_comment_end => {
                reader.at += source[reader.at..].find("-->").unwrap_or(0)
            }
            "{" => reader.expression(),
            tag if is_script_tag(tag) => reader.script(found.range()),
            tag if framework != Framework::Vue => reader.skip_raw_text(tag),
            _ => {}
        }
    }
    reader.parts
}

fn starts_script(text: &[u8]) -> bool {
    text.get(..7).is_some_and(|name| name.eq_ignore_ascii_case(b"<script"))
}

fn is_script_tag(tag: &str) -> bool {
    starts_script(tag.as_bytes()) && tag.ends_with('>')
}

impl Reader<'_> {
    fn markup(&self) -> &'static Regex {
        match self.framework {
            Framework::Vue => &VUE,
            Framework::Svelte => &SVELTE,
            Framework::Astro => &ASTRO,
        }
    }

    /// Astro's front matter is TypeScript between two `---`. Only comments and text may stand before it.
    fn front_matter(&mut self) {
        let source = self.source;
        let mut rest = source.trim_start();
        while let Some((_, after)) = rest.strip_prefix("<!--").and_then(|comment| comment.split_once("-->")) {
            rest = after.trim_start();
        }
        let Some((_, script)) = rest.split_once("---").filter(|(before, _)| !before.contains(['<', '{']))
        else {
            return;
        };
        let start = source.len() - script.len();
        let is_fence = |&(at, byte): &(usize, u8)| byte == b'-' && source[at..].starts_with("---");
        self.at = Code::new(source, start).find(is_fence).map_or(source.len(), |(at, _)| at);
        self.parts.push(Part::Script(start..self.at, Dialect::TypeScript));
    }

    /// The opening brace was just read. A script tag inside the expression cuts it into pieces.
    fn expression(&mut self) {
        let source = self.source;
        let (mut start, mut open) = (self.at - 1, 1);
        // In Svelte, `{/if}` closes a block and starts no regular expression.
        let is_block_end = |name: &&str| source[self.at..].starts_with(name);
        if ["/if}", "/each}", "/await}", "/key}", "/snippet}"].iter().any(is_block_end) {
            return;
        }
        while open > 0 && self.at < source.len() {
            self.at = skim::through_braces(source, self.at, &mut open, |at| {
                starts_script(&source.as_bytes()[at..])
            });
            if open > 0
                && let Some(tag) = self.markup().find_at(source, self.at).filter(|tag| tag.start() == self.at)
            {
                self.at = tag.end();
                if is_script_tag(tag.as_str()) {
                    self.parts.push(Part::Script(start..tag.start(), Dialect::Braces));
                    self.script(tag.range());
                    start = self.at;
                }
            }
        }
        self.parts.push(Part::Script(start..self.at, Dialect::Braces));
    }

    /// Braces are plain text in a style sheet, and in an element that Astro's `is:raw` marks.
    fn skip_raw_text(&mut self, tag: &str) {
        let mut words = tag.trim_start_matches('<').split_whitespace();
        let name = words.next().unwrap_or_default();
        if name != "style" && !words.any(|word| word == "is:raw") {
            return;
        }
        let rest = &self.source[self.at..];
        if rest.find(['<', '>']).is_some_and(|end| rest[..=end].ends_with("/>")) {
            return;
        }
        // A script is never skipped, so an element that is not closed hides none.
        let end = rest.match_indices('<').map(|(at, _)| at).find(|&at| {
            let is_close = rest[at..].strip_prefix("</").is_some_and(|close| close.starts_with(name));
            is_close || starts_script(&rest.as_bytes()[at..])
        });
        self.at += end.unwrap_or(rest.len());
    }

    /// The opening `tag` was just read.
    fn script(&mut self, tag: Range<usize>) {
        let is_astro = self.framework == Framework::Astro;
        let mut dialect = if is_astro { Dialect::TypeScript } else { Dialect::JavaScript };
        let mut is_code = true;
        let start = tag.start + "<script".len();
        let attributes = &self.source[start..tag.end - 1];
        for attribute in ATTRIBUTE.captures_iter(attributes) {
            let Some(value) = attribute.iter().skip(2).flatten().next() else {
                continue;
            };
            // With any other attribute, Astro leaves the address to the browser.
            let is_bundled = !is_astro || attributes.trim_end_matches('/').trim() == &attribute[0];
            match (&*attribute[1].to_ascii_lowercase(), &*value.as_str().to_ascii_lowercase()) {
                ("lang", "ts" | "typescript") => dialect = Dialect::TypeScript,
                ("lang", "tsx") => dialect = Dialect::Tsx,
                ("type", kind) if kind.ends_with("json") => is_code = false,
                ("src", url) if is_bundled && !url.contains("//") && !url.contains('{') => {
                    self.parts.push(Part::External(start + value.start()..start + value.end()));
                }
                _ => {}
            }
        }
        if !self.source[tag].ends_with("/>") {
            let end = CLOSE.find_at(self.source, self.at).map_or(self.source.len(), |close| close.start());
            if is_code {
                self.parts.push(Part::Script(self.at..end, dialect));
            }
            self.at = end;
        }
    }
}
