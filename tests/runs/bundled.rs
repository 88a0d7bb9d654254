//! Every arm of every bundled pattern, with a scripted agent.

use crate::support::runs::*;
use crate::support::*;

/// `COOPERATIVE` answers whatever `arms` does not.
fn project(arms: &str) -> Project {
    let p = Project::for_runs().with_file("plan.md", "# Add a thing\n");
    p.agent(&format!("{arms}\n{COOPERATIVE}"));
    p
}

fn sprint(arms: &str, inputs: &str) -> Ran {
    project(arms).go_with("sprint", &format!("plan.md {inputs}"))
}

const PASS: &str = "execute verify review verify_review";
const BREAK: &str = "execute:1) echo BROKEN > src/bad.ts ;; execute:2) rm -f src/bad.ts ;;";
const SPLIT: &str = "split check_roster";

#[test]
fn a_plan_goes_through_milestones_and_tasks_to_a_commit_for_each() {
    let p = project(
        r#"split:1) mkdir "$roster_files"; for n in 1 2; do echo "Part $n" > "$roster_files/$n.md"; done ;;"#,
    );
    let ran = p
        .run(&format!("gantry plan.md --json {AS_AGENT}"))
        .completes(&format!("{SPLIT} measure_roster {SPLIT} {PASS} {SPLIT} {PASS}"));
    assert_eq!(
        Vec::from_iter(ran.events("task_finished").iter().map(|task| &task["position"])),
        ["1.1", "1", "2.1", "2"]
    );
    assert_eq!(p.sh("git log -3 --format=%s"), "Build part 3\nBuild part 2\nSet up");
    assert!(p.prompt("split").contains("/roster/2.md") && p.prompt("execute").contains("# Build part 3"));
    assert!(!["split", "execute", "review"].iter().any(|step| p.prompt(step).contains("{{")));
}

#[test]
fn a_plan_that_the_planner_has_split_into_tasks_is_not_split_again() {
    let p = project("");
    p.go_with("build", "plan.md").completes(&format!("{SPLIT} measure_roster {PASS}"));

    let two = r#"split:1) mkdir "$roster_files"; echo A > "$roster_files/1.md"; echo B > "$roster_files/2.md"; echo tasks > "$roster_verdict" ;;"#;
    project(two).go_with("build", "plan.md").completes(&format!("{SPLIT} measure_roster {PASS} {PASS}"));
}

#[test]
fn a_dead_or_unconvincing_session_is_another_attempt() {
    sprint("execute:1) exit 1 ;;", "").completes(&format!("execute! count_attempts {PASS}"));
    sprint("review:1) exit 1 ;;", "").completes(&format!("execute verify review! count_attempts {PASS}"));
    sprint("review:1) ;;", "").completes(&format!("execute verify review count_attempts {PASS}"));
    let spoils = r#"review:1) echo BROKEN > src/bad.ts; echo complete > "$sprint_review_verdict" ;; execute:2) rm src/bad.ts ;;"#;
    sprint(spoils, "").completes(&format!("{PASS}! count_attempts {PASS}"));

    let p = project(
        r#"review:1) echo retry > "$sprint_review_verdict"; echo Add tests > "$sprint_review_note" ;;
        execute:2) grep -q 'Add tests' "$(grep -o '/[^ ]*review-note.md' ~/execute.prompt)" ;;"#,
    );
    p.go_with("sprint", "plan.md").completes(&format!("execute verify review count_attempts {PASS}"));
}

#[test]
fn a_red_gate_goes_to_the_troubleshooter() {
    let says = |verdict: &str| format!(r#"echo {verdict} > "$sprint_repair_verdict""#);
    for (session, then) in [
        (format!("rm src/bad.ts; {}", says("fixed")), " verify_repair review verify_review".to_owned()),
        ("rm src/bad.ts".to_owned(), " verify_repair review verify_review".to_owned()),
        (says("fixed"), format!(" verify_repair! count_attempts {PASS}")),
        (says("retry"), format!(" count_attempts {PASS}")),
        ("exit 1".to_owned(), format!("! count_attempts {PASS}")),
    ] {
        sprint(&format!("{BREAK} troubleshoot:1) {session} ;;"), "")
            .completes(&format!("execute verify! troubleshoot{then}"));
    }
}

#[test]
fn a_blocked_agent_stops_the_run_with_a_handover() {
    let p = project(&format!(
        r#"{BREAK} troubleshoot:1) echo blocked > "$sprint_repair_verdict"; echo No key > "$sprint_repair_note" ;;"#
    ));
    p.go_with("sprint", "plan.md").stops("authored", "execute verify! troubleshoot write_handover");
    let handover = p.sh(&format!("cat {BOOK}/state/*/handover.md"));
    assert!(
        ["No key", "Add a thing", "GXT_GATE", "gantry resume r"].iter().all(|part| handover.contains(part)),
        "{handover}"
    );

    let p = project(r#"review:1) echo blocked > "$sprint_review_verdict" ;;"#);
    p.go_with("sprint", "plan.md").stops("authored", "execute verify review write_handover");
    p.resume("").completes("review verify_review");
}

#[test]
fn attempts_are_unbounded_unless_build_or_the_operator_says_otherwise() {
    let (silent, round) = ("review:[1-5]) ;;", "execute verify review count_attempts ");
    sprint(silent, "").completes(&format!("{}{PASS}", round.repeat(5)));
    sprint(silent, "1").stops("authored", &format!("{round}write_handover"));
    sprint(silent, "many")
        .stops("step", "execute verify review count_attempts! write_handover count_attempts!");
    let p = project(silent);
    p.go_with("build", "plan.md")
        .stops("authored", &format!("{SPLIT} measure_roster {}write_handover", round.repeat(2)));
    p.resume("").stops("authored", &format!("count_attempts {round}write_handover"));
}

#[test]
fn an_edit_to_the_plan_is_judged() {
    let edit = "execute:1) echo Less >> plan.md ;;";
    sprint(edit, "").completes("execute judge_plan_change verify review verify_review");
    for session in [r#"echo blocked > "$sprint_plan_verdict""#, "true"] {
        sprint(&format!("{edit} judge_plan_change:1) {session} ;;"), "")
            .stops("authored", "execute judge_plan_change write_handover");
    }
}

#[test]
fn a_roster_is_checked_and_written_again() {
    let milestone =
        |arms: &str, ceiling: &str| project(arms).go_with("milestone", &format!("plan.md {ceiling}"));
    milestone("split:1) exit 1 ;;", "").completes(&format!("split! count_rosters {SPLIT} {PASS}"));
    for useless in ["", r#"mkdir "$roster_files""#, r#"mkdir "$roster_files"; touch "$roster_files/1.md""#] {
        milestone(&format!("split:1) {useless} ;;"), "2")
            .completes(&format!("{SPLIT} count_rosters {SPLIT} {PASS}"));
    }
    milestone("split:*) ;;", "2")
        .stops("authored", &format!("{SPLIT} count_rosters {SPLIT} count_rosters write_handover"));
}

#[test]
fn until_works_while_the_goal_is_red() {
    let until =
        |inputs: &str| project("close_gap:1) exit 1 ;; close_gap:3) touch goal ;;").go_with("until", inputs);
    let round = "check_goal! count_cycles close_gap";
    until("true").completes("check_goal");
    until("'test -e goal'").completes(&format!("{round}! {round} {round} check_goal"));
    until("'test -e goal' 2")
        .stops("authored", &format!("{round}! {round} check_goal! count_cycles write_handover"));
}

#[test]
fn the_mission_pattern_needs_a_mission() {
    project("").go_with("mission", "").stops("step", "write_task! write_handover write_task!");
}
