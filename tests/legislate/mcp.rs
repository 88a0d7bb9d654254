//! The MCP server, driven by the official client.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::*;

#[test]
#[ignore = "needs node, and the MCP SDK in NODE_PATH"]
fn a_mission_goes_from_intent_to_verdict_and_nothing_is_written_before_approval() {
    let p = Project::governed();
    p.sh("git switch -qc work");
    let mut client =
        p.command(&p.node_script("mcp-client")).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut replies = BufReader::new(client.stdout.take().unwrap())
        .lines()
        .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    assert_eq!(replies.next().unwrap().as_array().unwrap().len(), 9);
    let mut call = |name: &str, input: &Value| {
        writeln!(client.stdin.as_ref().unwrap(), "{}", json!([format!("gxt_{name}"), input])).unwrap();
        replies.next().unwrap()
    };
    let none = &json!({});

    let mut order = json!({"intent": "work", "skill_key": "api", "gate_command": "sh ./gate.sh"});
    order["contract"] = call("propose_contract", &order)["contract"].clone();
    let question = call("interrogate", &order)["next_question"].clone();
    assert_eq!(call("draft_legislation", &order)["error"]["code"], "GXT_INTERROGATION_REQUIRED");
    order["interrogation"] =
        json!([{"finding_id": question["finding_id"], "operator_answer": "It is the same script"}]);
    assert_eq!(call("interrogate", &order)["status"], "clear");
    order["title"] = order.as_object_mut().unwrap().remove("intent").unwrap();
    let (draft, twin) = (call("draft_legislation", &order), call("draft_legislation", &order));
    assert_eq!(
        (&draft["status"], p.sh("git status --porcelain")),
        (&"awaiting_human_approval".into(), String::new())
    );

    let written = call("execute_legislation", &draft);
    assert_eq!(written["mission_file_path"], MISSION);
    for spent in [&draft, &twin] {
        assert_eq!(call("execute_legislation", spent)["status"], "error");
    }
    assert_eq!(call("check_signature", &written)["status"], "signature_missing");
    p.sh(written["suggested_human_action"].as_str().unwrap());
    assert_eq!(call("check_signature", &written)["status"], "signature_valid");

    assert_eq!(call("resolve_mission", none)["status"], "unpinned");
    assert_eq!(call("pin_mission", &json!({"mission_file_path": "../outside.yaml"}))["status"], "error");
    assert_eq!(call("pin_mission", &written)["status"], "pinned");
    assert_eq!(call("runtime_env", none)["env"]["GANTRY_TMVC_ROOTS"], "src/api/");
    assert_eq!(call("verify", &json!({"pre_push": true}))["phase"], "pre_push_stub");
    p.append("src/api/server.ts", "// more\n");
    assert_eq!(call("verify", none)["error_code"], "GXT_TRACE_PENDING");
    p.record();
    assert_eq!(call("verify", none)["phase"], "full");
    assert!(client.wait().unwrap().success());
}

#[test]
fn a_long_gate_reports_progress_holds_up_no_other_call_and_ends_when_cancelled() {
    let p = Project::governed()
        .with_file("gate.sh", "[ ! -e ~/slow ] || { echo $$ > ~/gate; exec sleep 600; }\n");
    let p = p.start("");
    p.work();
    p.write("../slow", "");
    let mut server =
        p.command("exec gantry mcp serve").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut messages = BufReader::new(server.stdout.take().unwrap())
        .lines()
        .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let send = |id: Option<u64>, method: &str, params: Value| {
        let mut message = json!({"jsonrpc": "2.0", "method": method, "params": params});
        if let Some(id) = id {
            message["id"] = id.into();
        }
        writeln!(server.stdin.as_ref().unwrap(), "{message}").unwrap();
    };
    let mut next = |key: &str, value: Value| messages.find(|message| message[key] == value).unwrap();
    let client = json!({"name": "test", "version": "1"});
    send(
        Some(1),
        "initialize",
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
    );
    next("id", 1.into());
    send(None, "notifications/initialized", json!({}));

    send(Some(2), "tools/call", json!({"name": "gxt_verify", "_meta": {"progressToken": "mine"}}));
    p.wait_for_pid("gate");
    assert_eq!(next("method", "notifications/progress".into())["params"]["progressToken"], "mine");
    send(Some(3), "tools/call", json!({"name": "gxt_resolve_mission"}));
    assert_eq!(next("id", 3.into())["result"]["isError"], false);
    send(None, "notifications/cancelled", json!({"requestId": 2}));
    p.assert_ended("gate");

    send(Some(4), "tools/call", json!({"name": "gxt_nothing"}));
    assert_eq!(next("id", 4.into())["error"]["code"], -32602);
    p.sh("rm ~/slow");
    send(Some(5), "tools/call", json!({"name": "gxt_verify"}));
    assert!(next("id", 5.into()).to_string().contains(r#"\"phase\":\"full\""#));

    // The client goes away in the middle of a gate.
    p.sh("rm ~/gate && touch ~/slow");
    send(Some(6), "tools/call", json!({"name": "gxt_verify"}));
    p.wait_for_pid("gate");
    assert!(server.wait().unwrap().success());
    p.assert_ended("gate");
}
