use proptest::prelude::*;

use crate::imports::js::{is_script, script, sites_of_parts};
use crate::imports::{Site, Specifier};

/// Pieces of a file. Each `¤` is a real specifier, and each `'no'` only looks like one.
const ASTRO: &[&str] = &[
    "<script>import ¤; const a = <string>b; // import 'no'\n</script>",
    "<script is:inline define:vars={{ a: b > c }}>import(¤)</script>",
    "<script src=¤></script>",
    "<script is:inline src='no'></script><script src={no} />",
    "<script type=\"application/ld+json\">{ \"a\": \"import 'no'\" }</script>",
    "<p>It's import a from 'no', or require('no').</p>",
    "<!-- <script>import 'no'</script> {import('no')} -->",
    "{(await import(¤)).title}",
    "<A b={require(¤)} {...(await import(¤))} c={{ d: 1, e: '}' }} />",
    "<A title=\"{import('no')\" />",
    "<Code code={`\n<script>import a from 'no' ${b} }</script>`} />",
    "{list.map((a) => <li>Don't import('no') at https://a.b {import(¤)}</li>)}",
    "{a && <script>import ¤; if (a) { b }</script>}",
    "{/* import('no') */}",
    "{/[}']/.test(a) && import(¤)}",
    "<style>@import 'no'; a { content: \"import('no')\"; b: url(//c) }</style>",
    "<pre is:raw>{import('no')}</pre>",
];

const SVELTE: &[&str] = &[
    "<script lang=\"ts\" generics=\"T extends { a: B<C> }\">import ¤</script>",
    "{#await import(¤) then { default: A }}<A />{/await}",
    "{#if a}it's{/if}<b>import('no')</b>{#if b}{:else}{/if}",
    "<a onclick=\"{() => import(¤)}\" title=\"import('no')\">a</a>",
    "{@html `<script>import 'no'</script>`}",
    "<style>@import 'no';</style>",
];

const MDX: &[&str] = &[
    "import A from ¤",
    "import A, { b } from ¤;\nimport * as c from ¤\nimport ¤",
    "import {\n  a,\n\n  b\n} from ¤",
    "import { a }\n\nfrom\n\n¤",
    "export { a } from ¤",
    "export const a = () => {\n  // it's\n\n  return import(¤)\n}",
    "export const a =\n\n  require(¤)",
    "export const a = `\n\nimport b from 'no'\n`",
    "export const A = () => <p>Don't import b from 'no'</p>",
    "# Title\nimport A from ¤",
    "<A />\nimport A from ¤",
    "```js\nimport a from 'no'\n\n{import('no')}\n```\nimport A from ¤",
    "````md\n```js\n\nimport a from 'no'\n```\n\nimport 'no'\n````",
    "~~~\n```\n\nimport a from 'no'\n~~~",
    "1. Step\n\n   ```js title=\"{a\"\n   require('no'); {import('no')}\n   ```",
    "- ```js\n  {import('no')}\n  ```",
    "> ```js\n> {import('no')}\n\nimport A from ¤",
    "Write `{import('no')}` or ``a ` {import('no')}``, and {import(¤)}.",
    "A lone ` and {import(¤)}",
    "import the data from 'no' first, and require('no').",
    "import/export (from 'no'",
    "export your work from 'no'.",
    "You can\nimport a from 'no'",
    "  import a from 'no'",
    "\\{import('no')}",
    "{/* import('no')\n\nimport a from 'no' */}",
    "<A b=\"{import('no')\" c={require(¤)} d=\"`{\" e={import(¤)} />",
    "<Code\n  code={`\n\nimport a from 'no'\n`}\n/>",
    "<!-- {import('no')} -->",
    "é{import(¤)}é",
];

fn found(source: &str, ending: &str) -> Vec<String> {
    let in_script = |script, dialect| {
        script::sites(script, dialect, &|_| Ok(true), || Ok(script::parse::sites(script, dialect)))
    };
    let name = |site: Site| match site.specifier {
        Specifier::Literal(name) if source[site.span].trim_matches('"') == name => name.into_owned(),
        other => format!("{other:?}"),
    };
    sites_of_parts(source, ending, in_script).unwrap().into_iter().map(name).collect()
}

#[track_caller]
fn assert_finds_each_mark(source: &str, ending: &str) {
    let expected = vec!["X"; source.matches('¤').count()];
    for line_end in ["\n", "\r\n"] {
        let source = source.replace('¤', "\"X\"").replace('\n', line_end);
        assert_eq!(found(&source, ending), expected, "{source}");
    }
}

#[test]
fn every_piece_gives_its_own_imports() {
    for (ending, pieces) in [("astro", ASTRO), ("svelte", SVELTE), ("mdx", MDX)] {
        for piece in pieces {
            assert_finds_each_mark(piece, ending);
        }
    }
}

#[test]
fn front_matter_is_a_script_in_astro_and_data_in_mdx() {
    for source in [
        "---\nimport A from ¤\nif (a) return b\n---\nimport a from 'no'",
        "\n<!-- a -->\n---\nconst a = `\n---\nimport 'no'`; // ---\nimport ¤\n---\n",
        "--- import ¤ ---\n<p>--- import 'no' ---</p>",
        "<p>\n---\nimport 'no'\n---\n</p>",
    ] {
        assert_finds_each_mark(source, "astro");
    }
    assert_finds_each_mark("---\na: {import('no')}\n\nimport 'no'\n---\nimport A from ¤", "mdx");
}

#[test]
fn a_brace_that_never_closes_hides_nothing() {
    assert_finds_each_mark("a { b\n\n```\nimport 'no'\n```\n\nimport ¤\n\n{import(¤)}", "mdx");
    assert_finds_each_mark("a { b <script>import ¤</script> {import(¤)}", "astro");
}

#[test]
fn pages_do_not_make_a_project_a_javascript_one() {
    assert_eq!(["a.astro", "a.MDX", "a.svelte", "a.py"].map(is_script), [false, false, true, false]);
}

fn files(ending: &'static str, pieces: &'static [&str]) -> impl Strategy<Value = (&'static str, String)> {
    prop::collection::vec(prop::sample::select(pieces), 1..6).prop_map(move |it| (ending, it.join("\n\n")))
}

proptest! {
    #![proptest_config(crate::seeded(400))]

    #[test]
    fn no_piece_disturbs_another(
        (ending, source) in prop_oneof![files("astro", ASTRO), files("svelte", SVELTE), files("mdx", MDX)],
    ) {
        assert_finds_each_mark(&source, ending);
    }

    #[test]
    fn any_text_gives_parts_in_order(
        tokens in prop::collection::vec(prop::sample::select(&[
            "{", "}", "`", "```", "${", "\\", "'", "\"", "/", "/*", "*/", "<", ">", "<script", "</script>", "<style", "<!--",
            "-->", "---", "\n", "\n\n", " ", "é", "import ", "import('X')", "export const a", "=",
        ][..]), 0..14),
    ) {
        let source = tokens.concat();
        for ending in ["vue", "svelte", "astro", "mdx"] {
            let sites = sites_of_parts(&source, ending, |script, _| Ok(script::suspects(script))).unwrap();
            prop_assert!(sites.is_sorted_by_key(|site| site.span.start));
            prop_assert!(sites.iter().all(|site| source.get(site.span.clone()).is_some()));
        }
    }
}
