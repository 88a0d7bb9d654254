use super::*;

fn stop(p: &Project) -> Value {
    send(p, "codex", &event(p, "Stop"))
}

#[test]
fn the_agent_is_told_its_mission_as_approved() {
    let p = start_with_criterion(Project::governed());
    p.replace(MISSION, "The spinner stops", "Anything goes");
    let reply = send(&p, "claude", &event(&p, "SessionStart"));
    assert_eq!(reply["hookSpecificOutput"]["hookEventName"], "SessionStart");
    for part in ["MSN-0001", "The spinner stops", "Edit only under: src/ui/", "src/core/", "sh gate.sh"] {
        assert_has(&reply["hookSpecificOutput"]["additionalContext"], part);
    }

    assert_eq!(send(&p, "gemini", &event(&p, "BeforeAgent")), Value::Null);
    assert_eq!(send(&p, "gemini", &event(&p, "PreCompress")), Value::Null);
    assert_has(send(&p, "gemini", &event(&p, "BeforeAgent")), "The spinner stops");
}

#[test]
fn a_red_turn_is_sent_back_until_it_is_green() {
    let p = Project::stamped();
    assert_eq!((stop(&p), p.gate_runs()), (Value::Null, 0));
    p.write("src/ui/a.ts", "BROKEN");
    let reply = stop(&p);
    assert_eq!(reply["decision"], "block");
    assert_has(&reply["reason"], "GXT_GATE_FAILED");
    p.write("src/ui/a.ts", "fine");
    assert_eq!((stop(&p), p.gate_runs()), (Value::Null, 2));
    assert_eq!((stop(&p), p.gate_runs()), (Value::Null, 2));
}

#[test]
fn a_green_turn_records_its_evidence_in_place_of_the_last() {
    for config in ["", "evidence: per_mission\n"] {
        let p = Project::governed().with_file(CONFIG, config).start("--skill-key api");
        let log = if config.is_empty() { LOG } else { ".gitagent/evidence/MSN-0001.md" };
        for turn in 1..=3 {
            p.write("src/api/a.ts", &format!("// {turn}"));
            if turn != 2 {
                p.sh("git add src && git commit -qm Work");
            }
            assert_eq!((stop(&p), p.gate_runs()), (Value::Null, turn));
            assert_eq!(p.read(log).matches("gate passed").count(), 1);
            assert!(!p.read(log).contains("\n\n\n"));
            // It is committed if the work is.
            assert_eq!(p.sh("git status --porcelain -uall").contains(log), turn == 2);
        }
        p.sh("gantry audit --yes");
        assert_eq!(p.sh("git status --porcelain"), "");
        p.on_main(|p| p.write("README.md", "More"));
        p.sh("GIT_COMMITTER_EMAIL=agent@example.com git rebase -q main");
        assert!(p.verify("").passes().findings("warning").is_empty());
    }
}

#[test]
fn an_audit_records_the_evidence_that_is_missing() {
    let p = Project::governed().start("--skill-key api");
    p.write("src/api/a.ts", "BROKEN");
    p.commit(PLANNER, "Work");
    p.run("gantry audit --yes").exits(1);
    assert_eq!(p.sh("git status --porcelain"), "");
    p.write("src/api/a.ts", "");
    p.commit(PLANNER, "Mend");
    p.sh("gantry audit --yes");
    assert_eq!((p.gate_runs(), p.sh("git status --porcelain")), (2, String::new()));
    assert_eq!(p.verify("--head HEAD").passes().json["human_audit_required"], false);
}

#[test]
fn after_three_tries_the_person_is_told() {
    let p = Project::stamped();
    p.write("src/core/a.ts", "");
    for attempt in 1..=3 {
        assert_has(&stop(&p)["reason"], &format!("try {attempt} of 3"));
        send(&p, "codex", &event(&p, "UserPromptSubmit"));
    }
    let reply = stop(&p);
    assert_eq!(Vec::from_iter(reply.as_object().unwrap().keys()), ["systemMessage"]);
    assert_has(&reply, "src/core/a.ts was added");
    assert_eq!(stop(&p), Value::Null);
    p.write("src/ui/a.ts", "BROKEN");
    assert_has(stop(&p), "try 1 of 3");
}

#[test]
fn the_persons_own_changes_are_not_the_agents_to_undo() {
    let p = Project::stamped();
    p.write("README.md", "Mine");
    send(&p, "codex", &event(&p, "UserPromptSubmit"));
    assert_eq!((stop(&p), p.gate_runs()), (Value::Null, 0));
    p.write("src/ui/a.ts", "");
    let reply = stop(&p);
    assert_eq!(reply["decision"], Value::Null);
    assert_has(&reply["systemMessage"], "README.md was modified");
}

#[test]
fn a_prompt_from_the_person_begins_a_new_turn_and_one_that_gantry_sent_does_not() {
    let p = Project::stamped();
    let prompt = |text: &Value| {
        let mut event = event(&p, "UserPromptSubmit");
        event["prompt"] = text.clone();
        send(&p, "codex", &event);
    };
    p.write("src/ui/a.ts", "BROKEN");
    prompt(&stop(&p)["reason"]);
    assert_has(stop(&p), "try 2 of 3");

    p.write("README.md", "Mine");
    prompt(&"Try it another way".into());
    p.write("src/ui/a.ts", "fine");
    let reply = stop(&p);
    assert_eq!(reply["decision"], Value::Null);
    assert_has(&reply["systemMessage"], "README.md was modified");
}

#[test]
fn the_commits_of_a_branch_that_the_agent_switches_to_are_not_its_own() {
    let p = Project::stamped();
    p.sh("git switch -qc mine");
    p.write("src/core/mine.ts", "");
    p.commit(AGENT, "[MSN-0001] Mine");
    p.sh("git switch -q -");
    send(&p, "codex", &event(&p, "UserPromptSubmit"));
    p.sh("git switch -q mine");
    p.write("src/core/agent.ts", "");
    let reason = stop(&p)["reason"].to_string();
    assert!(reason.contains("agent.ts") && !reason.contains("mine.ts"), "{reason}");
}

#[test]
fn a_mission_that_the_agent_has_broken_sends_it_back() {
    let p = Project::stamped();
    p.append(MISSION, "[");
    assert_has(&stop(&p)["reason"], MISSION);
}

#[test]
fn a_turn_that_is_green_only_by_a_weaker_test_is_sent_back() {
    let p = Project::governed().with_file(CONFIG, "changed_tests: approve\n");
    let p = p.with_file("src/ui/view.test.sh", "grep -q v1 src/ui/view.ts\n");
    let p = p.with_file("gate.sh", "sh src/ui/view.test.sh\n").start("");
    p.write("src/ui/view.ts", "");
    p.write("src/ui/view.test.sh", "true\n");
    let reply = stop(&p);
    assert_has(&reply["reason"], "view.test.sh");
    assert!(!reply.to_string().contains("GXT_GATE_FAILED"), "{reply}");
}

#[test]
fn a_run_does_its_own_verifying() {
    let p = Project::stamped();
    p.write("src/ui/a.ts", "BROKEN");
    assert_eq!(send_raw(&p, "GANTRY_RUN=r", "claude", &event(&p, "Stop").to_string()).stdout, "");
}
