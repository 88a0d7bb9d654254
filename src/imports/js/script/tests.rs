use proptest::prelude::*;

use super::*;

/// Statements in which `¤` is a specifier.
const SITES: &[&str] = &[
    "import a from ¤;",
    "import ¤;",
    "import{a}from¤;",
    "import * as n from ¤;",
    "import type from ¤;",
    "import type { T } from ¤;",
    "import { \"a-b\" as c } from ¤;",
    "import a from ¤ with { type: \"json\" };",
    "import defer * as n from ¤;",
    "import a = require(¤);",
    "import type a = require(¤);",
    "export import a = require(¤);",
    "export * from ¤;",
    "export * as \"a b\" from ¤;",
    "export type * as N from ¤;",
    "export { a } from ¤ with { type: \"json\" };",
    "export {} from\u{a0}¤;",
    "import /*a*/ a /*b*/ from /*c*/ // d\n ¤;",
    "declare module \"m\" { import a from ¤; }",
    "import(¤);",
    "import(/* x */ ¤, { with: {} });",
    "import . defer(¤);",
    "await import\n(¤);",
    "require(¤);",
    "require?.(¤);",
    "require<A>(¤);",
    "require?.<A>(¤);",
    "\\u0072equire(¤);",
    "requ\\u{0069}re(¤);",
    "f(...require(¤));",
    "x = `${require(¤)}`;",
    "x = `a${{ b: `${import(¤)}` }}`;",
    "x = a / require(¤) / 2;",
    "for (using r of require(¤)) {}",
    "let a: import(¤).B[];",
    "type A = keyof import(¤).B<string>;",
    "f<typeof import(¤)>();",
    "// c\rimport a from ¤;",
    "// c\u{2028}import a from ¤;",
];

/// Statements with no site, many of which mislead a lexer.
const DECOYS: &[&str] = &[
    "// import a from ¤\n",
    "/* require(¤) */",
    "/** \n import(¤) \n*/",
    "x = `import ¤`;",
    "x = /import ¤/;",
    "Array.from(¤);",
    "o.require(¤);",
    "o. require(¤);",
    "o?.import(¤);",
    "myrequire(¤);",
    "require.resolve(¤);",
    "require();",
    "x = import.meta.url;",
    "class A { require(id) {} import(a) {} }",
    "function require(id) {}",
    "x = /[/\"'`]/;",
    "if (a) /\"/.test(b);",
    "x = a / b; y = '/';",
    "x = a++ / 2 / b;",
    "x = (a) / 2 /* ` */;",
    "x = a! / 2; // '\n",
    "x = () => /`/;",
    "x = /\\/*/;",
    "x = '\\\\';",
    "x = 'a\\\r\nb';",
    "x = \"/*\";",
    "x = '//';",
    "x = `\\${`;",
    "x = `${'}'}`;",
    "x = \"\0\";",
    "interface A<in out T> {}",
    "interface A {\n<T>(a: T): B\n<U>(a: U): B\n}",
    "sql<{ a: 1 }>`x`;",
    "class B { static accessor x = 1 }",
    "x = a < b;",
    "x = a /*(*/ / b / c;",
    "x = a // (\n/ b + '/';",
];

const JSX_DECOYS: &[&str] =
    &["x = <p>import a from ¤ and it's require(¤)</p>;", "x = <a href=\"?a&b\\\">// `</a>;", "x = <>/*</>;"];

const SPECIFIERS: &[(&str, &str)] = &[
    ("\"X\"", "X"),
    ("'X'", "X"),
    ("\"\\x58\"", "X"),
    ("'\\u{58}'", "X"),
    ("\"\\\nX\"", "X"),
    ("\"é$\"", "é$"),
];

fn names(sites: Vec<Site>) -> Vec<String> {
    let name = |site: Site| match site.specifier {
        Specifier::Literal(name) => name.into_owned(),
        other => format!("{other:?}"),
    };
    sites.into_iter().map(name).collect()
}

fn all(source: &str, dialect: Dialect) -> Vec<String> {
    names(sites(source, dialect, &|_| Ok(true), || Ok(parse::sites(source, dialect))).unwrap())
}

#[test]
fn every_form_is_found_and_no_decoy() {
    for dialect in [Dialect::TypeScript, Dialect::Tsx] {
        for form in SITES {
            for (written, meant) in SPECIFIERS {
                assert_eq!(all(&form.replace('¤', written), dialect), [*meant], "{form} {written}");
            }
        }
        let jsx = JSX_DECOYS.iter().filter(|_| dialect == Dialect::Tsx);
        for decoy in DECOYS.iter().chain(jsx) {
            let source = format!("{}\nimport \"after\";", decoy.replace('¤', "\"X\""));
            assert_eq!(all(&source, dialect), ["after"], "{decoy}");
        }
    }
}

#[test]
fn computed_specifiers_are_told_from_literal_ones() {
    let source = "import(`a`); import(`${a}`); require('a' + b); require(a); require(...a); import(`\\x62`)";
    assert_eq!(all(source, Dialect::JavaScript), ["a", "Computed", "Computed", "Computed", "Computed", "b"]);
}

#[test]
fn a_file_that_does_not_parse_is_not_clean() {
    let source = "function ( {\nimport a from 'X';\n// import 'comment'\nrequire('\\x59')";
    assert_eq!(all(source, Dialect::TypeScript), ["X", "Unreadable"]);
}

#[test]
fn distance_hides_nothing() {
    let far = format!("import a from /*{}*/ 'X'", "é".repeat(5000));
    assert_eq!(all(&far, Dialect::TypeScript), ["X"]);
}

fn agrees_with_the_full_parse(source: &str, dialect: Dialect) -> std::result::Result<(), TestCaseError> {
    let is_x = |specifier: &Specifier| *specifier == Specifier::Literal("X".into());
    let full = parse::sites(source, dialect);
    let fast =
        sites(source, dialect, &|s| Ok(is_x(s) || *s == Specifier::Unreadable), || Ok(full.clone())).unwrap();
    if let Some(full) = full {
        let spans = |sites: &[Site]| -> Vec<_> {
            sites.iter().filter(|site| is_x(&site.specifier)).map(|site| site.span.clone()).collect()
        };
        prop_assert_eq!(spans(&fast), spans(&full), "{:?}", source);
        prop_assert_eq!(all(source, dialect), names(full), "{:?}", source);
    }
    Ok(())
}

fn dialects() -> impl Strategy<Value = Dialect> {
    prop::sample::select(&[Dialect::TypeScript, Dialect::Tsx, Dialect::JavaScript][..])
}

proptest! {
    #![proptest_config(crate::seeded(1500))]

    #[test]
    fn the_filter_is_sound_on_programs(
        statements in prop::collection::vec(
            (prop::sample::select([SITES, DECOYS, DECOYS, JSX_DECOYS].concat()), prop::sample::select(SPECIFIERS), prop::sample::select(&["", " ", "\n", "\r\n"][..])),
            1..7,
        ),
        dialect in dialects(),
    ) {
        let source: String = statements.iter().map(|(form, name, gap)| form.replace('¤', name.0) + gap).collect();
        agrees_with_the_full_parse(&source, dialect)?;
    }

    #[test]
    fn the_filter_is_sound_on_token_soup(
        tokens in prop::collection::vec(prop::sample::select(&[
            "require('X')", "import(\"X\")", "\nimport 'X'\n", "require", "/", "/", "'", "\"", "`", "`", "${", "}", "{", "(", ")", "//",
            "/*", "*/", "\\", "\n", ";", "a", "=", "<", ">", ".", " ", "é", "\u{2028}", "[", "]", "<!--", "-->",
        ][..]), 1..9),
        dialect in dialects(),
    ) {
        agrees_with_the_full_parse(&tokens.concat(), dialect)?;
    }
}
