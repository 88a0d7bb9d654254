//! `{a,b}` in roots, zones and import lists.

use std::ops::Range;

use crate::finding::{Code, Result, fail};
use crate::text;

const MOST_ALTERNATIVES: usize = 1024;
const LONGEST_WITH_BRACES: usize = 4096;

/// The patterns that `entry` stands for: `src/{a,b}` is `src/a` and `src/b`. Braces that hold no comma
/// are part of a name, as in `templates/{slug}/`.
pub fn expand(entry: &str) -> Result<Vec<String>> {
    let mut expanded = Vec::new();
    let mut waiting = vec![entry.trim().to_owned()];
    while let Some(pattern) = waiting.pop() {
        let Some((span, choices)) = innermost_group(&pattern) else {
            expanded.push(pattern);
            continue;
        };
        if expanded.len() + waiting.len() + choices.len() > MOST_ALTERNATIVES
            || pattern.len() > LONGEST_WITH_BRACES
        {
            let message = format!(
                "`{}` is past the limit of {MOST_ALTERNATIVES} alternatives or {LONGEST_WITH_BRACES} bytes",
                text::shorten(entry, 80)
            );
            return fail(Code::ParseError, message, "use `*`, or split it into several entries");
        }
        let (before, after) = (&pattern[..span.start], &pattern[span.end..]);
        waiting.extend(choices.iter().rev().map(|choice| [before, choice.trim(), after].concat()));
    }
    expanded.sort();
    expanded.dedup();
    Ok(expanded)
}

/// The first pair of braces to close that has a comma of its own, and the text between its commas.
fn innermost_group(pattern: &str) -> Option<(Range<usize>, Vec<&str>)> {
    // For each open brace: where it stands, and whether a comma has followed it.
    let mut open: Vec<(usize, bool)> = Vec::new();
    for (at, character) in pattern.char_indices() {
        match (character, open.last_mut()) {
            ('{', _) => open.push((at, false)),
            (',', Some((_, has_comma))) => *has_comma = true,
            ('}', Some(&mut (start, true))) => {
                return Some((start..at + 1, pattern[start + 1..at].split(',').collect()));
            }
            ('}', Some(_)) => drop(open.pop()),
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn only_braces_with_a_comma_are_expanded() {
        for (entry, expected) in [
            ("src/{a, b}/", &["src/a/", "src/b/"][..]),
            ("{a,b{c,d}}", &["a", "bc", "bd"]),
            ("x{,.test}.ts", &["x.test.ts", "x.ts"]),
            ("{{slug}}/{a,{b}}", &["{{slug}}/a", "{{slug}}/{b}"]),
            ("{a,b", &["{a,b"]),
        ] {
            assert_eq!(expand(entry).unwrap(), expected);
        }
        assert!(expand(&"{a,b}".repeat(40)).unwrap_err().message.contains("limit"));
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn a_second_expansion_changes_nothing(entry in "[{},aé/]{0,14}") {
            for pattern in expand(&entry).unwrap() {
                prop_assert_eq!(expand(&pattern).unwrap(), [pattern]);
            }
        }
    }
}
