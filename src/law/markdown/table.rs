//! Finds the trace table, and splits its lines.

use std::ops::Range;

pub struct Table {
    /// Empty, and at the end of the text, if there is no table.
    pub span: Range<usize>,
    pub rows: Vec<Range<usize>>,
}

impl Table {
    pub fn find(text: &str) -> Self {
        let mut table = Self { span: text.len()..text.len(), rows: Vec::new() };
        let mut end = text.find("## 4. Verification trace").unwrap_or(0);
        for line in text[end..].split_inclusive('\n') {
            let start = end;
            end += line.len();
            if table.span.is_empty() {
                if cells(line).first().is_some_and(|cell| cell.eq_ignore_ascii_case("DoD #")) {
                    table.span = start..end;
                }
            } else if line.trim_start().starts_with('|') {
                table.span.end = end;
                if !line.chars().all(|c| "|-:".contains(c) || c.is_whitespace()) {
                    table.rows.push(start..start + line.trim_end().len());
                }
            } else if !table.rows.is_empty() || !line.trim().is_empty() {
                break;
            }
        }
        table
    }
}

pub fn cells(line: &str) -> Vec<String> {
    let line = line.trim().replace("\\|", "\0");
    line.split('|').skip(1).map(|cell| cell.trim().replace('\0', "|")).collect()
}

pub fn unquote(text: &str) -> &str {
    let inside = |mark| text.strip_prefix(mark)?.strip_suffix(mark).filter(|inside| !inside.contains(mark));
    inside('`').unwrap_or(text)
}
