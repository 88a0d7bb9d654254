//! Two missions with one id.

use crate::support::*;

const SECOND: &str = ".gitagent/missions/MSN-0001.second.yaml";

/// Another clone has finished an MSN-0001 of its own, and has fetched a `main` that has `revision` of the first.
fn second_clone(config: &str, flags: &str, revision: &str) -> Project {
    let p = Project::governed().with_config(config);
    p.publish();
    p.sh("git clone -q ../remote.git ../second");
    let (p, second) = (p.clone().start(""), p.at("../second"));
    p.work();
    second.sh(&format!("git switch -qc two && gantry legislate second --skill-key ui {flags} --commit"));
    second.write("src/ui/second.ts", "// second\n");
    second.record();
    p.sh(&format!("git push -q origin {revision}:main"));
    second.sh("git fetch -q");
    second
}

#[test]
fn the_second_fails_and_passes_once_it_is_renumbered() {
    let team = "evidence: per_mission\nforeign_stamps: refuse\ncommit_subject: 'chore: {text}'";
    // In the last case the other mission is still open, and the old commits must not bring it in.
    for (config, revision, is_rebased) in [("{}", "work", true), (team, "work", false), ("{}", "work~", true)]
    {
        let p = second_clone(config, "", revision);
        if is_rebased {
            p.sh("git rebase -q origin/main");
        }
        let verdict = p.verify("").fails("MISSION_DUPLICATE").in_files(&[SECOND]);
        p.follow_hints(&verdict);
        assert_eq!(p.sh("git status --porcelain"), "");
        assert_eq!(p.verify("").passes().json["msn_id"], "MSN-0002");
        p.sh("git merge -q --no-edit origin/main && gantry mission validate");
        assert!(p.verify("").passes().findings("warning").is_empty());
        p.run("gantry mission show MSN-0002").says("Stamped by planner@example.com");
    }
}

#[test]
fn a_duplicate_that_was_legislated_as_one_passes_and_an_agent_cannot_say_so() {
    let p = second_clone("{}", "--msn MSN-0001 --allow-duplicate", "work");
    p.sh("git rebase -q origin/main");
    p.verify("").passes();

    let p = second_clone("{}", "", "work");
    p.append(SECOND, "allow_duplicate: true\n");
    p.commit(AGENT, "[MSN-0001] Allow it");
    p.verify("").fails("MISSION_DUPLICATE MISSION_TAMPERED");
    p.run("gantry mission renumber MSN-0001").exits(2).says("no Planner has approved");
}

#[test]
fn only_a_planner_renumbers_and_only_to_a_free_id() {
    let p = second_clone("{}", "", "work");
    p.sh(&format!("git rebase -q origin/main && gantry mission pin {SECOND}"));
    p.run("GANTRY_ROLE=executor gantry mission renumber MSN-0001").exits(2).says("may not");
    p.run("GIT_AUTHOR_EMAIL=agent@example.com gantry mission renumber MSN-0001")
        .exits(2)
        .says("ask a Planner");
    p.run("gantry mission renumber MSN-0001 --to MSN-0001").exits(2).says("leave `--to` out");
    p.run("gantry mission renumber MSN-0001 --to MSN-0040").exits(0).says("MSN-0040.second.yaml");
    assert!(p.exists(MISSION) && !p.exists(SECOND));
    assert_eq!(p.verify("").passes().json["mission_source"], "pin");
}
