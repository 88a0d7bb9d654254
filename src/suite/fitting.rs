//! Makes one side's tests load on the other side's code.
//!
//! One test of a new function keeps its whole file from loading on the old code, and in Go or Rust its whole package.
//! Its neighbours would then all seem to fail there. So what names something that the code lacks is cut out.

use std::collections::BTreeSet;
use std::ops::Range;

use super::names::{Lacking, imported_names, names_module};
use super::test_files::{Suite, stored};
use crate::ecosystem::outline::Outline;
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
    whole: String,
    text: String,
}

impl Suite {
    /// `files` has the code of `code` with other tests. `lacking` is what that code lacks.
    pub fn fitted<'r>(
        &self,
        files: &Snapshot<'r>,
        code: &Snapshot<'r>,
        lacking: &Lacking,
        fit: Fit,
    ) -> Result<Snapshot<'r>> {
        let mut missing = lacking.defined.clone();
        if fit == Fit::AllThatDiffers {
            missing.extend(lacking.words.iter().chain(&lacking.declared_otherwise).cloned());
        }
        let mut test_files = Vec::new();
        for change in files.changes_since(code)?.into_iter().filter(|change| change.new.is_some()) {
            let Some(language) = ecosystem::of_source(&change.path) else { continue };
            let (path, is_mixed) = (&change.path, !self.is_whole_test_file(&change.path, [files, code])?);
            let whole = text_of(files, path)?;
            let renamed = with_other_names(&Outline::new(&whole, language), lacking);
            let own = text_of(code, path)?;
            let text = with_own_imports(
                &Outline::new(&renamed, language),
                &Outline::new(&own, language),
                lacking,
                &mut missing,
            );
            test_files.push(TestFile { path: change.path, language, is_mixed, whole, text });
        }
        // A helper that is cut is missing in its turn.
        let mut known = None;
        while known.replace(missing.len()) != Some(missing.len()) {
            // Of two neighbours in a list, only one is taken at a time.
            test_files.iter_mut().for_each(|file| while file.cut(&mut missing) {});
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
    /// Says whether the file has become shorter.
    fn cut(&mut self, missing: &mut BTreeSet<String>) -> bool {
        let outline = Outline::new(&self.text, self.language);
        let (declarations, imports, definitions) =
            (outline.declarations(), outline.imports(), outline.definitions());
        let mentions = Vec::from_iter(outline.names().filter(|(_, name)| missing.contains(*name)));
        let mut edits: Vec<(Range<usize>, String)> = Vec::new();
        for (at, name) in mentions {
            if edits.last().is_some_and(|(span, _)| span.contains(&at)) {
                continue;
            }
            let mut holders = declarations.iter().filter(|it| it.span.contains(&at));
            let around = holders.clone().find(|it| !it.is_group).or(holders.next_back());
            let first_test = around.and_then(|around| {
                declarations.iter().find(|it| !it.is_group && around.span.contains(&it.head.start))
            });
            let import = imports.iter().find(|span| span.contains(&at));
            if self.is_mixed && first_test.is_none() {
                continue;
            } else if let Some(item) = import.and_then(|_| item_of_a_list(&self.text, at..at + name.len())) {
                edits.push((item, String::new()));
                continue;
            }
            let span = match (around.filter(|it| !it.is_group), import) {
                (Some(test), _) => test.span.clone(),
                (None, Some(import)) => import.clone(),
                (None, None) => outline.statement_beside(first_test.map(|test| test.head.start), at),
            };
            let is_a_test = around.is_some_and(|it| !it.is_group);
            let defined = definitions.iter().find(|it| span.contains(&it.at) && !is_a_test);
            missing.extend(defined.map(|definition| definition.name.to_owned()));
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
