//! Which functions, classes and modules a change adds, removes, moves and renames.

use std::collections::{BTreeMap, BTreeSet};

use super::Suite;
use crate::ecosystem::outline::{Outline, words};
use crate::ecosystem::{self, patterns, text_of};
use crate::file_path::{file_name, folder_of, stem};
use crate::finding::Result;
use crate::git::Snapshot;
use crate::text;

type Names = BTreeSet<String>;

pub struct CodeNames {
    /// What the old code has, and the new code lacks.
    pub gone: Lacking,
    /// What the new code has, and the old code lacks.
    pub added: Lacking,
    /// All that the changed files defined before the change.
    pub defined_before: Names,
}

/// What one side's code lacks of the other's.
#[derive(Default)]
pub struct Lacking {
    /// Functions, classes and constants.
    pub defined: Names,
    pub modules: Names,
    pub parameters: Names,
    /// Definitions that it still has, and says are deprecated.
    pub deprecated: Names,
    /// Definitions and modules that it has in another place.
    pub elsewhere: Names,
    /// Definitions whose first line differs, as it does with other parameters.
    pub declared_otherwise: Names,
    /// Any name at all, such as that of a field or a parameter.
    pub words: Names,
    /// For some of `defined`, the name that it has instead.
    pub renamed: BTreeMap<String, String>,
}

/// The changed files of one side.
#[derive(Default)]
struct Side {
    /// For each name, the files that define it, each with the line that does.
    definitions: BTreeMap<String, BTreeSet<(String, String)>>,
    /// Those that have a file or a folder which the other side lacks.
    own_modules: Names,
    parameters: Names,
    deprecated: Names,
    words_of_code: Names,
    words_of_tests: Names,
    used_by_tests: Names,
}

impl CodeNames {
    pub fn between(suite: &Suite, old: &Snapshot, new: &Snapshot) -> Result<Self> {
        let (mut before, mut after, mut edits) = (Side::default(), Side::default(), Vec::new());
        for change in new.changes_since(old)? {
            let (path, touched) = (&change.path, suite.touched_by(&change, old, new)?);
            let is_code = !suite.is_whole_test_file(path, [old, new])?;
            for (side, files, other) in [(&mut before, old, new), (&mut after, new, old)] {
                side.read(path, files, is_code, touched.is_some())?;
                if is_code && other.entry(path)?.is_none() {
                    side.own_modules.extend(modules_of(path, other)?);
                }
            }
            edits.extend(touched.map(|file| (file.path, file.edit)));
        }
        let (mut gone, mut added) = (after.lacks_of(&before), before.lacks_of(&after));
        for (old, new) in edits.iter().flat_map(|(path, edit)| replaced_names(path, edit)) {
            if gone.defined.contains(old) && added.defined.contains(new) {
                gone.renamed.insert(old.to_owned(), new.to_owned());
                added.renamed.insert(new.to_owned(), old.to_owned());
            }
        }
        Ok(Self { gone, added, defined_before: before.definitions.into_keys().collect() })
    }
}

impl Side {
    fn read(&mut self, path: &str, files: &Snapshot, is_code: bool, has_tests: bool) -> Result<()> {
        let Some(language) = ecosystem::of_source(path) else { return Ok(()) };
        let (whole, inline) =
            (text_of(files, path)?, language.tests.inline.or(language.tests.examples).filter(|_| is_code));
        if has_tests {
            let tests = inline.map_or_else(|| whole.clone(), |inline| (inline.test_parts)(&whole));
            let outline = Outline::new(&tests, language);
            self.words_of_tests.extend(outline.names().map(|(_, name)| name.to_owned()));
            self.used_by_tests.extend(used_in(&outline).map(str::to_owned));
        }
        if is_code {
            let code = inline.map_or_else(|| whole.clone(), |inline| (inline.merge)(&whole, ""));
            let outline = Outline::new(&code, language);
            self.words_of_code.extend(outline.names().map(|(_, name)| name.to_owned()));
            let definitions = outline.definitions();
            for notice in patterns::regex("(?i)deprecat").find_iter(&code) {
                // A decorator or an attribute stands before the name, and a warning after it.
                let next = definitions.partition_point(|it| it.at < notice.start());
                let mut near = definitions.iter().take(next + 1).rev().take(2);
                let holder = near.find(|it| outline.statement(it.at..it.at).contains(&notice.start()));
                self.deprecated.extend(holder.map(|it| it.name.to_owned()));
            }
            for definition in definitions {
                self.parameters.extend(outline.parameters_of(&definition).map(str::to_owned));
                let line = code[definition.at..].lines().next().unwrap_or_default();
                let header = text::collapse_whitespace(without_body(line));
                self.definitions
                    .entry(definition.name.to_owned())
                    .or_default()
                    .insert((path.to_owned(), header));
            }
        }
        Ok(())
    }

    /// A name that this side's tests still use is not lacking, whatever became of one of its definitions.
    fn lacks_of(&self, other: &Side) -> Lacking {
        let mut lacking = Lacking::default();
        for (name, theirs) in &other.definitions {
            let set = match self.definitions.get(name) {
                None if !self.used_by_tests.contains(name) => &mut lacking.defined,
                None => &mut lacking.elsewhere,
                Some(ours) if theirs.iter().any(|(path, _)| ours.iter().all(|own| own.0 != *path)) => {
                    &mut lacking.elsewhere
                }
                Some(ours) if !theirs.is_subset(ours) => &mut lacking.declared_otherwise,
                Some(_) => continue,
            };
            set.insert(name.clone());
        }
        lacking.modules = &other.own_modules - &self.own_modules;
        lacking.elsewhere.extend(&other.own_modules & &self.own_modules);
        lacking.words = &(&other.words_of_code - &self.words_of_code) - &self.words_of_tests;
        lacking.deprecated = &self.deprecated - &other.deprecated;
        lacking.parameters = &lacking.words & &other.parameters;
        lacking
    }
}

/// Words, each with the lacking function, class, module or parameter that a file reaches by it.
#[derive(Default)]
pub struct Uses(BTreeMap<String, String>);

impl Uses {
    pub fn add(&mut self, word: &str, name: Option<&String>) {
        self.0.extend(name.map(|name| (word.to_owned(), name.clone())));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn first_in(&self, lines: &str) -> Option<&String> {
        words(lines).find_map(|(_, word)| self.0.get(word))
    }
}

impl Lacking {
    /// `text` is that of the file `path`.
    pub fn uses_in(&self, path: &str, text: &str) -> Uses {
        let mut uses = Uses::default();
        let Some(language) = ecosystem::of_source(path).filter(|it| !it.syntax.import.is_empty()) else {
            // A script names a function or a file as a bare word.
            for name in self.defined.iter().chain(&self.modules).filter(|name| text.contains(*name)) {
                uses.add(name.rsplit('-').next().unwrap_or(name), Some(name));
            }
            return uses;
        };
        let outline = Outline::new(text, language);
        for import in outline.imports().into_iter().map(|span| &text[span]) {
            let module = self.modules.iter().find(|module| names_module(import, module));
            imported_names(import).for_each(|name| uses.add(name, module));
        }
        let is_passed_by_name = |(at, name): &(usize, &str)| text[at + name.len()..].starts_with(['=', ':']);
        outline
            .names()
            .filter(is_passed_by_name)
            .for_each(|(_, name)| uses.add(name, self.parameters.get(name)));
        used_in(&outline)
            .for_each(|name| uses.add(name, self.defined.get(name).or(self.deprecated.get(name))));
        uses
    }

    /// Whether the text has a name that may keep it from compiling.
    pub fn may_break(&self, text: &str) -> bool {
        let sets = [&self.defined, &self.modules, &self.elsewhere, &self.declared_otherwise, &self.words];
        words(text).any(|(_, word)| sets.iter().any(|set| set.contains(word)))
    }
}

/// The words of an import, less those of the language.
pub(super) fn imported_names(import: &str) -> impl Iterator<Item = &str> {
    const KEYWORDS: &str =
        "import from as const let var require await type use pub crate super self static using";
    words(import).map(|(_, word)| word).filter(|word| !text::has_word(KEYWORDS, word))
}

pub(super) fn names_module(import: &str, module: &str) -> bool {
    import.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).any(|word| word == module)
}

/// The names that come from elsewhere: those that are imported, called, or reached through something else. A local
/// variable may have a function's name by chance.
fn used_in<'t>(outline: &Outline<'t>) -> impl Iterator<Item = &'t str> {
    let (text, imports) = (outline.text, outline.imports());
    let is_used = move |(at, name): &(usize, &str)| {
        text[..*at].ends_with(['.', ':', '>', '@'])
            || text[at + name.len()..].starts_with(['(', '{', ':', '!', '<'])
            || name.starts_with(char::is_uppercase)
            || imports
                .get(imports.partition_point(|it| it.end <= *at))
                .is_some_and(|import| import.contains(at))
    };
    outline.names().filter(is_used).map(|(_, name)| name)
}

/// The part of a definition's first line that its callers depend on.
fn without_body(line: &str) -> &str {
    let end = if line.contains('(') {
        line.find('{').into_iter().chain(line.find("=>")).min()
    } else {
        line.find('=')
    };
    &line[..end.unwrap_or(line.len())]
}

/// The names by which code is imported from a file that `other` lacks.
fn modules_of(path: &str, other: &Snapshot) -> Result<Vec<String>> {
    let Some(language) = ecosystem::of_source(path) else { return Ok(Vec::new()) };
    let (stem, folder) = (stem(path), folder_of(path));
    let is_a_module =
        language.tests.of_a_folder.is_none() && !matches!(stem, "" | "__init__" | "index" | "mod");
    let folder_is_lacking = !folder.is_empty() && other.files_under(folder)?.is_empty();
    let names = [is_a_module.then_some(stem), folder_is_lacking.then_some(file_name(folder))];
    Ok(names.into_iter().flatten().map(str::to_owned).collect())
}

/// Pairs of an old and a new name, from the lines of an edit that have as many words. The lines of an
/// import do not count, since one name may just have left its list as another joined it.
fn replaced_names<'e>(path: &str, edit: &'e [String]) -> Vec<(&'e str, &'e str)> {
    let import = patterns::regex(ecosystem::of_source(path).map_or("", |it| it.syntax.import));
    let mut pairs = Vec::new();
    for hunk in edit.split(|line| line.starts_with(' ')) {
        let lines = |mark| {
            let lines = hunk.iter().filter_map(move |line| line.strip_prefix(mark));
            lines
                .filter(|line| !import.is_match(line))
                .map(|line| Vec::from_iter(words(line).map(|(_, word)| word)))
        };
        for (old, new) in
            lines("- ").zip(lines("+ ")).filter(|(old, new)| old.len() == new.len() && old.len() > 1)
        {
            pairs.extend(old.into_iter().zip(new).filter(|(old, new)| old != new));
        }
    }
    pairs
}
