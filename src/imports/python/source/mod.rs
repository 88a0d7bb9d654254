//! Import sites in Python source.
//!
//! 1. `words` finds, by their bytes, the few words that can start an import.
//! 2. `lexer` drops those in a comment or a string. It reads no further than the last of them.
//! 3. `import` is a reserved word, so in code it always belongs to a statement, which `statement` reads.
//! 4. The arguments of `import_module` can be any expression, so `call` has tree-sitter parse the call.
//!
//! No file is parsed whole for that, and so syntax that is newer than the grammar hides no import.

mod attributes;
mod call;
mod cursor;
mod encoding;
mod scopes;
mod statement;
mod string;
#[cfg(test)]
mod tests;
mod words;

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use super::{Site, Specifier};
use crate::ecosystem::python::lexer::CodeRanges;
pub use attributes::attributes;
use call::Loader;
use cursor::Cursor;

/// More calls than this in one file are not parsed, and count as unreadable.
const MOST_CALLS: usize = 2000;
/// The rest of a file, or of a statement, that has more sites than this counts as unreadable.
const MOST_SITES: usize = 50_000;

/// In order of position.
pub fn sites(source: &str) -> Vec<Site<'_>> {
    let mut reader = Reader::new(source, HashMap::new());
    reader.read(words::near_import(source));
    // A function may use an alias that is defined further down, so the file is read once more.
    if reader.bound.keys().any(|name| Loader::named(name).is_none()) {
        reader = Reader::new(source, reader.bound);
        reader.read(words::all(source));
    }
    let mut sites = reader.sites;
    sites.extend(encoding::hides_text(source).map(|span| Site { span, specifier: Specifier::Unreadable }));
    sites.sort_by_key(|site| site.span.start);
    sites
}

struct Reader<'s> {
    source: &'s str,
    sites: Vec<Site<'s>>,
    /// The names that this file gives to loaders, by an import or an assignment.
    bound: HashMap<Cow<'s, str>, Loader>,
    bindings: Vec<statement::Binding<'s>>,
    calls: usize,
}

impl<'s> Reader<'s> {
    fn new(source: &'s str, bound: HashMap<Cow<'s, str>, Loader>) -> Self {
        Self { source, sites: Vec::new(), bound, bindings: Vec::new(), calls: 0 }
    }

    fn read(&mut self, words: Vec<Range<usize>>) {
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
        match after.peek() {
            Some(b'(') => {
                self.calls += 1;
                let sites = (self.calls <= MOST_CALLS).then(|| call::read(self.source, after.at, loader));
                let unreadable = || vec![Site { span: word, specifier: Specifier::Unreadable }];
                self.sites.extend(sites.flatten().unwrap_or_else(unreadable));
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
