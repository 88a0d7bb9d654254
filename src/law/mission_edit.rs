//! Changes values in a mission file and leaves every other byte alone.

use std::ops::Range;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_saphyr::Spanned;

use super::document::{self, quoted};
use super::markdown;
use super::mission::{Mission, MissionFile, TraceRow, is_markdown};
use crate::finding::{Code, Finding, LineCounter, Location, Result};
use crate::text::line_end_of;

type Scalar = Spanned<Option<String>>;

/// Where the values stand that Gantry ever rewrites.
#[derive(Deserialize)]
struct Layout {
    #[serde(default, deserialize_with = "document::list")]
    trace_rows: Vec<RowLayout>,
    #[serde(default, deserialize_with = "present")]
    contract_sha256: Option<Scalar>,
    #[serde(default, deserialize_with = "present")]
    interrogation_sha256: Option<Scalar>,
    #[serde(default, deserialize_with = "document::list")]
    allow_paths: Vec<Spanned<IgnoredAny>>,
    #[serde(default, deserialize_with = "document::list")]
    allow_imports: Vec<Spanned<IgnoredAny>>,
    #[serde(default, deserialize_with = "document::list")]
    may_change_tests: Vec<Spanned<IgnoredAny>>,
}

#[derive(Deserialize)]
struct RowLayout {
    dod_id: Spanned<IgnoredAny>,
    text: Option<Spanned<IgnoredAny>>,
    command: Option<Spanned<IgnoredAny>>,
    trace_quote: Spanned<IgnoredAny>,
    anchor: Spanned<IgnoredAny>,
    status: Spanned<IgnoredAny>,
}

fn present<'de, D: serde::Deserializer<'de>>(source: D) -> std::result::Result<Option<Scalar>, D::Error> {
    Scalar::deserialize(source).map(Some)
}

fn span<T>(value: &Spanned<T>) -> Range<usize> {
    document::byte_range(&value.referenced).unwrap_or_default()
}

/// Where each row's status stands.
pub fn row_locations(file: &MissionFile) -> Vec<Location> {
    if is_markdown(&file.path) {
        let mut lines = LineCounter::new(&file.text);
        return markdown::row_spans(&file.text)
            .into_iter()
            .map(|span| lines.locate(&file.path, span))
            .collect();
    }
    let layout = document::parse::<Layout>(&file.path, &file.text, Code::ParseError);
    let rows = layout.map(|layout| layout.trace_rows).unwrap_or_default();
    let place = |index| match rows.get(index) {
        Some(RowLayout { status, .. }) => Location::span(&file.path, &file.text, span(status)),
        None => Location::file(&file.path),
    };
    (0..file.mission.trace_rows.len()).map(place).collect()
}

/// The text of `file` with the evidence, digests and allowances of `wanted`. Rows and allowances may be
/// added, not removed.
pub fn rewrite(file: &MissionFile, wanted: &Mission) -> Result<String> {
    let editor = match is_markdown(&file.path) {
        true => Editor { edits: markdown::edits(&file.text, &wanted.trace_rows), ..Editor::of(file) },
        false => edit_yaml(file, wanted)?,
    };
    let text = editor.finish();
    if MissionFile::parse(&file.path, text.clone()).is_ok_and(|new| new.mission == *wanted) {
        return Ok(text);
    }
    let message = format!("{} is laid out in a way that Gantry cannot edit safely", file.path);
    let hint = "write its rows, lists and digests one key to a line, without YAML anchors, then try again";
    Finding::new(Code::ParseError, message, hint).in_file(&file.path).stop()
}

fn edit_yaml<'f>(file: &'f MissionFile, wanted: &Mission) -> Result<Editor<'f>> {
    let layout: Layout = document::parse(&file.path, &file.text, Code::MissionSchemaInvalid)?;
    let mut editor = Editor::of(file);
    let old = &file.mission;
    for ((place, old), new) in (layout.trace_rows.iter().zip(&old.trace_rows)).zip(&wanted.trace_rows) {
        if old != new {
            editor.replace(span(&place.trace_quote), quoted(&new.trace_quote));
            editor.replace(span(&place.anchor), quoted(&new.anchor));
            editor.replace(span(&place.status), new.status.to_string());
        }
    }
    match &wanted.trace_rows[old.trace_rows.len()..] {
        [] => {}
        added => editor.add_rows(file, layout.trace_rows.last(), added),
    }
    let lists = [
        ("allow_paths", &layout.allow_paths, &wanted.allow_paths),
        ("allow_imports", &layout.allow_imports, &wanted.allow_imports),
        ("may_change_tests", &layout.may_change_tests, &wanted.may_change_tests),
    ];
    for (key, places, items) in lists {
        if items.len() > places.len() {
            editor.add_items(file, key, places.last().map(span), &items[places.len()..]);
        }
    }
    let digests = [
        ("interrogation_sha256", &layout.interrogation_sha256, &wanted.interrogation_sha256),
        ("contract_sha256", &layout.contract_sha256, &wanted.contract_sha256),
    ];
    for (key, place, digest) in digests {
        if place.as_ref().and_then(|place| place.value.as_ref()) != digest.as_ref() {
            let line = digest.as_ref().map(|digest| format!("{key}: {}\n", quoted(digest)));
            let end = place.as_ref().map(|place| span(place).end);
            editor.set_entry(file, key, end, line.unwrap_or_default());
        }
    }
    Ok(editor)
}

struct Editor<'t> {
    text: &'t str,
    edits: Vec<(Range<usize>, String)>,
    /// Top-level keys to append. They follow whatever is added to the list that ends the file.
    new_entries: String,
}

impl<'t> Editor<'t> {
    fn of(file: &'t MissionFile) -> Self {
        Self { text: &file.text, edits: Vec::new(), new_entries: String::new() }
    }

    fn next_line(&self, at: usize) -> usize {
        (self.text[at..].find('\n')).map_or(self.text.len(), |newline| at + newline + 1)
    }

    /// The end of a value without the line breaks that a block scalar takes with it.
    fn trimmed_end(&self, span: &Range<usize>) -> usize {
        span.start + self.text[span.clone()].trim_end().len()
    }

    fn replace(&mut self, span: Range<usize>, value: String) {
        // The span of a block scalar starts after its `|` or `>` header.
        let before = self.text[..span.start].trim_end();
        let header = before.trim_end_matches(|c: char| "+-".contains(c) || c.is_ascii_digit());
        let start = header.strip_suffix(['|', '>']).map_or(span.start, str::len);
        self.edits.push((start..self.trimmed_end(&span), value));
    }

    fn insert_lines(&mut self, at: usize, lines: String) {
        let unfinished = !self.text[..at].ends_with('\n') && !self.edits.iter().any(|e| e.0 == (at..at));
        let lines = if unfinished { format!("\n{lines}") } else { lines };
        self.edits.push((at..at, lines));
    }

    /// Replaces the lines of a top-level key, whose value ends at `end`, or appends them.
    fn set_entry(&mut self, file: &MissionFile, key: &str, end: Option<usize>, lines: String) {
        match file.key(key).line {
            0 => self.new_entries += &lines,
            line => {
                let start = (1..line).fold(0, |at, _| self.next_line(at));
                let end = self.next_line(end.unwrap_or(start).max(start + 1) - 1);
                self.edits.push((start..end, lines));
            }
        }
    }

    /// Adds to a top-level list of strings, whose last item stands at `last`.
    fn add_items(&mut self, file: &MissionFile, key: &str, last: Option<Range<usize>>, items: &[String]) {
        let each_after = |prefix: &str, end: &str| -> String {
            items.iter().map(|item| format!("{prefix}{}{end}", quoted(item))).collect()
        };
        let Some(last) = last else {
            return self.set_entry(file, key, None, format!("{key}:\n{}", each_after("- ", "\n")));
        };
        let before = &self.text[self.text[..last.start].rfind('\n').map_or(0, |at| at + 1)..last.start];
        let end = self.trimmed_end(&last);
        if before.trim() == "-" {
            self.insert_lines(self.next_line(end), each_after(before, "\n"));
        } else {
            self.edits.push((end..end, each_after(", ", "")));
        }
    }

    fn add_rows(&mut self, file: &MissionFile, last: Option<&RowLayout>, rows: &[TraceRow]) {
        let fields = |row: &TraceRow| {
            [
                format!("dod_id: {}", quoted(&row.dod_id)),
                format!("trace_quote: {}", quoted(&row.trace_quote)),
                format!("anchor: {}", quoted(&row.anchor)),
                format!("status: {}", row.status),
            ]
        };
        let block = |indent: &str| -> String {
            let item = |row| format!("{indent}- {}\n", fields(row).join(&format!("\n{indent}  ")));
            rows.iter().map(item).collect()
        };
        let Some(last) = last else {
            let lines = format!("trace_rows:\n{}", block("  "));
            return self.set_entry(file, "trace_rows", None, lines);
        };
        let values = [&last.dod_id, &last.trace_quote, &last.anchor, &last.status].into_iter();
        let spans = Vec::from_iter(values.chain(&last.text).chain(&last.command).map(span));
        let start = spans.iter().map(|span| span.start).min().unwrap_or(0);
        let end = spans.iter().map(|span| self.trimmed_end(span)).max().unwrap_or(0);
        // The nearest line above that starts an item shows how items are indented.
        let item_line = (self.text[..self.next_line(start)].lines().rev())
            .take_while(|line| !line.contains("trace_rows"))
            .find(|line| line.trim_start().starts_with('-'));
        match item_line {
            Some(line) => {
                let indent = &line[..line.len() - line.trim_start().len()];
                self.insert_lines(self.next_line(end), block(indent));
            }
            None => {
                let close = self.text[end..].find('}').map_or(end, |at| end + at + 1);
                let items = rows.iter().map(|row| format!(", {{{}}}", fields(row).join(", ")));
                self.edits.push((close..close, items.collect()));
            }
        }
    }

    fn finish(mut self) -> String {
        if !self.new_entries.is_empty() {
            self.insert_lines(self.text.len(), self.new_entries.clone());
        }
        let newline = line_end_of(self.text);
        self.edits.sort_by_key(|(span, _)| span.start);
        let (mut text, mut copied) = (String::new(), 0);
        for (span, replacement) in &self.edits {
            text.push_str(&self.text[copied..span.start.max(copied)]);
            text.push_str(&replacement.replace('\n', newline));
            copied = span.end.max(copied);
        }
        text + &self.text[copied..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::law::mission::RowStatus;
    use proptest::prelude::*;

    const ROWS: &[&str] = &[
        "",
        "trace_rows:\n",
        "trace_rows: []\n",
        "trace_rows:\n- dod_id: 1\n  trace_quote: é plain\n    folded\n  anchor: 1\n  status: pending\n",
        "trace_rows:\n    - status: 'FAIL' # kept\n      anchor: \"a\"\n      dod_id: x\n      trace_quote: |\n        block\n",
        "trace_rows:\n  - dod_id: '1'\n    trace_quote: >-\n      one\n      two\n    anchor: 3\n    status: PASS\n",
        "trace_rows: [{dod_id: 1, trace_quote: q, anchor: 1, status: PENDING}] # kept\n",
        "trace_rows:\n  - {dod_id: 1, trace_quote: q, anchor: 1, status: PENDING}\n",
        "trace_rows:\n- dod_id: 1\n  trace_quote: q\n  anchor: 1\n  status: PENDING\n  command: x\n  text: |-\n    a\n    - b\n",
    ];
    const TAILS: &[&str] = &[
        "",
        "allow_paths: []\n",
        "allow_paths: [a, 'b'] # kept\n",
        "allow_paths:\n  - a # kept\n  - \"b\"\n",
        "allow_paths: [\n  a,\n]\n",
        "contract_sha256: 00\n",
        "contract_sha256:\n",
        "contract: {}\n# kept\n",
    ];

    proptest! {
        #![proptest_config(crate::seeded(400))]

        #[test]
        fn any_layout_takes_any_row(
            rows in prop::sample::select(ROWS), tail in prop::sample::select(TAILS),
            crlf: bool, final_newline: bool, added in 0..3usize, quote in "[ -~é]{1,12}",
            digest in prop::option::of("[0-9e]{8}"),
        ) {
            let mut text = format!("# é kept\nmsn_id: MSN-0001\nskill_key: ui\ngate_command: x\n{rows}{tail}");
            if !final_newline { text.pop(); }
            if crlf { text = text.replace('\n', "\r\n"); }
            let file = MissionFile::parse("m.yaml", text.clone()).unwrap();
            let mut wanted = Mission { contract_sha256: digest, ..file.mission.clone() };
            wanted.trace_rows.extend((0..added).map(|n| TraceRow::placeholder(&format!("new {n}"))));
            wanted.allow_paths.extend(vec![quote.clone(); added]);
            wanted.allow_imports.extend(vec![quote.clone(); added / 2]);
            for row in &mut wanted.trace_rows {
                (row.trace_quote, row.anchor, row.status) = (quote.clone(), quote.clone(), RowStatus::Pass);
            }
            let edited = rewrite(&file, &wanted).unwrap();
            prop_assert_eq!(edited.matches(" kept").count(), text.matches(" kept").count());
            prop_assert!(!crlf || edited.matches('\n').count() == edited.matches("\r\n").count());
            prop_assert_eq!(MissionFile::parse("m.yaml", edited).unwrap().mission, wanted);
        }
    }
}
