//! The tests that a snapshot declares, and which of them a runner's result belongs to.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::rc::Rc;

use super::Suite;
use crate::ecosystem::outline::{Declaration, Outline, words};
use crate::ecosystem::{self, Ecosystem, patterns, text_of};
use crate::file_path::{file_name, folder_of, stem};
use crate::finding::Result;
use crate::git::{Snapshot, TreeEntry};
use crate::results::TestResult;

/// A test or a group of tests, as its file has it. One with parameters has many results.
#[derive(Debug)]
pub struct DeclaredTest {
    pub path: String,
    /// The same in two versions of the file, while the test keeps its title and its groups.
    pub key: String,
    pub title: String,
    pub is_group: bool,
    pub file_text: Rc<str>,
    pub span: Range<usize>,
    /// The words that declare it.
    pub head: Range<usize>,
    pub groups: Vec<String>,
}

pub(super) struct IndexedFile {
    entry: TreeEntry,
    pub language: &'static Ecosystem,
    pub tests: Vec<Rc<DeclaredTest>>,
    pub imports: String,
}

#[derive(Default)]
pub struct TestIndex {
    pub(super) files: BTreeMap<String, Rc<IndexedFile>>,
    by_key: HashMap<String, Rc<DeclaredTest>>,
    by_title: HashMap<String, Vec<Rc<DeclaredTest>>>,
    /// Those whose title has placeholders, with the pieces between them.
    templates: Vec<(Vec<String>, Rc<DeclaredTest>)>,
}

impl DeclaredTest {
    pub fn text(&self) -> &str {
        &self.file_text[self.span.clone()]
    }

    /// Whether a runner may print another title than the one that is written.
    pub fn has_computed_title(&self) -> bool {
        self.title.is_empty() || self.title.contains(['$', '%', '#', '\\'])
    }

    pub fn has_skip_sign(&self) -> bool {
        ecosystem::of_source(&self.path)
            .is_some_and(|it| patterns::regex(it.signs.skip).is_match(self.text()))
    }

    /// Whether the title is the name of a function, and no string.
    fn is_function(&self) -> bool {
        let head = &self.file_text[self.head.clone()];
        head.contains(&self.title)
            && !head.contains(&format!("'{}", self.title))
            && !head.contains(&format!("\"{}", self.title))
    }

    /// How much of its place a result's id bears out.
    fn fit(&self, result: &TestResult) -> usize {
        let stem = stem(&self.path);
        let is_named = |name: &&str| words(&result.id).any(|(_, word)| word == *name);
        self.groups.iter().filter(|group| result.id.contains(*group)).count()
            + [stem, file_name(folder_of(&self.path))].into_iter().filter(is_named).count()
            + if result.file.as_ref() == Some(&self.path) { 100 } else { 0 }
    }
}

impl TestIndex {
    /// A file that one of `known` has just the same is not read again.
    pub fn of(suite: &Suite, files: &Snapshot, known: &[&TestIndex]) -> Result<Self> {
        let mut index = Self::default();
        for file in files.files(|_| true, |path| suite.may_declare_tests(path))? {
            let Some(language) = ecosystem::of_source(&file.path) else { continue };
            let same =
                known.iter().find_map(|it| it.files.get(&file.path).filter(|it| it.entry == file.entry));
            let indexed = match same {
                Some(same) => same.clone(),
                None => Rc::new(read(&file.path, file.entry, language, text_of(files, &file.path)?.into())),
            };
            indexed.tests.iter().for_each(|test| index.add(test));
            index.files.insert(file.path, indexed);
        }
        Ok(index)
    }

    fn add(&mut self, test: &Rc<DeclaredTest>) {
        self.by_key.entry(test.key.clone()).or_insert_with(|| test.clone());
        self.by_title.entry(test.title.clone()).or_default().push(test.clone());
        let pieces =
            Vec::from_iter(patterns::regex(r"%\w | %\# | [$\#]\{[^}]*\} | \$[\w.]+").split(&test.title));
        if pieces.len() > 1 && pieces.concat().trim().len() > 2 && !test.is_group {
            self.templates.push((pieces.into_iter().map(str::to_owned).collect(), test.clone()));
        }
    }

    /// Without the groups.
    pub fn tests(&self) -> impl Iterator<Item = &Rc<DeclaredTest>> {
        self.files.values().flat_map(|file| &file.tests).filter(|test| !test.is_group)
    }

    /// With the groups.
    pub fn in_file(&self, path: &str) -> &[Rc<DeclaredTest>] {
        self.files.get(path).map_or(&[], |file| &file.tests)
    }

    pub fn declares_tests_in(&self, path: &str) -> bool {
        self.in_file(path).iter().any(|test| !test.is_group)
    }

    pub fn get(&self, key: &str) -> Option<&Rc<DeclaredTest>> {
        self.by_key.get(key)
    }

    pub fn titled(&self, title: &str) -> &[Rc<DeclaredTest>] {
        self.by_title.get(title).filter(|_| !title.is_empty()).map_or(&[], Vec::as_slice)
    }

    /// The innermost group that a result's id names, in the file that it is run from. For a method that is inherited,
    /// this is not the class that declares it.
    pub fn group_of(&self, result: &TestResult, test: &DeclaredTest) -> Option<&Rc<DeclaredTest>> {
        let own_file = result.file.as_deref().filter(|file| result.id.starts_with(file));
        let id = result.id[own_file.map_or(0, str::len)..].split('[').next().unwrap_or_default();
        self.in_file(own_file.unwrap_or(&test.path)).iter().rfind(|group| {
            let holds_it =
                group.path == test.path && group.span.contains(&test.head.start) && group.key != test.key;
            let is_named = || words(id).any(|(_, word)| word == group.title);
            group.is_group && if own_file.is_some() && test.is_function() { is_named() } else { holds_it }
        })
    }

    /// The declarations that fit a result best. There are several if its id cannot tell them apart. A test whose
    /// title is computed belongs to its group.
    pub fn declarations_of(&self, result: &TestResult) -> Vec<Rc<DeclaredTest>> {
        let name = result.printed_name();
        let own_file = result.file.as_deref().filter(|file| result.id.starts_with(file));
        // A method may be inherited from another file.
        let may_be_it =
            |test: &&Rc<DeclaredTest>| own_file.is_none_or(|file| file == test.path || test.is_function());
        let best = |found: &mut dyn Iterator<Item = &Rc<DeclaredTest>>| {
            let found = Vec::from_iter(found.filter(may_be_it).map(|test| (test.fit(result), test)));
            let most = found.iter().map(|(fit, _)| *fit).max()?;
            Some(found.into_iter().filter(|(fit, _)| *fit == most).map(|(_, test)| test.clone()).collect())
        };
        let titled = |title: &str, is_wanted: fn(&DeclaredTest) -> bool| {
            best(&mut self.titled(title).iter().filter(|test| is_wanted(test)))
        };
        let titles = Vec::from_iter(name.rsplit(" > "));
        let path =
            result.id[own_file.map_or(0, str::len)..].split(['[', '(', ' ']).next().unwrap_or_default();
        let names = || path.rsplit([':', '.', '/']).filter(|_| titles.len() == 1);
        let fills = |pieces: &[String]| {
            let mut rest = titles[0].strip_prefix(&pieces[0])?;
            pieces[1..].iter().try_for_each(|piece| rest.split_once(piece).map(|(_, after)| rest = after))
        };
        // RSpec joins the titles of a test and its groups with spaces.
        let ends = || name.match_indices(' ').map(|(at, _)| &name[at + 1..]);
        ([name, titles[0]].into_iter().find_map(|title| titled(title, |test| !test.is_group)))
            .or_else(|| {
                best(&mut self.templates.iter().filter_map(|(pieces, test)| fills(pieces).map(|()| test)))
            })
            .or_else(|| titles[1..].iter().find_map(|title| titled(title, |_| true)))
            .or_else(|| names().find_map(|name| titled(name, |test| !test.is_group && test.is_function())))
            .or_else(|| {
                ends().find_map(|end| titled(end, |test| !test.is_group && test.path.ends_with(".rb")))
            })
            .or_else(|| names().find_map(|name| titled(name, |test| test.is_group && test.is_function())))
            .unwrap_or_default()
    }
}

fn read(path: &str, entry: TreeEntry, language: &'static Ecosystem, text: Rc<str>) -> IndexedFile {
    let outline = Outline::new(&text, language);
    let imports = outline.imports().into_iter().map(|span| &text[span]).collect();
    IndexedFile { entry, language, tests: declared_in(path, &text, &outline), imports }
}

/// The tests and groups of one file. `outline` is that of `text`.
pub fn declared_in(path: &str, text: &Rc<str>, outline: &Outline) -> Vec<Rc<DeclaredTest>> {
    let (mut tests, mut open) = (Vec::new(), Vec::<(usize, String)>::new());
    for Declaration { title, is_group, head, span } in outline.declarations() {
        open.retain(|(end, _)| *end > head.start);
        let groups = Vec::from_iter(open.iter().map(|(_, title)| title.clone()));
        let key = [&[path.to_owned()], &groups[..], std::slice::from_ref(&title)].concat().join("::");
        open.extend(is_group.then(|| (span.end, title.clone())));
        let (path, file_text) = (path.to_owned(), text.clone());
        tests.push(Rc::new(DeclaredTest { path, key, title, is_group, file_text, span, head, groups }));
    }
    tests
}
