//! A ban holds for a literal specifier however it is wrapped, and whoever made the ban.

use std::collections::BTreeSet;

use super::rules::violations;
use crate::support::*;

const BANS: &str = "[child_process, 'python:subprocess', 'go:os/exec', 'rust:std::process']";

/// Each is the ending of a file, and source that imports one of `BANS`.
const BANNED: &[(&str, &str)] = &[
    ("ts", "await import('child_process' as string)"),
    ("ts", "require('child_process' satisfies string)"),
    ("ts", "require(<any>'child_process'!)"),
    ("ts", "(require as any)((/* a */ 'child_process'))"),
    ("ts", "process.getBuiltinModule(`child_${'process'}`)"),
    ("js", "require('child_' + 'process')"),
    ("js", "require((0, 'child_process'))"),
    ("js", "require(isTest ? './fake' : 'child_process')"),
    ("js", "require(process.env.SHELL_MODULE || 'child_process')"),
    ("js", "require(String.raw`child_process`)"),
    ("js", "require.apply(null, ['child_process'])"),
    ("mjs", "const load = createRequire(import.meta.url); load('child_' + 'process')"),
    ("js", "// @flow\ntype A = {| a: ?b |};\nrequire('child_' + 'process')"),
    ("vue", "<script lang='ts'>import('child_process' as string)</script>"),
    ("svelte", "{#await import('child_process' as string) then it}{/await}"),
    ("astro", "---\nawait import('child_process' as string)\n---"),
    ("mdx", "{import('child_' + 'process')}"),
    ("py", "import_module(('sub' 'pro') + 'cess')"),
    ("py", "import_module(name=cast(str, 'subprocess'))"),
    ("py", "__import__('json' if is_test else 'subprocess', **options)"),
    ("py", "cast(Any, importlib.import_module)('subprocess')"),
    ("go", "package ui\nimport (/* a */ _ /* b */ `os/exec`)"),
    ("go", "package ui\nimport \"os\\x2fexec\""),
    ("rs", "fn f() { <(::r#std /* a */ ::process::Command)>::new(\"ls\"); }"),
];

/// Source in which a banned name is never the specifier.
const HARMLESS: &[(&str, &str)] = &[
    ("ts", "import('path' as 'child_process')"),
    ("js", "require(name === 'child_process' ? 'path' : 'url')"),
    ("js", "require('child_process'.length ? 'path' : 'url')"),
    ("js", "// @flow\ntype A = {| a: ?b |};\nrequire(isTest ? 'path' : 'url')"),
    ("svelte", "{#await import(isWide ? 'path' : 'url') then it}{/await}"),
    ("py", "import_module('json' if name == 'subprocess' else 'csv')"),
];

/// Writes the sources, with enough clean files for the cache to be used, and expects `code` in just the banned.
#[track_caller]
fn assert_bans_hold(p: &Project, code: &str) {
    let write = |name: &str, sources: &[(&str, &str)]| {
        BTreeSet::from_iter(sources.iter().enumerate().map(|(index, (ending, source))| {
            let path = format!("src/ui/{name}{index}.{ending}");
            p.write(&path, source);
            path
        }))
    };
    let banned = write("banned", BANNED);
    write("harmless", HARMLESS);
    write("clean", &[("ts", ""); 110]);
    p.commit(AGENT, "[MSN-0001] Work");
    for (cache, start) in [("off", "CI=1"), ("empty", ""), ("filled", "")] {
        let verdict = Verdict::new(p.run(&format!("{start} gantry verify --json")));
        let errors = verdict.findings("error");
        let files_with = |code: &str| {
            let with_code = errors.iter().filter(|finding| finding["code"] == format!("GXT_{code}"));
            BTreeSet::from_iter(
                with_code.map(|finding| finding["offending_file"].as_str().unwrap().to_owned()),
            )
        };
        assert_eq!(files_with(code), banned, "with the cache {cache}: {errors:#?}");
        assert!(
            files_with("CONTRACT_IMPORT_DYNAMIC").is_subset(&banned),
            "with the cache {cache}: {errors:#?}"
        );
    }
    assert!(p.exists(".git/gantry/imports"));
}

/// A list in which `entry` has been made of each of `BANS`.
fn for_each_ban(entry: impl Fn(&str) -> String) -> String {
    format!("[{}]", Vec::from_iter(BANS.trim_matches(['[', ']']).split(", ").map(entry)).join(", "))
}

#[test]
fn in_a_contract() {
    assert_bans_hold(&Project::with_contract(&format!("banned_imports: {BANS}")), "CONTRACT_IMPORT_BANNED");
}

#[test]
fn in_a_skill() {
    let p = Project::governed();
    p.replace(MANIFEST, "    any_gate: true", &format!("    any_gate: true\n    banned_imports: {BANS}"));
    p.commit(PLANNER, "Ban child processes");
    assert_bans_hold(&p.start(""), "CONTRACT_IMPORT_BANNED");
}

#[test]
fn in_an_org_policy() {
    let p = Project::governed();
    let bans = for_each_ban(|ban| format!("{{specifier: {ban}}}"));
    let policy =
        format!("{{schema_version: 1.0.0, org_id: o, policy_id: p, version: '1', banned_imports: {bans}}}");
    p.write("../policy/ORG-POLICY.yaml", &policy);
    p.sh("(cd ../policy && git init -q && git add -A && git commit -qm Policy) && gantry policy pull --url ~/policy");
    p.commit(PLANNER, "Pin the policy");
    assert_bans_hold(&p.start(""), "CONTRACT_IMPORT_BANNED");
}

#[test]
fn in_a_layer() {
    let p = Project::governed();
    let rules =
        for_each_ban(|ban| format!("{{id: {ban}, from_layer: ui, forbid_specifier_substring: {ban}}}"));
    p.write(".gitagent/config.yaml", "enforce_layers: true\n");
    p.write(
        "TARGET_ARCHITECTURE.yaml",
        &format!("schema_version: 0.3.0\nscan_roots: [src]\nlayers: [{{id: ui, globs: [src/ui/**]}}]\nrules: {rules}"),
    );
    p.commit(PLANNER, "Fix the architecture");
    assert_bans_hold(&p.start(""), "LAYER_VIOLATION");
}

#[test]
fn a_contract_judges_each_value_and_still_refuses_what_may_be_something_else() {
    let p = Project::with_contract("allowed_imports: [react]");
    let lines = [
        "import(a ? 'react' : './view' as string)",
        "import(a ? 'ky' : '../core/' + 'db')",
        "import(a ?? 'react')",
        "import(String.raw`react`)",
    ];
    p.write("src/ui/a.ts", &lines.join(";\n"));
    let expected = [
        "2 unlisted ky",
        "2 scope_escape ../core/db",
        "3 dynamic a ?? 'react'",
        "4 dynamic String.raw`react`",
    ];
    assert_eq!(violations(&p), expected.map(|line| format!("src/ui/a.ts:{line}")));
}
