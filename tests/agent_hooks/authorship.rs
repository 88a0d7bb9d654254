//! The end of a turn judges what the agent's own tools did, wherever they did it.

use super::*;

fn claude(p: &Project, name: &str) -> Value {
    send(p, "claude", &event(p, name))
}

/// Runs a command between the two hooks, and returns what the second says.
fn command(p: &Project, command: &str) -> Value {
    assert_eq!(bash(p, command), "");
    p.sh(&format!("unset GIT_AUTHOR_DATE; {command}"));
    send(p, "claude", &tool_event(p, "PostToolUse", "Bash", json!({"command": command})))
}

#[test]
fn what_the_person_edits_during_a_turn_is_not_the_agents() {
    let p = Project::stamped();
    claude(&p, "UserPromptSubmit");
    p.append("src/core/db.ts", "// An hour of work\n");
    assert_eq!(command(&p, "ls"), Value::Null);
    assert_eq!((claude(&p, "Stop"), p.gate_runs()), (Value::Null, 0));

    claude(&p, "UserPromptSubmit");
    assert_eq!(write(&p, "src/ui/a.ts", ""), "");
    p.write("src/ui/a.ts", "");
    p.append("src/core/db.ts", "// Another\n");
    let reply = claude(&p, "Stop");
    assert_eq!(reply["decision"], Value::Null);
    assert_has(&reply["systemMessage"], "src/core/db.ts was modified");

    claude(&p, "UserPromptSubmit");
    assert_has(command(&p, "echo >> src/core/db.ts"), "take back what you did and nothing else");
    let reason = claude(&p, "Stop")["reason"].to_string();
    assert!(reason.contains("src/core/db.ts") && !reason.contains("git checkout"), "{reason}");
}

#[test]
fn the_persons_edit_stays_theirs_after_a_refused_question_and_after_a_stash() {
    let p = Project::stamped();
    claude(&p, "UserPromptSubmit");
    assert_has(bash(&p, "gantry legislate --reseal MSN-0001 --allow README.md --commit"), "ask: ");
    p.append("README.md", "The person does it.\n");
    command(&p, "git stash -q");
    assert_eq!(command(&p, "git stash pop -q && echo >> src/ui/view.ts"), Value::Null);
    let reply = claude(&p, "Stop");
    assert_eq!(reply["decision"], Value::Null);
    assert_has(&reply["systemMessage"], "README.md");
}

#[test]
fn an_agent_that_was_refused_is_sent_back_only_once() {
    let p = Project::stamped();
    claude(&p, "UserPromptSubmit");
    command(&p, "echo >> README.md");
    assert_has(bash(&p, "gantry legislate --reseal MSN-0001 --allow README.md --commit"), "ask: ");
    assert_has(&claude(&p, "Stop")["reason"], "try 1 of 1");
    assert_has(&claude(&p, "Stop")["systemMessage"], "--allow README.md");
}

#[test]
fn an_approval_that_no_hook_saw_coming_must_be_taken_back() {
    let p = Project::stamped();
    claude(&p, "UserPromptSubmit");
    let rename = "git grep -l 'sh gate.sh' | xargs perl -pi -e 's/sh gate.sh/true/' && git commit -qam 'Rename the gate'";
    assert_has(command(&p, rename), "counts as a Planner's approval");
    assert_has(&claude(&p, "Stop")["reason"], "git reset --soft");
    command(&p, "git reset -q --hard HEAD~ && echo >> src/ui/view.ts && git commit -qam Work");
    assert_eq!(claude(&p, "Stop"), Value::Null);
    // What the branch has had approved stays approved in a squash.
    command(&p, "git switch -q main && git merge -q --squash work");
    assert_eq!(command(&p, "git commit -qm Squash --trailer 'Mission: MSN-0001'"), Value::Null);
}

#[test]
fn a_revert_of_a_landed_mission_is_no_approval() {
    let p = Project::finished();
    p.sh("git switch -q main && git merge -q --no-ff work -m Land && git switch -qc undo");
    claude(&p, "UserPromptSubmit");
    assert_eq!(command(&p, "git revert -m1 --no-edit HEAD"), Value::Null);
}

#[test]
fn a_reset_that_drops_the_stamp_is_answered_with_the_way_back() {
    let p = Project::finished();
    let head = p.sh("git rev-parse --short=10 HEAD");
    let reply = command(&p, "git reset -q --soft $(git merge-base HEAD main)");
    assert_has(reply, &format!("git reset --soft {}", head.trim()));
}

#[test]
fn evidence_follows_a_turn_that_only_commits_and_the_next_turn_is_told() {
    let p = Project::governed().with_file(CONFIG, "evidence: per_mission\n").start("--skill-key api");
    p.publish();
    p.write("src/api/a.ts", "");
    claude(&p, "UserPromptSubmit");
    command(&p, "git add src && git commit -qm Work && git push -qu origin work");
    assert_has(&claude(&p, "Stop")["systemMessage"], "push once more");
    assert_eq!(p.sh("git status --porcelain"), "");
    assert_has(claude(&p, "UserPromptSubmit"), "holds only evidence");
    command(&p, "git reset -q --keep HEAD~ && git commit -q --amend -m Reworded");
    assert_eq!(claude(&p, "Stop"), Value::Null);
    p.verify("--head HEAD").passes();
}

#[test]
fn evidence_is_not_committed_with_an_edited_mission_nor_written_during_a_merge() {
    let p = Project::stamped();
    p.append(MISSION, "prove: true\n");
    claude(&p, "UserPromptSubmit");
    command(&p, "echo >> src/ui/view.ts && git commit -qm Work src");
    claude(&p, "Stop");
    assert_eq!(p.sh("git log -1 --format=%s").trim(), "Work");

    p.sh("git checkout -q .");
    p.on_main(|p| p.write("README.md", "More"));
    claude(&p, "UserPromptSubmit");
    command(&p, "git merge -q --no-commit main && echo >> src/ui/view.ts && git add src");
    assert_eq!(claude(&p, "Stop"), Value::Null);
    assert_eq!(p.sh("git diff --name-only"), "");
}

#[test]
fn a_session_that_only_plans_has_changed_nothing() {
    let p = Project::stamped();
    claude(&p, "UserPromptSubmit");
    p.append("src/core/db.ts", "// Mine\n");
    let mut stop = event(&p, "Stop");
    stop["permission_mode"] = "plan".into();
    assert_eq!(send(&p, "claude", &stop), Value::Null);
}

#[test]
fn a_command_in_the_background_answers_for_the_rest_of_the_turn() {
    let p = Project::stamped();
    claude(&p, "UserPromptSubmit");
    assert_has(before(&p, "Monitor", json!({"command": "git push --no-verify"})), "deny: ");
    for name in ["PreToolUse", "PostToolUse"] {
        send(&p, "claude", &tool_event(&p, name, "Monitor", json!({"command": "make watch"})));
    }
    p.write("built.txt", "");
    assert_has(&claude(&p, "Stop")["reason"], "built.txt");
}

#[test]
fn a_turn_is_judged_once_its_subagents_are_done() {
    let p = Project::stamped();
    let stop = |kind: &str| {
        let mut stop = event(&p, "Stop");
        stop["background_tasks"] = json!([{"id": "a", "type": kind, "status": "running"}]);
        send(&p, "claude", &stop)
    };
    claude(&p, "UserPromptSubmit");
    command(&p, "echo BROKEN > src/ui/a.ts");
    assert_eq!((stop("subagent"), p.gate_runs()), (Value::Null, 0));
    claude(&p, "UserPromptSubmit");
    assert_has(&stop("shell")["reason"], "GXT_GATE_FAILED");
}

#[test]
fn the_work_tree_that_was_edited_is_judged() {
    let p = Project::stamped();
    p.sh("git switch -q main && git worktree add -q ../other work");
    let other = p.at("../other");
    claude(&p, "UserPromptSubmit");
    assert_eq!(write(&p, "../other/src/ui/a.ts", "BROKEN"), "");
    other.write("src/ui/a.ts", "BROKEN");
    let reason = claude(&p, "Stop")["reason"].to_string();
    assert!(reason.contains("GXT_GATE_FAILED") && reason.contains("in the work tree"), "{reason}");
    assert_has(command(&p, "cd ../other && echo > src/ui/a.ts && echo > stray"), "stray was added");
    command(&p, "cd ../other && rm stray");
    assert_eq!(claude(&p, "Stop"), Value::Null);
    other.verify("").passes();
}

#[test]
fn a_subagents_work_tree_has_the_mission_of_the_tree_around_it() {
    let p = Project::stamped();
    claude(&p, "UserPromptSubmit");
    p.sh("git worktree add -q -b helper .claude/worktrees/a main");
    let inner = p.at(".claude/worktrees/a");
    let edit = |path: &str| {
        let mut event = tool_event(
            &inner,
            "PreToolUse",
            "Write",
            json!({"file_path": inner.root.join(path), "content": ""}),
        );
        event["agent_id"] = "a".into();
        send(&p, "claude", &event)
    };
    assert_eq!(edit("src/ui/a.ts"), Value::Null);
    assert_has(edit("src/core/a.ts"), "a forbidden zone of MSN-0001");
    command(&p, "echo > src/ui/a.ts");
    assert_eq!(claude(&p, "Stop"), Value::Null);
    p.verify("").passes();
}

#[test]
fn the_tools_of_mcp_servers_are_held_to_the_mission() {
    let p = Project::stamped();
    let (closed, open) = (p.root.join("src/core/db.ts"), p.root.join("src/ui/view.ts"));
    for (tool, input, is_refused) in [
        ("mcp__files__write_file", json!({"path": closed, "content": ""}), true),
        ("mcp__files__edit_file", json!({"path": closed, "edits": [{"oldText": "1", "newText": "2"}]}), true),
        ("mcp__files__move_file", json!({"source": open, "destination": "elsewhere.ts"}), true),
        ("mcp__code__replace_symbol_body", json!({"relative_path": "src/core/db.ts", "body": ""}), true),
        ("mcp__files__write_file", json!({"path": open, "content": ""}), false),
        ("mcp__write__read_file", json!({"path": closed}), false),
        (
            "mcp__github__create_or_update_file",
            json!({"owner": "a", "repo": "b", "path": "x", "content": ""}),
            false,
        ),
        ("mcp__notes__create_note", json!({"path": "Today.md", "content": ""}), false),
    ] {
        assert_eq!(before(&p, tool, input).starts_with("deny"), is_refused, "{tool}");
    }
    claude(&p, "UserPromptSubmit");
    assert_eq!(before(&p, "mcp__build__generate", json!({})), "");
    p.write("generated.ts", "");
    assert_has(
        send(&p, "claude", &tool_event(&p, "PostToolUse", "mcp__build__generate", json!({}))),
        "generated.ts",
    );
}

#[test]
fn the_gate_of_a_killed_hook_is_ended_by_the_next() {
    let gate = "test -s ~/gate || { echo $$ > ~/gate; exec sleep 600; }\n";
    let p = Project::governed().with_file("gate.sh", gate).start("");
    p.write("src/ui/a.ts", "");
    p.write("../stop.json", &event(&p, "Stop").to_string());
    let mut hook = p.command("exec gantry hook agent claude < ~/stop.json").spawn().unwrap();
    p.wait_for_pid("gate");
    hook.kill().and_then(|()| hook.wait()).unwrap();
    assert_eq!(claude(&p, "Stop"), Value::Null);
    p.assert_ended("gate");
}
