//! Reads the statements and calls that some words of a file belong to.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use super::cursor::{self, Cursor};
use super::loader::Loader;
use super::statement::{self, MOST_SITES};
use super::{Site, Specifier, call, words};
use crate::ecosystem::python::lexer::CodeRanges;

/// More calls than this in one file are not parsed, and count as unreadable.
const MOST_CALLS: usize = 2000;

pub struct SiteReader<'s> {
    source: &'s str,
    pub sites: Vec<Site<'s>>,
    /// The names that this file gives to loaders, by an import or an assignment.
    pub bound: HashMap<Cow<'s, str>, Loader>,
    pub bindings: Vec<statement::Binding<'s>>,
    calls: usize,
}

impl<'s> SiteReader<'s> {
    pub fn new(source: &'s str, bound: HashMap<Cow<'s, str>, Loader>) -> Self {
        Self { source, sites: Vec::new(), bound, bindings: Vec::new(), calls: 0 }
    }

    pub fn read(&mut self, words: Vec<Range<usize>>) {
        let mut ranges = CodeRanges::new(self.source);
        let (mut code, mut read_until) = (0..0, 0);
        'words: for word in words {
            if self.sites.len() > MOST_SITES {
                self.sites.push(Site { span: word, specifier: Specifier::Unreadable });
                break;
            }
            while code.end <= word.start {
                let Some(next) = ranges.next() else { break 'words };
                code = next;
            }
            let floor = code.start.max(read_until);
            if word.start < floor {
                continue;
            }
            let text = &self.source[word.clone()];
            if text == "import" {
                let statement = statement::read(self.source, floor, word);
                self.sites.extend(statement.sites);
                self.bound.extend(statement.loaders);
                self.bindings.extend(statement.bindings);
                read_until = statement.end;
            } else if text.contains(char::REPLACEMENT_CHARACTER) {
                self.sites.push(Site { span: word, specifier: Specifier::Unreadable });
            } else {
                self.read_name(floor, word);
            }
        }
        self.sites.extend(ranges.ambiguous.map(|span| Site { span, specifier: Specifier::Unreadable }));
    }

    /// The sites of the call whose `(` is at `open`, and whose loader is named by `word`.
    fn read_call(&mut self, open: usize, word: Range<usize>, loader: Loader) -> Vec<Site<'static>> {
        self.calls += 1;
        let sites = (self.calls <= MOST_CALLS).then(|| call::read(self.source, open, loader));
        sites.flatten().unwrap_or_else(|| vec![Site { span: word, specifier: Specifier::Unreadable }])
    }

    /// Reads the use of a name that may stand for a loader. The code before it starts at `floor`.
    fn read_name(&mut self, floor: usize, word: Range<usize>) {
        let name = words::normalized(&self.source[word.clone()]);
        let (by_own_name, by_binding) = (Loader::named(&name), self.bound.get(&name).copied());
        let Some(loader) = by_own_name.or(by_binding) else { return };
        let before = cursor::trim_blanks_end(&self.source[floor..word.start]);
        let is_attribute = before.ends_with('.');
        // With the alias `load`, `json.load` is still another function.
        if (is_attribute && by_own_name.is_none()) || matches!(words::last(before), "def" | "class") {
            return;
        }
        let mut after = Cursor::new(self.source, word.end);
        let next = after.peek();
        if next != Some(b'(')
            && let Some(open) = call_after_brackets(self.source, word.end)
        {
            // The loader is also handed on, which makes the computed site below.
            let sites = self.read_call(open, word.clone(), loader);
            self.sites.extend(sites.into_iter().filter(|site| site.specifier != Specifier::Computed));
        }
        match next {
            Some(b'(') => {
                let sites = self.read_call(after.at, word, loader);
                self.sites.extend(sites);
            }
            // It is assigned to, annotated, looked into, or the prefix of a string.
            Some(b'=' | b':' | b'.' | b'"' | b'\'') => {}
            // A parameter or a variable that only has the same name.
            _ if !is_attribute && by_binding.is_none() && loader != Loader::Builtin => {}
            next => {
                let ends_statement = matches!(next, None | Some(b'\n' | b'\r' | b';' | b'#'));
                match assigned_name(before).filter(|_| ends_statement && by_own_name.is_some()) {
                    Some(alias) => drop(self.bound.insert(words::normalized(alias), loader)),
                    // The loader is handed on, as in `map(import_module, names)`.
                    None => self.sites.push(Site { span: word, specifier: Specifier::Computed }),
                }
            }
        }
    }
}

/// Where the `(` of a call stands, if only closing brackets, line ends and comments lie between it and `from`,
/// as in `cast(Any, import_module)("os")`.
fn call_after_brackets(source: &str, from: usize) -> Option<usize> {
    let mut cursor = Cursor::in_brackets(source, from);
    while cursor.take(b')') {}
    (cursor.peek() == Some(b'(')).then_some(cursor.at)
}

/// `load`, if `code` ends in `load =` or `load = importlib.`.
fn assigned_name(code: &str) -> Option<&str> {
    let receiver = words::last(code.trim_end_matches('.'));
    let code = code.strip_suffix('.').and_then(|code| code.strip_suffix(receiver)).unwrap_or(code);
    let target = cursor::trim_blanks_end(cursor::trim_blanks_end(code).strip_suffix('=')?);
    let name = words::last(target);
    let before = cursor::trim_blanks_end(&target[..target.len() - name.len()]);
    let starts_statement = before.is_empty() || before.ends_with(['\n', '\r', ';']);
    (starts_statement && !name.is_empty()).then_some(name)
}
