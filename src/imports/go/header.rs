//! The top of a Go file, as far as its first declaration that is no import.

use std::borrow::Cow;

use crate::ecosystem::go::DELIMITERS;
use crate::imports::{Site, Specifier};

pub struct ImportSection<'s> {
    /// In a file that compiles, each of them is an import path.
    pub strings: Vec<Site<'s>>,
    pub end: usize,
}

impl<'s> ImportSection<'s> {
    pub fn of(source: &'s str) -> Self {
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_' || !c.is_ascii();
        let mut strings = Vec::new();
        let mut at = 0;
        while let Some(first) = source[at..].chars().next() {
            let rest = &source[at..];
            let piece = first.is_ascii_punctuation().then(|| DELIMITERS.piece_at(source, at)).flatten();
            let length = match first {
                _ if let Some(piece) = &piece => piece.span.len(),
                _ if is_in_word(first) => rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()),
                _ => 1,
            };
            let token = &rest[..length];
            if matches!(token, "func" | "type" | "var" | "const") {
                break;
            }
            if matches!(first, '`' | '"') {
                let specifier = value(token).map_or(Specifier::Unreadable, Specifier::Literal);
                strings.push(Site { span: at..at + length, specifier });
            }
            at += length;
        }
        Self { strings, end: at }
    }
}

/// `None` if the literal is not closed, or has an escape that no import path can hold.
fn value(literal: &str) -> Option<Cow<'_, str>> {
    if let Some(raw) = literal.strip_prefix('`') {
        // Go drops carriage returns from a raw string.
        return Some(raw.strip_suffix('`')?.replace('\r', "").into());
    }
    let written = literal.strip_prefix('"')?.strip_suffix('"')?;
    if !written.contains('\\') {
        return Some(written.into());
    }
    let mut parts = written.split('\\');
    let mut value = parts.next()?.to_owned();
    for part in parts {
        let (digits, radix) = match part.chars().next()? {
            'x' => (1..3, 16),
            'u' => (1..5, 16),
            'U' => (1..9, 16),
            _ => (0..3, 8),
        };
        value.push(char::from_u32(u32::from_str_radix(part.get(digits.clone())?, radix).ok()?)?);
        value.push_str(&part[digits.end..]);
    }
    Some(value.into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn paths(source: &str) -> Vec<String> {
        let path = |site: Site| match site.specifier {
            Specifier::Literal(path) => path.into_owned(),
            _ => "?".to_owned(),
        };
        ImportSection::of(source).strings.into_iter().map(path).collect()
    }

    const SPELLINGS: &[&str] =
        &[r#""os/exec""#, "`os/exec`", "`os/\rexec`", r#""\x6fs/\145xec""#, r#""os\u002fexe\U00000063""#];
    const GAPS: &[&str] = &[" ", "\t", r#"/* "no" func */"#, " /* ` */ "];
    const LINE_ENDS: &[&str] = &["\n", "\r\n", ";", " // \"no\" var /*\n"];

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn every_way_to_write_an_import_gives_its_path(
            imports in prop::collection::vec((
                prop::sample::select(SPELLINGS),
                prop::sample::select(&["", ".", "_", "run", "funcs", "évar"][..]),
                prop::sample::select(GAPS),
                prop::sample::select(LINE_ENDS),
                any::<bool>(),
            ), 0..5),
        ) {
            let mut source = String::from("//go:build ignore\n\npackage types\n");
            for (path, name, gap, end, is_grouped) in &imports {
                let (open, close) = if *is_grouped { ("(", ")") } else { ("", "") };
                source += &format!("import{gap}{open}{name}{gap}{path}{close}{end}");
            }
            source += "var text = `import \"no\"`\n";
            prop_assert_eq!(paths(&source), vec!["os/exec"; imports.len()]);
        }

        #[test]
        fn any_text_has_a_header(source in r#"([/*"`\\\nxué0 ]|var)*"#) {
            let header = ImportSection::of(&source);
            prop_assert!(header.strings.iter().all(|site| source[..header.end].get(site.span.clone()).is_some()));
        }
    }
}
