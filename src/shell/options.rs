//! Tells a program's leading options from the words after them.

use crate::text::{Words, has_word};

/// The options that a program is known to have. A name that ends in `*` stands for all that start so.
#[derive(Clone, Copy)]
pub struct KnownOptions {
    pub flags: Words,
    pub with_value: Words,
}

#[derive(Debug, Default)]
pub struct GivenOptions<'w> {
    /// Each option, and its value if it has one. `-eu` gives `-e` and `-u`.
    pub given: Vec<(String, Option<&'w str>)>,
    /// The words after the options.
    pub rest: &'w [String],
    /// One of them is not known, so the first word of `rest` may be its value.
    pub has_unknown: bool,
}

impl GivenOptions<'_> {
    pub fn has(&self, options: Words) -> bool {
        self.given.iter().any(|(name, _)| has_word(options, name))
    }
}

impl KnownOptions {
    pub fn read<'w>(&self, words: &'w [String]) -> GivenOptions<'w> {
        self.read_until(words, "")
    }

    /// Like [`Options::read`]. The flag `last` ends the options, as Python's `-m` does.
    pub(super) fn read_until<'w>(&self, words: &'w [String], last: Words) -> GivenOptions<'w> {
        let mut read = GivenOptions { rest: words, ..GivenOptions::default() };
        while let [word, rest @ ..] = read.rest
            && word.len() > 1
            && word.starts_with('-')
            && !read.given.last().is_some_and(|(name, _)| has_word(last, name))
        {
            read.rest = rest;
            if word == "--" {
                break;
            } else if let Some((name, value)) = word.split_once('=').filter(|_| word.starts_with("--")) {
                read.given.push((name.to_owned(), Some(value)));
            } else if word.starts_with("--") || self.knows(word) {
                self.take(word.clone(), "", &mut read);
            } else {
                for (at, letter) in word.char_indices().skip(1) {
                    if self.take(format!("-{letter}"), &word[at + letter.len_utf8()..], &mut read) {
                        break;
                    }
                }
            }
        }
        read
    }

    fn knows(&self, name: &str) -> bool {
        let is_meant =
            |known: &str| known.strip_suffix('*').map_or(known == name, |start| name.starts_with(start));
        self.flags.split_whitespace().any(is_meant) || has_word(self.with_value, name)
    }

    /// Notes one option, and says whether it has a value. `attached` is the rest of its word.
    fn take<'w>(&self, name: String, attached: &'w str, read: &mut GivenOptions<'w>) -> bool {
        read.has_unknown |= !self.knows(&name);
        let has_value = has_word(self.with_value, &name);
        let value = match read.rest {
            _ if !has_value => None,
            [next, rest @ ..] if attached.is_empty() => {
                read.rest = rest;
                Some(&**next)
            }
            _ => Some(attached),
        };
        read.given.push((name, value));
        has_value
    }
}
