//! What the text of a change says about one test. This matters where the test could not be run as it was written.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::asking::Asker;
use super::results::Seen;
use super::successors::Counterpart;
use crate::ecosystem::outline::{Outline, words};
use crate::ecosystem::{self, patterns, text_of};
use crate::finding::Result;
use crate::suite::DeclaredTest;
use crate::text;

pub struct TestEdit<'a, 'r> {
    asker: &'a Asker<'a, 'r>,
    /// Empty if the runner does not say where the test stands.
    path: String,
    /// The file before and after the change.
    files: [Rc<str>; 2],
    /// The test before and after. Without a declaration, the whole file is the test.
    tests: [String; 2],
    group: Option<Rc<DeclaredTest>>,
}

impl<'a, 'r> TestEdit<'a, 'r> {
    pub fn of(asker: &'a Asker<'a, 'r>, seen: &Seen, counterpart: &Counterpart) -> Result<Self> {
        let (case, path) = (asker.trials.case, seen.files().next().unwrap_or_default().to_owned());
        let (old, new) = (seen.declared.first(), counterpart.declared.as_ref());
        let file = |test: Option<&Rc<DeclaredTest>>, files| match test {
            Some(test) => Ok(test.file_text.clone()),
            None if path.is_empty() => Ok(Rc::from("")),
            None => text_of(files, &path).map(Rc::from),
        };
        let files = [file(old, &case.base)?, file(new, case.subject)?];
        let tests = match old {
            Some(old) => [old.text(), new.map_or("", |new| new.text())],
            None => [&*files[0], &*files[1]],
        };
        Ok(Self { asker, tests: tests.map(str::to_owned), group: seen.group.clone(), files, path })
    }

    /// A function, class or module that the change removes, and that a line which the test has lost uses. Unless the
    /// test itself is edited, it may also use that through its class or block, or through a helper in its file.
    pub fn code_that_is_gone(&self) -> Option<String> {
        let (Asker { names, new: index, .. }, [old, new]) = (self.asker, &self.tests);
        let used_by = |path: &str, file: &str, old: &str, new: &str| {
            names.gone.used_by(path, file, &marked(&text::diff(old, new), '-').join("\n"))
        };
        let through_group = || {
            let group = self.group.as_ref()?;
            let without_tests = |group: &DeclaredTest, all: &[Rc<DeclaredTest>]| {
                let inside =
                    all.iter().filter(|it| it.key != group.key && group.span.contains(&it.span.start));
                let spans = inside.map(|it| {
                    it.span.start - group.span.start..it.span.end.min(group.span.end) - group.span.start
                });
                text::replaced(group.text(), spans.map(|span| (span, String::new())).collect())
            };
            let now = index.get(&group.key).map(|now| without_tests(now, index.in_file(&now.path)));
            let before = without_tests(group, self.asker.old.in_file(&group.path));
            used_by(&group.path, &group.file_text, &before, &now.unwrap_or_default())
        };
        let through_helper = || {
            let outline = Outline::new(&self.files[0], ecosystem::of_source(&self.path)?);
            let mentioned = BTreeSet::from_iter(words_of(old));
            let helpers = outline.definitions().into_iter().filter(|it| mentioned.contains(it.name));
            let mut helpers = helpers.map(|it| &self.files[0][outline.statement(it.at..it.at)]);
            helpers.find_map(|helper| used_by(&self.path, &self.files[0], helper, &self.files[1]))
        };
        let is_edited = !new.is_empty() && !self.keeps_its_words();
        let own = used_by(&self.path, &self.files[0], old, new);
        let name = own.or_else(|| (!is_edited).then(|| through_group().or_else(through_helper))?)?;
        // A test that is still there has only followed the new name.
        (new.is_empty() || !names.gone.renamed.contains_key(&name)).then_some(name)
    }

    pub fn keeps_its_words(&self) -> bool {
        words_of(&self.tests[0]) == words_of(&self.tests[1])
    }

    pub fn keeps_its_values(&self) -> bool {
        keeps_values(&self.tests[0], &self.tests[1])
    }

    /// Whether the old test has a name whose change can keep it from compiling.
    pub fn may_not_compile(&self) -> bool {
        self.asker.names.gone.may_break(&self.tests[0])
    }

    /// Whether the change edits nothing in the file but imports, punctuation, and lines that check nothing. It may add
    /// tests.
    pub fn only_mends_loading(&self) -> bool {
        let Asker { old, new, trials, .. } = self.asker;
        let added =
            new.in_file(&self.path).iter().filter(|test| !test.is_group && old.get(&test.key).is_none());
        let [before, after] = [(&self.files[0], Vec::new()), (&self.files[1], added.collect())]
            .map(|(text, tests)| without(&self.path, text, &tests));
        let edit = text::diff(&before, &after);
        let [removed, added] = ['-', '+'].map(|mark| marked(&edit, mark));
        let is_in = |lines: &[&str], line| {
            words(line).next().is_none() || lines.iter().any(|it| words_of(it) == words_of(line))
        };
        let checks_something = |line: &str| line.contains('(') || line.contains("assert");
        added.iter().all(|line| is_in(&removed, line))
            && removed.iter().all(|line| is_in(&added, line) || !checks_something(line))
            && trials
                .edits
                .touched
                .iter()
                .all(|file| file.path == self.path || self.asker.declares_tests(&file.path))
    }

    /// Whether the change puts a mock or a fallback in the place of code that does not load. It may stand in the test's
    /// own file, or in a helper.
    pub fn has_stand_in(&self) -> bool {
        let stand_in = patterns::regex(
            r"^\s*except\b | \bcatch\b | \b(?:jest|vi|mock)\.(?:mock|doMock|unstable_mockModule|module)\( | sys\.modules",
        );
        let Asker { old, new, trials, names } = self.asker;
        let outside_tests = |text, tests: &[Rc<DeclaredTest>]| {
            without(&self.path, text, &Vec::from_iter(tests.iter().filter(|test| !test.is_group)))
        };
        let own = text::diff(
            &outside_tests(&self.files[0], old.in_file(&self.path)),
            &outside_tests(&self.files[1], new.in_file(&self.path)),
        );
        let helpers = trials
            .edits
            .touched
            .iter()
            .filter(|file| file.path != self.path && !self.asker.declares_tests(&file.path));
        let edits = helpers.map(|file| &file.edit).chain([&own]);
        if edits.flat_map(|edit| marked(edit, '+')).any(|line| stand_in.is_match(line)) {
            return true;
        }
        let Some(language) = ecosystem::of_source(&self.path).filter(|it| it.tests.inline.is_none()) else {
            return false;
        };
        let [before, after] = self.files.each_ref().map(|text| Outline::new(text, language));
        let imports = |file: &Outline| {
            BTreeSet::from_iter(
                file.imports().into_iter().flat_map(|span| words_of(&file.text[span])).map(str::to_owned),
            )
        };
        let no_longer_imported = &imports(&before) - &imports(&after);
        after
            .definitions()
            .iter()
            .any(|it| no_longer_imported.contains(it.name) && !names.gone.defined.contains(it.name))
    }
}

/// Whether a test is as it was, but for names and for what has been added. It must not return any earlier.
pub fn keeps_values(old: &str, new: &str) -> bool {
    let value = patterns::regex(
        r#"\b\d[\w.]* | "[^"\n]*" | '[^'\n]*' | [<>=!]= | \b(?:true|false|True|False|not|return|assert\w*)\b"#,
    );
    let [old, new] = [old, new].map(|text| Vec::from_iter(value.find_iter(text).map(|it| it.as_str())));
    let returns = |values: &[&str]| values.iter().filter(|value| **value == "return").count();
    let mut rest = new.iter();
    old.iter().all(|value| rest.any(|other| other == value)) && returns(&old) == returns(&new)
}

fn words_of(text: &str) -> Vec<&str> {
    words(text).map(|(_, word)| word).collect()
}

/// The lines of an edit that have this mark.
pub fn marked(edit: &[String], mark: char) -> Vec<&str> {
    edit.iter().filter_map(|line| line.strip_prefix(mark)).collect()
}

/// The text of a file without its imports, and without these tests.
fn without(path: &str, text: &str, tests: &[&Rc<DeclaredTest>]) -> String {
    let mut spans =
        ecosystem::of_source(path).map_or(Vec::new(), |language| Outline::new(text, language).imports());
    spans.extend(tests.iter().filter(|test| *test.file_text == *text).map(|test| test.span.clone()));
    text::replaced(text, spans.into_iter().map(|span| (span, String::new())).collect())
}
