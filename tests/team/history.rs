//! Who approved a mission, where it landed, and archiving.

use serde_json::Value;

use crate::support::*;

const TEAM: &str = "evidence: per_mission\nforeign_stamps: refuse\nrequire_audit: true\n";
const SQUASH: &str =
    "git switch -q main && git merge -q --squash work && git commit -qm 'feat: work' && git push -q";

/// MSN-0001 is finished on `work`, and Bob has audited it.
fn audited(config: &str) -> Project {
    let p = Project::governed()
        .with_file(ALLOWLIST, "planner@example.com\nbob@example.com\n")
        .with_config(config);
    p.publish();
    let p = p.start("--skill-key api");
    p.append("src/api/server.ts", "// more\n");
    p.record();
    p.sh_as("bob@example.com", "gantry audit --yes");
    p
}

fn fresh_clone(p: &Project, flags: &str) -> Project {
    p.sh(&format!("git clone -q {flags} \"file://$HOME/remote.git\" ../later"));
    p.at("../later")
}

fn show(p: &Project, name: &str) -> Value {
    p.run(&format!("gantry mission show {name} --json")).exits(0).json()
}

/// Each mission's id and state.
fn listed(p: &Project, flags: &str) -> String {
    let json = p.run(&format!("gantry mission list --json {flags}")).exits(0).json();
    let rows =
        json["missions"].as_array().unwrap().iter().map(|row| format!("{} {}", row["msn_id"], row["state"]));
    Vec::from_iter(rows).join(", ").replace('"', "")
}

#[test]
fn a_fresh_clone_knows_who_stamped_and_audited_after_a_squash() {
    let p = audited(TEAM);
    let before = show(&p, "msn-0001");
    assert_eq!(before["audits"][0]["commit"], p.sh("git rev-parse HEAD"));
    assert_eq!(before["landed"], Value::Null);
    p.sh_as("merger@example.com", SQUASH);

    let later = fresh_clone(&p, "");
    let after = show(&later, "MSN-0001");
    assert_eq!(
        (&after["stamp"]["by"], &after["stamp"]["at"]),
        (&"planner@example.com".into(), &before["stamp"]["at"])
    );
    assert_eq!(
        (&after["audits"][0]["by"], &after["audits"][0]["commit"]),
        (&"bob@example.com".into(), &Value::Null)
    );
    assert_eq!(after["landed"]["commit"], p.sh("git rev-parse main"));
    assert_eq!(after["files"], serde_json::json!(["src/api/server.ts"]));
    later
        .run("gantry mission list")
        .says("MSN-0001  closed")
        .says("audited by bob@example.com")
        .says("on origin/main");
    later
        .run("gantry mission show MSN-0001")
        .says("as its sign-off says")
        .says("the squash dropped the stamp");
    later.run("gantry mission show MSN-0009").exits(2).says("no branch of this clone");
}

#[test]
fn with_the_shared_log_an_audit_stays_empty_and_the_squash_message_tells_of_it() {
    let p = audited("{}");
    assert_eq!(p.sh("git diff HEAD~ HEAD"), "");
    p.sh("git switch -q main && git merge -q --squash work && git commit -q --no-edit && git push -q");
    let mission = show(&fresh_clone(&p, ""), "MSN-0001");
    assert_eq!(
        (&mission["stamp"]["by"], &mission["audits"][0]["by"]),
        (&"planner@example.com".into(), &"bob@example.com".into())
    );
}

#[test]
fn an_audit_with_its_note_survives_a_rebase_by_someone_else_and_leaves_nothing_if_it_fails() {
    let p = audited(TEAM);
    p.on_main(|p| p.write("README.md", "moved\n"));
    p.sh("git push -q origin main && GIT_COMMITTER_EMAIL=agent@example.com git rebase -q main");
    assert!(p.verify("").passes().findings("warning").is_empty());
    p.script(".git/hooks/commit-msg", "#!/bin/sh\nexit 1\n");
    p.run("gantry audit --yes").exits(2);
    assert_eq!(p.sh("git status --porcelain"), "");
}

#[test]
fn a_sign_off_approves_nothing_and_a_false_one_is_pointed_out() {
    let p = Project::governed().with_config(TEAM).start("--skill-key api");
    p.append("src/api/server.ts", "// more\n");
    p.write(
        ".gitagent/evidence/audits/a.md",
        "Gantry-Audited: MSN-0001 by planner@example.com at 2026-01-05T10:00:00Z\n",
    );
    p.record();
    p.verify("").fails("AUDIT_REQUIRED").warns("SIGN_OFF_UNPROVEN");
}

#[test]
fn verify_names_a_command_that_judges_a_landed_mission() {
    let merge = "git switch -q main && git merge -q --no-ff --no-edit work && git branch -qD work";
    let forward = "git switch -q main && git merge -q work && git branch -qD work";
    for land in [SQUASH, merge, forward] {
        let p = audited(TEAM);
        p.sh(land);
        p.write("src/core/db.ts", "// BROKEN since\n");
        p.commit(PLANNER, "Later work");
        p.sh("git push -q");
        let verdict = p.verify("--mission MSN-0001").fails("MISSION_CLOSED").says("it landed in");
        let command =
            verdict.findings("error")[0]["resolution_hint"].as_str().unwrap().split('`').nth(1).unwrap();
        assert_eq!(show(&p, "MSN-0001")["verify_command"], command);
        p.run(command).exits(0).says("the change keeps to MSN-0001").says("audited by bob");
    }
}

#[test]
fn without_a_remote_a_mission_under_later_work_is_said_to_have_landed() {
    let p = Project::finished();
    p.sh("git switch -q main && git merge -q work && gantry legislate next --skill-key api --commit");
    p.append("src/api/server.ts", "// more\n");
    p.sh("gantry trace record --mission MSN-0002");
    p.commit(AGENT, "[MSN-0002] Work");
    let command = show(&p, "MSN-0001")["verify_command"].as_str().unwrap().to_owned();
    p.run("gantry verify --mission MSN-0001").exits(1).says("MSN-0001 has landed in").says(&command);
    p.run(&command).exits(0);
}

#[test]
fn the_list_has_other_branches_missions_and_filters_them() {
    let p = audited(TEAM);
    p.sh(SQUASH);
    p.sh("git switch -qc two && gantry legislate 'Dark theme' --skill-key ui --done 'It is black' --commit && git push -q origin two");
    let later = fresh_clone(&p, "");
    for (flags, expected) in [
        ("", "MSN-0001 closed, MSN-0002 open"),
        ("--here", "MSN-0001 closed"),
        ("--state open,draft", "MSN-0002 open"),
        ("--skill api", "MSN-0001 closed"),
        ("--by BOB", "MSN-0001 closed"),
        ("--grep black", "MSN-0002 open"),
        ("--since 2023-11-14 --skill ui", "MSN-0002 open"),
        ("--since 2023-11-16 --skill ui", ""),
    ] {
        assert_eq!(listed(&later, flags), expected, "{flags}");
    }
    later.run("gantry mission list").says("on origin/two");
    later.run("gantry mission show MSN-0002").says("It is black").says("Stamped by planner@example.com");
    later.run("gantry mission list --since yesterday").exits(2).says("such as 2026-01-31");
}

#[test]
fn a_shallow_clone_lists_missions_and_claims_no_landing() {
    let p = audited(TEAM);
    p.sh(&format!("{SQUASH} && git commit -q --allow-empty -m Later && git push -q"));
    let mission = show(&fresh_clone(&p, "--depth 1"), "MSN-0001");
    assert_eq!((&mission["state"], &mission["landed"]), (&"closed".into(), &Value::Null));
}

#[test]
fn an_archived_mission_stays_closed_and_keeps_its_history() {
    for (config, subject) in [("{}", "Archive"), ("stamp_rule: relaxed", "[MSN-0001] Archive")] {
        let p = Project::governed().with_config(config);
        p.publish();
        let p = p.start("");
        p.work();
        p.sh(SQUASH);
        let landed = show(&p, "MSN-0001")["landed"].clone();
        p.sh(&format!("git switch -qc tidy && mkdir .gitagent/missions/done && git mv {MISSION} .gitagent/missions/done/"));
        p.commit(PLANNER, subject);
        p.verify("").passes_as("legislated");
        assert_eq!(listed(&p, ""), "MSN-0001 closed");

        p.append("src/ui/view.ts", "// borrowed\n");
        p.verify("").fails("MISSION_REQUIRED");
        p.run("gantry trace record --mission MSN-0001").exits(1).says("GXT_MISSION_CLOSED");
        p.sh("gantry legislate next --skill-key ui --commit && gantry trace record");
        p.commit(AGENT, "[MSN-0002] Work");
        p.verify("").passes();
        p.sh("git push -q origin tidy:main");
        assert_eq!(show(&p, "MSN-0001")["landed"], landed);
    }
}

#[test]
fn a_deleted_mission_keeps_its_history_and_its_id() {
    let p = audited(TEAM);
    p.sh(&format!("{SQUASH} && git rm -q {MISSION} && git commit -qm Tidy && git push -q"));
    let later = fresh_clone(&p, "");
    assert_eq!(
        (listed(&later, ""), listed(&later, "--state removed")),
        (String::new(), "MSN-0001 removed".to_owned())
    );
    assert_eq!(show(&later, "MSN-0001")["audits"][0]["by"], "bob@example.com");
    later.run("gantry legislate next --skill-key ui").says("MSN-0002");
}
