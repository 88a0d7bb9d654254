//! The text of a file that is compared or searched.

use crate::finding::Result;
use crate::git::Snapshot;

/// Larger files are data, and are neither shown nor searched.
pub const LARGEST_TEXT: u64 = 4 << 20;

/// The text of a file with plain line ends. It is empty if the file is missing, binary or very large.
pub fn text_of(files: &Snapshot, path: &str) -> Result<String> {
    if files.size_of(path)?.is_none_or(|size| size > LARGEST_TEXT) {
        return Ok(String::new());
    }
    let text = files.read_text(path)?.filter(|text| !text.contains('\0'));
    Ok(text.unwrap_or_default().replace("\r\n", "\n"))
}
