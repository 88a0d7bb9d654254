//! The tracebacks that Python prints.

use crate::results::syntax::{self, FileAndLine};

/// Reads `File "path", line 3`.
pub fn frame(line: &str) -> Option<FileAndLine> {
    let (path, rest) = line.split_once("File \"")?.1.split_once("\", line ")?;
    syntax::place(&format!("{path}:{rest}"))
}

pub fn is_own((path, _): &FileAndLine) -> bool {
    !path.contains("site-packages/")
}
