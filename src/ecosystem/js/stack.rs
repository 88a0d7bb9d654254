//! The stack traces that JavaScript's runners print.

use crate::results::syntax::{FileAndLine, place};

/// Reads `at f (path:1:2)` or `at path:1:2`, unless the path lies in an installed package.
pub fn frame(line: &str) -> Option<FileAndLine> {
    let text = line.trim().strip_prefix("at ")?;
    place(text.rsplit_once(" (").map_or(text.trim_start_matches("async "), |(_, inside)| inside))
        .filter(|(path, _)| !path.contains("node_modules/"))
}
