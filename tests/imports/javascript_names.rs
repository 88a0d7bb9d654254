//! Where a name leads in JavaScript, and what is listed as unchecked when nothing says.

use super::rules::{assert_refuses, violations};
use crate::support::*;

/// The zones are `src/core/` and `src/ui/secret/`.
pub fn project(files: &[(&str, &str)], contract: &str) -> Project {
    let p = Project::governed();
    for (path, content) in files {
        p.write(path, content);
    }
    p.with_file("README.md", "").start_with_contract("ui", contract)
}

fn notes(p: &Project) -> Vec<String> {
    serde_json::from_value(p.run("gantry contract check --json").json()["unchecked"].clone()).unwrap()
}

/// Imports each specifier from one file, and checks that exactly the `unknown` ones are listed.
#[track_caller]
fn assert_lists(p: &Project, unknown: &[&str], known: &[&str]) {
    let source: String = known.iter().chain(unknown).map(|name| format!("import '{name}';\n")).collect();
    p.write("src/ui/probe.ts", &source);
    let notes = notes(p).join("\n");
    let listed = Vec::from_iter(notes.split('`').skip(1).step_by(2));
    assert_eq!(listed, unknown, "{notes}");
}

#[test]
fn a_name_that_nothing_explains_is_listed_and_an_allowlist_refuses_it() {
    let package = r##"{"name": "app", "exports": "./src/ui/view.ts", "workspaces": ["src/api"], "imports": {"#fs": "fs"},
        "dependencies": {"react": "19", "gone": "workspace:*", "lost": "catalog:"}, "peerDependencies": {"vue": "3"},
        "devDependencies": {"@types/vscode": "1"}}"##;
    let files = [("package.json", package), ("src/api/package.json", r#"{"name": "api"}"#)];
    let p = project(&files, "allowed_imports: [react]");
    let unknown =
        ["stray", "@/db", "#db", "virtual:db", "gone", "lost", "react/x!../core/db", "https://a.test/b.js"];
    let known = [
        "react/jsx-runtime",
        "vue",
        "vscode",
        "app",
        "api",
        "#fs",
        "fs",
        "bun",
        "bun:ffi",
        "./absent",
        "astro:content",
    ];
    assert_lists(&p, &unknown, &known);
    assert_refuses(
        &p,
        "unlisted",
        &["stray", "npm:ky@1", "npm:buffer"],
        &["bun:test", "npm:react@19/jsx-runtime"],
    );

    p.write("src/ui/probe.ts", "import '@/db';\n");
    let note = "unchecked: Gantry cannot tell where these imports lead: `@/db` in src/ui/probe.ts";
    p.run("gantry contract check").exits(0).says(note);
    p.record();
    p.run("gantry verify").exits(0).says(note);
}

#[test]
fn a_dependency_is_followed_under_any_name() {
    let root = r#"{"workspaces": {"packages": ["src/{core,ui}"], "catalog": {"bunny": "npm:lodash@4"}},
        "overrides": {"forced": "npm:lodash@4"}}"#;
    let ui = r#"{"dependencies": {"plain": "../core", "near": "workspace:../core", "top": "workspace:src/core",
        "named": "workspace:@app/core@*", "@app/core": "workspace:^", "listed": "catalog:own", "dash": "catalog:",
        "bunny": "catalog:default", "forced": "1", "patched": "patch:lodash@npm%3A4#./a.patch", "react": "catalog:",
        "api": "../api", "JSONStream": "1"}}"#;
    let pnpm =
        "catalog: {dash: 'npm:lodash@4', react: 19}\ncatalogs: {own: {listed: 'workspace:@app/core@*'}}\n";
    let core = r#"{"name": "@app/core", "main": "db.ts"}"#;
    let files = [
        ("package.json", root),
        ("src/ui/package.json", ui),
        ("src/core/package.json", core),
        ("pnpm-workspace.yaml", pnpm),
    ];
    let p = project(&files, "banned_imports: [lodash, jsonstream]");
    assert_refuses(
        &p,
        "scope_escape",
        &["plain", "near", "top", "named", "named/db", "@app/core", "listed", "react/../../../core/db"],
        &["api"],
    );
    let banned =
        ["dash/fp", "bunny", "forced", "patched", "Lodash", "react/../lodash", "../../node_%6dodules/lodash"];
    assert_refuses(&p, "banned", &banned, &["react", "JSONStream"]);
    assert_lists(&p, &[], &["react", "api"]);
}

#[test]
fn a_ban_that_names_a_registry_holds_for_every_spelling_of_the_package() {
    let p = project(&[], "banned_imports: ['npm:lodash', 'npm:buffer']");
    let banned = ["lodash", "lodash/fp", "npm:lodash", "npm:lodash@4", "npm:buffer"];
    assert_refuses(&p, "banned", &banned, &["lodash-es", "node:buffer"]);
}

#[test]
fn the_build_output_of_a_member_stands_for_its_source_or_is_listed() {
    let root = r#"{"workspaces": ["src/core", "src/api"]}"#;
    let core = r#"{"name": "core", "exports": {".": "./dist/esm/index.mjs", "./db": "./lib/db.d.ts"}}"#;
    let files = [
        ("package.json", root),
        ("src/core/package.json", core),
        ("src/core/src/index.ts", ""),
        ("src/core/src/db/index.tsx", ""),
        ("src/api/package.json", r#"{"name": "api", "main": "bundle.js"}"#),
    ];
    let p = project(&files, "forbidden_zones: [src/api/handlers/]");
    assert_lists(&p, &["api"], &["core", "core/db"]);

    let files = [
        ("package.json", r#"{"workspaces": ["lib"]}"#),
        ("lib/package.json", core),
        ("lib/src/index.ts", ""),
        ("lib/src/db/index.tsx", ""),
    ];
    let p = project(&files, "forbidden_zones: [lib/src/]");
    assert_refuses(&p, "scope_escape", &["core", "core/db"], &[]);
}

#[test]
fn types_and_data_hide_neither_a_script_nor_a_package() {
    let package = r#"{"dependencies": {"firebase": "1", "left-pad": "1"}}"#;
    let tsconfig = r#"{"compilerOptions": {"baseUrl": ".", "paths": {"left-*": ["types/left-*"]}}}"#;
    let mut files = vec![("package.json", package), ("tsconfig.json", tsconfig)];
    let empty = "firebase.json types/left-pad.d.ts src/config.json src/config/index.ts src/pay.vue \
        src/pay/index.ts src/token.d.ts src/token.js";
    files.extend(empty.split_whitespace().map(|path| (path, "")));
    let p =
        project(&files, "allowed_imports: [react]\nforbidden_zones: [src/config/, src/pay/, src/token.js]");
    assert_refuses(&p, "unlisted", &["firebase", "left-pad"], &["firebase.json"]);
    assert_refuses(
        &p,
        "scope_escape",
        &["../config", "../pay", "../token"],
        &["../config.json", "../pay.vue"],
    );
}

#[test]
fn a_generated_module_is_not_taken_for_a_component() {
    let p = project(&[], "forbidden_zones: ['**/*.{svelte,tsx}', src/gen/db.ts]");
    assert_refuses(
        &p,
        "scope_escape",
        &["./new.svelte", "../gen/db", "../gen/db.js"],
        &["./$types", "./$types.js"],
    );
}

#[test]
fn another_name_for_a_banned_alias_is_refused_if_new_and_listed_if_old() {
    let tsconfig = r#"{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}"#;
    let files = [
        ("tsconfig.json", tsconfig),
        ("src/ui/old/client.ts", ""),
        ("src/ui/old/index.ts", ""),
        ("src/ui/a.ts", "import './old/client';"),
    ];
    let p = project(&files, "banned_imports: ['@/ui/old/*', lodash]");
    p.write("src/ui/old/index.ts", "import './client';");
    p.write("src/ui/a.ts", "import './old/client'; import './older'; import 'fs';");
    let expected = "a ban goes by name, and only a forbidden zone closes the files: \
        `./old/client` in src/ui/a.ts leads into `@/ui/old/*`";
    assert_eq!(notes(&p), [expected]);
    p.write("src/ui/b.ts", "import './old/client';");
    p.verify("--pre-push").fails("CONTRACT_IMPORT_BANNED").in_files(&["src/ui/b.ts"]);
}

#[test]
fn a_ban_on_a_package_does_not_close_a_file_of_that_name() {
    let tsconfig = r#"{"compilerOptions": {"baseUrl": "src/ui"}}"#;
    let files = [
        ("tsconfig.json", tsconfig),
        ("package.json", r#"{"dependencies": {"axios": "1"}}"#),
        ("src/ui/crypto.ts", ""),
        ("src/ui/axios.ts", ""),
    ];
    let p = project(&files, "banned_imports: [crypto, axios]");
    p.write("src/ui/a.ts", "import './crypto'; import './axios';");
    p.run("gantry verify --pre-push").exits(0);
}

#[test]
fn urls_and_import_maps_are_followed() {
    let deno = r#"{"workspace": ["./src/core"], "imports": {"@src/": "./src/", "@src/safe/": "./src/core/", "db": "./src/core/db.ts",
        "dash": "npm:lodash@4", "path": "jsr:@std/path@1", "web/": "https://esm.sh/lodash@4/"}, // a comment
        "scopes": {"./src/ui/": {"scoped": "./src/core/db.ts"}, "./src/api/": {"other": "./src/core/db.ts"}}}"#;
    let files = [
        ("deno.jsonc", deno),
        ("src/core/deno.json", r#"{"name": "@app/core", "exports": "./db.ts"}"#),
        ("src/ui/deno.json", r#"{"importMap": "../../config/map.json"}"#),
        ("config/map.json", r#"{"imports": {"mapped": "../src/core/db.ts"}}"#),
    ];
    let p = project(&files, "banned_imports: [lodash, child_process, '@std/path', 'bun:ffi']");
    let in_zone =
        ["@src/core/db.ts", "@src/safe/db.ts", "db", "scoped", "mapped", "@app/core", "jsr:@app/core@1"];
    assert_refuses(&p, "scope_escape", &in_zone, &["@src/api/server.ts", "other"]);
    let banned = [
        "npm:lodash@4",
        "npm:/lodash@^4.1/fp",
        "dash/fp",
        "path/join",
        "jsr:@std/path",
        "web/fp",
        "https://esm.sh/v135/lodash@4?bundle",
        "https://cdn.jsdelivr.net/npm/lodash/+esm",
        "bun:ffi",
        "data:text/javascript,export%20*%20from%20%22node:child_process%22",
    ];
    assert_refuses(&p, "banned", &banned, &["npm:lodash-es", "jsr:@std/fs", "bun:test"]);
    assert_lists(
        &p,
        &["other", "data:text/javascript;base64,AA=="],
        &["npm:ky", "jsr:@std/fs", "data:application/json,1"],
    );
}

#[test]
fn sveltekit_aliases_are_followed_without_its_generated_config() {
    let config = "export default { kit: { files: { lib: 'src' }, alias: { $db: 'src/core/db.ts', 'keys/*': 'src/ui/secret/*',
        $core: path.resolve('./src/core'), react: compute() } } };";
    let files = [
        ("package.json", r#"{"devDependencies": {"@sveltejs/kit": "2", "react": "19"}}"#),
        ("tsconfig.json", r#"{"extends": "./.svelte-kit/tsconfig.json"}"#),
        ("svelte.config.js", config),
    ];
    let p = project(&files, "{}");
    assert_refuses(
        &p,
        "scope_escape",
        &["$lib/core/db", "$lib/core/absent", "$db", "keys/key", "$core/db"],
        &["$lib/ui/view"],
    );
    let own = ["$app/state", "$env/static/public", "$service-worker", "./$types", "$lib/generated"];
    assert_lists(&p, &["$other", "react"], &own);

    let p = project(&[("src/ui/package.json", files[0].1)], "forbidden_zones: [src/ui/src/lib/server/]");
    assert_refuses(&p, "scope_escape", &["$lib/server/db"], &["$lib", "$lib/button"]);
}

#[test]
fn the_aliases_of_nuxt_astro_docusaurus_and_vite_are_followed() {
    let vite = "export default defineConfig(() => ({ resolve: { alias: [{ find: '@', replacement: path.resolve(__dirname, 'src') },
        { find: 'dash', replacement: 'lodash' }] } }))";
    let nuxt = "export default defineNuxtConfig({ srcDir: 'src/', alias: { db: fileURLToPath(new URL('./src/core/db', import.meta.url)) } })";
    for (file, in_zone, known) in [
        (
            ("nuxt.config.ts", nuxt),
            &["~/core/db", "@/core/db", "~~/src/core/db", "@@/src/core/db", "db"][..],
            &["#imports", "~/ui/view"][..],
        ),
        (
            ("package.json", r#"{"dependencies": {"nuxt": "4"}}"#),
            &["~/src/core/db"],
            &["#app/composables", "#shared/a", "vue"],
        ),
        (("astro.config.mjs", "export default {}"), &["src/core/db"], &["astro:assets"]),
        (
            ("package.json", r#"{"dependencies": {"@docusaurus/core": "3"}}"#),
            &["@site/src/core/db"],
            &["@theme/Tabs"],
        ),
        (("vite.config.ts", vite), &["@/core/db"], &["@/ui/view"]),
    ] {
        let p = project(&[("package.json", "{}"), file], "banned_imports: [lodash]");
        assert_refuses(&p, "scope_escape", in_zone, known);
        assert_lists(&p, &[], known);
        if file.1 == vite {
            assert_refuses(&p, "banned", &["dash/fp"], &["dashboard"]);
        }
    }
}

#[test]
fn an_alias_of_an_outer_package_gives_way_to_an_inner_tsconfig() {
    let files = [
        ("package.json", "{}"),
        ("vite.config.js", "export default { resolve: { alias: { '@': '/src/core' } } }"),
        ("src/ui/package.json", "{}"),
        ("src/ui/tsconfig.json", r#"{"compilerOptions": {"paths": {"@/*": ["./*"]}}}"#),
    ];
    assert_refuses(&project(&files, "{}"), "scope_escape", &["@/db"], &["@/view"]);
}

#[test]
fn a_name_is_listed_once_however_many_files_import_it() {
    let p = project(&[], "{}");
    p.write("src/ui/a.ts", "import 'virtual:a'; import 'virtual:a';");
    p.write("src/ui/b.ts", "import 'virtual:a'; import 'virtual:b';");
    let listed = "`virtual:a` in src/ui/a.ts (and 1 other file), `virtual:b` in src/ui/b.ts";
    assert_eq!(notes(&p), [format!("Gantry cannot tell where these imports lead: {listed}")]);
}

#[test]
fn vite_counts_an_absolute_path_from_its_package() {
    let p = project(&[("src/ui/package.json", "{}")], "{}");
    assert_refuses(&p, "scope_escape", &["/secret/key.ts", "/src/core/db.ts"], &["/view.ts"]);
}

/// The compiler takes each of `COMPILER_NAMES` into a zone.
pub const COMPILER_FILES: &[(&str, &str)] = &[
    (
        "tsconfig.json",
        r#"{"files": [], "references": [{"path": "./config/app.json"}, {"path": "./config/api.json"}]}"#,
    ),
    ("config/app.json", r#"{"extends": ["./a", "./b"], "include": ["../src/ui/**/*"]}"#),
    (
        "config/api.json",
        r#"{"compilerOptions": {"paths": {"other": ["../src/core/db"]}}, "include": ["../src/api"]}"#,
    ),
    (
        "config/a.json",
        r#"{"extends": "./base", "compilerOptions": {"paths": {"store": ["../src/api/server"]}}}"#,
    ),
    ("config/b.json", r#"{"extends": "./base"}"#),
    (
        "config/base.json",
        r#"{"compilerOptions": {"paths": {"store": ["../src/core/db"]}, "rootDirs": ["../src/ui", "../src/core"]}}"#,
    ),
];
pub const COMPILER_NAMES: &[&str] = &["store", "./db"];

#[test]
fn a_tsconfig_is_read_as_the_compiler_reads_it() {
    let p = project(COMPILER_FILES, "{}");
    assert_refuses(&p, "scope_escape", COMPILER_NAMES, &["other", "./view", "./absent"]);
    p.write(
        "src/ui/tsconfig.json",
        r#"{"extends": "./tsconfig.json", "references": [{"path": "."}], "compilerOptions": 1}"#,
    );
    assert_refuses(&p, "scope_escape", COMPILER_NAMES, &[]);
}

/// Node takes each of `NODE_NAMES` into a zone.
pub const NODE_FILES: &[(&str, &str)] = &[
    ("package.json", r##"{"imports": {"#x/*": "./src/api/*", "#x/*.js": "./src/core/*.js"}}"##),
    ("src/core/x.js", ""),
    ("src/ui/both/index.js", ""),
    ("src/ui/both/package.json", r#"{"main": "../../core/x.js"}"#),
];
pub const NODE_NAMES: &[&str] = &["#x/x.js", "./both", "../%63ore/x.js", "../core/x.js#a"];

#[test]
fn a_path_is_read_as_node_reads_it() {
    let p = project(NODE_FILES, "{}");
    assert_refuses(&p, "scope_escape", NODE_NAMES, &["#x/server.ts", "./100%", "./#own/a"]);
}

#[test]
fn a_template_that_is_no_json_does_not_stop_verify() {
    let template = r#"{"name": "<%= name %>" <% if (ts) { %>, "types": "a" <% } %>}"#;
    let files = [
        ("src/ui/template/package.json", template),
        ("src/ui/template/tsconfig.json", template),
        ("src/ui/template/index.js", "require('react'); require('.');"),
    ];
    let p = project(&files, "banned_imports: [ky]");
    p.work();
    p.verify("").passes();
    assert_eq!(notes(&p), [""; 0]);
    p.write("src/ui/template/index.js", "require('ky');");
    assert_eq!(violations(&p), ["src/ui/template/index.js:1 banned ky"]);
}

#[test]
fn a_setting_that_the_change_breaks_is_listed() {
    for (path, before) in [
        ("src/ui/package.json", "{}"),
        ("src/ui/tsconfig.json", "{}"),
        ("src/ui/base.json", "{}"),
        ("src/ui/deno.json", "{}"),
        ("src/ui/vite.config.ts", ""),
        ("src/ui/member/package.json", "{}"),
    ] {
        let files = [
            ("package.json", r#"{"workspaces": ["src/ui/member"], "dependencies": {"store": "*"}}"#),
            ("src/ui/package.json", "{}"),
            ("src/ui/tsconfig.json", r#"{"extends": "./base"}"#),
            ("src/ui/old.ts", "import 'store';"),
            (path, before),
        ];
        let p = project(&files, "{}");
        p.write(path, "{ alias: {");
        assert_eq!(notes(&p), [format!("aliases are not followed in files that cannot be parsed: {path}")]);
    }
}
