//! Which lines of evidence one version of the executor's log has and another lacks.
//!
//! Only letters and digits are compared, so a formatter may indent, escape and wrap as it likes.

use std::collections::HashSet;

use super::evidence::{EntryId, LOG_HEADER};

/// The lines of `old` that `new` has lost, in order.
pub fn lost<'a>(old: &'a str, new: &str) -> Vec<&'a str> {
    /// Each failed search reads the whole log, so once this many have failed, no more are made.
    const MOST_FAILED_SEARCHES: usize = 50;
    if new.starts_with(old) {
        return Vec::new();
    }
    let kept: HashSet<String> = new.lines().chain(LOG_HEADER.lines()).map(letters).collect();
    let running_text = letters(new);
    let (mut lost, mut position, mut failed_searches) = (Vec::new(), 0, 0);
    for line in old.lines() {
        let wanted = letters(line);
        let is_of_entry = EntryId::of_line(line).is_some();
        if wanted.is_empty() || kept.contains(&wanted) || (is_heading(line) && !is_of_entry) {
            continue;
        }
        // A paragraph that was written by hand may have been wrapped differently.
        if !is_of_entry && failed_searches < MOST_FAILED_SEARCHES {
            if let Some(offset) = running_text[position..].find(&wanted) {
                position += offset + wanted.len();
                continue;
            }
            failed_searches += 1;
        }
        lost.push(line);
    }
    lost
}

fn is_heading(line: &str) -> bool {
    line.starts_with('#') && line.trim_start_matches('#').starts_with(' ')
}

/// The part of a line that is compared.
pub fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn formatting_loses_nothing_and_rewording_does() {
        let entry = "## ev-0123456789ab gate passed\n";
        for (case, old, new, expected) in [
            ("another bullet, an escape and CRLF", "* 3 tests_passed\n", "- 3 tests\\_passed\r\n", vec![]),
            ("wrapped anew", "one two\nthree four\n", "one\ntwo three four\n", vec![]),
            ("reordered and added to", "a\nb\n", "b\nc\na\n", vec![]),
            ("only markup removed", "# Log\n\n---\n", "", vec![]),
            ("the header removed", LOG_HEADER, "", vec![]),
            ("a word changed", "3 tests failed\n", "3 tests passed\n", vec!["3 tests failed"]),
            ("an entry removed", entry, "", vec![entry.trim_end()]),
            (
                "a number made longer",
                "ev-0123456789ab | 1\n",
                "ev-0123456789ab | 10\n",
                vec!["ev-0123456789ab | 1"],
            ),
        ] {
            assert_eq!(lost(old, new), expected, "{case}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(128))]

        #[test]
        fn exactly_the_dropped_lines_are_lost(lines in prop::collection::vec((any::<bool>(), "\\PC{0,8}"), 0..80)) {
            let lines: Vec<(bool, String)> = (lines.into_iter().enumerate())
                .map(|(number, (is_kept, text))| (is_kept, format!("ev-{number:012x} | {text}")))
                .collect();
            let old: String = lines.iter().map(|(_, line)| format!("{line}\n")).collect();
            let (kept, dropped): (Vec<_>, Vec<_>) = lines.iter().partition(|(is_kept, _)| *is_kept);
            let new: String = kept.iter().rev().map(|(_, line)| format!("  {line}\r\n")).collect();
            prop_assert_eq!(lost(&old, &new), Vec::from_iter(dropped.iter().map(|(_, line)| line.as_str())));
        }
    }
}
