//! Uses of what lies below an imported module, such as `os.system` after `import os`.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use memchr::memmem;

use super::cursor::{Cursor, trim_blanks_end};
use super::reader::SiteReader;
use super::scopes::Scopes;
use super::statement::{ALL_NAMES, Binding, MOST_SITES};
use super::{Site, Specifier, words};
use crate::ecosystem::python::lexer::CodeRanges;
use crate::finding::Result;
use crate::imports::Wanted;
use crate::imports::grammar;

/// Each has a specifier such as `os:system`: what was imported, and the names that follow it. Only the imports
/// that `is_followed` accepts are looked at.
pub fn attributes(
    source: &str,
    is_followed: &dyn Fn(&str) -> bool,
    wanted: &Wanted,
) -> Result<Vec<Site<'static>>> {
    /// Each name costs a search through the file.
    const MOST_NAMES: usize = 500;
    let mut reader = SiteReader::new(source, Default::default());
    reader.read(words::near_import(source));
    let (stars, mut bindings): (Vec<_>, Vec<_>) =
        reader.bindings.into_iter().partition(|it| it.name == ALL_NAMES);
    bindings.sort_by(|a, b| a.name.cmp(&b.name));

    let code = LazyCell::new(|| Vec::from_iter(CodeRanges::new(source)));
    let tree = LazyCell::new(|| grammar::parse(tree_sitter_python::LANGUAGE, source));
    let mut sites = Vec::new();
    let by_name = bindings.chunk_by(|a, b| a.name == b.name);
    for of_one_name in by_name.filter(|all| all.iter().any(|it| is_followed(&it.imported))).take(MOST_NAMES) {
        let name = &*of_one_name[0].name;
        let anywhere = distinct(of_one_name.iter());
        // Parsing is slow, and most names mean one thing in all of their file.
        let mut scopes = LazyCell::new(|| {
            let has_one_value = anywhere.iter().all(|binding| binding.value() == anywhere[0].value());
            if has_one_value && !may_be_assigned(source, &code, of_one_name) {
                return None;
            }
            Some(Scopes::new(source, tree.as_ref()?.root_node(), of_one_name))
        });
        for start in memmem::find_iter(source.as_bytes(), name) {
            let Some((span, below)) = chain_at(source, &code, start..start + name.len()) else { continue };
            for specifier in specifiers(&anywhere, &below) {
                if sites.len() >= MOST_SITES || !wanted(&Specifier::Literal((&specifier).into()))? {
                    continue;
                }
                // In a file that cannot be parsed, every import may hold everywhere.
                let visible = scopes.as_mut().and_then(|scopes| scopes.imports_seen_from(start));
                if visible.is_none_or(|visible| {
                    specifiers(&distinct(visible.into_iter()), &below).contains(&specifier)
                }) {
                    sites.push(Site { span: span.clone(), specifier: Specifier::Literal(specifier.into()) });
                }
            }
        }
    }
    for star in distinct(stars.iter()).into_iter().filter(|it| is_followed(&it.imported)).take(MOST_NAMES) {
        for (span, name) in calls_of_unknown_names(source, &code, &bindings) {
            let specifier = Specifier::Literal(format!("{}:{name}", star.imported).into());
            // A ban on `os.*` matches any name, so the first stands for all.
            if wanted(&specifier)? {
                sites.push(Site { span, specifier });
                break;
            }
        }
    }
    sites.sort_by_key(|site| site.span.start);
    Ok(sites)
}

/// The names that are called or start a chain, and that no import, `def` or `class` gives. So a `*` may have.
fn calls_of_unknown_names(
    source: &str,
    code: &[Range<usize>],
    bindings: &[Binding],
) -> Vec<(Range<usize>, String)> {
    let (mut calls, mut given) =
        (Vec::new(), HashSet::<&str>::from_iter(bindings.iter().map(|it| &*it.name)));
    for word in words::all(source) {
        let Some(before) = code_before(source, code, &word) else { continue };
        if matches!(words::last(before), "def" | "class") {
            given.insert(&source[word]);
        } else if let Some(chain) = chain_at(source, code, word.clone()) {
            calls.push((word, chain));
        } else if Cursor::new(source, word.end).take(b'(') {
            calls.push((word.clone(), (word, String::new())));
        }
    }
    calls.retain(|(word, _)| !given.contains(&source[word.clone()]));
    calls.into_iter().map(|(word, (span, below))| (span, [&source[word], &below].concat())).collect()
}

/// One of `bindings` for each meaning. The longest imports come first, since of `import a` and `import a.b`
/// the second answers for `a.b.c`.
fn distinct<'b, 's>(bindings: impl Iterator<Item = &'b Binding<'s>>) -> Vec<&'b Binding<'s>> {
    const MOST_MEANINGS: usize = 64;
    let meaning = |it: &&'b Binding<'s>| (Reverse(it.imported.len()), &*it.imported, it.value());
    let mut bindings = Vec::from_iter(bindings);
    bindings.sort_by_key(meaning);
    bindings.dedup_by(|a, b| meaning(a) == meaning(b));
    bindings.truncate(MOST_MEANINGS);
    bindings
}

/// The code before `name`, if that is a whole word in code, and no attribute of something else.
fn code_before<'s>(source: &'s str, code: &[Range<usize>], name: &Range<usize>) -> Option<&'s str> {
    let stretch = code.get(code.partition_point(|stretch| stretch.end <= name.start))?;
    let before = source.get(stretch.start..name.start)?;
    let is_part_of_word =
        before.bytes().last().into_iter().chain(source[name.end..].bytes().next()).any(words::is_word_byte);
    Some(trim_blanks_end(before)).filter(|before| !is_part_of_word && !before.ends_with('.'))
}

/// Whether the name of `bindings` stands anywhere that a parameter or a variable could be given its value.
fn may_be_assigned(source: &str, code: &[Range<usize>], bindings: &[Binding]) -> bool {
    let name = &*bindings[0].name;
    memmem::find_iter(source.as_bytes(), name).any(|start| {
        let Some(before) = code_before(source, code, &(start..start + name.len())) else { return false };
        let mut after = Cursor::new(source, start + name.len());
        // A string follows in `hasattr(os, "fork")`, and never in a list of parameters or targets.
        let is_read = after.take(b'.') || (after.take(b',') && matches!(after.peek(), Some(b'"' | b'\'')));
        !is_read
            && !matches!(words::last(before), "import" | "from")
            && bindings.binary_search_by_key(&start, |binding| binding.at).is_err()
    })
}

/// If the word at `name` starts a chain such as `os.path.join`: its extent, and `.path.join`.
fn chain_at(source: &str, code: &[Range<usize>], name: Range<usize>) -> Option<(Range<usize>, String)> {
    const MOST_NAMES: usize = 8;
    let before = code_before(source, code, &name)?;
    // Only in brackets can a line start with a dot, so the chain may as well be taken to stand in some.
    let (mut cursor, mut below, mut end) = (Cursor::in_brackets(source, name.end), String::new(), name.end);
    for _ in 0..MOST_NAMES {
        let Some(next) = cursor.take(b'.').then(|| cursor.take_name()).flatten() else { break };
        below.extend([".", &words::normalized(&source[next.clone()])]);
        end = next.end;
    }
    // The module of an import statement is a site already.
    let is_imported = words::last(before) == "import" || Cursor::new(source, end).take_keyword("import");
    (!below.is_empty() && !is_imported).then_some((name.start..end, below))
}

/// What the chain means under each import that gives its first name.
fn specifiers(bindings: &[&Binding], below: &str) -> Vec<String> {
    let mut meanings: Vec<(String, String)> = Vec::new();
    for binding in bindings {
        let whole = [binding.value(), below].concat();
        let longest_import = bindings.iter().map(|it| &*it.imported).find(|imported| {
            whole.strip_prefix(imported).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        });
        let (module, rest) = whole.split_at(longest_import.unwrap_or(binding.value()).len());
        meanings.extend(rest.strip_prefix('.').map(|rest| (module.to_owned(), rest.to_owned())));
    }
    meanings.sort();
    meanings.dedup();
    meanings.into_iter().map(|(module, rest)| format!("{module}:{rest}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_of_names_is_followed_from_the_import_that_gives_its_first() {
        for (source, expected) in [
            ("import os\nos.system('x'); os . path.join", "os:system os:path.join"),
            ("import os as o\nf'{o.system}'; os.kill", "os:system"),
            ("import a.b, a.c\na.b.f; a.d; a.c", "a.b:f a:d"),
            ("import a.b as c\nc.f; a.g", "a.b:f"),
            ("from .. import db\nfrom a import b as c\ndb.session; c.f", "..db:session a.b:f"),
            ("try: import a as j\nexcept E: import b as j\nj.f", "a:f b:f"),
            ("import os\nfrom os.path import join\nimport os.path", ""),
            ("import os  # os.a\n'os.b'; pos.c; oss.d; self.os.e; os", ""),
            ("import db\ndef f(db): db.a\ndef g(x, *, db: T = 1): db.b\nh = lambda db: db.c", ""),
            ("import db\ndef f():\n  x, db = g()\n  def h(): db.a\n[db.b for db in c]", ""),
            ("import db\ndef f():\n  with g() as db: db.a\ndef h():\n  for db in c: db.b", ""),
            ("import db\ndef f(db=db.a): pass\ndef g(x: db.b = db): db.c = 1", "db:a db:b db:c"),
            ("def f():\n  try: import db\n  except E: db = None\n  db.a", "db:a"),
            ("import db\ndef f():\n  def g(db): pass\n  db.a", "db:a"),
            ("import db\ndef f(db): db.a\n)", "db:a"),
            ("import db\nx = (db  # c\n  .a\n  .b)\ny = db.c\nimport d", "db:a.b db:c"),
            ("def f():\n  import t\n  t.a\ndef g():\n  from u import t\n  t.b", "t:a u.t:b"),
            ("def f():\n  import db\ndb = {}\ndb.a", ""),
            ("def f():\n  global db\n  import db\ndb = None\ndef g(): db.a", "db:a"),
            (
                "import db\ndef f(x):\n  match x:\n    case {1: db}: db.a\ndef g(x):\n  match x:\n    case db.B: db.c",
                "db:B db:c",
            ),
        ] {
            let name = |site: Site| match site.specifier {
                Specifier::Literal(name) => name.into_owned(),
                other => format!("{other:?}"),
            };
            let found = attributes(source, &|_| true, &|_| Ok(true)).unwrap();
            assert_eq!(Vec::from_iter(found.into_iter().map(name)).join(" "), expected, "{source}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn each_site_is_a_chain_in_the_source(
            code in r"(import a|from \. import é| as a|def f\(a\):|lambda |a|é|\.|\.b|[ ()=#'\\\n\r]){0,16}",
        ) {
            let source = format!("import a\n{code}");
            for site in attributes(&source, &|_| true, &|_| Ok(true)).unwrap() {
                proptest::prop_assert!(source.get(site.span).is_some_and(|chain| chain.contains('.')));
            }
        }
    }
}
