//! JavaScript and TypeScript, on Node, Bun and Deno.

mod bun_test;
pub mod diagnostics;
mod grammar;
mod injected;
mod installed;
mod jest;
pub mod lexer;
mod mocha;
mod node_test;
pub mod package_json;
mod set_up;
mod stack;
mod tap_summary;
mod task_output;
mod tasks;
mod vitest;

use super::description::*;
use super::mixed::keyed::{KeyedFile, Notation};
use crate::file_path::file_name;
use crate::shell::Wrapper;

pub const ENDINGS: &[&str] =
    &["ts", "tsx", "js", "jsx", "mjs", "cjs", "mts", "cts", "vue", "svelte", "astro"];

pub const PACKAGES_FOLDER: &str = "node_modules";

const DECLARES_A_TEST: &str = r#"(?:^|[^.\w]|\bt\.)(?:test|it|specify|describe|suite)(?:\.\w+)*\s*[(`]\s*(?:'[^'\n]*|"[^"\n]*|`[^`\n]*)?"#;

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    endings: ENDINGS,
    lexer: lexer::pieces,
    tests: TestFiles {
        stems: r".+[._-](test|spec|test-d|e2e|e2e-spec|cy) | test(-.+)?
            | setup-?[Tt]ests? | tests?[-._]?([Ss]etup|[Uu]tils?|[Hh]elpers?)",
        folders: r"__tests?__ | __mocks__ | __\w*snapshots__ | __fixtures__ | __testfixtures__ | cypress | tap-snapshots
            | test-d | .+\.[jt]sx?-snapshots",
        // Jest collects a bare `spec.js`, and Jasmine `cartSpec.js`.
        declaration_in: |name| {
            let (stem, ending) = name.rsplit_once('.')?;
            (ENDINGS.contains(&ending) && (stem.ends_with("spec") || stem.ends_with("Spec"))).then_some(DECLARES_A_TEST)
        },
        ..TestFiles::NONE
    },
    settings: SettingsFiles {
        with_versions: ".nvmrc .node-version bun.lockb deno.lock",
        with_own_version: "jsr.json lerna.json",
        tools: "jest vitest playwright cypress ava karma mocha tap nyc c8 npm yarn eslint oxlint prettier stylelint",
        names: &[
            r"(jest|vitest|playwright|cypress|ava|karma)[.-](.+\.)?(config|conf|setup|workspace|projects|preset)(\..+)?",
            r"mocha\.opts | jasmine\.json | node\.config\.json | bunfig\.toml",
            r"turbo\.jsonc? | nx\.json",
            r"eslint-suppressions\.json | biome\.jsonc? | \.flowconfig",
        ],
        // A program there would be found before the real runner.
        paths: &[r"(.+/)?node_modules/\.bin/.+"],
        for_building: &[r"[jt]sconfig(\..+)?\.json", r"vite\.config\..+", r"babel\.config\..+ | \.babelrc(\..+)? | \.swcrc"],
        ..SettingsFiles::NONE
    },
    syntax: Syntax {
        test: r#"(?:^|[^.\w]|\bt\.)(?:[xf]?it|x?test|specify)(?:\.\w+)*\s*[(`] | \brequire\(['"]node:test['"]\)(?:\.\w+)*\("#,
        test_alias: r#"(\w+)\ ?=\ ?require\(['"](?:node:test|tape)['"]\)[^.(] | ^import\ (\w+)\ from\ ['"](?:node:test|tape|ava)['"]
            | \b(?:test|it)\ as\ (\w+)"#,
        group: r"(?:^|[^.\w])(?:[xf]?describe|suite|context)(?:\.\w+)*\s*[(`]",
        definition: r"\b(?:function\*?|class|interface|enum)\s+(\w+) | ^(?:export\s+)?(?:const|let|var|type)\s+(\w+)
            | \b(?:exports|prototype)\.(\w+)\s*=[^=]
            | ^[\ \t]+(?:(?:public|private|protected|static|async|get|set)\ )*(\w+)\([^()\n]*\)(?::[^={\n]+)?\ ?\{",
        import: r"^import\b | ^(?:const|let|var)\s[^=;]*=\s*(?:await\s+import|require)\(",
        switch_off: (r"^(it|test)(\s*\(|\.each\b)", "$1.skip$2"),
        ..Syntax::NONE
    },
    signs: Signs {
        // A title that is computed or has an escape is printed differently, and is left out.
        title: r#"(?:^|[^.\w])(?:test|it)\(\s*(?:'([^'\\\n]+)'|"([^"\\\n]+)")\s*,"#,
        skip: r"\.(?:skip|skipIf|runIf|only|todo|fails|failing|fixme)\b | \b(?:xit|xtest|xdescribe|fit|fdescribe|skip)\s*\(
            | \b(?:skip|only|todo)\s*:",
        exit: r"\bprocess\s*(?:\??\.\s*(?:exit|exitCode|reallyExit|abort|kill)\b|\[) | \b(?:Deno|Bun)\.exit\b
            | (?:^|[^.\w])exit\s*\(",
        under_test: r#"\b(?:JEST_WORKER_ID|VITEST\w*|NODE_TEST_\w+|MOCHA_\w+|npm_lifecycle_\w+|__vitest\w+|execArgv)\b
            | (?:NODE_ENV|MODE)\b.*['"`]test | import\.meta\.vitest | process\.argv.*(?:test|jest|mocha)
            | (?:typeof\s+|global(?:This)?\.)(?:jest|vi|it|test|describe|expect)\b"#,
    },
    suppressions: Suppressions {
        in_comments: r"@ts-(?:ignore|expect-error|nocheck) | (?:eslint|oxlint|stylelint)-disable(?:-next-line|-line)?
            | eslint(?:\s+[\w@/-]+\s*:\s*\W*(?:off|0|warn|1)\W?,?)+ | biome-ignore(?:-all|-start)?
            | deno-lint-ignore(?:-file)? | tslint:disable[\w-]* | jshint\ ignore | prettier-ignore(?:-start)?
            | svelte-ignore | @vue-(?:ignore|skip|expect-error) | \$Flow(?:FixMe|Ignore|ExpectedError) | @noflow
            | (?:istanbul|c8|v8)\ ignore | node:coverage\ (?:ignore|disable) | nosemgrep | NOSONAR",
        for_whole_file: r"^@ts-nocheck | lint-disable$",
        without_rules: "^@",
        only_in_block_comments: r"^eslint(?:-disable$|[^-])",
        synonyms: &[("expect-error", "ignore")],
        ..Suppressions::NONE
    },
    shortcuts: Shortcuts {
        fails_a_test: r"\b(?:t|done|cy|reject)\b | \b(?:get|find)(?:All)?By\w | \bwaitFor | \.(?:ok|is|to)\b",
        stub: r#"\bthrow\s+(?:new\s+)?\w*Error\(\s*"+"#,
        swallowed_error: r"\bcatch\s*(?:\([^()]*\))?\s*\{\s*\} | \.catch\(\s*(?:\(\w*\)|\w+)\s*=>\s*\{\s*\}\s*\)",
    },
    grammar: Some(&grammar::GRAMMAR),
    manifests: &[
        package_json::MANIFEST,
        PackageManifest {
            is_at: |path| file_name(path) == "pnpm-workspace.yaml",
            members: |text| package_json::pnpm_workspace(text).into_iter().collect(),
            ..PackageManifest::NONE
        },
        PackageManifest {
            is_at: |path| matches!(file_name(path), "deno.json" | "deno.jsonc"),
            test_parts: Some(&KeyedFile::new(Notation::JsonWithComments, "tasks test lint fmt exclude compilerOptions")),
            ..PackageManifest::NONE
        },
        // Nx.
        PackageManifest {
            is_at: |path| file_name(path) == "project.json",
            test_parts: Some(&KeyedFile { parts_stand_alone: false, ..KeyedFile::new(Notation::JsonWithComments, "targets") }),
            ..PackageManifest::NONE
        },
    ],
    commands: Commands {
        wrappers: &[
            Wrapper::new("npx bunx pnpx", "-y -q --yes --no --no-install --quiet --bun", "-p -w --package --workspace"),
            Wrapper::new("npm pnpm yarn bun", "-r -s -y --yes --no --silent --recursive", "-C -F -w --dir --cwd --filter --package")
                .before("exec dlx x"),
            Wrapper::new("cross-env corepack", "", ""),
            Wrapper::new("dotenv env-cmd", "", "-e -f -v"),
            Wrapper::new(
                "c8 nyc",
                "--100 --all --check-coverage --per-file --silent",
                "-r -x -n -o --reporter --exclude --include --lines --branches --functions --statements",
            ),
        ],
        interpreters: &[
            Interpreter::new(
                "node tsx ts-node",
                "--test --test-only --no-* --trace-* --enable-source-maps --expose-gc --experimental-vm-modules
                --experimental-strip-types --experimental-test-coverage",
                "-r --require --import --loader --test-reporter --test-global-setup",
                "-c --check -e --eval -p --print",
            ),
            Interpreter { subcommands: "run", ..Interpreter::new("deno bun", "-A -q --allow-* --no-* --bun", "-c --config", "check lint fmt test") },
        ],
        task_runners: tasks::RUNNERS,
        package_managers: "npm pnpm yarn bun deno npx corepack",
        linters: "eslint oxlint biome prettier stylelint xo standard dprint knip publint deno:lint deno:fmt deno:check",
        compilers: "tsc tsgo vue-tsc svelte-check",
        follow: tasks::follow,
        needs: set_up::needs,
    },
    runners: &[vitest::RUNNER, jest::RUNNER, mocha::RUNNER, node_test::RUNNER, bun_test::RUNNER, tap_summary::RUNNER],
    output: task_output::OUTPUT,
    installed: installed::INSTALLED,
    proposals: set_up::PROPOSALS,
};
