//! Workflow commands: writing Gantry's own, and keeping other text from becoming one.

use std::fmt::Write;

use super::located::LocatedFinding;
use crate::finding::Result;
use crate::verify::Report;

pub fn annotations(verdict: &Result<Report>) -> String {
    /// GitHub drops all but this many of each level from a step. The log and the summary have the rest.
    const MOST: usize = 10;
    let all = LocatedFinding::all(verdict);
    let (errors, warnings): (Vec<_>, Vec<_>) = all.iter().partition(|located| located.finding.is_error());
    let shown = Vec::from_iter(errors.into_iter().take(MOST).chain(warnings.into_iter().take(MOST)));
    let mut out = String::new();
    if shown.len() < all.len() {
        let (shown, all) = (shown.len(), all.len());
        let _ = writeln!(
            out,
            "::notice title=Gantry::Only {shown} of {all} findings are annotated. The job's log has the rest."
        );
    }
    for located in shown {
        let at = &located.at;
        let level = if located.finding.is_error() { "error" } else { "warning" };
        let path = crate::text::printable(&escape(&at.path)).replace('\t', "\\t");
        let mut place = format!("file={}", path.replace(':', "%3A").replace(',', "%2C"));
        let on_one_line = at.end_line <= at.line;
        let numbers = [
            ("line", at.line, true),
            ("endLine", at.end_line, true),
            ("col", at.column, on_one_line),
            ("endColumn", at.end_column, on_one_line),
        ];
        for (key, number, _) in numbers.into_iter().filter(|&(_, number, allowed)| allowed && number > 0) {
            let _ = write!(place, ",{key}={number}");
        }
        let _ = writeln!(
            out,
            "::{level} {place},title={}::{}",
            located.finding.code.name(),
            escape(&disarm(&located.message()))
        );
    }
    out
}

fn escape(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

/// The runner obeys `::` at the start of a line, however indented, and `##[` anywhere.
pub fn disarm(text: &str) -> String {
    let line = |line: &str| {
        let plain = crate::text::without_colour(line);
        match (plain.trim_start().starts_with("::"), plain.contains("##[")) {
            (false, false) => line.to_owned(),
            (true, _) => plain.replacen("::", "\\::", 1).replace("##[", "##\\["),
            (false, true) => plain.replace("##[", "##\\["),
        }
    };
    text.split_inclusive(['\n', '\r']).map(line).collect()
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::seeded(512))]

    #[test]
    fn no_text_stays_a_command(text in r"(:|::|#|##\[|\[| |\t|\n|\r|a|\x1b\[1m){0,12}") {
        let shown = crate::text::without_colour(&disarm(&text));
        proptest::prop_assert!(!shown.contains("##["));
        proptest::prop_assert!(shown.split(['\n', '\r']).all(|line| !line.trim_start().starts_with("::")));
    }
}
