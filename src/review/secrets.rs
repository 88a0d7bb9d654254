//! A token or a private key of a well-known shape, which the changed files did not have before.

use std::collections::HashSet;

use super::work::{Edited, Work};
use crate::ecosystem::text_of;
use crate::file_path::ending;
use crate::finding::{Code, Finding, Location, Result};
use crate::git::{Change, Snapshot};
use crate::secrets::shapes::{self, Found};
use crate::text;

pub fn find(work: &Work) -> Result<Vec<Finding>> {
    let mut kinds = HashSet::new();
    let found = added(work).into_iter().filter(|(file, secret)| kinds.insert((file.path, secret.kind)));
    Ok(found.map(|(file, secret)| finding(file, &secret)).collect())
}

/// A secret that one commit, or one step of a run, adds outside the tests.
pub struct AddedSecret {
    pub value: String,
    /// Such as "a GitHub token".
    pub name: String,
    pub place: Location,
}

impl AddedSecret {
    pub fn into_finding(self) -> Finding {
        let message = format!("the change adds {} to {}", self.name, self.place.path);
        let hint = "take it out of the file and of the branch's commits, and revoke it if it has been pushed";
        Finding::new(Code::SecretAdded, message, hint).at(self.place)
    }
}

/// The secrets that `changes` add, less those that one of `known` has in the same file. A history has many versions
/// of its files, so one that `known` has is not read, and the old side is read only if the new one has a secret.
pub fn added_by(
    changes: &[Change],
    [old, new]: [&Snapshot; 2],
    known: &[&Snapshot],
    test_paths: &[String],
) -> Result<Vec<AddedSecret>> {
    let mut may_have_one = false;
    for change in changes {
        let is_known = known.iter().any(|files| files.entry(&change.path) == Ok(change.new));
        // This spares reading the folders above the file.
        let file = new.repo.empty_snapshot().patched([(change.path.clone(), change.new)]);
        may_have_one = may_have_one || (!is_known && !in_text(&text_of(&file, &change.path)?).is_empty());
    }
    if !may_have_one {
        return Ok(Vec::new());
    }
    let (work, mut secrets) = (Work::new(changes, [old, new], test_paths, Vec::new())?, Vec::new());
    for (file, secret) in added(&work).into_iter().filter(|(file, it)| !file.is_test_at(it.span.start)) {
        let value = &file.new[secret.span.clone()];
        if !known.iter().any(|files| text_of(files, file.path).is_ok_and(|text| text.contains(value))) {
            secrets.push(describe(file, &secret));
        }
    }
    Ok(secrets)
}

fn added<'w>(work: &'w Work) -> Vec<(&'w Edited<'w>, Found)> {
    let found =
        Vec::from_iter(work.files.iter().map(|file| (file, new_secrets(file))).filter(|it| !it.1.is_empty()));
    if found.is_empty() {
        return Vec::new();
    }
    // One that leaves the tests is news, since it may be used in earnest.
    let known = work
        .files
        .iter()
        .flat_map(|file| in_text(&file.old).into_iter().map(|it| (&file.old[it.span], file.is_test)));
    let known = HashSet::<(&str, bool)>::from_iter(known);
    let mut added = Vec::new();
    for (file, mut secrets) in found {
        let is_known = |value| known.contains(&(value, false)) || known.contains(&(value, file.is_test));
        secrets.retain(|it| !is_known(&file.new[it.span.clone()]));
        added.extend(secrets.into_iter().map(|secret| (file, secret)));
    }
    added
}

fn new_secrets(file: &Edited) -> Vec<Found> {
    // Only a key goes on over several lines, of which the first may be old.
    let may_have_one =
        file.new.contains("PRIVATE KEY") || !in_text(&file.new_text().collect::<String>()).is_empty();
    let mut found = if may_have_one { in_text(&file.new) } else { Vec::new() };
    // Docs show the shape of a token with the alphabet.
    let is_prose = ending(file.path).is_some_and(|it| text::has_word("md mdx rst adoc", it));
    let is_shown = |value: &str| {
        is_prose && ["abcdefgh", "12345678"].iter().any(|run| value.to_ascii_lowercase().contains(run))
    };
    found.retain(|secret| file.is_new_at(&secret.span) && !is_shown(&file.new[secret.span.clone()]));
    found
}

fn in_text(text: &str) -> Vec<Found> {
    // A key in a string has escapes for its line ends. Spaces keep every offset.
    let mut found = match text.contains("PRIVATE KEY") {
        true => shapes::find_certain(text.replace("\\n", "  ").as_bytes()),
        false => shapes::find_certain(text.as_bytes()),
    };
    found.retain(|secret| !stands_for_one(secret.kind, &text[secret.span.clone()]));
    found
}

/// Whether the value only shows where a secret would go.
fn stands_for_one(kind: &str, value: &str) -> bool {
    const SHORTEST_LINE_OF_A_KEY: usize = 40;
    const SIGNS: &str = "example your placeholder dummy redacted changeme xxxxxxxx 0000000000";
    let lower = value.to_ascii_lowercase();
    let is_words =
        value == lower && !value.contains(|c: char| c.is_ascii_digit()) && value.matches('-').count() > 2;
    match kind {
        shapes::PRIVATE_KEY => value.len() < SHORTEST_LINE_OF_A_KEY || lower.contains("xxxxxxxx"),
        _ => is_words || SIGNS.split(' ').any(|sign| lower.contains(sign)),
    }
}

fn name(secret: &Found) -> String {
    let article =
        if text::has_word("A O a", &secret.kind[..1]) || secret.kind.starts_with("npm") { "an" } else { "a" };
    format!("{article} {}", secret.kind)
}

fn describe(file: &Edited, secret: &Found) -> AddedSecret {
    // It quotes nothing, since a line of a key has no shape of its own by which it would be masked.
    let place = Location { source_line: None, ..file.place(secret.span.clone()) };
    AddedSecret { value: file.new[secret.span.clone()].to_owned(), name: name(secret), place }
}

fn finding(file: &Edited, secret: &Found) -> Finding {
    let finding = describe(file, secret).into_finding();
    match file.is_test_at(secret.span.start) {
        true => Finding { hint: "make sure that it opens nothing".to_owned(), ..finding }.into_warning(),
        false => finding,
    }
}
