use crate::support::*;

#[test]
fn four_commands_lead_from_nothing_to_a_pass() {
    for with_remote in [false, true] {
        let p = Project::ungoverned("");
        if with_remote {
            p.publish();
        }
        p.run("gantry init --yes --gate-command 'sh gate.sh'").exits(0).says("gantry legislate");
        p.sh("gantry legislate 'Polish the UI' --commit && echo >> src/ui/view.ts && gantry trace record");
        p.run("gantry verify").exits(0).says("PASSED");
        p.commit(PLANNER, "[MSN-0001] Polish");
        p.verify("").passes();
    }
}

#[test]
fn the_report_says_what_was_judged() {
    let p = Project::finished();
    let json = p.verify("").passes().json;
    assert_eq!(json["base"], p.sh("git rev-parse main"));
    assert_eq!(json["head"], p.sh("git rev-parse HEAD"));
    let stamp = serde_json::json!({"commit": p.sh("git rev-parse HEAD~"), "author": "planner@example.com", "signed": false});
    assert_eq!(json["stamp"], stamp);
    assert_eq!([&json["msn_id"], &json["mission_file_path"], &json["tier"]], ["MSN-0001", MISSION, "Tier-1"]);
    assert_eq!([&json["human_audit_required"], &json["advisory"]], [false, false]);
}

#[test]
fn on_main_with_no_remote_each_mission_is_judged_from_its_first_stamp() {
    let p = Project::governed();
    p.verify("").passes_as("no_mission");
    p.sh("gantry legislate work --skill-key ui --commit");
    p.work();
    p.verify("").passes().says("no remote copy");
    p.sh(
        "gantry legislate other --skill-key api --commit && echo >> src/api/server.ts && gantry trace record",
    );
    p.commit(AGENT, "[MSN-0002] Work");
    assert_eq!(p.verify("").passes().json["msn_id"], "MSN-0002");
    p.append("src/ui/view.ts", "// stray\n");
    p.commit(AGENT, "Stray");
    p.sh("gantry legislate --reseal MSN-0002 --commit");
    p.verify("--mission MSN-0002").fails("OUT_OF_SCOPE");
}

#[test]
fn work_passes_from_a_subdirectory_a_linked_worktree_and_a_detached_head() {
    let p = Project::finished();
    p.at("src/api").verify("").passes();
    p.at("src/api").verify(&format!("--mission ../../{MISSION}")).passes();
    p.at("src/api").verify(&format!("--mission {MISSION}")).passes();
    p.verify(&format!("--mission \"$PWD/{MISSION}\"")).passes();
    p.sh("git worktree add -q --detach ../linked");
    let linked = p.at("../linked");
    linked.work();
    linked.verify("").passes();
}

#[test]
fn what_main_did_meanwhile_is_not_blamed_on_the_branch() {
    let p = Project::finished();
    p.on_main(|p| p.append("src/core/db.ts", "// on main\n"));
    p.verify("").passes();
    p.sh("git merge -q --no-commit main");
    p.verify("").passes();
    p.sh("git commit -q --no-edit");
    p.verify("").passes();
}

#[test]
fn criss_cross_merges_pass_and_hide_nothing() {
    let p = Project::finished();
    p.sh("git switch -qc side main && echo a >> README.md && git commit -qam a");
    p.sh("git switch -q main && echo b >> src/core/db.ts && git commit -qam b");
    p.sh("git switch -q work && git merge -q --no-edit main && git merge -q --no-edit side");
    p.on_main(|p| drop(p.sh("git merge -q --no-edit side")));
    assert_eq!(p.sh("git merge-base --all main work").lines().count(), 2);
    p.verify("").passes();
    p.sh("git checkout -q side -- src/core");
    p.verify("").fails("FORBIDDEN_ZONE");
}

#[test]
fn odd_file_names_are_judged_like_any_other() {
    let p = Project::with_contract("banned_imports: [ky]\nforbidden_zones: [src/ui/größe]");
    for name in ["日本語 ü.ts", "\"quoted\".ts", "line\nbreak.ts", "-dash*.ts", "back\\slash.ts"] {
        p.write(&format!("src/ui/{name}"), "export {};\n");
    }
    p.record();
    p.verify("").passes();
    p.write("src/ui/GRÖßE/\u{1b}[31m.ts", "import 'ky';\n");
    p.verify("").fails("FORBIDDEN_ZONE CONTRACT_IMPORT_BANNED TRACE_STALE");
    assert!(!p.run("gantry verify").stdout.contains('\u{1b}'));
}

#[cfg(target_os = "linux")]
#[test]
fn file_names_that_are_not_utf8_stay_apart() {
    let p = Project::with_contract("banned_imports: [ky]");
    p.sh("echo \"import 'ky'\" > src/ui/$(printf '\\376').ts; echo > src/ui/$(printf '\\377').ts; gantry trace record");
    p.verify("").fails("CONTRACT_IMPORT_BANNED");
    p.commit(AGENT, "[MSN-0001] Work");
    p.verify("").fails("CONTRACT_IMPORT_BANNED");
}

#[test]
fn a_checkout_with_crlf_line_ends_gives_the_same_verdict() {
    let p = Project::governed().with_file(".gitattributes", "*.sh eol=lf\n").start("");
    p.sh("git clone -q -c core.autocrlf=true . ../windows");
    let windows = p.at("../windows");
    windows.sh("git remote set-head origin main");
    assert!(windows.read(MISSION).contains("\r\n"));
    windows.append("src/ui/view.ts", "// work\r\n");
    windows.sh("gantry trace record");
    windows.verify("").passes();
    windows.commit(AGENT, "[MSN-0001] Work");
    p.sh("git pull -q ../windows work");
    p.verify("").passes();
}

#[test]
fn the_demo_runs() {
    let ran = Project::ungoverned("").run("GANTRY_MISSION=other GIT_DIR=/nowhere gantry demo").exits(0);
    ran.says("error[GXT_CONTRACT_IMPORT_BANNED]")
        .says("PASSED")
        .says("stands in for one")
        .says("Run MSN-0002 is complete");
}

#[test]
fn a_stamp_that_is_the_root_commit_still_binds() {
    let p = Project::ungoverned("").at("../new");
    p.write("gate.sh", "");
    p.sh("rm gate.sh && git init -q && gantry init -y && gantry legislate first --gate-command 'test -f a.ts' --commit");
    p.verify("").fails("TRACE_PENDING GATE_FAILED");
    p.sh("touch a.ts && gantry trace record");
    p.verify("").passes();
}

#[test]
fn one_person_may_be_planner_and_executor() {
    let p = Project::stamped();
    p.append("src/ui/view.ts", "// more\n");
    p.commit(PLANNER, "[MSN-0001] Work");
    p.sh("gantry trace record");
    p.verify("").fails("MISSION_FILE_NOT_MODIFIED_BY_PLANNER");
    p.commit(PLANNER, "[MSN-0001] Evidence");
    p.verify("").passes();
}

#[test]
fn a_mission_stamped_ahead_of_its_work_holds_nothing_up_and_allows_nothing() {
    let p = Project::finished();
    p.sh("gantry legislate later --skill-key api --commit");
    p.verify("").passes();
    p.append("src/api/server.ts", "// early\n");
    p.verify("").fails("TRACE_PENDING");
}

#[test]
fn following_an_undo_hint_clears_the_finding() {
    for stage in ["true", "git add -A", "git add -A && git commit -qm Oops"] {
        let p = Project::finished();
        p.sh(&format!("echo x > 'src/core/a b.ts' && echo x >> README.md && {stage}"));
        p.follow_hints(&p.verify("").fails("FORBIDDEN_ZONE OUT_OF_SCOPE"));
        let warnings = p.verify("").passes().json["git_proof_warnings"].to_string();
        assert_eq!(warnings.contains("commit the undoing"), stage.contains("Oops"), "{warnings}");
    }
}
