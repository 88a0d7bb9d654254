//! Old gits, and git settings that come from the environment.

use serde_json::json;

use crate::support::runs::*;
use crate::support::*;

/// As Gemini CLI's shell has it.
const HOOKS_OFF: &str = "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=";

#[test]
#[ignore = "needs git 2.34 in GANTRY_TEST_OLD_GIT"]
fn the_oldest_supported_git_does_everything() {
    let old = format!("export PATH='{}':$PATH;", setting("GANTRY_TEST_OLD_GIT"));
    let p = Project::governed().with_file("plan.md", "# A plan\n");
    assert!(p.sh(&format!("{old} git --version")).contains(" 2.34."));
    p.agent(COOPERATIVE);
    p.sh(&format!("{old} git worktree add -q -b other '../an other' && gantry hook install && gantry doctor && gantry demo"));
    p.sh(&format!("{old} git switch -qc work && gantry legislate work --skill-key ui --commit"));
    p.sh(&format!("{old} gantry plan.md --name r --mission MSN-0001 --harness-command 'sh ~/agent.sh'"));
    p.sh(&format!("{old} gantry verify && git switch -q main && git merge -q --no-ff --no-edit work"));
}

#[test]
fn an_older_git_is_named_and_costs_verify_no_process() {
    let p = Project::governed().with_file("plan.md", "# A plan\n").start("");
    p.work();
    let git = p.sh("command -v git");
    let with_git = |cases: &str, command: &str| {
        let version = "--version) touch ~/asked; echo git version 2.30.2; exit ;;";
        p.script(
            "../bin/git",
            &format!("#!/bin/sh\ncase \"$*\" in {version} {cases} esac\nexec '{git}' \"$@\"\n"),
        );
        p.run(&format!("PATH=~/bin:$PATH gantry {command}"))
    };
    with_git("", "verify").exits(0);
    assert!(!p.exists("../asked"));
    for (cases, command, exit) in [
        ("", "init --yes", 2),
        ("", "doctor", 1),
        ("", "plan.md --mission MSN-0001 --harness-command true", 2),
        ("*--path-format*) echo --path-format=absolute ;;", "verify", 2),
        ("*--sparse*) exit 129 ;;", "legislate more --skill-key ui --commit", 2),
    ] {
        with_git(cases, command).exits(exit).says("needs git 2.34 or newer").says("2.30.2");
    }
}

#[test]
fn settings_in_the_environment_reach_a_run_and_its_steps() {
    let p = Project::with_pattern(
        "[patterns.main]\nsteps = [{ name = 'look', type = 'command', run = 'git status > seen' }]",
    );
    let foreign = "GIT_TEST_ASSUME_DIFFERENT_OWNER=1";
    p.run(&format!("{foreign} gantry --pattern ../p.toml")).exits(2).says("if you trust it");
    let safe = "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=safe.directory GIT_CONFIG_VALUE_0='*'";
    p.run(&format!("{foreign} {safe} gantry --pattern ../p.toml --name r --json")).completes("look");
}

#[test]
fn a_private_policy_is_fetched_with_a_rewrite_from_the_environment() {
    let p = Project::governed();
    let policy = p.at("../policy");
    policy.write("ORG-POLICY.yaml", "{schema_version: 1.0.0, org_id: o, policy_id: p, version: '1'}\n");
    policy.sh("git init -q && git add -A && git commit -qm Policy");
    let rewrite =
        "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=url.$HOME/.insteadOf GIT_CONFIG_VALUE_0=file:///private/";
    p.run("gantry policy pull --url file:///private/policy").exits(2);
    p.sh(&format!("{rewrite} gantry policy pull --url file:///private/policy"));
}

#[test]
fn a_shell_that_turns_hooks_off_is_told_so() {
    for setting in ["true", "git config core.hooksPath .githooks"] {
        let p = Project::governed();
        p.sh(&format!("{setting} && {HOOKS_OFF} gantry hook install && gantry hook status"));
        p.run(&format!("{HOOKS_OFF} gantry hook status")).exits(0).says("turns git's hooks off");
        p.run(&format!("{HOOKS_OFF} gantry doctor")).exits(0).says("turns git's hooks off");
    }
}

#[test]
fn the_agent_hook_judges_pushes_by_gemini() {
    let p = Project::stamped();
    p.publish();
    let before = |command: &str| {
        let event = json!({"hook_event_name": "BeforeTool", "session_id": "s", "cwd": p.root,
            "tool_name": "run_shell_command", "tool_input": {"command": command}});
        p.write("../event.json", &event.to_string());
        p.sh("gantry hook agent gemini < ~/event.json")
    };
    p.sh("gantry hook install");
    p.append("src/ui/view.ts", "// unfinished\n");
    assert_eq!(before("git commit -am '[MSN-0001] Work' && git push"), "");
    p.append("src/core/db.ts", "// mine\n");
    assert_eq!(before("git push"), "");
    assert!(before("git commit -am '[MSN-0001] Work' && git push").contains("GXT_FORBIDDEN_ZONE"));
    p.commit(AGENT, "[MSN-0001] Stray");
    assert!(before("git push origin work").contains("Gantry refused this push"));
    assert_eq!(before("git stash push"), "");
    p.sh("gantry hook uninstall");
    assert_eq!(before("git push"), "");
}

#[test]
fn a_push_by_gemini_is_judged_by_where_it_goes() {
    let p = Project::finished();
    p.sh("git switch -q main");
    p.publish();
    p.sh("gantry hook install && git switch -qc red work");
    p.write("src/ui/a.ts", "BROKEN");
    p.commit(AGENT, "[MSN-0001] Break it");
    p.sh("git switch -q main");
    for (command, refusal) in [
        ("git push origin work:main", ""),
        ("git push -u origin red", ""),
        ("git push origin red:main", "GXT_GATE_FAILED"),
        ("git -C src push origin +red:refs/heads/main", "GXT_GATE_FAILED"),
        ("git push origin :main", "is the default branch"),
        ("git merge red && git push", "a command of its own"),
        ("git commit -am Work && git push", "a command of its own"),
        ("git push --all", "a command of its own"),
        ("git fetch && git branch --show-current && git push origin red", ""),
        ("git push ../remote.git red:main", "GXT_GATE_FAILED"),
    ] {
        let event = json!({"hook_event_name": "BeforeTool", "cwd": p.root,
            "tool_name": "run_shell_command", "tool_input": {"command": command}});
        p.write("../event.json", &event.to_string());
        let reply = p.sh("gantry hook agent gemini < ~/event.json");
        assert!(reply.contains(refusal) && reply.is_empty() == refusal.is_empty(), "{command}: {reply}");
    }
}

#[test]
fn a_clone_that_jujutsu_works_in_is_told_that_its_pushes_are_not_verified() {
    let p = Project::governed();
    p.write(".jj/.gitignore", "/*\n");
    p.run("gantry hook install").exits(0).says("`jj git push` is not verified");
    assert!(!p.run("gantry doctor").says("`jj git push` is not verified").stdout.contains("are verified"));
}

#[test]
fn hooks_for_all_repositories_come_with_a_warning() {
    let p = Project::governed();
    p.run("git config --global core.hooksPath '~/hooks' && gantry hook install")
        .exits(0)
        .says("all of your repositories");
    let ran = p
        .run("gantry hook uninstall && git config core.hooksPath \"$PWD/.git/hooks\" && gantry hook install");
    assert_eq!(ran.exits(0).stderr, "");
}
