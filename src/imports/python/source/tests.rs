use proptest::prelude::*;

use super::statement::MOST_SITES;
use super::*;

/// The specifiers, where `a:b` is the name `b` from the module `a`. One that is no literal is shown by its kind.
fn found(source: &str) -> String {
    let show = |site: Site| match site.specifier {
        Specifier::Literal(name) => name.into_owned(),
        Specifier::Computed => "Computed".to_owned(),
        Specifier::Unreadable => "Unreadable".to_owned(),
    };
    Vec::from_iter(sites(source).into_iter().map(show)).join(" ")
}

/// Whole statements, each with what it imports.
const STATEMENTS: &[(&str, &str)] = &[
    ("import a", "a"),
    ("import a.b as c, d", "a.b d"),
    ("import a . \\\n  b,\\\n c", "a.b c"),
    ("\x0cimport\x0ca", "a"),
    ("x = 1; import a; import b;", "a b"),
    ("if x: import a\nelse: from b import c", "a b:c"),
    ("def f():\n  try:\n    import a\n  except E: raise F from e; import b", "a b"),
    ("from a import b as c, d", "a:b a:d"),
    ("from a import (  # import no\n  b,  # )\n  c as d,\n)", "a:b a:c"),
    ("from a import*", "a"),
    ("from.import(a)", ".:a"),
    ("from ... . a . b \\\n import c", "....a.b:c"),
    ("from lazy import lazy", "lazy:lazy"),
    ("lazy import a", "a"),
    ("lazy from a import b", "a:b"),
    ("import ｏｓ.ᵖath, é", "os.path é"),
    ("from os import ſystem", "os:system"),
    ("# from a \\\nimport b", "b"),
    ("x = yield from y\nimport a", "a"),
    ("important = reimport = import_ = 1", ""),
    ("# import a '", ""),
    ("'''\nimport a\n\\''' '' import b'''", ""),
    ("x = 'import a \\\nimport b', \"#\"; import c", "c"),
    (r#"x = r'\'', br"\\"; import a"#, "a"),
    ("x = 1 if'{'else''; import a", "a"),
    ("f'{__import__(\"a\")} {{__import__(\"b\")}}'", "a"),
    ("f'{x:{__import__('a')}#x} import b {y!r:\"^9}'; import c", "a c"),
    ("t'{f'{d['}']:>{w}}' + __import__('a')}'", "a"),
    ("f'''{x  # }'''\n + {1: __import__('a')}[1]}\nimport b'''", "a"),
    (r"f'\N{DASH} \{__import__('a')}', Rf'\N{__import__('b')}', f'\\N{__import__('c')}'", "a b c"),
    ("importlib.import_module('a.b')", "a.b"),
    ("import_module ( # c\n ('a' \".b\"), )", "a.b"),
    (r"import_module(name='\x6f\163' u'\u002e' f'p' r'ath')", "os.path"),
    ("import_module('''o\\\ns''')", "os"),
    ("import_module('..c', 'a.b'), import_module(package='a', name='.')", "a.c a"),
    ("import_module('..a', __package__), import_module('.b', package=__name__)", "..a .b"),
    (
        "import_module('..a', __name__), import_module('.a', p), import_module('...a', 'b')",
        "Computed Computed Computed",
    ),
    (
        "import_module(a), import_module('a' + b), import_module(f'a.{b}'), import_module(*a)",
        "Computed Computed Computed Computed",
    ),
    (
        r"import_module(a for a in b), import_module('\n'), import_module('\N{DIGIT ONE}')",
        "Computed Computed Unreadable",
    ),
    ("import_module('a' + ('.' 'b')), import_module(f'{\"c\"}{64}'), import_module(n := 'd')", "a.b c64 d"),
    (
        "import_module('a' if x else 'b'), import_module(x or 'c'), import_module(x and 'd')",
        "a b c Computed d Computed",
    ),
    (
        "import_module(cast(str, 'a')), import_module(t.cast(val='b', typ=str)), __import__(str('c'))",
        "a Computed b Computed c Computed",
    ),
    ("import_module(*['a']), import_module(**{'name': 'b'}), import_module(*x, 'c')", "a b Computed"),
    (
        "import_module(f('a')), import_module(f'{\"a\"!r}'), import_module(x if 'a' else y)",
        "Computed Computed Computed",
    ),
    (
        "import_module('.c', 'a' if x else 'b'), __import__('d', fromlist=['e' + 'f', g])",
        "a.c b.c d:ef Computed",
    ),
    ("x = (importlib.import_module)('a'), cast(Any, __import__  # c\n)('b')", "Computed a Computed b"),
    ("__ｉmport__('a'), pytest.importorskip('b', minversion='1')", "a b"),
    ("__import__('a', fromlist=['b', '*']), __import__('c', {}, {}, (), 0)", "a:b c"),
    (
        "__import__('a', globals(), level=2), __import__('a', g, level=1), __import__('a', **k)",
        "..a Computed a Computed",
    ),
    ("__import__('a', level=n)", "a Computed"),
    ("__import__('a', fromlist=names)", "a Computed"),
    (
        "def g(): load('a')\nfrom importlib import import_module as load\njson.load(f)",
        "a importlib:import_module",
    ),
    ("fetch = importlib.import_module\nfetch('a'); map(fetch, b)", "a Computed"),
    ("map(importlib.import_module, a); self.b = __import__", "Computed Computed"),
    ("def import_module(name): builtins.__import__ = fake", ""),
];

#[test]
fn each_form_is_read() {
    for (source, expected) in STATEMENTS {
        assert_eq!(found(source), *expected, "{source}");
    }
}

#[test]
fn broken_source_loses_no_import_around_it() {
    for (source, expected) in [
        ("print 'it\nimport a", "a"),
        ("x = f'{a:'\nimport a", "a"),
        ("from a import (b,\nimport c", "a:b c"),
        ("from {{ name }}.a import b\nimport {{ name }}", "Computed Computed"),
        ("import_module('a' 'b'\nimport c", "Unreadable c"),
        ("f'{a:{b}{{}'; import c", "Unreadable"),
        ("def test(import_module): import_module.assert_called()", ""),
    ] {
        assert_eq!(found(source), expected, "{source}");
    }
}

#[test]
fn an_encoding_that_can_hide_code_makes_the_file_unreadable() {
    for (source, expected) in [
        ("# coding: utf-7\n# +AAo-import os", "Unreadable"),
        ("#!/bin/python\r\n# vim: fileencoding=unicode_escape\n#\\nimport os", "Unreadable"),
        ("# coding: shift_jis\nx = '\u{fffd}\\'; import os #'", "Unreadable"),
        ("# coding: latin-1\nimport \u{fffd}s\n__imp\u{fffd}rt__('os')", "Unreadable Unreadable"),
        ("x = 1 \0 '''\nimport os", "Unreadable"),
        ("# -*- coding: UTF-8 -*-\nimport a", "a"),
        ("# coding=gbk\nimport a  # \u{fffd}", "a"),
        ("import a\n# coding: utf-7", "a"),
        ("\n\n# coding: utf-7", ""),
    ] {
        assert_eq!(found(source), expected, "{source}");
    }
}

#[test]
fn what_lies_past_a_limit_is_unreadable() {
    for source in [
        "import a\n".repeat(MOST_SITES + 2),
        format!("from a import {}c", "b,".repeat(MOST_SITES + 1)),
        format!("import_module('{}')", "a".repeat(5000)),
        format!("import_module({}'a')", "'' + ".repeat(500)),
        format!("import_module({}'a')", "('b' if x else 'c') + ".repeat(7)),
    ] {
        assert!(found(&source).contains("Unreadable"), "{}", &source[..30]);
    }
}

#[test]
fn a_site_underlines_the_module() {
    let source = "import a.b as c\nfrom ..d import e\nimport_module(\r\n'f', g)\n__import__(h, i)";
    let underlined = Vec::from_iter(sites(source).into_iter().map(|site| &source[site.span]));
    assert_eq!(underlined, ["a.b", "..d", "'f'", "h, i"]);
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    /// No statement changes how those after it are read, and one in a comment or a string is none.
    #[test]
    fn no_site_is_lost_or_invented(
        parts in prop::collection::vec((prop::sample::select(STATEMENTS), prop::sample::select(&["comment", "string", "f-string", "code", "code"][..])), 1..8),
        line_end in prop::sample::select(&["\n", "\r\n", "\r"][..]),
    ) {
        let (mut source, mut expected) = (String::new(), Vec::new());
        for ((statement, imports), wrapping) in parts {
            let escaped = statement.replace('\\', r"\\").replace('"', "\\\"");
            source += &match wrapping {
                "comment" => format!("#{}\n", statement.replace('\n', "\n#")),
                "string" => format!("\"\"\"{escaped}\"\"\"\n"),
                "f-string" => format!("f\"\"\"{{x}}{}\"\"\"\n", escaped.replace('{', "{{").replace('}', "}}")),
                _ => {
                    expected.extend(imports.split_whitespace());
                    format!("{statement}\n")
                }
            };
        }
        prop_assert_eq!(found(&source.replace('\n', line_end)), expected.join(" "), "{}", source);
    }

    #[test]
    fn no_wrapping_hides_a_literal(
        call in prop::sample::select(&["import_module(¤)", "__import__(name=¤)", "importorskip(*[¤])"][..]),
        wrappings in prop::collection::vec(prop::sample::select(&[
            "(¤)", "( # )\n¤\n)", "('' '' + ¤)", "(¤ if a else b)", "(a if b else ¤)", "(a or ¤)", "(a and ¤)", "(a := ¤)",
            "cast(str, ¤)", "typing.cast('str', val=¤)", "str(¤)",
        ][..]), 1..5),
    ) {
        let source = wrappings.iter().fold(call.to_owned(), |source, wrapping| source.replace('¤', wrapping));
        let source = source.replace('¤', "'X'");
        prop_assert!(matches!(&*found(&source), "X" | "X Computed"), "{}", source);
    }

    /// The search by bytes finds what a look at every word does.
    #[test]
    fn the_filter_loses_no_word(source in "(import|_module|__|ｉmport|from|[ a.(){}:'\"#\\\\\nfé]){0,30}") {
        // Only a reader that goes past an ambiguous format reports it.
        prop_assume!(!source.contains("{{"));
        let read = |words| {
            let mut reader = SiteReader::new(&source, HashMap::new());
            reader.read(words);
            (reader.bound.is_empty(), reader.sites)
        };
        let (quick, thorough) = (read(words::near_import(&source)), read(words::all(&source)));
        prop_assert!(quick == thorough || !quick.0, "{:?} {:?}", quick, thorough);
    }
}
