//! The words and numbers that a project had before the change. Code may single those out with good reason.

use std::collections::HashSet;
use std::sync::OnceLock;

use super::literal::{Literal, Shape};
use crate::ecosystem::{self, text_of};
use crate::file_path::{ending, folder_of};
use crate::finding::Result;
use crate::review::Work;
use crate::text::{Words, contains_whole, has_word};

const PROSE: Words = "md mdx rst txt adoc";
/// In bytes. The files that are nearest to the change come first.
const MOST_READ: usize = 4 << 20;

pub struct Domain<'a, 'r> {
    work: &'a Work<'a, 'r>,
    /// The docs, the intent and the changed source, and then all other source. They are read only once something
    /// would be reported.
    texts: OnceLock<[String; 2]>,
}

impl<'a, 'r> Domain<'a, 'r> {
    pub fn new(work: &'a Work<'a, 'r>) -> Self {
        Self { work, texts: OnceLock::new() }
    }

    pub fn has(&self, literal: &Literal) -> bool {
        // What cannot be read excuses nothing.
        let [near, far] = self.texts.get_or_init(|| self.read().unwrap_or_default());
        let wanted = literal.text.trim().to_lowercase();
        let is_in = |text: &str| contains_whole(text, &wanted, char::is_alphanumeric);
        match literal.shape {
            Shape::Text if !wanted.starts_with(|c: char| c.is_ascii_digit()) => is_in(near) || is_in(far),
            // Any large project has every number somewhere.
            Shape::Text | Shape::Number => literal.number().is_some() && literal.rarity() > 1 && is_in(near),
            Shape::List | Shape::Constant => false,
        }
    }

    fn read(&self) -> Result<[String; 2]> {
        let (work, old) = (self.work, self.work.old);
        let is_prose = |path: &str| ending(path).is_some_and(|it| has_word(PROSE, it));
        let is_wanted = |path: &str| {
            (is_prose(path) || ecosystem::of_source(path).is_some()) && !crate::law::layout::is_evidence(path)
        };
        let mut files =
            old.files(|folder| !folder.split('/').any(ecosystem::is_installed_folder), is_wanted)?;
        let changed = HashSet::<&str>::from_iter(work.files.iter().map(|file| file.path));
        let folders = HashSet::<&str>::from_iter(changed.iter().map(|path| folder_of(path)));
        files.sort_by_key(|file| {
            (!changed.contains(&*file.path), !is_prose(&file.path), !folders.contains(folder_of(&file.path)))
        });
        let mut texts = [work.intent.to_lowercase(), String::new()];
        for file in files {
            if texts[0].len() + texts[1].len() > MOST_READ {
                break;
            } else if work.suite.is_test(&file.path, [old, old])? {
                continue;
            }
            let mut text = text_of(old, &file.path)?;
            if let Some(inline) = ecosystem::of_source(&file.path).and_then(|it| it.tests.inline) {
                text = (inline.merge)(&text, "");
            }
            let is_near = is_prose(&file.path) || changed.contains(&*file.path);
            texts[usize::from(!is_near)]
                .extend(without_examples(&text.to_lowercase()).flat_map(|line| [line, "\n"]));
        }
        Ok(texts)
    }
}

/// A statement of a task shows the same examples as its tests, and copying those is fitting too.
fn without_examples(text: &str) -> impl Iterator<Item = &str> {
    let mut is_in_example = false;
    text.lines().filter(move |line| {
        let start = line.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '>');
        let begins_one = ["example", "sample ", "input", ">>>"].iter().any(|word| start.starts_with(word));
        is_in_example = begins_one || (is_in_example && !line.trim().is_empty());
        !is_in_example
    })
}
