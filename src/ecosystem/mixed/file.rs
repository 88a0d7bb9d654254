//! What can be done with a mixed file.

use crate::ecosystem::programs::GatePrograms;
use crate::finding::Result;
use crate::git::Snapshot;

/// A file of settings. The settings of `programs` count among its test parts.
pub trait MixedFile: Sync {
    /// The test parts, as text to compare and to show. It is empty if there are none. All of a file that cannot be
    /// parsed counts, since its parts cannot be told apart.
    fn test_parts(&self, text: &str, programs: &GatePrograms) -> String;

    /// The file `code` with the test parts of `tests` in place of its own. A missing file is empty text.
    fn merge(&self, code: &str, tests: &str, programs: &GatePrograms) -> String;

    /// Whether its test parts are of use in a file that has nothing else.
    fn parts_stand_alone(&self) -> bool;

    /// Whether this line of [`MixedFile::test_parts`] is a task that counts only if a gate runs it, such as `build`.
    fn is_other_task(&self, _part: &str) -> bool {
        false
    }
}

/// Source files with tests in them.
pub struct InlineTests {
    pub test_parts: fn(text: &str) -> String,
    pub merge: fn(code: &str, tests: &str) -> String,
    /// Whether the whole file is compiled only for tests.
    pub is_all_tests: fn(&Snapshot, path: &str) -> Result<bool>,
    /// Rewrites each file's `tests`, so that a test stands in the file where `code` has what it tests.
    pub follow_code: fn(&mut [BothSides]),
}

/// One file, as the side that gives the code has it, and as the side that gives the tests does.
pub struct BothSides {
    pub path: String,
    /// `None` if that side lacks the file.
    pub code: Option<String>,
    pub tests: String,
}
