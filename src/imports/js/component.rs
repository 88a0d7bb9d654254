//! The script parts of Vue and Svelte files.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::script::Dialect;

pub enum Part {
    Script(Range<usize>, Dialect),
    /// The value of a `src` attribute.
    External(Range<usize>),
}

/// A comment, an opening script tag, or another tag, whose attributes may hold `<` and `>`.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let attributes = r#"(?:"[^"]*"|'[^']*'|[^'">])*"#;
    let other = r#"<[a-z][a-z0-9:.-]*(?:\s+[^\s'"<>={}]+(?:=(?:"[^"]*"|'[^']*'))?)*"#;
    let pattern = format!(r"(?is)<!--|\{{\{{[^{{}}\n]*\}}\}}|<script(\s{attributes})?>|{other}");
    Regex::new(&pattern).expect("a valid pattern")
});
static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"([^\s=]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))"#).expect("a valid pattern")
});
static CLOSE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)</script[\s>]").expect("a valid pattern"));

pub fn parts(source: &str) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut at = 0;
    let last_comment_end = source.rfind("-->").unwrap_or(0);
    while let Some(found) = MARKUP.captures_at(source, at) {
        let tag = found.get_match();
        at = tag.end();
        if tag.as_str() == "<!--" && at <= last_comment_end {
            at += source[at..].find("-->").unwrap_or(0);
        }
        let name = tag.as_str().get(..7).unwrap_or_default();
        if !name.eq_ignore_ascii_case("<script") || !tag.as_str().ends_with('>') {
            continue;
        }
        let (mut dialect, mut is_code) = (Dialect::JavaScript, true);
        let attributes = found.get(1).map_or(0..0, |attributes| attributes.range());
        for attribute in ATTRIBUTE.captures_iter(&source[attributes.clone()]) {
            let Some(value) = attribute.iter().skip(2).flatten().next() else {
                continue;
            };
            match (&*attribute[1].to_ascii_lowercase(), &*value.as_str().to_ascii_lowercase()) {
                ("lang", "ts" | "typescript") => dialect = Dialect::TypeScript,
                ("lang", "tsx") => dialect = Dialect::Tsx,
                ("type", kind) if kind.ends_with("json") => is_code = false,
                ("src", url) if !url.contains("//") => {
                    let start = attributes.start + value.start();
                    parts.push(Part::External(start..start + value.len()));
                }
                _ => {}
            }
        }
        if !tag.as_str().ends_with("/>") {
            let end = CLOSE.find_at(source, at).map_or(source.len(), |close| close.start());
            parts.extend(is_code.then_some(Part::Script(at..end, dialect)));
            at = end;
        }
    }
    parts
}
