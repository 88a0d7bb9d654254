use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;

fn patch(p: &Project, body: &str) -> String {
    before(p, "apply_patch", json!({"command": format!("*** Begin Patch\n{body}\n*** End Patch")}))
}

fn edit(p: &Project, path: &str, old: &str, new: &str) -> String {
    before(p, "Edit", json!({"file_path": path, "old_string": old, "new_string": new}))
}

#[test]
fn the_hook_refuses_a_path_exactly_if_verify_does() {
    let folders = "src/ui/ src/ui/secret/ src/ui/Secret/ src/uix/ src/core/ src/api/ docs/ build/ .gitagent/tmp/ \
        .gitagent/foreman/ .gitagent/runs/ .gantry/prompts/ .claude/ ./";
    let names = vec!["a.ts", "CODEOWNERS", "é b.md", "x.log", "deep/c.txt", ":d*"];
    let path =
        (prop::sample::select(Vec::from_iter(folders.split_whitespace())), prop::sample::select(names));
    let governed = || Project::governed().with_file(".gitignore", "build/\n*.log\n");
    for p in [governed().start(""), governed().start("--skill-key free"), governed()] {
        p.publish();
        let cases = if is_thorough() { 60 } else { 12 };
        let config =
            Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
        let agree = |(folder, name): (&str, &str)| {
            let path = format!("{folder}{name}");
            let answer = write(&p, &path, "x\n");
            p.write(&path, "x\n");
            let verdict = p.verify("--no-gate");
            std::fs::remove_file(p.root.join(&path)).unwrap();
            let mut errors = verdict.findings("error");
            errors.retain(|error| error["offending_file"] == path.trim_start_matches("./"));
            prop_assert_eq!(answer.is_empty(), errors.is_empty(), "{}\n{}", answer, verdict.json);
            prop_assert!(errors.iter().all(|error| answer.contains(error["code"].as_str().unwrap())));
            Ok(())
        };
        TestRunner::new(config).run(&path, agree).unwrap();
    }
}

#[test]
fn law_on_disk_and_a_false_pin_change_nothing() {
    let p = Project::stamped();
    p.replace(MANIFEST, "[src/core/, src/ui/secret/]", "[]");
    p.write(".gitagent/missions/.active-mission", "MSN-0099");
    let answer = write(&p, "src/ui/secret/key.ts", "");
    assert_has(&answer, "lies in `src/ui/secret/`, a forbidden zone of MSN-0001");
    assert_has(&answer, "ask the person");
    assert!(!answer.contains("--reseal") && !answer.contains("git checkout"), "{answer}");
    assert_has(write(&p, MANIFEST, ""), "GXT_LAW_TAMPERED");
    assert_has(edit(&p, MISSION, "sh gate.sh", "true"), "GXT_MISSION_TAMPERED");
    assert_eq!(edit(&p, MISSION, "PENDING", "PASS"), "");
}

#[test]
fn a_path_is_judged_by_where_it_leads() {
    let p = Project::stamped();
    p.sh("ln -s ../core src/ui/link && ln -s ../core/new.ts src/ui/dangling.ts && ln -s project ../alias");
    for path in
        ["src/ui/link/db.ts", "src/ui/dangling.ts", "src/ui/no/../../core/db.ts", "../alias/src/core/db.ts"]
    {
        assert_has(write(&p, path, ""), "GXT_FORBIDDEN_ZONE");
    }
    assert_has(edit(&p.at("src/ui"), "../core/db.ts", "no such text", ""), "GXT_FORBIDDEN_ZONE");
    assert_eq!(edit(&p, "ui/view.ts", "v1", "w1"), "");
    assert_eq!(patch(&p, "*** Delete File: src/ui/link"), "");
    assert_eq!(write(&p, "../notes.md", ""), "");
    assert_has(before(&p, "Delete", json!({"file_path": "src/ui"})), "src/ui/secret/key.ts was deleted");

    // The other work tree is on main, where the mission is not open.
    p.sh("git worktree add -q src/ui/other main");
    assert_has(write(&p, "src/ui/other/src/ui/view.ts", ""), "GXT_MISSION_REQUIRED");
}

#[test]
fn taking_a_change_back_is_allowed() {
    let p = Project::stamped();
    p.append("src/core/db.ts", "oops\n");
    p.write("stray.txt", "");
    p.commit(AGENT, "[MSN-0001] Work");
    assert_eq!(edit(&p, "src/core/db.ts", "oops\n", ""), "");
    assert_eq!(patch(&p, "*** Delete File: stray.txt"), "");
}

#[test]
fn every_file_of_a_patch_counts() {
    let p = Project::with_contract("banned_imports: [ky]");
    let update = "*** Update File: src/ui/view.ts";
    let chunk = "@@\n export const v2 = 2;\n+export const w = 1;";
    assert_eq!(patch(&p, &format!("{update}\n{chunk}\n*** Add File: src/ui/b.ts\n+1")), "");
    assert_has(
        patch(&p, &format!("{update}\n*** Move to: src/core/view.ts\n{chunk}")),
        "src/core/view.ts was added",
    );
    assert_has(patch(&p, &format!("{update}\n{chunk}\n*** Delete File: README.md")), "GXT_OUT_OF_SCOPE");
    assert_has(patch(&p, &format!("{update}\n{chunk}\n+import 'ky';")), "src/ui/view.ts:4:8");
    let command =
        "cd src && apply_patch <<'E'\n*** Begin Patch\n*** Add File: core/a.ts\n+1\n*** End Patch\nE";
    assert_has(before(&p, "Bash", json!({"command": command})), "src/core/a.ts was added");
}

#[test]
fn only_an_import_that_the_edit_brings_is_refused() {
    let p =
        Project::governed().with_file("src/ui/old.ts", "import 'lodash';\r\n/*\r\nnote\r\n*/\r\nlet a;\r\n");
    let p = p.start_with_contract("ui", "{banned_imports: [ky], allowed_imports: [react]}");
    assert_has(write(&p, "src/ui/a.ts", "import ky from 'ky';"), "GXT_CONTRACT_IMPORT_BANNED");
    assert_has(write(&p, "src/ui/a.ts", "import 'vue';"), "vue");
    assert_eq!(write(&p, "src/ui/a.ts", "import 'react';\nimport './later';\n// import 'ky';"), "");
    assert_eq!(edit(&p, "src/ui/old.ts", "note", "import 'ky';"), "");
    assert_has(edit(&p, "src/ui/old.ts", "*/\nlet a;", "*/\nimport 'ky';"), "src/ui/old.ts:5:8");

    p.write("src/ui/two.ts", "import 'ky';\nimport 'vue';\n");
    assert_eq!(edit(&p, "src/ui/two.ts", "import 'vue';\n", ""), "");

    assert_has(write(&p, "src/ui/a.ts", "import 'own/view';"), "own");
    p.write("src/ui/tsconfig.json", r#"{"compilerOptions": {"paths": {"own/*": ["./*"]}}}"#);
    assert_eq!(write(&p, "src/ui/a.ts", "import 'own/view';"), "");
}

#[test]
fn a_package_of_the_workspace_is_followed_into_a_zone() {
    let p = Project::governed().with_file("package.json", r#"{"workspaces": ["src/*"]}"#);
    let p = p.with_file("src/core/package.json", r#"{"name": "core", "main": "db.ts"}"#);
    let p = p.start_with_contract("ui", "banned_imports: [ky]");
    assert_has(write(&p, "src/ui/a.ts", "import 'core';"), "into the forbidden zone `src/core/`");
    assert_eq!(write(&p, "src/ui/a.ts", "import 'react';"), "");
}

#[test]
fn a_python_module_that_is_not_committed_yet_belongs_to_the_project() {
    let p = Project::governed().with_file("pyproject.toml", "[tool.uv.workspace]\nmembers = ['src/*']");
    let p = p.with_file("src/core/pyproject.toml", "").with_file("src/core/src/store/__init__.py", "");
    let p = p.start_with_contract("ui", "allowed_imports: ['python:yaml']");
    assert_has(write(&p, "src/ui/a.py", "import store"), "into the forbidden zone `src/core/`");
    assert_has(write(&p, "src/ui/a.py", "from helper import run"), "`helper` is not among the allowed");
    p.write("src/ui/helper.py", "");
    assert_eq!(write(&p, "src/ui/a.py", "from helper import run"), "");
}

#[test]
fn an_edit_is_judged_without_starting_git() {
    let p = Project::with_contract("banned_imports: [ky]");
    p.publish();
    p.sh("gantry mission pin MSN-0001 && git remote set-head origin main");
    p.sh("git worktree add -q --detach ../linked && git pack-refs --all && git branch loose/one");
    for p in [p.at("../linked"), p] {
        for (path, is_refused) in [("src/ui/view.ts", false), ("src/core/db.ts", true)] {
            let event =
                tool_event(&p, "PreToolUse", "Write", json!({"file_path": path, "content": "import 'vue';"}));
            let ran = send_raw(&p, "GANTRY_LOG=debug", "claude", &event.to_string())
                .says("the base is origin/main");
            assert!(!ran.stderr.contains(" git "), "{ran}");
            assert_eq!(ran.stdout.contains("deny"), is_refused, "{ran}");
        }
    }
}

#[test]
fn an_unusual_repository_is_read_by_git() {
    let p = Project::ungoverned("--object-format=sha256").govern().start("");
    assert_has(write(&p, "src/core/db.ts", ""), "GXT_FORBIDDEN_ZONE");
    assert_eq!(write(&p, "src/ui/view.ts", ""), "");
}
