//! An emergency lands without a mission, and is listed until a Planner has audited it.

use crate::support::*;

const ON_CALL: &str = "oncall@example.com";
const AGENT_EMAIL: &str = "agent@example.com";
const LISTED: &str = "break_glass: [On Call <OnCall@example.com>]\n";
const NOT_FOR_AGENTS: &str = "`gantry audit --break-glass`, which an agent must not run";
const FIX: &str = "echo // >> src/core/db.ts";
const COMMIT: &str = "git add -A && git commit -qm 'fix: the site' -m 'Break-Glass: the site is down'";

fn on_a_branch(p: Project) -> Project {
    p.publish();
    p.sh("git switch -qc hotfix");
    p
}

fn waiting(p: &Project) -> Vec<String> {
    let listed = p.run("gantry mission list --json").exits(0).json();
    listed["break_glass"]
        .as_array()
        .unwrap()
        .iter()
        .map(|one| one["reason"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn it_lands_loudly_and_is_listed_until_a_planner_audits_it() {
    let p = on_a_branch(Project::governed().with_config(LISTED));
    p.sh_as(ON_CALL, &format!("{FIX} && {COMMIT}"));
    p.verify("").passes_as("break_glass").warns("BREAK_GLASS").says("the site is down").says(NOT_FOR_AGENTS);
    p.sh("gantry hook install && git switch -q main");
    p.sh_as(ON_CALL, "git merge -q --squash hotfix && git commit -q --no-edit");
    p.run("git push").exits(0).says("GXT_BREAK_GLASS");
    p.sh_as(ON_CALL, &format!("{FIX} && {} && git push -q", COMMIT.replace("is down", "is still down")));

    p.sh("git switch -q --detach main~2");
    assert_eq!(waiting(&p), ["the site is down", "the site is still down"]);
    p.run("gantry mission list").says("<oncall@example.com>: the site is down").says(NOT_FOR_AGENTS);
    p.run("gantry doctor").exits(0).says("an unaudited break-glass commit").says(NOT_FOR_AGENTS);

    p.sh("git switch -qc audit main");
    p.run(&format!("GIT_AUTHOR_EMAIL={ON_CALL} gantry audit --break-glass --yes"))
        .exits(2)
        .says("only a Planner");
    p.run("gantry audit --break-glass main~2 --yes").exits(2).says("no break-glass commit");
    p.run("gantry audit --break-glass main~ --yes").exits(0).says("+//");
    assert_eq!(waiting(&p), ["the site is still down"]);
    p.sh_as(AGENT_EMAIL, "git commit -q --amend --allow-empty --no-edit --reset-author");
    assert_eq!(waiting(&p).len(), 2);

    p.sh("gantry audit --yes && git switch -q main && git commit -q --allow-empty -m Squashed -m \"$(git log -1 audit)\"");
    p.sh("git push -q");
    assert_eq!(waiting(&p), [""; 0]);
    assert!(!p.run("gantry doctor").stdout.contains("break-glass"));
    p.run("gantry audit --break-glass").exits(0).says("No break-glass commit");
}

#[test]
fn it_needs_a_listed_author_a_reason_and_no_unlisted_committer() {
    let p = on_a_branch(Project::governed().with_config(LISTED));
    let fix = format!("{FIX} && {COMMIT}");
    let edit = "echo other > other && cat other >> src/core/db.ts && rm other";
    for (on_call, agent, why) in [
        ("true".to_owned(), fix.clone(), "does not list its author"),
        (fix.replace("the site is down", ""), "true".to_owned(), "gives no reason"),
        (fix.clone(), format!("{edit} && git commit -qa --amend --no-edit"), "amended, rebased or copied it"),
        (fix.clone(), format!("{edit} && git commit -qam More"), "src/core/db.ts"),
        (fix.clone(), edit.to_owned(), "src/core/db.ts"),
        (fix.clone(), "echo >> src/ui/view.ts && git commit -qam More".to_owned(), "src/ui/view.ts"),
        (format!("{edit} && git commit -qam First && {fix}"), "true".to_owned(), "src/core/db.ts"),
    ] {
        p.sh("git reset -q --hard main");
        p.sh_as(ON_CALL, &on_call);
        p.sh_as(AGENT_EMAIL, &agent);
        p.verify("").fails("MISSION_REQUIRED").says(why);
    }
}

#[test]
fn it_outlives_a_merge_of_the_base_and_may_sit_beside_a_mission() {
    let p = Project::governed().with_config(LISTED).start("--skill-key api");
    p.append("src/api/server.ts", "// more\n");
    p.record();
    for number in [1, 11] {
        p.replace("src/ui/view.ts", &format!("v{number} = {number}"), &format!("v{number} = 0"));
        p.sh_as(ON_CALL, COMMIT);
    }
    p.on_main(|p| p.replace("src/ui/view.ts", "v6 = 6", "v6 = 0"));
    p.sh_as(AGENT_EMAIL, "git merge -q --no-edit main");
    p.verify("").passes().warns("BREAK_GLASS");
}

#[test]
fn it_never_covers_law_or_evidence() {
    let p = Project::governed().with_config(LISTED).start("");
    p.work();
    p.sh("git switch -q main && git merge -q work");
    let p = on_a_branch(p);
    for (edit, codes) in [
        (format!("echo {ON_CALL} >> {ALLOWLIST}"), "LAW_TAMPERED"),
        ("echo '* @me' > CODEOWNERS".to_owned(), "LAW_TAMPERED"),
        (format!("git rm -q {MISSION}"), "LAW_TAMPERED"),
        (format!(": > {LOG}"), "EVIDENCE_REMOVED MISSION_REQUIRED"),
        (format!("echo All passed >> {LOG}"), "MISSION_REQUIRED"),
    ] {
        p.sh("git reset -q --hard main");
        p.sh_as(ON_CALL, &format!("{FIX} && {edit} && {COMMIT}"));
        p.verify("").fails(codes);
    }

    p.sh("git reset -q --hard main");
    p.write(CONFIG, &format!("break_glass: [{AGENT_EMAIL}]\n"));
    p.sh_as(AGENT_EMAIL, &format!("{FIX} && {COMMIT}"));
    p.verify("").fails("LAW_TAMPERED MISSION_REQUIRED");
}

#[test]
fn it_never_covers_what_the_org_policy_forbids() {
    let p = Project::governed().with_config(LISTED);
    let policy = p.at("../policy");
    policy.write(
        "ORG-POLICY.yaml",
        "schema_version: 1.0.0\norg_id: o\npolicy_id: p\nversion: '1'\nbanned_imports: [{specifier: ky}]\n\
        manifest_constraints: {forbidden_zones_add: [vault/]}\n",
    );
    policy.sh("git init -q && git add -A && git commit -qm Policy");
    p.sh("gantry policy pull --url $HOME/policy");
    p.commit(PLANNER, "Pin the policy");
    let p = p.start("");
    p.work();
    for start in ["main", "work"] {
        for (edit, code) in [
            ("mkdir -p vault && echo x > vault/key", "FORBIDDEN_ZONE"),
            ("echo 'import \"ky\";' >> src/core/db.ts", "CONTRACT_IMPORT_BANNED"),
        ] {
            p.sh_as(ON_CALL, &format!("git switch -qC hotfix {start} && {edit} && {COMMIT}"));
            p.verify("").fails(code);
        }
    }
}

#[test]
fn it_must_be_signed_where_stamps_must_and_other_settings_allow_nobody() {
    for (config, why) in [
        (format!("{LISTED}planner_signature: require\n"), "no good signature"),
        ("break_glass: {require_ledger_entry: true}\n".to_owned(), "does not enforce: break_glass"),
        ("break_glass:\n".to_owned(), "does not list its author"),
    ] {
        let p = on_a_branch(Project::governed().with_config(&config));
        p.sh_as(ON_CALL, &format!("{FIX} && {COMMIT}"));
        p.verify("").fails("MISSION_REQUIRED").says(why);
    }
}

#[test]
fn a_platform_may_be_the_committer_once_the_commit_has_landed() {
    let p = on_a_branch(Project::governed().with_config(LISTED));
    let start = p.sh("git rev-parse main");
    for (committer, counts) in [("noreply@github.com", true), ("noreply@agent.example", false)] {
        p.sh(&format!("git reset -q --hard {start}"));
        p.sh_as(ON_CALL, &format!("export GIT_COMMITTER_EMAIL={committer}; {FIX} && {COMMIT}"));
        let verify = || p.verify(&format!("--base {start}"));
        verify().fails("MISSION_REQUIRED").says("amended, rebased or copied it");
        p.sh("git push -qf origin HEAD:main");
        if counts {
            verify().passes_as("break_glass");
        } else {
            verify().fails("MISSION_REQUIRED");
        }
    }
}
