//! Gantry inside coding agents, on written events and with the real programs.

mod approvals;
mod authorship;
mod commands;
mod dialects;
mod edits;
mod real_agents;
mod settings;
mod tasks;
mod turns;

use serde_json::{Value, json};

use crate::support::*;

fn start_with_criterion(p: Project) -> Project {
    p.answer_all("work --skill-key ui");
    p.sh("git switch -qc work");
    p.sh("gantry legislate work --skill-key ui --done 'The spinner stops' --answers ~/answers.json --commit");
    p
}

/// Sends `event` as it is. `before` is put in front of the command.
fn send_raw(p: &Project, before: &str, program: &str, event: &str) -> Ran {
    std::fs::write(p.home().join("event.json"), event).unwrap();
    p.run(&format!("{before} gantry hook agent {program} < ~/event.json")).exits(0)
}

/// The reply, which is null for silence.
#[track_caller]
fn send(p: &Project, program: &str, event: &Value) -> Value {
    let ran = send_raw(p, "", program, &event.to_string());
    if ran.stdout.is_empty() {
        assert_eq!(ran.stderr, "");
        return Value::Null;
    }
    ran.json()
}

fn event(p: &Project, name: &str) -> Value {
    json!({"hook_event_name": name, "session_id": "s", "cwd": p.root})
}

fn tool_event(p: &Project, name: &str, tool: &str, input: Value) -> Value {
    let mut event = event(p, name);
    (event["tool_name"], event["tool_input"]) = (tool.into(), input);
    event
}

/// Claude Code's decision and its reason, or nothing.
#[track_caller]
fn before(p: &Project, tool: &str, input: Value) -> String {
    let reply = send(p, "claude", &tool_event(p, "PreToolUse", tool, input));
    if reply.is_null() {
        return String::new();
    }
    let field = |name: &str| reply["hookSpecificOutput"][name].as_str().unwrap_or_else(|| panic!("{reply}"));
    format!("{}: {}", field("permissionDecision"), field("permissionDecisionReason"))
}

#[track_caller]
fn bash(p: &Project, command: &str) -> String {
    before(p, "Bash", json!({"command": command}))
}

/// Runs a command as Claude Code does once its hook, or the person, has let it.
#[track_caller]
fn run_as_agent(p: &Project, command: &str) -> Ran {
    p.run(&format!("export CLAUDECODE=1; {command}"))
}

#[track_caller]
fn write(p: &Project, path: &str, content: &str) -> String {
    before(p, "Write", json!({"file_path": p.root.join(path), "content": content}))
}

#[track_caller]
fn assert_has(text: impl ToString, part: &str) {
    assert!(text.to_string().contains(part), "expected `{part}` in\n{}", text.to_string());
}
