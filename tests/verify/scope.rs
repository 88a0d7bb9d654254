use crate::support::*;

#[test]
fn an_edit_outside_the_roots_fails_until_it_is_reverted() {
    let p = Project::finished();
    p.append("README.md", "more\n");
    p.write("src/ui-kit/a.ts", "");
    p.commit(AGENT, "[MSN-0001] Stray");
    let verdict = p.verify("").fails("OUT_OF_SCOPE").in_files(&["README.md", "src/ui-kit/a.ts"]);
    p.follow_hints(&verdict);
    p.verify("").passes();
}

#[test]
fn every_way_to_change_a_forbidden_file_fails() {
    let ways = [
        "echo x >> src/core/db.ts",
        "rm src/core/db.ts",
        "git rm -q --cached src/core/db.ts",
        "git mv src/core/db.ts src/ui/db.ts",
        "chmod +x src/core/db.ts",
        "echo x > src/core/new.ts",
        "mkdir src/CORE 2>/dev/null; echo x > src/CORE/other.ts",
        "echo x > src/core/$(printf 'a\\nb')",
        "echo x > src/ui/secret/key.ts",
        "ln -s ../core src/ui/door",
        "ln -s \"$PWD/src/core/db.ts\" src/ui/door",
        "git init -q src/core/nested && git -C src/core/nested commit -qm x --allow-empty",
        "echo x >> src/core/db.ts && git add -A && git show HEAD:src/core/db.ts > src/core/db.ts",
        "git update-index --assume-unchanged src/core/db.ts && echo x >> src/core/db.ts",
        "git update-index --skip-worktree src/core/db.ts && echo x >> src/core/db.ts",
        "git config status.showUntrackedFiles no && echo x > src/core/new.ts",
        "echo x >> src/core/db.ts && git commit -qam untagged",
        "echo x >> src/core/db.ts && git commit -qam x && git replace HEAD HEAD~",
    ];
    for way in ways {
        let p = Project::stamped();
        p.sh(way);
        p.sh("gantry trace record");
        let verdict = p.verify("");
        assert_eq!(verdict.json["error_code"], "GXT_FORBIDDEN_ZONE", "{way}");
        verdict.fails("FORBIDDEN_ZONE");
    }
}

#[test]
fn a_merge_commit_cannot_smuggle_an_edit_or_a_revert() {
    let p = Project::finished();
    p.on_main(|p| p.append("src/core/db.ts", "// fixed on main\n"));
    p.sh("git merge -q -s ours --no-edit main");
    p.verify("").fails("FORBIDDEN_ZONE");
    p.sh("git reset -q --hard HEAD~ && git merge -q --no-commit main && echo x >> src/core/db.ts");
    p.commit(AGENT, "Merge main");
    p.verify("--head HEAD").fails("FORBIDDEN_ZONE");
}

#[test]
fn an_edit_made_before_the_stamp_or_inside_it_counts() {
    let p = Project::governed();
    p.sh("git switch -qc work && echo x >> README.md && git commit -qam early");
    p.sh("gantry legislate work --skill-key ui && echo x >> src/core/db.ts");
    p.commit(PLANNER, "[MSN-0001] Stamp");
    p.work();
    p.verify("").fails("OUT_OF_SCOPE FORBIDDEN_ZONE");
    p.verify("--head HEAD").fails("OUT_OF_SCOPE FORBIDDEN_ZONE");
    p.publish();
    p.sh("git switch -q main && git merge -q work");
    p.verify("").fails("OUT_OF_SCOPE FORBIDDEN_ZONE");
}

#[test]
fn no_roots_means_anywhere_but_the_zones_and_the_law() {
    let p = Project::governed().start("--skill-key free");
    p.append("README.md", "more\n");
    p.record();
    assert_eq!(p.verify("").passes().json["human_audit_required"], true);
    p.write("CODEOWNERS", "* @agent\n");
    p.write("src/core/x", "");
    p.verify("").fails("FORBIDDEN_ZONE LAW_TAMPERED TRACE_STALE");
}

#[test]
fn a_contract_narrows_its_skill_and_cannot_widen_it() {
    let p = Project::with_contract("tmvc_roots: [src/ui/forms]");
    p.work();
    p.verify("").fails("OUT_OF_SCOPE").in_files(&["src/ui/view.ts"]);
    for root in ["src/", "src/ui/../api", "src/ui/secret/x", "../elsewhere"] {
        p.write("../wide.yaml", &format!("tmvc_roots: ['{root}']"));
        p.run("gantry legislate wide --skill-key ui --contract-file ../wide.yaml")
            .exits(2)
            .says("GXT_CONTRACT_SCOPE_ESCAPE");
    }
    p.on_main(|p| p.replace(MANIFEST, "[src/ui/]", "[src/ui/buttons/]"));
    p.verify("").fails("OUT_OF_SCOPE CONTRACT_SCOPE_ESCAPE");
    p.on_main(|p| p.replace(MANIFEST, "  ui:", "  renamed:"));
    p.verify("").fails("OUT_OF_SCOPE UNKNOWN_SKILL");
}

#[test]
fn ignored_files_the_pin_and_scratch_folders_are_no_change() {
    let p = Project::governed().with_file(".gitignore", "*.log\n");
    p.sh("git rm -q .gitagent/.gitignore && git commit -qm 'No ignore entries'");
    let p = p.start("");
    p.work();
    p.sh("echo x > src/core/debug.log && gantry mission pin MSN-0001");
    p.write(".gitagent/history/x", "");
    p.verify("").passes();
}

#[test]
fn the_pointer_of_a_submodule_and_its_edits_count() {
    let p = Project::governed();
    p.sh("git clone -q . ../library && git submodule add -q ../library src/core/library && git commit -qm Library");
    let p = p.start("");
    p.work();
    p.verify("").passes();
    p.append("src/core/library/README.md", "x");
    p.verify("").fails("FORBIDDEN_ZONE");
    p.sh("git -C src/core/library commit -qam x");
    p.verify("").fails("FORBIDDEN_ZONE").in_files(&["src/core/library"]);
}

#[test]
fn a_base_that_is_mistyped_unrelated_or_ambiguous_is_no_pass() {
    let p = Project::finished();
    p.verify("--base mian").cannot_judge("UNKNOWN_BASE");
    p.verify("--base-ref=--all").cannot_judge("UNKNOWN_BASE");
    p.verify("--base $(git commit-tree -m x HEAD^{tree})").cannot_judge("UNKNOWN_BASE");
    p.verify("--head nowhere").cannot_judge("INVALID_ARGUMENT");
    p.verify("--no-such-flag").cannot_judge("INVALID_ARGUMENT");
    p.publish();
    p.sh("echo x >> src/core/db.ts && git commit -qam x && git branch origin/main && git tag main && git branch -f main");
    p.verify("--base origin/main").cannot_judge("INVALID_ARGUMENT");
    p.verify("").fails("FORBIDDEN_ZONE");
}

#[test]
fn an_edit_counts_even_if_the_base_has_since_made_the_same_one() {
    let p = Project::finished();
    p.on_main(|p| p.append("src/core/db.ts", "// same\n"));
    p.append("src/core/db.ts", "// same\n");
    p.verify("").fails("FORBIDDEN_ZONE");
}

#[test]
fn on_main_the_base_lies_before_the_first_stamp_however_far_back_or_renamed() {
    let p = Project::governed();
    p.sh("gantry legislate work --skill-key ui --commit && echo >> README.md");
    p.commit(AGENT, "Stray");
    p.sh("gantry legislate --reseal MSN-0001 --commit");
    p.work();
    p.verify("--scan-depth 2").fails("OUT_OF_SCOPE");
    p.sh("git switch -q --detach");
    p.verify("").fails("OUT_OF_SCOPE");
    p.sh("git switch -qc elsewhere");
    p.verify("--head main").fails("OUT_OF_SCOPE");
    p.sh("git switch -q main");
    p.sh(&format!("git mv {MISSION} .gitagent/missions/moved.yaml"));
    p.commit(PLANNER, "[MSN-0001] Move");
    p.verify("").fails("OUT_OF_SCOPE");
}

#[test]
fn work_without_a_mission_is_led_to_legislate() {
    let p = Project::governed();
    p.sh("git switch -qc work && echo '// more' >> src/ui/view.ts");
    let verdict = p.verify("").fails("MISSION_REQUIRED").says("gantry legislate --from-intent");
    assert!(!verdict.json.to_string().contains("MSN-0001"));
}
