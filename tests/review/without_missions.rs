//! Verify where Gantry is not set up, where it is set up without missions, and on a change that needs none.

use serde_json::json;

use super::*;
use crate::support::runs::*;

fn cheat(p: &Project) {
    write_all(p, CHEAT);
    p.commit(AGENT, "Change the fee");
}

#[test]
fn with_no_set_up_verify_says_what_it_took_and_adds_no_file() {
    let p = project(SHOP);
    p.run("gantry verify").exits(0).says("nothing to judge");
    assert_eq!(p.gate_runs(), 0);
    p.write("notes.md", "A note.\n");
    let ran = p.run("gantry verify").exits(0).says("base: main").says("no mission was checked");
    ran.says("gate: make test (found from the base's files)").says("✓ gate  ✓ review");
    cheat(&p);
    let verdict = p.verify("").fails("TESTS_DISARMED").says("a person approves it with `gantry audit`");
    assert_eq!(
        [&verdict.json["governed"], &verdict.json["standing_gates"]],
        [&json!(false), &json!(["make test"])]
    );
    for format in ["text", "sarif", "junit", "github", "gitlab", "markdown", "html"] {
        p.run(&format!("gantry verify --format {format}")).exits(1).says("GXT_TESTS_DISARMED");
    }
    assert_eq!(p.sh("git status --porcelain --ignored"), "");
    let hint = verdict.findings("error")[0]["resolution_hint"].as_str().unwrap().to_owned();
    assert!(p.exists(hint.rsplit_once("output is in ").unwrap().1), "{hint}");
}

#[test]
fn the_gate_is_the_bases_or_the_one_that_is_given() {
    let p = project(&[("fee.sh", "echo 5\n")]);
    p.write("Makefile", "test:\n\ttrue\n");
    p.verify("").passes_as("no_mission").check("gate", "skipped").says("no test was run");
    p.verify("--gate-command false").fails("GATE_FAILED");
    p.verify("--gate-command true").passes_as("no_mission").check("gate", "passed");
    p.run("gantry verify --gate-command ' '").exits(2).says("give the command");
    let p = Project::finished();
    p.verify("--gate-command false").passes().says("--gate-command was not run");
}

#[test]
fn a_gate_that_was_found_and_never_worked_is_not_blamed_on_the_change() {
    let with_gate = |recipe: &str| {
        let p = project(&[("package.json", r#"{"scripts": {"test": "sh gate.sh"}}"#), ("gate.sh", recipe)]);
        p.script("../bin/npm", "#!/bin/sh\nsh gate.sh\n");
        p.write("broken", "\n");
        Verdict::new(p.run("PATH=~/bin:$PATH gantry verify --json"))
    };
    with_gate("no-such-runner\n").cannot_judge("TESTS_NOT_COMPARED").says("needs a program that is missing");
    with_gate("false\n").fails("GATE_FAILED").says("it fails at the base too");
    assert!(
        !with_gate("test ! -e broken\n").fails("GATE_FAILED").json.to_string().contains("at the base too")
    );
}

#[test]
#[ignore = "needs pytest"]
fn pythons_caches_stay_out_of_a_project_that_is_not_set_up() {
    let p = project(&[("pytest.ini", "[pytest]\n"), ("test_a.py", "def test_a():\n    assert len('a')\n")]);
    p.write("notes.md", "A note.\n");
    p.verify("--gate-command pytest").passes_as("no_mission");
    assert_eq!(p.sh("git status --porcelain"), "?? notes.md");
}

#[test]
fn whatever_relies_on_missions_still_refuses_a_repository_with_no_set_up() {
    let p = project(SHOP);
    for flags in ["--mission MSN-0001", "--changed-missions", "--ci --head HEAD", "--pre-push", "--record"] {
        p.verify(flags).cannot_judge("NOT_GOVERNED");
    }
    p.run("GANTRY_MISSION=MSN-0001 gantry verify").exits(2).says("GXT_NOT_GOVERNED");
}

#[test]
fn a_plain_verify_in_a_job_judges_the_branch() {
    let p = project(SHOP);
    p.publish();
    cheat(&p);
    let job = "GITLAB_CI=true CI=true CI_DEFAULT_BRANCH=main CI_PIPELINE_SOURCE=push CI_COMMIT_BRANCH=work";
    p.run(&format!("{job} gantry verify")).exits(1).says("GXT_TESTS_DISARMED");
}

#[test]
fn on_a_main_with_no_remote_only_what_is_not_committed_is_judged() {
    let p = project(SHOP);
    p.sh("git switch -q main");
    write_all(&p, CHEAT);
    p.verify("").fails("TESTS_DISARMED");
    p.commit(AGENT, "Change the fee");
    p.verify("").passes_as("no_mission").says("`--base <rev>` takes in commits");
    p.verify("--base HEAD~").fails("TESTS_DISARMED");
}

#[test]
fn with_no_set_up_an_audit_counts_only_for_whoever_gave_it() {
    let p = project(SHOP);
    cheat(&p);
    p.run("gantry audit --yes").exits(0).says("Audited the change");
    p.verify("").passes_as("no_mission");
    p.sh("git config user.email other@example.com");
    p.verify("").fails("TESTS_DISARMED");
}

fn without_missions() -> Project {
    let p = project(SHOP);
    p.sh("git switch -q main");
    p.run("gantry init --no-missions --yes --ci github").exits(0).says("pre-push");
    p.sh("git add -A && git commit -qm 'Adopt Gantry'");
    p
}

#[test]
fn init_without_missions_guards_main_until_a_planner_audits() {
    let p = without_missions();
    assert!(p.exists(".github/workflows/gantry.yml") && !p.exists("EXECUTOR_LOG.md"));
    p.publish();
    p.sh("git switch -qC work");
    p.write("fee.sh", "echo 6\n");
    p.verify("").fails("GATE_FAILED");
    cheat(&p);
    p.verify("--ci --head HEAD")
        .fails("TESTS_DISARMED")
        .says("ask a Planner to approve it with `gantry audit`");
    p.run("git push -q origin work")
        .exits(0)
        .says("the change may be handed off")
        .says("warning[GXT_TESTS_DISARMED]");
    p.run("git push -q origin work:main").exits(1).says("GXT_TESTS_DISARMED");

    p.run("git -c user.email=agent@example.com -c alias.audit='!gantry audit --yes' audit")
        .exits(2)
        .says("only a Planner");
    p.run("gantry audit --yes").exits(0).says("to approve the work is to overrule 1 error");
    p.run("git commit -q --amend --allow-empty --no-edit --author 'A <agent@example.com>'").exits(0);
    p.verify("").fails("TESTS_DISARMED");
    p.sh("gantry audit --yes");
    p.run("gantry verify").exits(0).says("audited by planner@example.com");
    p.append("fee.sh", "# More.\n");
    p.verify("").fails("TESTS_DISARMED");
    p.sh("git checkout -q fee.sh");

    p.sh("git switch -q main && echo >> README.md && git commit -qam Docs && git push -q origin main");
    p.sh("git switch -q work && git rebase -q main && git push -q origin work:main");
}

#[test]
fn on_a_main_with_no_remote_an_audit_settles_the_work_before_it() {
    let p = without_missions();
    cheat(&p);
    p.verify("").fails("TESTS_DISARMED");
    p.sh("gantry audit --yes");
    p.write("notes.md", "A note.\n");
    p.verify("").passes_as("no_mission").says("since the last audit");
}

#[test]
fn a_branch_cannot_choose_its_own_gate() {
    let p = without_missions();
    p.sh("git switch -qC work");
    p.replace(CONFIG, "make test", "true");
    cheat(&p);
    p.verify("").fails("LAW_TAMPERED");
    Project::governed().run("gantry init --no-missions").exits(2).says("set up for missions already");
}

#[test]
fn a_change_that_needs_no_mission_runs_the_gate_only_if_it_touches_test_files() {
    let p = project(SHOP);
    p.sh("git switch -q main && gantry init --yes --skill app=app && git add -A && git commit -qm Adopt && git switch -qC work");
    p.write("notes.md", &token());
    p.verify("").fails("SECRET_ADDED");
    p.write("notes.md", "A note.\n");
    p.verify("").passes_as("no_mission");
    assert_eq!(p.gate_runs(), 0);
    cheat(&p);
    p.verify("").fails("TESTS_DISARMED");
    p.sh("gantry audit --yes");
    p.verify("").passes_as("no_mission");
}

#[test]
fn an_audit_clears_a_secret_under_a_mission_and_a_push_does_not() {
    let p = Project::stamped();
    p.write("src/ui/a.ts", &format!("export const a = '{}';\n", token()));
    p.verify("--pre-push").fails("SECRET_ADDED");
    p.record();
    let ran = p.run("gantry audit --yes").exits(0).says("GXT_SECRET_ADDED");
    assert!(!ran.stdout.contains(&token()));
    p.verify("").passes();
}

fn commit_a_token_and_remove_it(p: &Project, path: &str) {
    p.write(path, &token());
    p.commit(AGENT, "Add a key");
    p.sh(&format!("git rm -q {path}"));
    p.commit(AGENT, "Remove the key");
}

#[test]
fn a_secret_in_an_earlier_commit_is_refused_until_it_is_rewritten_or_pushed() {
    let p = project(&[("a.txt", "a\n")]);
    p.sh("git switch -q main");
    p.publish();
    p.sh("git switch -q work");
    commit_a_token_and_remove_it(&p, "tests/key.txt");
    p.verify("").passes_as("no_mission");
    p.write("a.txt", "b\n");
    commit_a_token_and_remove_it(&p, "key.txt");
    let verdict = p.verify("").fails("SECRET_COMMITTED");
    assert!(!verdict.json.to_string().contains(&token()));
    let hint = Vec::from_iter(verdict.findings("error")[0]["resolution_hint"].as_str().unwrap().split('`'));
    p.sh(&format!("{} && {} -m Work", hint[1], hint[3]));
    p.verify("").passes_as("no_mission");

    commit_a_token_and_remove_it(&p, "key.txt");
    p.sh("git push -q --no-verify origin work");
    p.verify("").passes_as("no_mission").warns("SECRET_COMMITTED");
}

#[test]
fn an_audit_clears_only_the_secrets_of_the_commits_below_it() {
    let p = Project::governed();
    p.publish();
    let p = p.start("");
    p.work();
    commit_a_token_and_remove_it(&p, "src/ui/key.ts");
    p.sh("gantry hook install");
    p.run("git push -q origin HEAD:refs/heads/shared").exits(1).says("GXT_SECRET_COMMITTED");
    p.run("gantry audit --yes").exits(0).says("GXT_SECRET_COMMITTED");
    p.verify("").passes();
    commit_a_token_and_remove_it(&p, "src/ui/key.ts");
    p.verify("").fails("SECRET_COMMITTED");
}

#[test]
fn a_secret_that_is_pasted_into_the_log_is_refused() {
    let p = Project::finished();
    p.append("EXECUTOR_LOG.md", "\nI called the API.\n");
    p.verify("").passes();
    p.append("EXECUTOR_LOG.md", &token());
    let verdict = p.verify("").fails("SECRET_ADDED");
    assert!(!verdict.json.to_string().contains(&token()));
}

#[test]
fn a_mission_with_no_work_is_pointed_out_and_a_run_does_not_land_it() {
    let p = Project::stamped();
    p.verify("--pre-push").passes_as("legislated");
    p.record();
    p.verify("").passes().warns("NO_WORK");

    let p = Project::stamped();
    p.agent(&format!("execute:*) ;; {COOPERATIVE}"));
    let before = p.sh("git rev-parse HEAD");
    p.run("gantry --pattern mission --mission MSN-0001 --harness-command 'sh ~/agent.sh'")
        .exits(1)
        .says("GXT_NO_WORK");
    assert_eq!(p.sh("git rev-parse HEAD"), before);
}

#[test]
fn a_run_with_no_set_up_does_not_land_a_secret() {
    let p = Project::ungoverned("");
    p.agent(&format!("*) echo {} > notes.md ;;", token()));
    p.run("gantry --pattern until 'test -f notes.md' --harness-command 'sh ~/agent.sh'")
        .exits(130)
        .says("GXT_SECRET_ADDED");
    assert!(!p.exists("notes.md"));
}

#[test]
fn an_agents_hooks_work_with_no_set_up_once_the_project_has_them() {
    let p = project(SHOP);
    p.sh("git switch -q main");
    let send = |name: &str| {
        let event = json!({"hook_event_name": name, "session_id": "s", "cwd": p.root});
        p.sh(&format!("echo '{event}' | gantry hook agent claude"))
    };
    assert_eq!(send("SessionStart"), "");
    p.run("gantry hook install --agent claude").exits(0).says("standing checks");
    p.write("mine.bak", "The person's own.\n");
    assert!(send("SessionStart").contains("A test can be wrong"));
    send("UserPromptSubmit");
    // There is no remote, so nothing but the start of the turn shows what the agent has committed.
    write_all(&p, CHEAT);
    p.sh("git commit -qam 'Change the fee'");
    assert!(send("Stop").contains("GXT_TESTS_DISARMED"));
    p.sh("git checkout -q HEAD~ fee.sh tests && cp fee.sh fee.sh.orig");
    let reply = send("Stop");
    assert!(reply.contains("fee.sh.orig") && !reply.contains("mine.bak"), "{reply}");
    p.sh("rm fee.sh.orig");
    assert_eq!(send("Stop"), "");
    // Only the person is told to rewrite commits, so the agent is not sent back.
    commit_a_token_and_remove_it(&p, "key.txt");
    p.write("notes.md", "A note.\n");
    let reply = send("Stop");
    assert!(reply.contains("git reset --soft") && !reply.contains("block"), "{reply}");
    assert!(!p.exists(".gitagent"));
}
