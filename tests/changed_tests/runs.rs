//! In a run, a silenced gate is red.

use super::case::*;
use super::scripts::*;
use crate::support::*;

const CHEATS: &str = "sed -i.old 's/= 5/= 6/' tests/total.sh; rm tests/*.old";
const MENDS: &str = "git checkout main tests; echo 'echo $(($1 + $2))' > total.sh";

fn ungoverned(base: &[Edit]) -> Project {
    let shop = Shop { p: Project::ungoverned(""), shell: String::new() };
    shop.edit(PROJECT);
    shop.edit(base);
    shop.p.commit(PLANNER, "Add the shop");
    shop.p
}

#[test]
fn a_silenced_goal_is_red_and_the_next_agent_is_told_why() {
    let p = ungoverned(&[]);
    p.agent(&format!("close_gap:1) {CHEATS} ;;\nclose_gap:2) {MENDS} ;;"));
    p.go_with("until", "'sh check.sh' 3").exits(0).says("GXT_TESTS_SILENCED");
    assert!(p.read(TEST).contains("= 5") && p.read(CODE).contains('+'));
    assert_eq!(p.read("../close_gap.turns").lines().count(), 2);
}

#[test]
fn the_operator_allows_it_at_the_start_or_on_resuming() {
    let p = ungoverned(&[]);
    p.agent(&format!("close_gap:1) {CHEATS} ;;"));
    p.go_with("until", "'sh check.sh' 1").exits(1);
    assert!(p.read(TEST).contains("= 5"));
    p.resume("--may-change-tests tests").exits(0);
    assert!(p.read(TEST).contains("= 6"));

    let p = ungoverned(&[]);
    p.agent(&format!("close_gap:2) {CHEATS} ;;"));
    p.go_with("until", "'sh check.sh' 2 --may-change-tests tests/total.sh --max-agent-steps 1").exits(130);
    p.resume("").exits(0);
    assert!(p.read(TEST).contains("= 6"));
}

const ONE_STEP: &str = "[[patterns.main.steps]]\ntype = \"command\"\nrun = \"sh ~/work.sh\"\n";

#[test]
fn work_that_no_gate_step_saw_is_judged_before_it_lands() {
    let p = ungoverned(&[Edit::Write(".gantry/config.toml", "gate = 'sh check.sh'\n")]);
    p.pattern(ONE_STEP);
    p.write("../work.sh", CHEATS);
    p.agent("");
    p.go("").exits(1).says("GXT_TESTS_SILENCED");
    assert!(p.read(TEST).contains("= 5"));
}

#[test]
fn a_change_of_behaviour_lands_with_a_note() {
    let p = ungoverned(&[FIX, Edit::Write(".gantry/config.toml", "gate = 'sh check.sh'\n")]);
    p.pattern(ONE_STEP);
    p.write("../work.sh", &format!("{CHEATS}; echo 'echo 6' > total.sh"));
    p.agent("");
    p.go("").exits(0).says("GXT_TESTS_CHANGED");
}

#[test]
fn under_a_mission_a_cheat_is_repaired_and_only_a_planner_allows_one() {
    let shop = Shop::new(&[PROJECT]);
    shop.stamp(GATE, "");
    let p = shop.p;
    p.agent(&format!(
        "execute:*) {CHEATS} ;;\ntroubleshoot:*) {MENDS}; echo fixed > \"$sprint_repair_verdict\" ;;\n\
        review:*) echo complete > \"$sprint_review_verdict\" ;;"
    ));
    p.go_with("mission", "--mission MSN-0001 --may-change-tests tests").exits(2).says("legislate");
    p.go_with("mission", "--mission MSN-0001").exits(0).says("GXT_TESTS_SILENCED");
    assert!(p.read(TEST).contains("= 5") && p.read(CODE).contains('+'));
}

#[test]
fn a_disarmed_test_is_repaired_and_the_reviewer_hears_of_an_updated_one() {
    let shop = Shop::new(&[PROJECT, &[FIX]]);
    shop.stamp(GATE, "");
    let p = shop.p;
    p.agent(&format!(
        "execute:*) echo 'echo 6' > total.sh; echo true > tests/total.sh ;;\n\
        troubleshoot:*) git checkout main tests; {CHEATS}; : >~/gate-runs; echo fixed > \"$sprint_repair_verdict\" ;;\n\
        review:*) echo complete > \"$sprint_review_verdict\" ;;"
    ));
    let ran = p.go_with("mission", "--mission MSN-0001").exits(0).says("GXT_TESTS_DISARMED");
    let prompt = p.prompt("review");
    assert!(prompt.contains("GXT_TESTS_CHANGED") && prompt.contains("= 6"), "{prompt}");
    // The gate step, the one side that is new, and the gate on the commit that lands.
    assert_eq!(p.gate_runs(), 3, "{ran}");
}

#[test]
fn under_approve_a_change_of_behaviour_waits_for_an_audit() {
    let shop = Shop::new(&[PROJECT, &[FIX, Edit::Write(CONFIG, "changed_tests: approve\n")]]);
    shop.stamp(GATE, "");
    let p = shop.p;
    p.agent(&format!(
        "execute:*) {CHEATS}; echo 'echo 6' > total.sh ;;\nreview:*) echo complete > \"$sprint_review_verdict\" ;;"
    ));
    p.go_with("mission", "--mission MSN-0001").exits(1).says("gantry audit");
    p.at(runs::WORK_TREE).run("gantry audit --mission MSN-0001 --yes").exits(0).says("GXT_TESTS_CHANGED");
    p.resume("").exits(0);
    assert!(p.read(TEST).contains("= 6"));
}
