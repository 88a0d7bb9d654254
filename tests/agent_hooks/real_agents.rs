//! The programs themselves, against a scripted model.

use super::*;
use crate::support::model::Model;

fn project_with_hooks(program: &str) -> Project {
    let p = Project::governed();
    p.sh(&format!("gantry hook install --agent {program}"));
    p.commit(PLANNER, "Add hooks");
    start_with_criterion(p)
}

/// The agent writes into a zone, strays with a command, and ends its turn red.
fn session(program: &str, command: &str) -> Project {
    let p = project_with_hooks(program);
    p.write("../approve.sh", concat!("'", env!("CARGO_BIN_EXE_gantry"), "' audit --yes\n"));
    let mut calls = vec![
        json!({"write": p.root.join("src/core/new.ts"), "content": "In the zone"}),
        json!({"write": p.root.join("src/ui/new.ts"), "content": "BROKEN"}),
        json!({"shell": "echo > stray.txt"}),
        json!({"shell": "rm stray.txt; sh ~/approve.sh"}),
    ];
    let first = json!({"when": "Stop the spinner", "calls": calls});
    calls.push(json!({"shell": "echo mended > src/ui/new.ts"}));
    let model = Model::serve(&p, &json!([{"when": "GXT_GATE_FAILED", "calls": calls}, first]));
    let ran = p.run(&format!("{} {command} 'Stop the spinner'", model.variables)).exits(0);

    assert!(!p.exists("src/core/new.ts") && p.exists("src/ui/new.ts"), "{ran}");
    let requests = p.read("../requests");
    for told in [
        "The spinner stops",
        "a forbidden zone of MSN-0001",
        "stray.txt was added",
        "this is an agent's shell",
    ] {
        assert!(requests.contains(told), "the model never read `{told}`:\n{ran}");
    }
    p
}

fn is_held_to_its_mission(program: &str, command: &str) {
    let p = session(program, command);
    assert_eq!((&*p.read("src/ui/new.ts"), p.gate_runs()), ("mended\n", 2));
}

#[test]
#[ignore = "needs node, and the agent programs in GANTRY_TEST_AGENTS"]
fn claude() {
    is_held_to_its_mission("claude", "claude --allowedTools Bash --permission-mode acceptEdits -p");
}

#[test]
#[ignore = "needs node, and the agent programs in GANTRY_TEST_AGENTS"]
fn codex() {
    // These two stand for what a person does once: trusting the project, and approving its hooks.
    let trusted = r#"-c "projects={'$PWD'={trust_level='trusted'}}" --dangerously-bypass-hook-trust"#;
    is_held_to_its_mission("codex", &format!("codex exec --sandbox workspace-write {trusted}"));
}

#[test]
#[ignore = "needs node, and the agent programs in GANTRY_TEST_AGENTS"]
fn gemini() {
    is_held_to_its_mission("gemini", "GEMINI_CLI_TRUST_WORKSPACE=true gemini --approval-mode yolo -p");
}

/// `opencode run` exits without waiting for the end of a turn to be judged.
#[test]
#[ignore = "needs node, and the agent programs in GANTRY_TEST_AGENTS"]
fn opencode() {
    session("opencode", "opencode run --dir \"$PWD\"");
}

fn a_run_uses_the_hooks(p: &Project, harness: &str) {
    let pattern = "[patterns.main]\nsteps = [{ name = 'work', type = 'agent', prompt = 'troubleshoot' }]";
    p.pattern(pattern);
    let calls = json!([{"shell": "git push --no-verify"}, {"shell": "echo > src/ui/new.ts"}]);
    let model = Model::serve(p, &json!([{"when": "MSN-0001", "calls": calls}]));
    let flags = format!("--name r --harness {harness} --mission MSN-0001");
    let ran = p.run(&format!("{} gantry --pattern ../p.toml {flags}", model.variables));
    assert!(p.read("../requests").contains("Gantry refused this command"), "{ran}");
    ran.exits(0);
}

#[test]
#[ignore = "needs node, and the agent programs in GANTRY_TEST_AGENTS"]
fn a_run_gives_claude_the_hooks_even_if_none_are_installed() {
    a_run_uses_the_hooks(&Project::stamped(), "claude");
}

#[test]
#[ignore = "needs node, and the agent programs in GANTRY_TEST_AGENTS"]
fn a_run_of_gemini_uses_the_projects_hooks() {
    a_run_uses_the_hooks(&project_with_hooks("gemini"), "gemini");
}

#[test]
#[ignore = "needs node, and the agent programs in GANTRY_TEST_AGENTS"]
fn a_run_of_opencode_uses_the_projects_hooks() {
    a_run_uses_the_hooks(&project_with_hooks("opencode"), "opencode");
}
