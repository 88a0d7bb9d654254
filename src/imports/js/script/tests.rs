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
    "(require)(¤);",
    "(require as any)(¤);",
    "(require satisfies A as B)(¤);",
    "require!(¤);",
    "(0, require)(¤);",
    "((require) /* a */ )\n(¤);",
    "new require(¤);",
    "require.call(null, ¤);",
    "require?.call(null, ¤);",
    "require['call'](null, ¤);",
    "require.bind(null)(¤);",
    "module.require(¤);",
    "module?.require?.(¤);",
    "module!.require(¤);",
    "module\n  .require(¤);",
    "module. /* a */ require(¤);",
    "(module as any).require(¤);",
    "module[\"require\"](¤);",
    "module[ /* a */ `require` ](¤);",
    "require.main.require(¤);",
    "process.mainModule.require(¤);",
    "import.meta.require(¤);",
    "globalThis.require(¤);",
    "{ const r = require; r(¤); }",
    "{ const r = require\nr(¤) }",
    "{ const r = // a,\nrequire, s = r; s(¤); }",
    "{ let r; { r = require } r(¤); }",
    "{ const r = a ? require : b; r(¤); }",
    "{ const r = require ?? a; r(¤); }",
    "{ const r = a && module.require; r(¤); }",
    "{ const { require: r } = module; r(¤); }",
    "function g() { if (a) { var v = require; } v(¤); }",
    "function g() { const r = require; { let r; } for (const r of a); r(¤); }",
    "createRequire(import.meta.url)(¤);",
    "m.createRequire(a)(¤);",
    "m['createRequire'](a)(¤);",
    "m?.createRequire?.(a)(¤);",
    "create\\u0052equire(a)(¤);",
    "{ const require = createRequire(import.meta.url); require(¤); }",
    "{ const require = createRequire(import.meta.url)(¤); }",
    "{ const load = createRequire(a); load(¤); }",
    "{ const { createRequire: make } = m, load = make(a); load(¤); }",
    "{ const { 'createRequire': make } = m; make(a)(¤); }",
    "{ function h() { load(¤); } const load = createRequire(a); }",
    "process.getBuiltinModule(¤);",
    "process.getBuiltinModule?.(¤);",
    "{ const { getBuiltinModule } = process; getBuiltinModule(¤); }",
    "{ const get = process.getBuiltinModule; get(¤); }",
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
    "module.required(¤);",
    "o['require'](¤);",
    "window.require([¤], f);",
    "{ const o = require; ((o) => o(¤))(f); }",
    "{ const o = require; { const o = f; o(¤); } }",
    "{ const q = createRequire(a); q.resolve(¤); }",
    "createRequire(¤);",
    "{ const q = require && f; q(¤); }",
    "x = { require: ¤ };",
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

/// Each is a literal as it is written, and its value.
const SPECIFIERS: &[(&str, &str)] = &[
    ("\"X\"", "X"),
    ("'X'", "X"),
    ("\"\\x58\"", "X"),
    ("'\\u{58}'", "X"),
    ("\"\\\nX\"", "X"),
    ("\"é$\"", "é$"),
];

/// Arguments that give the value of `¤` and nothing else.
const WRAPPINGS: &[&str] = &[
    "¤ as string",
    "¤ as unknown as Name<A, B>",
    "¤ satisfies string",
    "¤!",
    "(¤)",
    "(/* ) */ ¤ // )\n)",
    "`${¤}`",
    "('' + (¤))",
    "`${``}` + (¤)",
    "(f(a), ¤)",
    "(/[)]/, ¤)",
    "(a ? ¤ : ¤)",
    "('' || (¤))",
    "('a' && (¤))",
    "(await '' + (¤))",
    "(a = ¤)",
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
fn each_value_of_an_argument_is_a_site() {
    for (argument, expected) in [
        ("<string>'X'", "X"),
        ("'a' + `b${'c'}` + 2", "abc2"),
        ("(a ? 'b' : 'c') + (d ? '1' : '2')", "b1 b2 c1 c2"),
        ("a ? 'X' : b", "X Computed"),
        ("a ?? 'X'", "X Computed"),
        ("a || 'X'", "X Computed"),
        ("a && 'X'", "X Computed"),
        ("a ||= 'X'", "X Computed"),
        ("...['X']", "X"),
        ("String.raw`X`", "X Computed"),
        ("String['raw']`\\x58${'Y'}`", "\\x58Y Computed"),
        ("await ('X')", "X Computed"),
        ("await `X`", "X Computed"),
        ("String('X')", "X Computed"),
        ("('X', a)", "Computed"),
        ("'X' ? a : b", "Computed"),
        ("'X' + a", "Computed"),
        ("1 + 1 + 'X'", "Computed"),
        ("f('X')", "Computed"),
        ("tag`X`", "Computed"),
    ] {
        assert_eq!(
            all(&format!("require({argument})"), Dialect::TypeScript).join(" "),
            expected,
            "{argument}"
        );
    }
    assert_eq!(all("require.apply(null, ['X' as A])", Dialect::TypeScript), ["X"]);
}

#[test]
fn an_argument_with_too_many_values_is_unreadable() {
    let source = format!("require({}'X')", "(a ? 'b' : 'c') + ".repeat(7));
    assert_eq!(all(&source, Dialect::TypeScript), ["Unreadable"]);
}

/// A ban alone does not refuse them, so their files are never parsed.
#[test]
fn the_usual_computed_arguments_are_known_without_the_parser() {
    for argument in [
        "name",
        "name as string",
        "/* @vite-ignore */ url, { with: { type: 'json' } }",
        "'./locale/' + name + '.js'",
        "`./pages/${page.name}/${f('a') + b[0]}.js`",
        "path.join(__dirname, a ? 'b' : `c${d}`)",
        "pathToFileURL(path.resolve('a')).href",
        "['a', 'b'], function () {}",
        "a ? b : c",
        "...names",
        "12",
    ] {
        assert_eq!(names(suspects(&format!("require({argument})"))), ["Computed"], "{argument}");
    }
}

#[test]
fn arguments_are_read_alone_in_a_file_that_does_not_parse() {
    for (calls, expected) in [
        ("require('a' + 'b'); import('c'); import(d ? 'e' : f)", "ab c e Computed"),
        ("require(require('a').b || 'c')", "c Computed a"),
        ("require(('a': any))", "Unreadable"),
    ] {
        let source = format!("function ( {{\n{calls}");
        let standing =
            read_arguments_alone(&source, Dialect::JavaScript, suspects(&source), |calls, dialect| {
                Ok(parse::sites(calls, dialect))
            });
        assert_eq!(names(standing.unwrap()).join(" "), expected, "{calls}");
    }
}

#[test]
fn a_file_that_does_not_parse_is_not_clean() {
    let source = "function ( {\nimport a from 'X';\n// import 'comment'\nrequire('\\x59')";
    assert_eq!(all(source, Dialect::TypeScript), ["X", "Unreadable"]);
}

/// Each would need the parser, and would fail a file that the parser cannot read.
#[test]
fn the_usual_mentions_of_a_loader_are_not_suspects() {
    for source in [
        "import { createRequire } from m; const require = createRequire(import.meta.url);",
        "const require = createRequire(import.meta.url)\nconst a = 1",
        "if (typeof require === 'function' && require.main === module) require.resolve(a);",
        "define(function (require, exports) {}); define(function (require) {});",
        "// We require, as others require\n// a `require` call. eslint: require-await",
        "x = { require: './a', 'require': b, required: c }; o.require(a); requireAll(a);",
    ] {
        assert_eq!(suspects(source), [], "{source}");
    }
}

#[test]
fn a_plain_call_of_get_builtin_module_is_read_without_the_parser() {
    for source in ["process.getBuiltinModule('X')", "process?.getBuiltinModule?.('X')?.a"] {
        assert_eq!(names(suspects(source)), ["X"], "{source}");
    }
}

#[test]
fn distance_hides_nothing() {
    let far = format!("import a from /*{}*/ 'X'", "é".repeat(5000));
    assert_eq!(all(&far, Dialect::TypeScript), ["X"]);
    for form in ["(require¤as A)('X')", "require.¤apply(a, 'X')", "module['require'¤]('X')"] {
        for gap in 1000..1030 {
            assert_eq!(all(&form.replace('¤', &" ".repeat(gap)), Dialect::TypeScript), ["X"], "{form} {gap}");
        }
    }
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

/// Expressions of every kind, of which many may give `X`.
fn expressions() -> impl Strategy<Value = String> {
    const LEAVES: &[&str] =
        &["'X'", "`X`", "\"X\"", "''", "a", "é", "1", "')'", "'\\''", "/[)']/", "<p>')</p>"];
    const FORMS: &[&str] = &[
        "(¤)",
        "¤ + ¤",
        "¤ ? ¤ : ¤",
        "¤ || ¤",
        "¤ && ¤",
        "(¤ ?? ¤)",
        "(¤, ¤)",
        "¤, ¤",
        "`${¤}`",
        "`${¤}${¤}`",
        "¤ as A",
        "¤ satisfies A",
        "<A>¤",
        "¤!",
        "await (¤)",
        "(a = ¤)",
        "f(¤)",
        "a[¤]",
        "[¤]",
        "({ a: ¤ })",
        "(¤).a",
        "String(¤)",
        "(String)(¤)",
        "String.raw`${¤}`",
        "f`${¤}`",
        "/* ' */ ¤",
        "¤ // )\n",
        "¤ <!-- )\n",
        "¤\n--> )\n",
        "¤ / ¤",
    ];
    prop::sample::select(LEAVES).prop_map(str::to_owned).prop_recursive(3, 12, 3, |part| {
        (prop::sample::select(FORMS), prop::array::uniform3(part)).prop_map(|(form, parts)| {
            parts.iter().fold(form.to_owned(), |text, part| text.replacen('¤', part, 1))
        })
    })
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
    fn the_filter_is_sound_on_loaders(
        start in prop::sample::select(&["", "const r = ", "r = a ? ", "r = (", "(a, ", "(", "r = a || ", "const require = ", "{ r = "][..]),
        loader in prop::sample::select(&[
            "require", "module.require", "module['require']", "createRequire(import.meta.url)", "a.getBuiltinModule",
        ][..]),
        middle in prop::collection::vec(prop::sample::select(&[
            ")", "!", " as A", " : a", " ?? a", ", a", ".bind()", "?.", "<A>", ";", "}", "{}", "++a", "<!--\n",
        ][..]), 0..3),
        gaps in prop::array::uniform3(prop::sample::select(&["", "", " ", "\n", "/* a */", "// a,\n", "// a\u{2028}"][..])),
        end in prop::sample::select(&["('X')", "r('X')", "r('X')", ".call(a, 'X')"][..]),
        dialect in dialects(),
    ) {
        let source = [start, gaps[0], loader, gaps[1], &middle.concat(), gaps[2], end].concat();
        agrees_with_the_full_parse(&source, dialect)?;
    }

    #[test]
    fn no_wrapping_hides_a_literal(
        call in prop::sample::select(Vec::from_iter(SITES.iter().copied().filter(|form| form.ends_with("(¤);") && !form.contains("a = require")))),
        wrappings in prop::collection::vec(prop::sample::select(WRAPPINGS), 1..4),
        (written, meant) in prop::sample::select(SPECIFIERS),
    ) {
        let source = wrappings.iter().fold(call.to_owned(), |source, wrapping| source.replace('¤', wrapping));
        let source = source.replace('¤', written);
        prop_assert_eq!(all(&source, Dialect::TypeScript), [meant], "{}", source);
        agrees_with_the_full_parse(&source, Dialect::TypeScript)?;
    }

    #[test]
    fn the_filter_is_sound_on_arguments(argument in expressions(), dialect in dialects()) {
        agrees_with_the_full_parse(&format!("require({argument})"), dialect)?;
        agrees_with_the_full_parse(&format!("require(...{argument})"), dialect)?;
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
