//! Leaves the tests that are not in question out of a snapshot, so that the same gate runs only the others.

use std::collections::HashSet;

use super::index::{DeclaredTest, IndexedFile, TestIndex};
use super::test_files::{Suite, stored};
use crate::ecosystem::patterns;
use crate::file_path::{file_name, folder_of};
use crate::finding::Result;
use crate::git::Snapshot;

/// Which tests to leave out. Whatever Gantry cannot find the declaration of still runs.
pub struct Narrowing<'a> {
    pub leaves_out: &'a dyn Fn(&DeclaredTest) -> bool,
    /// The files that stay even if all of their declared tests are left out.
    pub keeps_file: &'a dyn Fn(&str) -> bool,
}

impl Suite {
    /// `index` is that of `files`. A file is removed where no other can need it, which also spares loading it. In any
    /// other, the tests are switched off one by one.
    pub fn narrowed<'r>(
        &self,
        files: &Snapshot<'r>,
        index: &TestIndex,
        to: &Narrowing,
    ) -> Result<Snapshot<'r>> {
        let is_spare = |path: &str| {
            let mut tests = index.in_file(path).iter().filter(|test| !test.is_group);
            !(to.keeps_file)(path) && tests.all(|test| (to.leaves_out)(test))
        };
        let needed =
            HashSet::<&str>::from_iter(index.files.keys().filter(|it| !is_spare(it)).map(|it| folder_of(it)));
        let imports: String = index.files.values().map(|file| &*file.imports).collect();
        let mut patch = Vec::new();
        for (path, file) in index.files.iter().filter(|(path, _)| index.declares_tests_in(path)) {
            let stem = file_name(path).rsplit_once('.').map_or("", |(stem, _)| stem);
            let stands_alone = match file.language.tests.of_a_folder {
                Some(_) => !needed.contains(folder_of(path)),
                None => {
                    file.language.tests.inline.is_none() && !imports.contains(stem) && !stem.starts_with('_')
                }
            };
            if stands_alone && is_spare(path) && !self.plan.test_files.contains(path) {
                patch.push((path.clone(), None));
            } else if let Some(text) = switched_off(file, to.leaves_out) {
                patch.push((path.clone(), Some(stored(&text, files.entry(path)?, files)?)));
            }
        }
        Ok(files.patched(patch))
    }
}

/// `None` if nothing in the file changes.
fn switched_off(file: &IndexedFile, leaves_out: &dyn Fn(&DeclaredTest) -> bool) -> Option<String> {
    let (pattern, replacement) = file.language.syntax.switch_off;
    let whole = &*file.tests.first()?.file_text;
    let (mut text, mut done) = (String::new(), 0);
    for test in file.tests.iter().filter(|test| !test.is_group && !test.title.is_empty() && leaves_out(test))
    {
        // A compiler may refuse a second mark.
        if test.head.start >= done && !test.has_skip_sign() {
            text += &whole[done..test.head.start];
            text += &patterns::regex(pattern).replace(&whole[test.head.clone()], replacement);
            done = test.head.end;
        }
    }
    Some(text + &whole[done..]).filter(|text| text != whole)
}
