//! Where the hooks look for Gantry, and what they do without it.

use serde_json::{Value, json};

use crate::support::*;

const BINARY: &str = env!("CARGO_BIN_EXE_gantry");
/// Takes the folder of the binary under test off PATH.
const WITHOUT: &str = "PATH=${PATH#*:};";
/// Claims to be Gantry, and passes everything.
const FAKE: &str = "#!/bin/sh\necho pre-merge-commit pre-receive; touch ~/fake-ran\n";
/// Another project's program of the same name, which accepts any arguments.
const NAMESAKE: &str = "#!/bin/sh\necho 'gantry 0.1.0'\n";

/// With all hooks, and on a branch that strays from its mission.
pub fn strayed() -> Project {
    let p = Project::governed();
    p.write(".git/info/exclude", "node_modules\n.venv\n");
    p.sh("gantry hook install --agent claude");
    p.commit(PLANNER, "Add hooks");
    p.publish();
    let p = p.start("");
    p.append("src/core/db.ts", "// mine\n");
    p.commit(AGENT, "[MSN-0001] Stray");
    p.sh("gantry hook install");
    p
}

fn place(p: &Project, folder: &str) {
    p.sh(&format!("mkdir -p {folder} && ln -s '{BINARY}' {folder}/gantry"));
}

/// A push and an agent's edit are both refused, after the shell has run `before`.
#[track_caller]
pub fn assert_judged(p: &Project, before: &str) {
    p.run(&format!("{before} git push origin HEAD")).exits(1).says("GXT_FORBIDDEN_ZONE");
    let settings: Value = serde_json::from_str(&p.read(".claude/settings.json")).unwrap();
    let command = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    let edit = json!({"file_path": p.root.join("src/core/new.ts"), "content": ""});
    let event =
        json!({"hook_event_name": "PreToolUse", "cwd": p.root, "tool_name": "Write", "tool_input": edit});
    std::fs::write(p.home().join("event.json"), event.to_string()).unwrap();
    let reply = p.run(&format!("{before} cd src && {command} < ~/event.json")).exits(0).json();
    assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny");
}

#[test]
fn a_gantry_in_the_project_serves_each_of_its_work_trees() {
    let p = strayed();
    p.sh("git worktree add -q -b linked '../linked tree'");
    for folder in ["node_modules/.bin", ".venv/bin"] {
        place(&p, folder);
        assert_judged(&p, WITHOUT);
        assert_judged(&p.at("../linked tree"), WITHOUT);
        p.sh("rm -rf node_modules .venv");
    }
    place(&p.at("../linked tree"), ".venv/bin");
    assert_judged(&p.at("../linked tree"), WITHOUT);
}

#[test]
fn the_projects_own_gantry_comes_first_and_its_gate_finds_the_projects_tools() {
    let p = Project::governed();
    p.write(".git/info/exclude", ".venv\n");
    p.script(".venv/bin/check", "#!/bin/sh\n");
    p.script("../bin/gantry", FAKE);
    place(&p, ".venv/bin");
    let p = p.start("--gate-command check");
    p.append("src/ui/view.ts", "// more\n");
    p.sh("PATH=$PWD/.venv/bin:$PATH gantry trace record --mission MSN-0001 && gantry hook install");
    p.commit(AGENT, "[MSN-0001] Work");
    p.run("PATH=~/bin:$PATH; git switch -q main && CI=1 git merge --no-ff --no-edit work")
        .exits(0)
        .says("✓ gate");
    assert!(!p.exists("../fake-ran"));
}

#[test]
fn another_program_named_gantry_is_passed_over() {
    let p = strayed();
    for path in ["node_modules/.bin/gantry", ".venv/bin/gantry", "../bin/gantry"] {
        p.script(path, NAMESAKE);
    }
    assert_judged(&p, "PATH=~/bin:$PATH;");
    p.run(&format!("{WITHOUT} PATH=~/bin:$PATH git push origin work")).exits(1).says("not on PATH");
}

#[test]
fn a_gantry_that_git_tracks_is_never_run() {
    for plant in ["mkdir -p .venv/bin && mv tools/bin/gantry .venv/bin", "ln -s tools .venv"] {
        let p = strayed();
        p.script("tools/bin/gantry", FAKE);
        p.sh(&format!("{plant} && git add -f .venv tools && git commit -qm '[MSN-0001] Plant'"));
        p.sh("git worktree add -q -b linked ../linked HEAD~");
        assert_judged(&p, "");
        assert_judged(&p.at("../linked"), "");
        p.run("git --literal-pathspecs push origin work").exits(1).says("GXT_FORBIDDEN_ZONE");
        p.run("git switch -q main && git merge --no-ff --no-edit work").exits(1).says("GXT_FORBIDDEN_ZONE");
        assert!(!p.exists("../fake-ran"), "{plant}");
    }
}

#[test]
fn a_server_takes_gantry_only_from_its_path() {
    let p = strayed();
    let server = p.at("../server");
    p.sh("git clone -q --single-branch -b main . ../server");
    server.sh("gantry hook install --server");
    server.script(".venv/bin/gantry", FAKE);
    p.script("../bin/gantry", NAMESAKE);
    let push = "git push --no-verify ../server work";
    p.run(push).exits(1).says("GXT_FORBIDDEN_ZONE");
    p.run(&format!("{WITHOUT} PATH=~/bin:$PATH {push}")).exits(1).says("not on PATH");
    assert!(!p.exists("../fake-ran"));
}

#[test]
fn without_gantry_only_what_it_would_judge_is_refused() {
    let p = strayed();
    let without = |script: &str| p.run(&format!("{WITHOUT} {script}"));
    assert_eq!(without("git commit -q --allow-empty -m Plain").exits(0).stderr, "");
    p.on_main(|p| p.append("README.md", "More\n"));
    p.sh("git push -q origin main");
    without("git merge --no-edit main").exits(0).says("was not verified");

    p.sh("git switch -q main && git reset -q --hard HEAD~");
    without("git commit -q --allow-empty -m Plain && git pull --no-edit").exits(0).says("was not verified");
    without("git merge --no-ff --no-edit work").exits(1).says("cannot be verified");
    without("git commit --no-edit").exits(1).says("cannot be verified");

    // Only Gantry can tell which branches these are.
    p.sh("git merge --abort");
    p.append(CONFIG, "trusted_branches: [work]\n");
    p.commit(PLANNER, "Trust the branch");
    without("git merge --no-ff --no-edit work").exits(0).says("was not verified");
}

#[test]
fn the_lines_for_a_projects_own_scripts_search_as_the_shims_do() {
    let p = strayed();
    let hooks = ["pre-push", "pre-commit"].map(|name| format!(".githooks/{name}"));
    hooks.iter().for_each(|path| p.script(path, "#!/bin/sh -e\n"));
    p.commit(AGENT, "[MSN-0001] Add hooks");
    let advice = p.run("git config core.hooksPath .githooks && gantry hook install").exits(1).stdout;
    for (path, name) in hooks.iter().zip(["gantry hook pre-push", "gantry hook pre-commit"]) {
        p.append(path, advice.lines().find(|line| line.contains(name)).unwrap());
    }
    p.run(&format!("{WITHOUT} git commit -qam '[MSN-0001] Call Gantry'")).exits(0);
    p.run(&format!("{WITHOUT} git push origin work")).exits(1).says("not on PATH");
    place(&p, ".venv/bin");
    assert_judged(&p, WITHOUT);
}

#[test]
fn a_shim_that_looks_only_on_path_is_still_gantrys() {
    let p = Project::governed();
    let earlier = "#!/bin/sh\n# Written by `gantry hook install`. `gantry hook uninstall` removes it, and restores \
        any earlier hook.\nexec gantry hook pre-commit\n";
    p.script(".git/hooks/pre-commit", earlier);
    p.sh(&format!("gantry hook install && {WITHOUT} git commit -q --allow-empty -m Plain"));
    p.script(".git/hooks/pre-commit", earlier);
    p.sh("gantry hook status && gantry hook uninstall");
    assert!(!p.exists(".git/hooks/pre-commit"));
}
