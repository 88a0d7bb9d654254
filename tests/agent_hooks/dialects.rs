//! Cursor and Copilot are tested only here, on events written from their documentation.

use super::*;

fn cursor(p: &Project, name: &str, tool: &str, input: Value) -> Value {
    json!({
        "hook_event_name": name, "conversation_id": "c", "cursor_version": "3.0", "workspace_roots": [p.root],
        "tool_name": tool, "tool_input": input, "status": "completed",
    })
}

fn copilot(p: &Project, mut fields: Value) -> Value {
    (fields["sessionId"], fields["timestamp"], fields["cwd"]) = ("c".into(), 1.into(), json!(p.root));
    fields
}

#[test]
fn cursor_is_answered_in_its_dialect() {
    let p = Project::stamped();
    let ask = |name, tool, input| send(&p, "cursor", &cursor(&p, name, tool, input));
    assert_has(&ask("sessionStart", "", json!({}))["additional_context"], "MSN-0001");
    let reply = ask("preToolUse", "Delete", json!({"file_path": p.root.join("src/core/db.ts")}));
    assert_eq!(reply["permission"], "deny");
    assert_has(&reply["agent_message"], "forbidden zone");
    assert_eq!(ask("preToolUse", "Write", json!({"file_path": p.root.join("src/ui/a.ts")})), Value::Null);
    assert_eq!(ask("preToolUse", "Shell", json!({"command": "gantry audit"}))["permission"], "deny");

    p.write("stray", "");
    assert_has(&ask("postToolUse", "Shell", json!({"command": "ls"}))["additional_context"], "stray");
    assert_has(&ask("stop", "", json!({}))["followup_message"], "stray");
    let aborted = cursor(&p, "stop", "", json!({})).to_string().replace("completed", "aborted");
    let ran = send_raw(&p, "", "cursor", &format!("\u{feff}{aborted}"));
    assert_eq!((&*ran.stdout, &*ran.stderr), ("", ""));
}

#[test]
fn copilot_is_answered_in_its_dialect() {
    let p = Project::stamped();
    let ask = |fields| send(&p, "copilot", &copilot(&p, fields));
    assert_has(&ask(json!({"source": "new"}))["additionalContext"], "MSN-0001");
    let create = json!({"path": "src/core/a.ts", "file_text": ""});
    let patch = json!("*** Begin Patch\n*** Delete File: src/core/db.ts\n*** End Patch");
    for (tool, arguments) in
        [("create", create.to_string().into()), ("create", create), ("apply_patch", patch)]
    {
        let reply = ask(json!({"toolName": tool, "toolArgs": arguments}));
        assert_eq!(reply["permissionDecision"], "deny");
        assert_has(&reply["permissionDecisionReason"], "forbidden zone");
    }
    let view = json!({"command": "view", "path": "src/core/db.ts"});
    assert_eq!(ask(json!({"toolName": "str_replace_editor", "toolArgs": view})), Value::Null);
    assert_eq!(
        ask(json!({"toolName": "bash", "toolArgs": {"command": "gantry audit"}}))["permissionDecision"],
        "ask"
    );

    p.write("stray", "");
    ask(json!({"trigger": "auto"}));
    let reply = ask(json!({"toolName": "bash", "toolArgs": {"command": "ls"}, "toolResult": {}}));
    assert_has(&reply["additionalContext"], "stray");
    assert_has(&reply["additionalContext"], "The gate, which must pass");
    assert_eq!(ask(json!({"stop_hook_active": false}))["decision"], "block");
}

#[test]
fn copilot_in_vs_code_is_answered_in_its_dialect() {
    let p = Project::stamped();
    let ask = |event: Value| send(&p, "copilot", &copilot(&p, event))["hookSpecificOutput"].clone();
    let tool = |name, input| ask(tool_event(&p, "PreToolUse", name, input))["permissionDecision"].clone();
    assert_has(&ask(event(&p, "SessionStart"))["additionalContext"], "MSN-0001");
    let edit = json!({"filePath": p.root.join("src/core/db.ts"), "oldString": "1", "newString": "2"});
    for name in ["create_file", "replace_string_in_file", "insert_edit_into_file"] {
        assert_eq!(tool(name, edit.clone()), "deny");
    }
    assert_eq!(tool("multi_replace_string_in_file", json!({"replacements": [edit]})), "deny");
    assert_eq!(tool("read_file", edit), Value::Null);
    assert_eq!(tool("run_in_terminal", json!({"command": "gantry audit --yes"})), "ask");
    p.write("stray", "");
    let reply = ask(event(&p, "Stop"));
    assert_eq!((&reply["decision"], &reply["hookEventName"]), (&"block".into(), &"Stop".into()));
}

#[test]
fn a_hook_that_two_programs_load_acts_once() {
    let p = Project::stamped();
    let input = json!({"file_path": p.root.join("src/core/db.ts"), "content": ""});
    let from_cursor = cursor(&p, "preToolUse", "Write", input.clone());
    let from_copilot = copilot(&p, tool_event(&p, "PreToolUse", "Write", input));
    for (program, event, key) in
        [("cursor", from_cursor, "permission"), ("copilot", from_copilot, "permissionDecision")]
    {
        assert_eq!(send(&p, "claude", &event)[key], "deny");
        p.sh(&format!("gantry hook install --agent {program}"));
        assert_eq!(send(&p, "claude", &event), Value::Null);
        assert_eq!(send(&p, program, &event)[key], "deny");
    }
}

#[test]
fn without_gantry_it_is_silent_and_a_failure_only_warns() {
    let p = Project::ungoverned("");
    assert_eq!(write(&p, "src/core/db.ts", ""), "");
    assert_eq!(send(&p.at(".."), "claude", &event(&p.at(".."), "Stop")), Value::Null);
    assert_eq!(send(&p, "claude", &json!("nonsense")), Value::Null);

    let p = p.govern();
    for input in
        ["", "{", "[]", r#"{"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": 3}"#]
    {
        assert_has(&send_raw(&p, "", "claude", input).json()["systemMessage"], "the event cannot be read");
        assert_eq!(send_raw(&p, "", "cursor", input).says("warning").stdout, "");
    }
    assert_eq!(send(&p, "claude", &event(&p, "Notification")), Value::Null);
    let p = p.with_file(CONFIG, "require_mission: [");
    p.publish();
    let reply = send(&p, "claude", &tool_event(&p, "PreToolUse", "Write", json!({"file_path": "a"})));
    assert_has(&reply["systemMessage"], "checked nothing");
}
