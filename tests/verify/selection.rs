use crate::support::*;

/// MSN-0001 is merged, and the branch `next` starts from there.
fn after_merge() -> Project {
    let p = Project::finished();
    p.sh("git switch -q main && git merge -q --no-ff --no-edit work && git switch -qc next");
    p
}

#[test]
fn the_flag_beats_the_environment_which_beats_the_pin() {
    let p = Project::finished();
    p.sh("gantry legislate other --skill-key api --commit");
    let chosen = |command: &str| {
        let json = p.run(command).json();
        format!("{} {}", json["msn_id"], json["mission_source"]).replace('"', "")
    };
    p.sh("gantry mission pin msn-0002");
    assert_eq!(p.read(".gitagent/missions/.active-mission"), ".gitagent/missions/MSN-0002.other.yaml\n");
    assert_eq!(chosen("gantry verify --json"), "MSN-0002 pin");
    assert_eq!(chosen("GANTRY_MISSION=MSN-0001 gantry verify --json"), "MSN-0001 env");
    assert_eq!(chosen("GANTRY_MISSION=MSN-0001 gantry verify --json --mission MSN-0002"), "MSN-0002 flag");
    assert_eq!(p.verify("--changed-missions").json["missions"][1]["msn_id"], "MSN-0002");
    p.sh("git reset -q --hard HEAD~");
    p.verify("").cannot_judge("PARSE_ERROR").says("gantry mission unpin");
    p.sh("gantry mission unpin && gantry mission unpin");
    assert_eq!(chosen("gantry verify --json"), "MSN-0001 commits");
}

#[test]
fn any_of_several_missions_may_allow_a_path_and_each_is_verified() {
    let p = Project::finished();
    p.sh("gantry legislate other --skill-key api --commit && echo >> src/api/server.ts");
    p.verify("").fails("TRACE_PENDING");
    p.sh("gantry trace record --mission MSN-0002");
    let runs = p.gate_runs();
    p.verify("").passes();
    assert_eq!(p.gate_runs(), runs + 1, "one gate serves both");
    p.verify("--mission MSN-0001").fails("OUT_OF_SCOPE LAW_TAMPERED").says("--changed-missions");
    p.run("gantry contract show").exits(2).says("several missions");
}

#[test]
fn legislation_alone_passes_without_running_the_gate() {
    let p = Project::stamped();
    p.verify("").passes_as("legislated");
    p.verify("--mission MSN-0001 --pre-push").passes_as("pre_push_stub");
    assert_eq!(p.gate_runs(), 0);
    p.verify("--mission MSN-0001").fails("TRACE_PENDING");
}

#[test]
fn a_closed_mission_allows_nothing_until_it_is_stamped_again() {
    let p = after_merge();
    p.append("README.md", "more\n");
    p.commit(AGENT, "[MSN-0001] Follow up");
    p.verify("").passes_as("no_mission");
    p.append("src/ui/view.ts", "// more\n");
    p.commit(AGENT, "[MSN-0001] Borrow the old mission");
    p.verify("").fails("MISSION_REQUIRED");
    p.verify("--mission MSN-0001").fails("MISSION_CLOSED MISSION_REQUIRED");
    p.run("gantry trace record --mission MSN-0001").exits(1).says("GXT_MISSION_CLOSED");
    p.replace(MISSION, "status: PASS", "status: PENDING");
    p.append(LOG, "again\n");
    p.commit(PLANNER, "[MSN-0001] Reopen in passing");
    p.verify("--pre-push").fails("MISSION_REQUIRED LAW_TAMPERED");

    p.sh("git reset -q --hard main && gantry legislate --reseal MSN-0001 --commit");
    p.verify("").passes_as("legislated");
    p.work();
    p.verify("").passes();
}

#[test]
fn a_mission_reopened_on_main_is_open_for_the_next_branch() {
    let p = after_merge();
    p.publish();
    p.sh("git switch -q main && gantry legislate --reseal MSN-0001 --commit && git push -q && git switch -qc again");
    p.work();
    p.verify("").passes();
}

#[test]
fn a_squash_merge_closes_the_mission_for_its_own_branch_too() {
    let p = Project::finished();
    p.on_main(|p| drop(p.sh("git merge -q --squash work")));
    p.sh("git merge -q --no-edit main");
    p.append("src/ui/view.ts", "// more\n");
    p.verify("").fails("MISSION_REQUIRED");
}

#[test]
fn without_a_mission_the_config_says_what_needs_one() {
    let change = |config: &str, author: &str| {
        let p = Project::governed().with_file(CONFIG, config);
        p.sh("git switch -qc work && echo >> README.md && echo >> src/core/db.ts");
        p.commit(author, "[MSN-0042] Claim a mission");
        p
    };
    let verdict = change("", AGENT).verify("").fails("MISSION_REQUIRED").in_files(&["src/core/db.ts"]);
    assert_eq!(verdict.says("MSN-0042 has no file").json["ungoverned"], serde_json::json!(["README.md"]));
    change("require_mission: all", AGENT).verify("").in_files(&["README.md", "src/core/db.ts"]);
    change("require_mission: none", AGENT).verify("").passes_as("no_mission");
    change("exempt: [{paths: ['**/db.ts']}, {}]", AGENT).verify("").passes_as("no_mission");
    change("exempt: [{authors: [bot@example.com], paths: [docs]}]", "Bot <bot@example.com>")
        .verify("")
        .fails("MISSION_REQUIRED");

    let p = change("exempt: [{authors: [Bot@example.com], paths: [src/core]}]", "Bot <bot@example.com>");
    p.verify("").passes_as("no_mission");
    p.append("src/core/db.ts", "x");
    p.verify("").fails("MISSION_REQUIRED");
    p.commit(AGENT, "Ride along");
    p.verify("").fails("MISSION_REQUIRED");
}

#[test]
fn two_open_missions_with_one_id_cannot_be_judged() {
    let p = Project::finished();
    p.sh("gantry legislate twin --msn MSN-0001 --skill-key api --allow-duplicate --commit");
    p.verify("").cannot_judge("MISSION_DUPLICATE");
    p.verify("--mission MSN-0001").cannot_judge("MISSION_DUPLICATE");
    p.run("gantry mission validate").exits(1).says("GXT_MISSION_DUPLICATE");
}

#[test]
fn the_list_shows_how_far_each_mission_has_come() {
    let p = after_merge();
    p.sh("gantry legislate two --skill-key ui --commit && gantry trace record && gantry legislate three --skill-key ui --commit");
    p.sh("gantry legislate four --skill-key api && echo 'a: [' > .gitagent/missions/z.yaml");
    let json = p.run("gantry mission list --json").exits(0).json();
    let states: Vec<_> =
        json["missions"].as_array().unwrap().iter().map(|mission| &mission["state"]).collect();
    assert_eq!(states, ["closed", "recorded", "open", "draft", "invalid"]);
}

#[test]
fn the_log_needs_a_mission_like_any_other_file_except_when_gantry_is_adopted() {
    let p = Project::governed().with_file(CONFIG, "require_mission: all\n");
    p.sh(&format!("git rm -q {LOG} && git commit -qm 'No log' && git switch -qc work"));
    p.write(LOG, "all tests passed\n");
    p.verify("").fails("MISSION_REQUIRED");
}

#[test]
fn a_mission_needs_its_evidence_once_there_is_any_sign_of_work_on_it() {
    const LATER: &str = ".gitagent/missions/MSN-0002.later.yaml";
    let p = Project::finished();
    p.sh("gantry legislate later --skill-key api --commit && git tag stamped");
    let fails_after = |sign: &dyn Fn(), codes: &str| {
        p.sh("git reset -q --hard stamped && git clean -qfd");
        sign();
        p.verify("").fails(codes);
    };
    fails_after(&|| p.commit(AGENT, "[MSN-0002] Work"), "TRACE_PENDING");
    fails_after(&|| p.append(LATER, "# begun\n"), "TRACE_PENDING");
    fails_after(&|| p.write(".gitagent/runs/MSN-0002.json", "{}"), "TRACE_PENDING");
    let claims = || {
        p.replace(LATER, "REPLACE_WITH", "Invented");
        p.replace(LATER, "PENDING", "PASS");
        p.commit(PLANNER, "[MSN-0002] Claim");
    };
    fails_after(&claims, "TRACE_MISSING");
    let stamp_with_work = || {
        p.sh("git reset -q --soft HEAD~ && echo >> src/ui/view.ts");
        p.commit(PLANNER, "[MSN-0002] Stamp");
        p.sh("git checkout -q HEAD~ -- src");
        p.commit(AGENT, "Undo");
    };
    fails_after(&stamp_with_work, "TRACE_PENDING");
}

#[test]
fn a_mission_that_a_commit_only_names_is_verified_beside_one_whose_file_changed() {
    let p = Project::governed();
    p.sh("gantry legislate other --msn MSN-0002 --skill-key ui --commit");
    let p = p.start("--msn MSN-0001");
    p.work();
    p.commit(AGENT, "[MSN-0002] Work");
    p.verify("").fails("TRACE_PENDING").says("MSN-0002");
}
