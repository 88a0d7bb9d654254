//! Missions written as Markdown, in OpenGantry's layout.

mod fields;
pub mod mistakes;
mod table;

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::document;
use super::mission::{Mission, MissionId, RowStatus, TraceRow};
use crate::finding::{Code, Finding, Location, Result};
use fields::FieldKind;
use table::{Table, cells, unquote};

pub const RESEAL_MARK: &str = "<!-- Resealed ";
const TABLE_HEAD: &str = "| DoD # | Trace quote | Anchor | Status |\n|---|---|---|---|\n";

macro_rules! capture {
    ($pattern:literal, $text:expr) => {{
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| crate::text::regex($pattern));
        PATTERN.captures($text).and_then(|found| found.get(1)).map(|found| found.as_str().trim())
    }};
}

pub fn id(text: &str) -> Option<MissionId> {
    let matter = document::front_matter(text).0.unwrap_or_default();
    let id = capture!(r#"(?m)^(?:msn_id|msnId):\s*["']?(MSN-[0-9]{4})\b"#, matter)
        .or_else(|| capture!(r"(?m)^\[(MSN-[0-9]{4})\]", text))
        .or_else(|| capture!(r"(?i)# Mission:\s*\[?(MSN-[0-9]{4})\b", text))?;
    id.to_ascii_uppercase().parse().ok()
}

pub fn parse(path: &str, text: &str) -> Result<Mission> {
    let refuse = |what: &str, hint: &str| {
        Finding::new(Code::MissionSchemaInvalid, format!("{path} {what}"), hint).in_file(path)
    };
    let lacks = |what: &str, line: &str| {
        Box::new(refuse(&format!("names no {what}"), &format!("add a line such as {line}")))
    };
    document::require_small(path, text, Code::MissionSchemaInvalid)?;
    if let Some(key) = capture!(
        r"(?m)^(contract|depends_on|interrogation):",
        document::front_matter(text).0.unwrap_or_default()
    ) {
        let finding = refuse(
            &format!("has `{key}`, which a Markdown mission cannot hold"),
            "write the mission as YAML, with `gantry legislate`",
        );
        return finding.at(Location::find(path, text, key)).stop();
    }
    let id = id(text).ok_or_else(|| lacks("mission id", "# Mission: MSN-0001"))?;
    // OpenGantry's exact spelling comes first, so that a mission that it reads means the same here.
    let fields = fields::find(text);
    let field = |exact: Option<&str>, meaning| {
        exact.filter(|value| !value.is_empty()).map(str::to_owned).or_else(|| fields::value(&fields, meaning))
    };
    let skill = capture!(r"(?i)\*\*Skill key:\*\*[^\n[:alnum:]]*([[:alnum:]_-]+)", text);
    let skill = field(skill, FieldKind::Skill).ok_or_else(|| lacks("skill", "**Skill key:** ui"))?;
    let gate = capture!(r"(?i)\*\*Command:\*\*\s*`([^`\n]+)`", text);
    let gate = field(gate, FieldKind::Gate).ok_or_else(|| lacks("gate", "**Command:** `npm test`"))?;
    let success = capture!(r"(?i)\*\*Success criteria:\*\*[ \t]*\[?([^\]\n]*)", text)
        .or_else(|| capture!(r"(?i)\*\*Success:\*\*[ \t]*\[?([^\]\n]*)", text));
    let success = field(success.map(unquote), FieldKind::Success)
        .filter(|text| !text.to_lowercase().contains("exit code"));
    let table = Table::find(text);
    Ok(Mission {
        gate_success_substring: success,
        trace_rows: table.rows.iter().map(|line| row(&text[line.clone()])).collect(),
        prose: prose(&[&text[..table.span.start], &text[table.span.end..]].join("\n")),
        ..Mission::new(id, skill, gate)
    })
}

/// The words outside the table, a section at a time. Markup, wrapping and ticked boxes do not count.
fn prose(text: &str) -> Vec<String> {
    let lines: Vec<&str> = text.lines().filter(|line| !line.starts_with(RESEAL_MARK)).collect();
    let section = |lines: &[&str]| {
        let text = lines.join(" ").replace("[x]", "").replace("[X]", "");
        text.split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
    };
    lines.chunk_by(|_, next| !next.starts_with('#')).map(section).filter(|words| !words.is_empty()).collect()
}

/// A row that is incomplete, or whose status is not plainly one word, is pending.
fn row(line: &str) -> TraceRow {
    let mut cells = cells(line);
    if cells.iter().filter(|cell| !cell.is_empty()).count() >= 4 {
        cells.retain(|cell| !cell.is_empty());
    }
    let cell = |index: usize| unquote(cells.get(index).map_or("", String::as_str)).to_owned();
    let status = cell(3).trim_matches(|c: char| !c.is_alphabetic()).to_uppercase();
    let status = status.strip_suffix("ED").unwrap_or(&status).parse().unwrap_or(RowStatus::Pending);
    TraceRow { trace_quote: cell(1), anchor: cell(2), status, ..TraceRow::placeholder(&cell(0)) }
}

pub fn row_spans(text: &str) -> Vec<Range<usize>> {
    Table::find(text).rows
}

/// The replacements that give `text` these rows. Rows may be added, not removed.
pub fn edits(text: &str, wanted: &[TraceRow]) -> Vec<(Range<usize>, String)> {
    let line = |row: &TraceRow| {
        let cells = [&row.dod_id, &row.trace_quote, &row.anchor].map(|cell| cell.replace('|', "\\|"));
        format!("| {} | {} |", cells.join(" | "), row.status)
    };
    let table = Table::find(text);
    let changed =
        table.rows.iter().zip(wanted).filter(|(span, wanted)| row(&text[(*span).clone()]) != **wanted);
    let mut edits: Vec<_> = changed.map(|(span, row)| (span.clone(), line(row))).collect();
    let added: String = wanted.iter().skip(table.rows.len()).map(|row| line(row) + "\n").collect();
    if !added.is_empty() {
        let end = table.span.end;
        let newline = if text[..end].ends_with('\n') { "" } else { "\n" };
        let head = if table.span.is_empty() { format!("\n{TABLE_HEAD}") } else { String::new() };
        edits.push((end..end, format!("{newline}{head}{added}")));
    }
    edits
}

#[cfg(test)]
mod tests {
    use crate::law::mission::{MissionFile, RowStatus, TraceRow};
    use crate::law::mission_edit;
    use proptest::prelude::*;

    const HEAD: &str = "# Mission: MSN-0001\n**Skill key:** ui\n**Command:** `true`\n";

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn any_text_is_read_without_losing_a_row(rows in prop::collection::vec(r"\| ?a(\||\\\||`|é|PASS| |-){0,9}", 0..4), tail in r"(\r?\n(#|---|é|\[x\]|\*\*Success:\*\*| ){0,4}){0,4}") {
            let text = format!("{HEAD}| DoD # | q |\n|---|\n{}{tail}", rows.join("\n"));
            let file = MissionFile::parse("m.md", text).unwrap();
            prop_assert_eq!(file.mission.trace_rows.len(), rows.len());

            let mut wanted = file.mission.clone();
            wanted.trace_rows.push(TraceRow::placeholder("new"));
            for row in &mut wanted.trace_rows {
                (row.trace_quote, row.anchor, row.status) = ("a | b".to_owned(), "1".to_owned(), RowStatus::Pass);
            }
            let edited = mission_edit::rewrite(&file, &wanted).unwrap();
            prop_assert_eq!(MissionFile::parse("m.md", edited).unwrap().mission, wanted);
        }
    }
}
