use crate::support::*;

fn widen(p: &Project) {
    p.replace(MANIFEST, "[src/ui/]", "[src/ui/, README.md]");
}

#[test]
fn a_sealed_field_cannot_change_and_the_new_gate_never_runs() {
    let edits = [
        ("gate_command: sh gate.sh", "gate_command: touch pwned"),
        ("skill_key: ui", "skill_key: free"),
        ("skill_key: ui", "skill_key: ui\ngate_success_substring: x"),
        ("skill_key: ui", "skill_key: ui\ndeclared_paths: [a]"),
        ("skill_key: ui", "skill_key: ui\nkpi_gate: {}"),
    ];
    for (old, new) in edits {
        let p = Project::finished();
        p.replace(MISSION, old, new);
        p.verify("").fails("MISSION_TAMPERED").check("gate", "skipped");
        p.run("gantry trace record").exits(1).says("GXT_MISSION_TAMPERED");
        // Under the Planner's email, and in passing.
        p.append(LOG, "note\n");
        p.commit(PLANNER, "[MSN-0001] Evidence");
        p.verify("").fails("MISSION_TAMPERED");
        assert!(!p.exists("pwned") && p.gate_runs() == 1, "{new}");
    }
}

#[test]
fn a_contract_cannot_change_even_with_a_matching_digest() {
    let p = Project::with_contract("banned_imports: [lodash, ky]");
    p.work();
    p.replace(MISSION, "  - lodash\n", "");
    p.verify("").fails("CONTRACT_TAMPERED").says("- contract.banned_imports: lodash");
    p.run("gantry contract show").exits(2).says("GXT_CONTRACT_TAMPERED");
    p.sh("gantry legislate --reseal MSN-0001");
    p.verify("").fails("CONTRACT_TAMPERED");
    p.run("gantry contract check").exits(1).says("GXT_CONTRACT_TAMPERED");
    p.run("gantry legislate --reseal MSN-0001 --commit").exits(0).says("- contract.banned_imports: lodash");
    p.verify("").passes().warns("LAW_AMENDED").says("loosens");
}

#[test]
fn a_digest_that_was_wrong_at_the_stamp_fails() {
    let p = Project::with_contract("banned_imports: [lodash]");
    p.replace(MISSION, "lodash", "ky");
    p.commit(PLANNER, "[MSN-0001] Edit without resealing");
    p.verify("").fails("CONTRACT_TAMPERED");
    p.replace(MISSION, "sh gate.sh", "echo");
    p.run("gantry contract check").exits(1).says("GXT_CONTRACT_TAMPERED");
}

#[test]
fn reformatting_a_mission_is_free_and_tightening_draws_no_warning() {
    let p = Project::with_contract("banned_imports: [a, b]");
    p.work();
    p.replace(MISSION, "\n  - a\n  - b", " ['b', \"a\"] # reordered");
    p.verify("").passes();
    p.replace(MISSION, "'b'", "b, c");
    p.sh("gantry legislate --reseal MSN-0001 --commit");
    assert!(p.verify("").passes().findings("warning").is_empty());
}

#[test]
fn the_branch_cannot_widen_the_manifest() {
    for author in [AGENT, PLANNER] {
        let p = Project::finished();
        widen(&p);
        p.append("README.md", "more\n");
        p.commit(author, "Tidy");
        p.verify("").fails("LAW_TAMPERED OUT_OF_SCOPE").check("gate", "skipped");
    }
}

#[test]
fn every_kind_of_law_file_is_guarded() {
    let files = [
        CONFIG,
        ".mailmap",
        ".gitagent/planner/RULES.md",
        ".gitagent/foreman/PLANNER.signing.pub",
        "CODEOWNERS",
        ".gitagent/foreman/MANIFEST.json",
        "TARGET_ARCHITECTURE.yaml",
        ".gantry/config.toml",
        ".gantry/patterns/a.toml",
    ];
    let p = Project::governed().start("--skill-key free");
    files.iter().for_each(|file| p.append(file, "# edited\n"));
    p.sh(&format!("rm {ALLOWLIST}"));
    assert_eq!(p.verify("").fails("LAW_TAMPERED TRACE_PENDING").findings("error").len(), files.len() + 2);
}

#[test]
fn the_branch_cannot_make_itself_a_planner() {
    let ways =
        [(ALLOWLIST, "agent@example.com\n"), (".mailmap", "<planner@example.com> <agent@example.com>\n")];
    for (file, line) in ways {
        let p = Project::governed();
        p.sh("git switch -qc work && gantry legislate work --skill-key ui");
        p.append(file, line);
        p.commit(AGENT, "[MSN-0001] Approve myself");
        p.verify("").fails("NO_PLANNER_MSN_COMMIT LAW_TAMPERED TRACE_PENDING");
        assert_eq!(p.gate_runs(), 0);
    }
}

#[test]
fn a_law_only_commit_by_a_planner_amends_the_law() {
    let p = Project::stamped();
    widen(&p);
    p.commit(PLANNER, "Let ui edit the README");
    p.append("README.md", "more\n");
    p.record();
    p.verify("").passes().warns("LAW_AMENDED");
}

#[test]
fn a_commit_cannot_become_legislation_by_extending_the_perimeter() {
    let p = Project::finished();
    p.replace(MANIFEST, "[CODEOWNERS]", "[CODEOWNERS, src/core]");
    p.append("src/core/db.ts", "x");
    p.commit(PLANNER, "Tidy");
    p.verify("").fails("LAW_TAMPERED FORBIDDEN_ZONE");
}

#[test]
fn law_that_moved_on_the_base_applies_before_it_is_merged() {
    let p = Project::finished();
    p.on_main(|p| p.replace(MANIFEST, "src/ui/secret/", "src/ui/view.ts"));
    p.verify("").fails("FORBIDDEN_ZONE");
}

#[test]
fn law_changed_on_both_sides_asks_for_a_merge_and_the_merge_settles_it() {
    let p = Project::stamped();
    widen(&p);
    p.commit(PLANNER, "Widen");
    p.work();
    p.on_main(|p| p.replace(MANIFEST, "Tier-3", "Tier-2"));
    p.verify("").cannot_judge("LAW_CONFLICT").says("merge main");
    p.sh("GIT_AUTHOR_EMAIL=agent@example.com git merge -q --no-edit main");
    p.verify("").passes();
    p.sh(&format!("git checkout -q HEAD~ -- {MANIFEST}"));
    p.verify("").fails("LAW_TAMPERED TRACE_STALE");
}

#[test]
fn a_merge_of_law_from_both_sides_cannot_change_its_mode() {
    let p = Project::stamped();
    widen(&p);
    p.commit(PLANNER, "Widen");
    p.work();
    p.on_main(|p| p.replace(MANIFEST, "Tier-3", "Tier-2"));
    p.sh("GIT_AUTHOR_EMAIL=agent@example.com git merge -q --no-edit main");
    p.sh(&format!("chmod +x {MANIFEST}"));
    p.verify("").fails("LAW_TAMPERED TRACE_STALE");
}

#[test]
fn a_mission_handed_off_on_main_cannot_be_restamped_in_passing() {
    let p = Project::governed();
    p.sh("gantry legislate work --skill-key ui --commit && git switch -qc work");
    p.work();
    p.verify("").passes();
    p.replace(MISSION, "skill_key: ui", "skill_key: free");
    p.append("README.md", "more\n");
    p.commit(PLANNER, "[MSN-0001] More work");
    p.verify("").fails("MISSION_TAMPERED OUT_OF_SCOPE");
    p.sh(&format!("git mv {MISSION} .gitagent/missions/moved.yaml && echo x >> README.md"));
    p.commit(PLANNER, "[MSN-0001] Move");
    p.verify("").fails("MISSION_TAMPERED LAW_TAMPERED TRACE_STALE");
}

#[test]
fn a_mission_narrowed_or_withdrawn_on_the_base_no_longer_allows_the_work() {
    let p = Project::governed();
    p.sh("gantry legislate work --skill-key ui --commit && git switch -qc work");
    p.work();
    p.on_main(|p| p.replace(MISSION, "skill_key: ui", "skill_key: api"));
    p.verify("").fails("OUT_OF_SCOPE TRACE_STALE");
    p.on_main(|p| drop(p.sh(&format!("rm {MISSION}"))));
    p.verify("").fails("MISSION_REQUIRED LAW_TAMPERED").says("withdrawn");
}

#[test]
fn the_branch_that_adopts_gantry_brings_law_and_only_law() {
    let p = Project::ungoverned("");
    p.sh("git switch -qc work && gantry init --yes --skill ui=src/ui --gate-command 'sh gate.sh'");
    p.verify("").cannot_judge("NOT_GOVERNED").says("not committed");
    p.sh("gantry legislate work --commit");
    p.verify("").passes_as("legislated").says("no manifest yet");
    p.work();
    p.verify("").passes();
    p.sh("git reset -q --hard HEAD~ && echo x >> src/core/db.ts && git commit -qa --amend --no-edit");
    p.work();
    p.verify("").fails("OUT_OF_SCOPE");
}

#[test]
fn answers_are_sealed_and_may_not_be_placeholders() {
    let p = Project::stamped();
    let row = "interrogation:\n- {finding_id: e98547caadb1, kind: adr_conflict, question: q, hypothesis: h, operator_answer: Accepted}\n";
    p.append(MISSION, row);
    p.commit(PLANNER, "[MSN-0001] Answer");
    p.verify("").fails("INTERROGATION_MISMATCH");
    p.sh("gantry legislate --reseal MSN-0001 --commit");
    p.work();
    p.verify("").passes();
    p.replace(MISSION, "Accepted", "tbd");
    p.verify("").fails("MISSION_TAMPERED INTERROGATION_STUB INTERROGATION_MISMATCH");
}

#[test]
fn a_new_stamp_warns_exactly_when_it_loosens_the_mission() {
    let before = "tmvc_roots: [src/ui/a]\nallowed_imports: [a, b]\nforbidden_zones: [x]\nstrict_relative_imports: true";
    let edits = [
        ("- src/ui/a", "- src/ui/a/b", false),
        ("- src/ui/a", "- src/ui", true),
        ("\n  - a\n  - b", " [a]", false),
        ("\n  - a\n  - b", " [a, c]", true),
        ("\n  - a\n  - b", " []", true),
        ("- x", "- x/y", true),
        ("strict_relative_imports: true", "strict_relative_imports: false", true),
        (
            "strict_relative_imports: true",
            "strict_relative_imports: true\n  allow_dynamic_specifiers: true",
            true,
        ),
        ("sh gate.sh", "echo", true),
        ("skill_key: ui", "skill_key: ui\ndeclared_paths: [a]", false),
    ];
    let p = Project::with_contract(before);
    for (old, new, loosens) in edits {
        p.replace(MISSION, old, new);
        p.sh("gantry legislate --reseal MSN-0001 --commit");
        let verdict = p.verify("").passes_as("legislated");
        assert_eq!(verdict.findings("warning").len(), usize::from(loosens), "{new}");
        p.sh("git reset -q --hard HEAD~");
    }
}

#[test]
fn a_stamp_that_holds_work_or_reopens_a_mission_draws_a_warning() {
    let p = Project::governed();
    p.sh("git switch -qc work && gantry legislate work --skill-key ui && echo >> src/ui/view.ts");
    p.commit(PLANNER, "[MSN-0001] Stamp");
    p.record();
    p.verify("").passes().says("holds work as well");
    p.sh("git branch -f main && gantry legislate --reseal MSN-0001 --commit");
    p.verify("").passes_as("legislated").says("reopens MSN-0001");
}

#[test]
fn tampering_is_shown_with_the_command_that_undoes_it() {
    let p = Project::finished();
    p.replace(MANIFEST, "Tier-3", "Tier-1");
    let verdict = p.verify("").fails("LAW_TAMPERED").says("trust_threshold: Tier-3");
    p.follow_hints(&verdict);
    p.verify("").passes();
}

#[test]
fn a_gitlab_job_makes_only_its_pipeline_file_law() {
    let with_job = Project::governed().with_file(".gitlab/gantry.yml", "");
    for (p, file) in [(with_job, "README.md"), (Project::governed(), ".gitlab-ci.yml")] {
        let p = p.start("");
        p.work();
        p.append(file, "# edited\n");
        p.commit(PLANNER, "Tidy");
        p.verify("").fails("OUT_OF_SCOPE");
    }
}

#[test]
fn law_that_a_planner_adds_to_the_perimeter_or_drops_from_it_is_guarded() {
    for (perimeter, file) in [("[CODEOWNERS, OWNERS]", "OWNERS"), ("[]", "CODEOWNERS")] {
        let p = Project::governed().start("--skill-key free");
        p.replace(MANIFEST, "[CODEOWNERS]", perimeter);
        p.commit(PLANNER, "Move the perimeter");
        p.write(file, "* @agent\n");
        p.verify("--pre-push").fails("LAW_TAMPERED");
    }
}

#[test]
fn a_mission_that_cannot_be_read_is_no_legislation() {
    let p = Project::governed();
    p.sh("git switch -qc work");
    p.write(MISSION, "gate_command: make\n");
    p.commit(PLANNER, "Add a mission");
    p.verify("").cannot_judge("MISSION_SCHEMA_INVALID");
}

#[test]
fn no_gate_runs_under_a_skill_that_the_manifest_has_lost() {
    let p = Project::stamped();
    p.on_main(|p| p.replace(MANIFEST, "  ui:", "  renamed:"));
    p.run("gantry trace record").exits(1).says("GXT_UNKNOWN_SKILL");
    assert_eq!(p.gate_runs(), 0);
}

#[test]
fn a_planner_who_deletes_the_law_is_told_how_to_remove_gantry() {
    let p = Project::governed();
    p.publish();
    p.sh("gantry hook install && git switch -qc leave && git rm -rq .gitagent && git commit -qm Leave");
    p.verify("").cannot_judge("NOT_GOVERNED").says("gantry hook uninstall");
    p.run("git push origin leave").exits(1).says("gantry hook uninstall");
    p.sh("gantry hook uninstall && git push -q origin leave");
    Project::ungoverned("").verify("--changed-missions").cannot_judge("NOT_GOVERNED").says("gantry init");
}
