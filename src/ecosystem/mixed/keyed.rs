//! JSON and TOML files in which some keys decide what a gate checks. They are compared as data, so reformatting
//! changes nothing.

use serde_json::{Map, Value};

use super::file::MixedFile;
use crate::ecosystem::programs::GatePrograms;
use crate::text::Words;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    Json,
    JsonWithComments,
    Toml,
}

impl Notation {
    /// `None` unless the text is a table. Empty text is an empty one.
    pub fn parse(self, text: &str) -> Option<Value> {
        let data: Value = match self {
            _ if text.trim().is_empty() => Value::Object(Map::new()),
            Self::Json => serde_json::from_str(text).ok()?,
            Self::JsonWithComments => {
                let mut text = text.to_owned();
                // What cannot be stripped fails to parse.
                let _ = json_strip_comments::strip(&mut text);
                return Self::Json.parse(&text);
            }
            Self::Toml => toml::from_str(text).ok()?,
        };
        data.is_object().then_some(data)
    }

    fn print(self, data: &Value) -> Option<String> {
        match self {
            Self::Json | Self::JsonWithComments => serde_json::to_string_pretty(data).ok(),
            Self::Toml => toml::to_string(data).ok(),
        }
    }
}

pub struct KeyedFile {
    pub notation: Notation,
    /// Dots lead into tables.
    pub test_keys: Words,
    /// The tables in which a program keeps its settings under its own name. An empty one is the top.
    pub tables_of_programs: &'static [&'static str],
    /// Test parts that no key leads to, each with a name.
    pub more_parts: fn(&Value) -> Vec<(String, &Value)>,
    /// Mends a merge. It also gets the side that gave the code, and the side that gave the tests.
    pub fit: fn(merged: &mut Value, code: &Value, tests: &Value),
    pub parts_stand_alone: bool,
}

impl KeyedFile {
    pub const fn new(notation: Notation, test_keys: Words) -> Self {
        Self {
            notation,
            test_keys,
            tables_of_programs: &[],
            more_parts: |_| Vec::new(),
            fit: |_, _, _| {},
            parts_stand_alone: true,
        }
    }

    fn keys_in(&self, data: &Value, programs: &GatePrograms) -> Vec<String> {
        let mut keys = Vec::from_iter(self.test_keys.split_whitespace().map(str::to_owned));
        for table in self.tables_of_programs {
            let names = get(data, table).and_then(Value::as_object).into_iter().flat_map(Map::keys);
            let theirs = names.filter(|name| programs.own(name));
            keys.extend(theirs.map(|name| format!("{table}.{name}").trim_start_matches('.').to_owned()));
        }
        keys
    }
}

impl MixedFile for KeyedFile {
    /// One line a setting.
    fn test_parts(&self, text: &str, programs: &GatePrograms) -> String {
        let Some(data) = self.notation.parse(text) else { return text.to_owned() };
        let mut lines = Vec::new();
        for key in self.keys_in(&data, programs) {
            flatten(&key, get(&data, &key), &mut lines);
        }
        for (name, value) in (self.more_parts)(&data) {
            flatten(&name, Some(value), &mut lines);
        }
        lines.sort();
        lines.dedup();
        lines.concat()
    }

    fn is_other_task(&self, part: &str) -> bool {
        let name =
            ["scripts.", "tasks."].iter().find_map(|table| part.strip_prefix(table)?.split(" = ").next());
        name.is_some_and(|name| !["test", "lint", "check"].iter().any(|word| name.contains(word)))
    }

    fn merge(&self, code: &str, tests: &str, programs: &GatePrograms) -> String {
        let (Some(original), Some(theirs)) = (self.notation.parse(code), self.notation.parse(tests)) else {
            return tests.to_owned();
        };
        let mut merged = original.clone();
        for key in [&original, &theirs].into_iter().flat_map(|side| self.keys_in(side, programs)) {
            set(&mut merged, &key, get(&theirs, &key));
        }
        (self.fit)(&mut merged, &original, &theirs);
        if merged == original {
            code.to_owned()
        } else {
            self.notation.print(&merged).unwrap_or(tests.to_owned())
        }
    }

    fn parts_stand_alone(&self) -> bool {
        self.parts_stand_alone
    }
}

/// The values of a table.
pub fn values(table: &Value) -> impl Iterator<Item = &Value> {
    table.as_object().into_iter().flat_map(Map::values)
}

/// The strings of a list.
pub fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

pub fn get<'v>(data: &'v Value, key: &str) -> Option<&'v Value> {
    key.split_terminator('.').try_fold(data, |table, name| table.get(name))
}

/// `None` removes the key.
pub fn set(data: &mut Value, key: &str, value: Option<&Value>) {
    let Some(table) = data.as_object_mut() else { return };
    match (key.split_once('.'), value) {
        (None, Some(value)) => drop(table.insert(key.to_owned(), value.clone())),
        (None, None) => drop(table.shift_remove(key)),
        (Some((first, _)), None) if !table.contains_key(first) => {}
        (Some((first, rest)), _) => set(table.entry(first).or_insert_with(|| Map::new().into()), rest, value),
    }
}

fn flatten(key: &str, value: Option<&Value>, lines: &mut Vec<String>) {
    match value {
        Some(Value::Object(table)) if !table.is_empty() => {
            for (name, value) in table {
                flatten(&format!("{key}.{name}"), Some(value), lines);
            }
        }
        Some(value) => lines.push(format!("{key} = {value}\n")),
        None => {}
    }
}
