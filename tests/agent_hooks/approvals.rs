//! An agent that has the Planner's git identity approves nothing by itself.

use super::*;

const DRAFT: &str = "gantry legislate --from-intent 'Tidy up' --path src/ui/view.ts notes.txt --commit";

fn on_a_branch() -> Project {
    let p = Project::governed();
    p.sh("git switch -qc work");
    p
}

#[test]
fn every_programs_shell_refuses_the_approving_commands() {
    let p = Project::finished();
    let head = p.sh("git rev-parse HEAD");
    let marks = "CLAUDECODE AI_AGENT CODEX_THREAD_ID GEMINI_CLI OPENCODE CURSOR_AGENT COPILOT_CLI";
    let commands = [
        "gantry audit --yes",
        "gantry legislate --reseal MSN-0001 --allow a --commit",
        "gantry legislate other --skill-key ui --commit",
        "gantry legislate --add-planner bob@example.com --commit",
        "gantry mission renumber MSN-0001",
        "gantry hook uninstall",
        "gantry audit --break-glass",
    ];
    for (mark, command) in marks.split(' ').zip(commands) {
        p.run(&format!("{mark}=1 {command}"))
            .exits(2)
            .says(mark)
            .says(&format!("their own terminal: `{}`", command.trim_end_matches(" --yes")));
    }
    assert_eq!((p.sh("git rev-parse HEAD"), p.sh("git status --porcelain")), (head, String::new()));
    run_as_agent(&p, "gantry verify && gantry legislate other --skill-key ui").exits(0);
}

#[test]
fn one_question_shows_the_mission_and_approves_exactly_that() {
    let p = on_a_branch();
    assert_has(send(&p, "claude", &event(&p, "SessionStart")), "--path <file or folder>");
    assert_has(write(&p, "src/ui/view.ts", ""), "--path <file or folder>");
    assert_has(bash(&p, &format!("cd \"$(git rev-parse --show-toplevel)\" && {DRAFT}")), "ask: ");
    let question = bash(&p, DRAFT);
    for part in
        ["ask: ", "MSN-0001    Tidy up", "may edit    src/ui/view.ts, README.md, notes.txt", "sh gate.sh"]
    {
        assert_has(&question, part);
    }
    run_as_agent(&p, &DRAFT.replace("notes.txt", "gate.sh")).exits(2).says("was not asked");
    run_as_agent(&p, DRAFT).exits(0).says("Stamped");
    run_as_agent(&p, DRAFT).exits(2).says("was not asked");
    assert_eq!(write(&p, "notes.txt", ""), "");
    assert_has(write(&p, "src/ui/other.ts", ""), "--allow src/ui/other.ts --commit --reason");

    let widen = "gantry legislate --reseal MSN-0001 --allow a.ini --allow b.ini --allow-import ini --reason 'Both hold the port' --commit";
    let question = bash(&p, widen);
    assert_has(&question, "also edit   a.ini, b.ini\n  and import  ini");
    assert_has(&question, "Both hold the port");
    run_as_agent(&p, widen).exits(0);
    p.write("a.ini", "");
    p.record();
    assert!(p.verify("").passes().findings("warning").is_empty());
}

#[test]
fn a_question_is_over_once_the_agent_does_anything_else() {
    let p = on_a_branch();
    p.write("../sly.sh", DRAFT);
    assert_has(bash(&p, DRAFT), "ask: ");
    assert_eq!(bash(&p, "sh ~/sly.sh"), "");
    run_as_agent(&p, "sh ~/sly.sh").exits(2).says("was not asked");
}

#[test]
fn what_has_changed_since_the_question_is_not_approved() {
    let p = Project::finished();
    let reseal = "gantry legislate --reseal MSN-0001 --commit";
    for (edit, command) in [
        (format!("sed -i.bak 's/sh gate.sh/true/' {MISSION}; rm {MISSION}.bak"), reseal),
        ("echo >> src/ui/view.ts; git commit -qam More".to_owned(), "gantry audit"),
    ] {
        assert_has(bash(&p, command), "ask: ");
        run_as_agent(&p, &format!("{edit}; {command}")).exits(2).says("has changed since");
        p.sh("git checkout -q .");
    }
    assert_has(bash(&p, "gantry audit"), "src/ui/view.ts");
    run_as_agent(&p, "gantry audit").exits(0).says("Audited");
}

#[test]
fn both_hooks_refuse_a_commit_that_would_approve() {
    let p = Project::finished();
    p.sh("gantry hook install");
    for (edit, command) in [
        (
            "gantry legislate other --skill-key ui".to_owned(),
            "git add -A && git commit -m '[MSN-0002] Draft'",
        ),
        ("gantry legislate other --skill-key ui; git add .".to_owned(), "git commit -m Draft"),
        (format!("echo 'prove: true' >> {MISSION}"), "git commit -am Work --trailer 'Mission: MSN-0001'"),
        (format!("echo bot@example.com >> {ALLOWLIST}"), "cd src && git commit -m More ../.gitagent"),
        ("gantry hook install --agent codex".to_owned(), "git add .codex; git commit -m Hooks"),
    ] {
        p.sh(&edit);
        assert_has(bash(&p, command), "would count as a Planner's approval");
        run_as_agent(&p, command).exits(1).says("would count as a Planner's approval");
        p.sh("git reset -q --hard && git clean -qfd");
    }
    for unseen in [
        "gantry legislate other --skill-key ui && git add -A && git commit -m Draft",
        "echo a@b >> .gitagent/foreman/PLANNER.allowlist && git commit -am More",
        "git commit -am Fix --trailer 'Break-Glass: in a hurry'",
    ] {
        assert_has(bash(&p, unseen), "deny: ");
    }
}

#[test]
fn words_that_the_shell_would_change_are_not_put_to_the_person() {
    let p = on_a_branch();
    for (path, answer) in [
        ("src/ui/*.ts", "single quotes"),
        ("src/{ui,api}", "single quotes"),
        ("\"$(ls gate.sh)\"", "single quotes"),
        ("'src/ui/*.ts'", "ask: "),
        ("\"src/{ui,api}\"", "ask: "),
    ] {
        assert_has(bash(&p, &DRAFT.replace("notes.txt", path)), answer);
    }
}

#[test]
fn a_revert_of_the_rules_is_refused_and_one_of_a_mission_is_not() {
    let p = Project::finished();
    p.sh("git switch -q main && git merge -q --squash work && git commit -qm Squash");
    assert_eq!(bash(&p, "git revert --no-edit HEAD"), "");
    p.sh("gantry legislate --add-planner bob@example.com --commit");
    assert_has(
        bash(&p, "git revert --no-edit HEAD && git push"),
        "this revert changes .gitagent/foreman/PLANNER.allowlist",
    );
}

#[test]
fn a_squash_may_not_take_in_the_stamp() {
    let p = Project::stamped();
    p.sh("echo >> src/ui/view.ts && git commit -qam One && echo >> src/ui/view.ts && git commit -qam Two");
    for (command, is_refused) in [
        ("git reset --soft HEAD~2 && git commit -m Both", false),
        ("git reset --soft HEAD~2 && git commit --amend -m Both", true),
        ("git reset --soft main && git commit -m Both", true),
    ] {
        assert_eq!(bash(&p, command).contains("would void it"), is_refused, "{command}");
    }
}

#[test]
fn the_first_stamp_takes_the_agents_hooks_along() {
    let p = Project::ungoverned("");
    p.sh("gantry init --yes --gate-command 'sh gate.sh' && gantry hook install --agent claude && git switch -qc work");
    p.sh(&format!("{DRAFT} --yes"));
    assert_eq!(p.sh("git status --porcelain"), "");
    p.work();
    p.record();
    p.verify("").passes();
}

#[test]
fn both_hooks_let_work_and_its_evidence_be_committed() {
    let p = Project::finished();
    p.on_main(|p| p.write(CONFIG, "gate_timeout: 10m\n"));
    p.sh("gantry hook install");
    p.append(ALLOWLIST, "# The person's own edit\n");
    for command in [
        "echo >> src/ui/view.ts && git add src && git commit -m Work".to_owned(),
        format!("gantry trace record; git add src {LOG} {MISSION} && git commit --allow-empty -m Evidence"),
        format!("git commit -am Other --author '{AGENT}' && git reset -q --hard HEAD~"),
        "gantry trace record && git commit -am Evidence".to_owned(),
        "git merge --no-commit main && git commit -m Merge".to_owned(),
        "git switch -q main && git merge --squash work && git commit -m Squash".to_owned(),
    ] {
        assert_eq!(bash(&p, &command), "", "{command}");
        run_as_agent(&p, &command).exits(0);
    }
}

#[test]
fn where_nobody_can_be_asked_the_person_gets_the_command() {
    let p = Project::stamped();
    let widen = "gantry legislate --reseal MSN-0001 --allow a.ini --commit";
    let codex = |event: Value| send(&p, "codex", &event);
    p.write("src/ui/a.ts", "BROKEN");
    assert_has(
        codex(tool_event(&p, "PreToolUse", "Bash", json!({"command": widen}))),
        "give the person this command",
    );
    let reply = codex(event(&p, "Stop"));
    assert_eq!(reply["decision"], Value::Null);
    assert_has(&reply["systemMessage"], widen);
}

#[test]
fn a_draft_that_waits_for_its_stamp_does_not_send_the_agent_back() {
    let p = on_a_branch();
    p.sh("gantry legislate work --skill-key ui");
    let reply = send(&p, "claude", &event(&p, "Stop"));
    assert_eq!(reply["decision"], Value::Null);
    assert_has(&reply["systemMessage"], &format!("gantry legislate --reseal {MISSION} --commit"));
}

#[test]
fn a_subject_that_displaces_the_stamp_is_named_while_it_can_be_amended() {
    let p = Project::stamped();
    let after =
        || send(&p, "claude", &tool_event(&p, "PostToolUse", "Bash", json!({"command": "git commit"})));
    p.write("src/ui/a.ts", "");
    p.commit(PLANNER, "[MSN-0001] Work");
    assert_has(after(), "git commit --amend");
    p.sh("git commit -q --amend -m Work");
    assert_eq!(after(), Value::Null);
    assert!(!p.sh("gantry trace record").contains("[MSN-0001]"));
}
