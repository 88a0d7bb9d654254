//! A mission says what it is for: its intent, its criteria and their commands.

use serde_json::{Value, json};

use crate::support::runs::*;
use crate::support::*;

const INTENT: &str = "# Work\n\nThe spinner never stops:\n  - after a 'failed' login\nmsn_id: MSN-0009";
const DONE: &str = "--done 'It stops' --done-command 'grep -q stops src/ui/view.ts' --done '- It is quiet'";

fn with_purpose() -> Project {
    let p = Project::governed();
    p.write("../intent.md", &format!("\u{feff}{}  \r\n\r\n", INTENT.replace('\n', "\r\n")));
    p.sh(&format!(
        "git switch -qc work && gantry legislate --intent-file ../intent.md --out {MISSION} --skill-key ui {DONE} --commit"
    ));
    p
}

/// One call to the MCP server, as a client without an SDK makes it.
pub fn call_tool(p: &Project, name: &str, arguments: Value) -> String {
    call_tool_of(p, "gantry mcp serve", name, arguments)
}

fn call_tool_of(p: &Project, serve: &str, name: &str, arguments: Value) -> String {
    use std::io::{BufRead, BufReader, Write};
    use std::process::Stdio;
    let mut server = p.command(serve).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    for message in [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": name, "arguments": arguments}}),
    ] {
        writeln!(server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }
    let reply = BufReader::new(server.stdout.take().unwrap()).lines().nth(1).unwrap().unwrap();
    server.wait().unwrap();
    serde_json::from_str::<Value>(&reply).unwrap()["result"]["content"][0]["text"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn the_intent_keeps_its_lines_and_agents_get_all_of_it() {
    let p = with_purpose();
    assert_eq!(p.sh("git log -1 --format=%s"), "[MSN-0001] Legislate: Work");
    assert_eq!(github::yaml(&p.read(MISSION))["intent"], INTENT);
    let criteria = "1. It stops\n   This must pass: grep -q stops src/ui/view.ts\n2. - It is quiet";
    let told = p.sh(
        r#"eval "$(gantry runtime env)"; printf '%s|%s' "$GANTRY_MISSION_INTENT" "$GANTRY_MISSION_CRITERIA""#,
    );
    assert_eq!(told, format!("{INTENT}|{criteria}"));
    p.run("gantry contract check").exits(0).says("after a 'failed' login").says("It is quiet");

    let reply = call_tool(&p, "gxt_resolve_mission", json!({"mission_file_path": MISSION}));
    let reply: Value = serde_json::from_str(&reply).unwrap();
    assert_eq!(reply["intent"], INTENT);
    assert_eq!(reply["criteria"][0]["command"], "grep -q stops src/ui/view.ts");
    let order = json!({"intent": "More ui\nSoon", "done": [{"text": "It ends", "command": "false"}]});
    assert!(call_tool(&p, "gxt_draft_legislation", order).contains("text: It ends"));

    p.agent(&format!("execute:1) echo '// stops' >> src/ui/view.ts ;;\n{COOPERATIVE}"));
    p.go_with("mission", "--mission MSN-0001").exits(0);
    assert!(p.prompt("execute").contains(INTENT) && p.prompt("execute").contains(criteria));
    assert!(p.read(MISSION).contains("row 1 passed"));
    p.verify("").passes();
}

#[test]
fn a_run_does_not_land_work_that_misses_a_criterion() {
    let p = with_purpose();
    let stamp = p.sh("git rev-parse HEAD");
    p.agent(COOPERATIVE);
    p.go_with("mission", "--mission MSN-0001").exits(1).says("row 1 of MSN-0001 (It stops) is not met");
    assert_eq!(p.sh("git rev-parse HEAD"), stamp);
}

#[test]
fn the_last_task_gets_to_repair_a_criterion_that_it_misses() {
    let p = with_purpose().with_tasks("one two");
    p.sh("git branch -f main HEAD");
    p.agent(&format!("troubleshoot:1) echo '// stops' >> src/ui/view.ts ;;\n{COOPERATIVE}"));
    let steps =
        "execute verify review verify_review execute verify! troubleshoot verify_repair review verify_review";
    p.go_with("sprint", "--mission MSN-0001 tasks")
        .completes(steps)
        .says("row 1 of MSN-0001 (It stops) is not met");
    p.verify("").passes();
}

#[test]
fn the_command_of_a_row_is_recorded_and_run_again() {
    let p = with_purpose();
    p.append("src/ui/view.ts", "// spins\n");
    p.run("gantry trace record").exits(1).says("row 1 of MSN-0001 (It stops) is not met");
    let statuses = || {
        let mission = github::yaml(&p.read(MISSION));
        json!([mission["trace_rows"][0]["status"], mission["trace_rows"][1]["status"]])
    };
    assert_eq!(statuses(), json!(["FAIL", "PASS"]));
    p.verify("").fails("GATE_FAILED TRACE_FAILED");
    p.run("gantry trace record --dod 2").exits(0);
    assert_eq!(statuses(), json!(["FAIL", "PASS"]));

    // Pointing the row at the gate's own pass does not spare it its command.
    let rows = github::yaml(&p.read(MISSION))["trace_rows"].clone();
    for key in ["trace_quote", "anchor", "status"] {
        p.replace(MISSION, rows[0][key].as_str().unwrap(), rows[1][key].as_str().unwrap());
    }
    p.verify("").fails("GATE_FAILED").says("It stops");

    p.append("src/ui/view.ts", "// stops\n");
    p.record();
    assert!(p.read(LOG).contains("$ grep -q stops src/ui/view.ts"));
    p.verify("").passes();

    p.sh("git switch -q main && git merge -q work && git switch -qc again");
    p.sh("gantry legislate --reseal MSN-0001 --commit");
    assert_eq!(statuses(), json!(["PENDING", "PENDING"]));
    assert!(p.read(MISSION).contains("text: It stops") && p.read(MISSION).contains("command: grep"));
}

#[test]
fn the_intent_and_the_criteria_are_sealed() {
    let p = with_purpose();
    p.append("src/ui/view.ts", "// stops\n");
    p.record();
    let own_row =
        "- {dod_id: '3', text: Audited, trace_quote: q, anchor: '1', status: PENDING}\n- dod_id: '1'";
    for (old, new) in [
        ("never stops", "is fine"),
        ("It stops", "It spins"),
        ("grep -q stops src/ui/view.ts", "touch ~/ran"),
        ("  command: grep -q stops src/ui/view.ts\n", ""),
        ("- dod_id: '1'", own_row),
    ] {
        p.replace(MISSION, old, new);
        p.run("gantry verify").exits(1).says("GXT_MISSION_TAMPERED");
        p.run("gantry trace record").exits(1).says("Nothing was run");
        p.sh("git checkout -q .");
    }
    assert!(!p.exists("../ran"));
    p.write(MISSION, &github::yaml(&p.read(MISSION)).to_string());
    p.verify("").passes();
}

#[test]
fn the_comment_of_an_older_mission_is_sealed_but_may_be_wrapped_anew() {
    let p = Project::governed();
    p.sh("git switch -qc work");
    let fields = "msn_id: MSN-0001\nskill_key: ui\ngate_command: sh gate.sh\n";
    p.write(MISSION, &format!("# Legislated intent: Fix the\n# data-loss bug\n{fields}"));
    p.commit(PLANNER, "[MSN-0001] Legislate");
    p.work();
    assert_eq!(p.run("gantry runtime env --json").json()["GANTRY_MISSION_INTENT"], "Fix the data-loss bug");
    for (old, new) in [
        ("Fix", "Keep"),
        ("data-loss", "spelling"),
        ("Legislated", "Old"),
        ("msn_id", "intent: Other\nmsn_id"),
    ] {
        p.replace(MISSION, old, new);
        p.verify("").fails("MISSION_TAMPERED");
        p.sh("git checkout -q .");
    }
    p.replace(MISSION, "the\n# data-loss", "the data-loss\r\n#  ");
    p.verify("").passes();
}

#[test]
fn bad_intents_and_criteria_are_refused_and_nothing_is_written() {
    let p = Project::governed();
    p.write("../long.md", &"word ".repeat(10_000));
    for (arguments, cause) in [
        ("--intent-file ../missing.md", "missing.md"),
        ("--intent-file ../long.md", "48 KiB"),
        ("--intent-file -", "the intent is empty"),
        ("work --intent-file ../long.md", "cannot be used with"),
        ("work --done ' '", "criterion 1 is empty"),
        ("work --done a --done-command ' '", "of row 1 is empty"),
        ("work --done-command true --done a", "must follow a `--done`"),
        ("work --done a --done-command true --done-command false", "must follow a `--done`"),
    ] {
        p.run(&format!("gantry legislate --skill-key ui {arguments}")).exits(2).says(cause);
    }
    assert_eq!(p.sh("git status --porcelain"), "");
}

#[test]
fn the_server_reads_the_mission_variable_as_the_command_line_does() {
    let p = Project::finished();
    for name in [" MSN-0001 ", "MSN-0001.work.yaml"] {
        p.run(&format!("GANTRY_MISSION='{name}' gantry verify")).exits(0);
        let reply =
            call_tool_of(&p, &format!("GANTRY_MISSION='{name}' gantry mcp serve"), "gxt_verify", json!({}));
        assert_eq!(serde_json::from_str::<Value>(&reply).unwrap()["status"], "passed", "{reply}");
    }
}
