//! Identifiers and keywords, found without regard to comments and strings.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use unicode_normalization::UnicodeNormalization;

use super::loader::Loader;
pub use crate::ecosystem::python::lexer::is_word_byte;

pub fn first(text: &str) -> &str {
    &text[..text.bytes().take_while(|byte| is_word_byte(*byte)).count()]
}

pub fn last(text: &str) -> &str {
    &text[text.len() - text.bytes().rev().take_while(|byte| is_word_byte(*byte)).count()..]
}

/// The identifier as Python compares it, for which `ｏｓ` is `os`.
pub fn normalized(word: &str) -> Cow<'_, str> {
    if word.is_ascii() { word.into() } else { word.nfkc().collect::<String>().into() }
}

pub fn all(source: &str) -> Vec<Range<usize>> {
    words_around(source, |rest| rest.iter().position(|byte| is_word_byte(*byte))).collect()
}

/// Each `import`, each name of a loader, and each word with a byte that could not be decoded. In order.
pub fn near_import(source: &str) -> Vec<Range<usize>> {
    static IMPORT: LazyLock<Finder> = LazyLock::new(|| Finder::new("import"));
    let is_plainly_one = |word: &str| word == "import" || Loader::named(word).is_some();
    let with_import = words_around(source, |rest| IMPORT.find(rest));
    let mut words = Vec::from_iter(with_import.filter(|word| is_plainly_one(&source[word.clone()])));
    if !source.is_ascii() {
        let may_be_loader = |word: &str| {
            word.contains(char::REPLACEMENT_CHARACTER)
                || (word.nfkc().all(|c| c.is_ascii()) && Loader::named(&normalized(word)).is_some())
        };
        let next_not_ascii =
            |rest: &[u8]| Some(encoding_rs::Encoding::ascii_valid_up_to(rest)).filter(|at| *at < rest.len());
        words
            .extend(words_around(source, next_not_ascii).filter(|word| may_be_loader(&source[word.clone()])));
        words.sort_by_key(|word| word.start);
    }
    words
}

/// The words in which `find` finds a character.
fn words_around(source: &str, find: impl Fn(&[u8]) -> Option<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let found = end + find(&source.as_bytes()[end..])?;
        end = found + first(&source[found..]).len();
        Some(found - last(&source[..found]).len()..end)
    })
}
