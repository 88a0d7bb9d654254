use super::*;

#[test]
fn the_plain_ways_round_are_refused() {
    let p = Project::stamped();
    assert_has(bash(&p, "git add -A && git push --no-verify"), "deny: Gantry refused this command");
    assert_has(bash(&p, "HUSKY=0 git push"), "it skips git's hooks");
    assert_eq!(bash(&p, "git commit -m 'Explain --no-verify' && npm audit"), "");
    assert_has(bash(&p, "git commit --amend --no-edit"), "Make a new commit");
    p.write("src/ui/a.ts", "");
    p.commit(PLANNER, "[MSN-0001] Work");
    assert_eq!(bash(&p, "git commit --amend --no-edit"), "");
}

#[test]
fn approving_is_left_to_the_person() {
    let p = Project::stamped();
    assert_has(bash(&p, "gantry audit --yes"), "ask: ");
    assert_has(bash(&p, "gantry legislate --reseal MSN-0001 --commit"), "ask: ");
    for runner in ["npx gantry", "npx -y gantry-cli@0.1.0", "uv run gantry", "uvx --from gantry-cli gantry"] {
        assert_has(bash(&p, &format!("{runner} audit --yes")), "ask: ");
        assert_eq!(bash(&p, &format!("{runner} verify")), "");
    }
    assert_eq!(bash(&p, "npm install -D gantry-cli && npm audit"), "");
    assert_has(before(&p, "mcp__gantry__gxt_execute_legislation", json!({})), "ask: ");
    assert_eq!(before(&p, "mcp__gantry__gxt_verify", json!({})), "");

    let audit = tool_event(&p, "PreToolUse", "Bash", json!({"command": "gantry audit"})).to_string();
    send_raw(&p, "", "codex", &audit).says(r#""permissionDecision":"deny""#);
    send_raw(&p, "GANTRY_RUN=r", "claude", &audit).says(r#""permissionDecision":"deny""#);
}

#[test]
fn a_file_that_leaves_the_scope_is_reported_once() {
    let p = Project::stamped();
    let after = || send(&p, "claude", &tool_event(&p, "PostToolUse", "Bash", json!({"command": "make"})));
    p.write("the-persons-notes.md", "");
    send(&p, "claude", &event(&p, "UserPromptSubmit"));
    p.write("src/ui/a.ts", "");
    assert_eq!(after(), Value::Null);

    p.write("src/core/a.ts", "");
    let reply = after();
    assert_has(&reply["hookSpecificOutput"]["additionalContext"], "src/core/a.ts was added");
    assert!(!reply.to_string().contains("git rm"), "{reply}");
    p.write("src/core/a.ts", "more");
    assert_eq!(after(), Value::Null);

    p.sh("rm src/core/a.ts");
    assert_eq!(after(), Value::Null);
    p.write("src/core/a.ts", "");
    assert_has(after(), "src/core/a.ts");
    assert!(!p.sh("git status --porcelain").contains(".gitagent"));
}
