//! Patterns for the keywords of source code.

use regex::Regex;

use crate::text;

/// In `pattern`, `\w`, `\W` and `\b` know ASCII only. Their Unicode forms are slow to compile,
/// which every verify would pay for.
pub fn regex(pattern: &str) -> Regex {
    let ascii =
        pattern.replace(r"\w", "[[:word:]]").replace(r"\W", "[[:^word:]]").replace(r"\b", r"(?-u:\b)");
    text::regex(&ascii)
}
