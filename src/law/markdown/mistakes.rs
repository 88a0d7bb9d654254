//! What looks like a part of a Markdown mission, and is none.

use super::fields::find;
use super::table::{Table, cells};
use crate::finding::{Code, Finding, Location};
use crate::law::mission::MissionFile;
use crate::text::letters;

/// Warnings about what looks like a field or a trace table, and has no effect.
pub fn in_file(file: &MissionFile) -> Vec<Finding> {
    const MOST_WARNINGS: usize = 50;
    let (path, text) = (&file.path, &file.text);
    let warning = |message: String, hint: &str, place: Location| {
        Finding::new(Code::RuleIneffective, format!("{path}: {message}"), hint).at(place).into_warning()
    };
    let fields = find(text);
    let problems = fields.iter().filter_map(|field| Some((field, field.problem(&file.mission)?)));
    let mut found = Vec::new();
    for (field, (what, hint)) in problems.take(MOST_WARNINGS) {
        let place = Location::span(path, text, field.line.clone());
        found.push(warning(format!("`{}` {what}", field.label.trim()), hint, place));
    }
    let is_table_head =
        |line: &&str| cells(line).first().is_some_and(|cell| letters(cell).starts_with("dod"));
    if Table::find(text).span.is_empty()
        && let Some(head) = text.lines().find(is_table_head)
    {
        let message = "this table is not read as the trace rows".to_owned();
        found.push(warning(message, "call its first column `DoD #`", Location::find(path, text, head)));
    }
    found
}
