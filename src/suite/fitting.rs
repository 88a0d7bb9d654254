//! Makes one side's tests load on the other side's code.
//!
//! One test of a new function keeps its whole file from loading on the old code, and in Go or Rust its whole package.
//! Its neighbours would then all seem to fail there. So what names something that the code lacks is cut out.

use std::collections::BTreeSet;
use std::ops::Range;

use super::index::TestIndex;
use super::names::{Lacking, imported_names, names_module};
use super::test_files::{Suite, stored};
use crate::ecosystem::outline::{Outline, words};
use crate::ecosystem::{self, Ecosystem, patterns, text_of};
use crate::finding::Result;
use crate::git::Snapshot;
use crate::text::replaced;

/// How much is taken to be lacking.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// Definitions and modules. Those that were renamed get their other name.
    Definitions,
    /// Also any other new word, and what is declared otherwise.
    AllThatDiffers,
}

struct TestFile {
    path: String,
    language: &'static Ecosystem,
    /// It holds the product's code too, which must stay.
    is_mixed: bool,
    /// It goes with the code, so only a helper that is cut can be missing there.
    is_codes_own: bool,
    whole: String,
    text: String,
    /// The helpers that have been cut from its classes and blocks.
    cut_members: BTreeSet<String>,
}

impl Suite {
    /// `files`, whose index is `index`, has the code of `code` with other tests. `lacking` is what that code lacks.
    pub fn fitted<'r>(
        &self,
        files: &Snapshot<'r>,
        index: &TestIndex,
        code: &Snapshot<'r>,
        lacking: &Lacking,
        fit: Fit,
    ) -> Result<Snapshot<'r>> {
        let mut missing = lacking.defined.clone();
        if fit == Fit::AllThatDiffers {
            missing.extend(lacking.words.iter().chain(&lacking.declared_otherwise).cloned());
        }
        let (mut test_files, mut differing) = (Vec::new(), BTreeSet::new());
        for change in files.changes_since(code)?.into_iter().filter(|change| change.new.is_some()) {
            let Some(language) = ecosystem::of_source(&change.path) else { continue };
            let (path, is_mixed) = (&change.path, !self.is_whole_test_file(&change.path, [files, code])?);
            differing.insert(path.clone());
            let whole = text_of(files, path)?;
            let renamed = with_other_names(&Outline::new(&whole, language), lacking);
            let own = text_of(code, path)?;
            let text = with_own_imports(
                &Outline::new(&renamed, language),
                &Outline::new(&own, language),
                lacking,
                &mut missing,
            );
            test_files.push(TestFile {
                cut_members: BTreeSet::new(),
                path: change.path,
                language,
                is_mixed,
                is_codes_own: false,
                whole,
                text,
            });
        }
        // Any other test file may use a helper that is cut.
        for (path, file) in index.files.iter().filter(|(path, _)| !differing.contains(*path)) {
            let (whole, is_mixed) = (text_of(files, path)?, file.language.tests.inline.is_some());
            test_files.push(TestFile {
                cut_members: BTreeSet::new(),
                path: path.clone(),
                language: file.language,
                is_mixed,
                is_codes_own: true,
                text: whole.clone(),
                whole,
            });
        }
        // A helper that is cut is missing in its turn.
        let (mut helpers, mut known) = (BTreeSet::new(), None);
        while known.replace(helpers.len()) != Some(helpers.len()) {
            // Of two neighbours in a list, only one is taken at a time.
            test_files.iter_mut().for_each(|file| while file.cut(&missing, &mut helpers) {});
        }
        let mut patch = Vec::new();
        for TestFile { path, language, whole, text, .. } in
            test_files.into_iter().filter(|it| it.text != it.whole)
        {
            let entry = stored(&(language.syntax.after_cutting)(&whole, text), files.entry(&path)?, files)?;
            patch.push((path, Some(entry)));
        }
        Ok(files.patched(patch))
    }
}

fn with_other_names(file: &Outline, lacking: &Lacking) -> String {
    let renamed =
        file.names().filter_map(|(at, name)| Some((at..at + name.len(), lacking.renamed.get(name)?.clone())));
    replaced(file.text, renamed.collect())
}

/// Replaces each import of something that has moved, or of a module that is lacking, by those of `own` that bring the
/// same names. `own` is the version of the file that goes with the code. The names that none brings become missing.
fn with_own_imports(
    file: &Outline,
    own: &Outline,
    lacking: &Lacking,
    missing: &mut BTreeSet<String>,
) -> String {
    let mut spare = Vec::from_iter(own.imports().into_iter().map(|span| &own.text[span]));
    let mut spans = file.imports();
    let mut known = BTreeSet::from_iter(spare.iter().flat_map(|import| imported_names(import)));
    spans.retain(|span| !spare.contains(&&file.text[span.clone()]));
    spare.retain(|import| !file.text.contains(import));
    let (doubtful, sound): (Vec<_>, Vec<_>) = spans.into_iter().partition(|span| {
        lacking
            .modules
            .iter()
            .chain(&lacking.elsewhere)
            .any(|name| names_module(&file.text[span.clone()], name))
    });
    known.extend(sound.into_iter().flat_map(|span| imported_names(&file.text[span])));
    let mut edits = Vec::new();
    for span in doubtful {
        let names = BTreeSet::from_iter(imported_names(&file.text[span.clone()]));
        let instead = spare.extract_if(.., |import| imported_names(import).any(|name| names.contains(name)));
        edits.push((span, instead.collect()));
        missing.extend(names.difference(&known).map(|&name| name.to_owned()));
    }
    replaced(file.text, edits)
}

impl TestFile {
    /// `helpers` are those that have been cut from any file. Says whether this one has become shorter.
    fn cut(&mut self, missing: &BTreeSet<String>, helpers: &mut BTreeSet<String>) -> bool {
        let is_missing = |name: &str| {
            helpers.contains(name)
                || self.cut_members.contains(name)
                || (!self.is_codes_own && missing.contains(name))
        };
        if !words(&self.text).any(|(_, word)| is_missing(word)) {
            return false;
        }
        let outline = Outline::new(&self.text, self.language);
        let (declarations, imports, definitions) =
            (outline.declarations(), outline.imports(), outline.definitions());
        // Another class may have a member of the same name.
        let is_used = |at: usize| definitions.binary_search_by_key(&at, |it| it.at).is_err();
        let mentions = Vec::from_iter(outline.names().filter(|(at, name)| is_missing(name) && is_used(*at)));
        let mut edits: Vec<(Range<usize>, String)> = Vec::new();
        for (at, name) in mentions {
            let mut holders = declarations.iter().filter(|it| it.span.contains(&at));
            let (test, group) = (holders.clone().find(|it| !it.is_group), holders.next_back());
            let first_test = group.and_then(|group| {
                declarations.iter().find(|it| !it.is_group && group.span.contains(&it.head.start))
            });
            let is_product = self.is_mixed && test.or(first_test).is_none();
            if is_product || edits.last().is_some_and(|(span, _)| span.contains(&at)) {
                continue;
            }
            let import = imports.iter().find(|span| span.contains(&at));
            if let Some(item) = import
                .filter(|_| test.is_none())
                .and_then(|_| item_of_a_list(&self.text, at..at + name.len()))
            {
                edits.push((item, String::new()));
                continue;
            }
            let span = (test.map(|test| &test.span).or(import).cloned())
                .unwrap_or_else(|| outline.statement_beside(first_test.map(|test| test.head.start), at));
            let defined =
                definitions.iter().find(|it| span.contains(&it.at) && test.is_none() && import.is_none());
            let is_a_member = first_test.is_some() && group.is_some_and(|group| group.span != span);
            if is_a_member { &mut self.cut_members } else { &mut *helpers }
                .extend(defined.map(|it| it.name.to_owned()));
            let lines = &self.text[span.clone()];
            let indent = &lines[..lines.len() - lines.trim_start().len()];
            edits.push((span, format!("{indent}{}\n", self.language.syntax.empty_statement)));
        }
        let text = replaced(&self.text, edits);
        std::mem::replace(&mut self.text, text).len() > self.text.len()
    }
}

/// A name with its alias, and with the comma that parts it from a neighbour. `None` if it stands alone.
fn item_of_a_list(text: &str, name: Range<usize>) -> Option<Range<usize>> {
    let alias = patterns::regex(r"\A(?:(?:\ +as\ +|:\ *)\w+)?").find(&text[name.end..])?;
    let end = name.end + alias.end();
    let (before, after) = (text[..name.start].trim_end(), text[end..].trim_start());
    if after.starts_with(',') && !before.ends_with([':', '.']) {
        Some(name.start..text.len() - after.len() + 1)
    } else {
        before.strip_suffix(',').map(|before| before.len()..end)
    }
}
