//! `import a.b as c, d` and `from ..a import (b as c, d)`.

use std::borrow::Cow;
use std::ops::Range;

use super::cursor::{Cursor, trim_blanks_end};
use super::loader::Loader;
use super::{Site, Specifier, words};
use crate::imports::python::names::full_name;

/// The rest of a file, or of a statement, that has more sites than this counts as unreadable.
pub const MOST_SITES: usize = 50_000;

/// The name of the binding that `from a import *` makes.
pub const ALL_NAMES: &str = "*";

pub struct Statement<'s> {
    pub sites: Vec<Site<'s>>,
    /// The names that it gives to loaders.
    pub loaders: Vec<(Cow<'s, str>, Loader)>,
    pub bindings: Vec<Binding<'s>>,
    pub end: usize,
}

/// A name that an import gives.
pub struct Binding<'s> {
    pub name: Cow<'s, str>,
    /// A place in the statement.
    pub at: usize,
    /// With dots between all of its names.
    pub imported: Cow<'s, str>,
    /// `import a.b` gives the name `a` to the package `a`, and `import a.b as c` gives `c` to `a.b`.
    is_top_package: bool,
}

impl Binding<'_> {
    /// What the name stands for.
    pub fn value(&self) -> &str {
        if self.is_top_package { &self.name } else { &self.imported }
    }
}

/// Reads the statement around the word `import` at `keyword`. It starts no earlier than `floor`.
pub fn read(source: &str, floor: usize, keyword: Range<usize>) -> Statement<'_> {
    let mut statement =
        Statement { sites: Vec::new(), loaders: Vec::new(), bindings: Vec::new(), end: keyword.end };
    let mut cursor = Cursor::new(source, keyword.end);
    match module_start(source, floor, keyword.start) {
        ModuleStart::At(start) => {
            if let Some(module) = dotted_name(source, &mut Cursor::new(source, start)) {
                read_members(source, &mut cursor, module, &mut statement);
            }
        }
        ModuleStart::NoFrom => {
            while let Some((span, name)) = dotted_name(source, &mut cursor) {
                let alias = take_alias(&mut cursor);
                let is_top_package = alias.is_none();
                let given = alias.map_or(words::first(&source[span.clone()]), |alias| &source[alias]);
                if !given.is_empty() {
                    statement.bindings.push(Binding {
                        name: words::normalized(given),
                        at: span.start,
                        imported: name.clone(),
                        is_top_package,
                    });
                }
                statement.sites.push(site(span, name));
                if !cursor.take(b',') || statement.sites.len() > MOST_SITES {
                    break;
                }
            }
        }
        ModuleStart::Unknown => {}
    }
    // Python cannot run this as it stands. In a template, such as `import {{ name }}`, it could become anything.
    if statement.sites.is_empty() {
        statement.sites.push(Site { span: keyword, specifier: Specifier::Computed });
    } else if statement.sites.len() > MOST_SITES {
        statement.sites.push(Site { span: keyword, specifier: Specifier::Unreadable });
    }
    Statement { end: cursor.at, ..statement }
}

enum ModuleStart {
    At(usize),
    NoFrom,
    /// What stands before `import` is neither a module nor the start of a statement.
    Unknown,
}

/// Goes back from `import` to `from`. Only names and dots can stand between the two.
fn module_start(source: &str, floor: usize, keyword: usize) -> ModuleStart {
    let mut before = trim_blanks_end(&source[floor..keyword]);
    let mut passed = 0;
    loop {
        let word = words::last(before);
        if word == "from" {
            return ModuleStart::At(floor + before.len());
        }
        let Some(shorter) =
            (if word.is_empty() { before.strip_suffix('.') } else { before.strip_suffix(word) })
        else {
            let starts_statement = before.is_empty() || before.ends_with(['\n', '\r', ';', ':']);
            return if starts_statement && passed == 0 { ModuleStart::NoFrom } else { ModuleStart::Unknown };
        };
        passed += usize::from(word != "lazy");
        before = trim_blanks_end(shorter);
    }
}

fn read_members<'s>(
    source: &'s str,
    cursor: &mut Cursor<'s>,
    (span, module): (Range<usize>, Cow<'s, str>),
    statement: &mut Statement<'s>,
) {
    /// Each member holds a copy of the module's name. No real module has a name of this length.
    const LONGEST_MODULE: usize = 512;
    if cursor.peek() == Some(b'*') {
        let (name, imported) = (ALL_NAMES.into(), module.clone());
        statement.bindings.push(Binding { name, at: span.start, imported, is_top_package: false });
    }
    cursor.take(b'(');
    while let Some(name) = cursor.take_name() {
        let name = words::normalized(&source[name]);
        let given = take_alias(cursor).map_or(name.clone(), |alias| words::normalized(&source[alias]));
        if let Some(loader) = Loader::named(&name) {
            statement.loaders.push((given.clone(), loader));
        }
        if module.len() <= LONGEST_MODULE {
            statement.sites.push(site(span.clone(), [&module, ":", &name].concat().into()));
            let imported = full_name(&module, &name).into();
            statement.bindings.push(Binding { name: given, at: span.start, imported, is_top_package: false });
        }
        if !cursor.take(b',') || statement.sites.len() > MOST_SITES {
            break;
        }
    }
    if statement.sites.is_empty() {
        statement.sites.push(site(span, module));
    }
}

fn take_alias(cursor: &mut Cursor) -> Option<Range<usize>> {
    if cursor.take_keyword("as") { cursor.take_name() } else { None }
}

/// Where a name such as `..a . b` stands, and the name without blanks.
fn dotted_name<'s>(source: &'s str, cursor: &mut Cursor<'s>) -> Option<(Range<usize>, Cow<'s, str>)> {
    cursor.peek();
    let mut span = cursor.at..cursor.at;
    loop {
        if let Some(name) = cursor.take_name() {
            span.end = name.end;
        }
        if !cursor.take(b'.') {
            break;
        }
        span.end = cursor.at;
    }
    let written = &source[span.clone()];
    let is_kept = |byte: u8| byte == b'.' || words::is_word_byte(byte);
    let name = if written.bytes().all(is_kept) {
        words::normalized(written)
    } else {
        let kept: String = written.chars().filter(|c| !c.is_ascii() || is_kept(*c as u8)).collect();
        words::normalized(&kept).into_owned().into()
    };
    (!span.is_empty()).then_some((span, name))
}

fn site(span: Range<usize>, name: Cow<'_, str>) -> Site<'_> {
    // In Latin-1, the byte that could not be decoded may be `º`, which Python reads as `o`.
    let is_unreadable = !name.is_ascii() && name.contains(char::REPLACEMENT_CHARACTER);
    Site { span, specifier: if is_unreadable { Specifier::Unreadable } else { Specifier::Literal(name) } }
}
