//! Reading one TOML table, key by key. A mistake is reported, and the reading goes on.

use std::cell::RefCell;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::pattern::problems::{PatternProblems, suggest};
use crate::pattern::syntax::{At, ValueSlot, Word};
use crate::pattern::template::{self, Piece};

/// A value, with the key that it stands under.
#[derive(Clone)]
pub struct Node<'a> {
    pub key: Word,
    value: &'a Spanned<DeValue<'a>>,
    problems: &'a PatternProblems,
}

pub struct Fields<'a> {
    /// For messages: "an agent step".
    pub what: String,
    pub at: At,
    entries: Vec<Node<'a>>,
    asked: RefCell<Vec<&'static str>>,
    pub problems: &'a PatternProblems,
}

fn at<T>(file: usize, spanned: &Spanned<T>) -> At {
    At { file, start: spanned.span().start, end: spanned.span().end }
}

impl<'a> Fields<'a> {
    pub fn new(what: &str, place: At, table: &'a DeTable<'a>, problems: &'a PatternProblems) -> Self {
        let node = |(key, value): (&Spanned<_>, _)| Node {
            key: Word { text: format!("{}", key.get_ref()), at: at(place.file, key) },
            value,
            problems,
        };
        let mut entries: Vec<Node> = table.iter().map(node).collect();
        entries.sort_by_key(|node| node.key.at);
        Self { what: what.to_owned(), at: place, entries, asked: RefCell::default(), problems }
    }

    pub fn get(&self, key: &'static str) -> Option<Node<'a>> {
        self.asked.borrow_mut().push(key);
        self.peek(key)
    }

    /// Without counting the key as one that belongs here.
    pub fn peek(&self, key: &str) -> Option<Node<'a>> {
        self.entries.iter().find(|node| node.key.text == key).cloned()
    }

    pub fn require(&self, key: &'static str) -> Option<Node<'a>> {
        let node = self.get(key);
        if node.is_none() {
            self.problems.error(self.at, format!("{} needs `{key}`", self.what), format!("add `{key} = …`"));
        }
        node
    }

    /// For a table whose keys are the author's own.
    pub fn into_entries(self) -> Vec<Node<'a>> {
        self.entries
    }

    /// Reports the keys that nobody asked for.
    pub fn finish(self) {
        let known = self.asked.into_inner();
        for Node { key, .. } in self.entries.iter().filter(|node| !known.contains(&&*node.key.text)) {
            let hint = suggest(&key.text, known.iter().copied(), "remove it");
            self.problems.error(key.at, format!("{} has the unknown key {key}", self.what), hint);
        }
    }
}

impl<'a> Node<'a> {
    pub fn at(&self) -> At {
        at(self.key.at.file, self.value)
    }

    pub fn is_table(&self) -> bool {
        self.value.get_ref().is_table()
    }

    fn expected<T>(&self, what: &str) -> Option<T> {
        let message =
            format!("{} must be {what}, and is a TOML {}", self.key, self.value.get_ref().type_str());
        self.problems.error(self.at(), message, "`gantry pattern show sprint` prints an example");
        None
    }

    /// An unquoted number or boolean is its text.
    pub fn word(&self) -> Option<Word> {
        let text = match self.value.get_ref() {
            DeValue::String(text) => text.to_string(),
            DeValue::Integer(number) => number.to_string(),
            DeValue::Float(number) => number.to_string(),
            DeValue::Boolean(flag) => flag.to_string(),
            _ => return self.expected("text"),
        };
        Some(Word { text, at: self.at() })
    }

    /// Text in which no reference may stand.
    pub fn literal(&self, hint: &str) -> Option<Word> {
        let word = self.word()?;
        if let Some(name) = template::references(&word.text).next() {
            self.problems.error(
                word.at,
                format!("the reference `{{{{{name}}}}}` cannot stand in {}", self.key),
                hint,
            );
            return None;
        }
        Some(word)
    }

    pub fn name(&self) -> Option<Word> {
        checked_name(self.literal("a reference never supplies a name; write it out")?, self.problems)
    }

    pub fn slot(&self) -> Option<ValueSlot> {
        let word = self.word()?;
        match template::pieces(&word.text)[..] {
            [Piece::Reference(name, _)] => Some(ValueSlot::Reference(Word { text: name.to_owned(), at: word.at })),
            _ => self.literal("a reference must be the whole value here; only `text` values and output paths may embed one").map(ValueSlot::Literal),
        }
    }

    pub fn keyword<T: std::str::FromStr<Err = String>>(&self) -> Option<T> {
        let word = self.word()?;
        word.text
            .parse()
            .map_err(|cause| self.problems.error(word.at, cause, format!("correct {}", self.key)))
            .ok()
    }

    pub fn table(&self, what: &str) -> Option<Fields<'a>> {
        match self.value.get_ref() {
            DeValue::Table(table) => Some(Fields::new(what, self.at(), table, self.problems)),
            _ => self.expected("a table"),
        }
    }

    pub fn items(&self) -> Vec<Node<'a>> {
        match self.value.get_ref() {
            DeValue::Array(items) => items.iter().map(|value| Node { value, ..self.clone() }).collect(),
            _ => self.expected("a list").unwrap_or_default(),
        }
    }
}

pub fn checked_name(word: Word, problems: &PatternProblems) -> Option<Word> {
    if !template::is_name(&word.text) {
        problems.error(
            word.at,
            format!("{word} is not a name"),
            "start with a letter, and use letters, digits, `_`, `-` and `.`",
        );
        return None;
    }
    Some(word)
}

/// The tables in the list under `key`, if there is one.
pub fn tables<'a>(fields: &Fields<'a>, key: &'static str, what: &str) -> Vec<Fields<'a>> {
    fields.get(key).iter().flat_map(Node::items).filter_map(|item| item.table(what)).collect()
}
