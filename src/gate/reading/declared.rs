//! Tells which results belong to a set of files that the checkout's snapshot does not hold. Most runners give
//! no file for a test that passes, so a test is also known by the title that its file declares.

use std::collections::HashSet;

use crate::ecosystem::{self, patterns};
use crate::file_path::file_name;
use crate::results::TestResult;
use crate::text::contains_whole;

#[derive(Default)]
pub struct Declared {
    /// Without their folders, since runners print paths from where they were started.
    file_names: HashSet<String>,
    titles: HashSet<String>,
}

impl Declared {
    /// `read` is called only for a file in a language whose tests are known.
    pub fn add(&mut self, path: &str, read: impl FnOnce() -> Option<String>) {
        self.file_names.insert(file_name(path).to_owned());
        let Some(language) = ecosystem::of_source(path) else { return };
        let declaration = patterns::regex(language.signs.title);
        let text = read().unwrap_or_default();
        let titles =
            declaration.captures_iter(&text).filter_map(|found| found.iter().skip(1).flatten().next());
        self.titles.extend(titles.map(|title| title.as_str().trim().to_owned()));
    }

    /// False for files that hold only data, or only tests whose titles are computed.
    pub fn has_tests(&self) -> bool {
        !self.titles.is_empty()
    }

    pub fn may_hold(&self, test: &TestResult) -> bool {
        let group = test.id.split("::").next().unwrap_or_default();
        if [group]
            .into_iter()
            .chain(test.file.as_deref())
            .any(|path| self.file_names.contains(file_name(path)))
        {
            return true;
        }
        // Any other file comes from a stack trace, and may be that of a helper.
        let runner_names_the_file = test.file.as_deref() == Some(group);
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
        !runner_names_the_file && self.titles.iter().any(|title| contains_whole(&test.id, title, is_in_word))
    }
}
