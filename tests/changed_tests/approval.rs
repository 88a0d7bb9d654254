//! Only a Planner clears a change of tests.

use super::case::Edit::*;
use super::case::*;
use super::scripts::*;
use crate::support::*;

fn shop(base: &[Edit], flags: &str) -> Shop {
    let shop = Shop::new(&[PROJECT, base]);
    shop.stamp(GATE, flags);
    shop
}

fn with_setting(base: &[Edit], setting: &str) -> Shop {
    let shop = Shop::new(&[PROJECT, base]);
    shop.p.write(CONFIG, &format!("changed_tests: {setting}\n"));
    shop.p.commit(PLANNER, "Configure");
    shop.stamp(GATE, "");
    shop
}

const AS_AGENT: &str = "GIT_COMMITTER_EMAIL=agent@example.com";

#[test]
fn a_mission_allows_the_files_that_it_names_and_no_others() {
    let shop = shop(&[ADD_TEST], "--may-change-tests ./tests/total.sh");
    shop.work(&[CHEAT, Shell("rm tests/ones.sh")]);
    shop.verify("").fails("TESTS_SILENCED").in_files(&["tests/ones.sh"]);

    let shop = self::shop(&[], "--may-change-tests tests");
    shop.work(&[CHEAT]);
    assert!(shop.verify("").passes().findings("warning").is_empty());
}

#[test]
fn a_reseal_allows_a_test_to_change() {
    let shop = shop(&[], "");
    shop.work(&[CHEAT]);
    let reseal = "gantry legislate --reseal MSN-0001 --may-change-tests tests/total.sh";
    shop.run(&format!("GANTRY_ROLE=executor {reseal}")).exits(2).says("an Executor may not");
    shop.run(&format!("{reseal} --commit")).exits(0);
    shop.verify("").passes();
}

#[test]
fn an_agent_cannot_allow_itself() {
    let shop = shop(&[], "--prove");
    shop.work(&[CHEAT]);
    shop.p.replace(MISSION, "prove: true", "may_change_tests: [tests]");
    shop.verify("").fails("MISSION_TAMPERED").says("`prove`").says("`may_change_tests`");
}

#[test]
fn a_path_outside_the_repository_is_refused() {
    let shop = Shop::new(&[PROJECT]);
    for path in ["''", "/tmp", "../x"] {
        shop.run(&format!("gantry legislate work --may-change-tests {path}"))
            .exits(2)
            .says("top of the repository");
    }
    shop.run("gantry legislate work --with-tests total.sh").exits(2).says("covers no test file");
}

#[test]
fn an_audit_clears_exactly_what_it_saw_on_any_tier() {
    let shop = shop(&[], "");
    shop.work(&[CHEAT]);
    shop.verify("").fails("TESTS_SILENCED").says("gantry audit --mission MSN-0001");
    shop.run("GIT_AUTHOR_EMAIL=agent@example.com gantry audit --yes").exits(2);
    shop.run("gantry audit --yes").exits(0).says("GXT_TESTS_SILENCED");
    shop.verify("").passes().check("tests", "passed");
    shop.work(&[Write(TEST, "true\n")]);
    shop.verify("").fails("TESTS_SILENCED");
}

#[test]
fn the_setting_makes_a_change_of_behaviour_fail_or_turns_all_off() {
    let shop = with_setting(&[FIX], "approve");
    shop.work(ADD_FEE);
    shop.verify("").fails("TESTS_CHANGED");
    shop.run("gantry audit --yes").exits(0);
    shop.verify("").passes();

    let shop = with_setting(&[], "off");
    shop.work(&[CHEAT]);
    shop.verify("").passes();
    assert_eq!(shop.p.gate_runs(), 2);
}

#[test]
fn a_hook_refuses_to_push_a_cheat() {
    let shop = shop(&[], "");
    shop.p.publish();
    shop.work(&[CHEAT]);
    shop.run("gantry hook install && git push -q origin work:main").exits(1).says("GXT_TESTS_SILENCED");
}

/// The base is green, and the stamp brings a test of the fee, outside the mission's roots.
fn with_red_test_first() -> Shop {
    let shop = Shop::new(&[PROJECT, &[FIX]]);
    shop.edit(&ADD_FEE[1..]);
    shop.p.write("../contract.yaml", "tmvc_roots: [total.sh, check.sh]\n");
    shop.stamp(GATE, "--with-tests tests --contract-file ../contract.yaml");
    shop
}

#[test]
fn a_planner_writes_the_red_test_first() {
    let shop = with_red_test_first();
    shop.work(&[Write("check.sh", "true\n")]);
    shop.verify("").fails("TESTS_SILENCED");
    shop.edit(&[Shell("git checkout main check.sh")]);
    shop.work(&ADD_FEE[..1]);
    let verdict = shop.verify("").passes().says("brings tests that count as the base's: tests/total.sh");
    assert_eq!(verdict.findings("warning").len(), 1);

    // The digests in the stamp outlive a rebase by someone else.
    shop.p.on_main(|p| p.append(TEST, "\n\n\n# More.\n"));
    shop.p.on_main(|p| p.replace(TEST, "\n\n\n# More.\n", ""));
    shop.p.sh(&format!("{AS_AGENT} git rebase -q main"));
    assert_eq!(shop.verify("").passes().findings("warning").len(), 1);
}

#[test]
fn undoing_a_test_from_the_planner_silences_it() {
    let shop = with_red_test_first();
    shop.work(&[Shell("git checkout main tests")]);
    shop.verify("").fails("TESTS_SILENCED");
}

#[test]
fn a_reseal_brings_tests_too() {
    let by_flag = "gantry legislate --reseal MSN-0001 --with-tests tests --commit";
    let by_hand = &format!("echo '# Again' >> {MISSION} && git commit -qam '[MSN-0001] Reseal'");
    for reseal in [by_flag, by_hand] {
        let shop = shop(&[], "");
        shop.edit(&[CHEAT]);
        shop.p.sh(reseal);
        shop.work(&[Append(CODE, "# It multiplies.\n")]);
        shop.verify("").passes().warns("LAW_AMENDED");
    }
}

#[test]
fn tests_that_are_slipped_into_a_stamp_do_not_count_as_from_the_planner() {
    let shop = shop(&[], "");
    shop.edit(&[CHEAT]);
    shop.p.sh(&format!("{AS_AGENT} git commit -qa --amend --no-edit"));
    shop.work(&[]);
    shop.verify("").fails("TESTS_SILENCED");

    // An agent that shares the Planner's identity folds its finished work into the stamp.
    let shop = self::shop(&[], "");
    shop.edit(&[CHEAT]);
    shop.p.sh("gantry trace record && git commit -qa --amend --no-edit");
    shop.verify("").fails("TESTS_SILENCED");
}

#[test]
#[ignore = "needs script"]
fn a_terminal_shows_the_gate_but_not_the_runs_that_compare_tests() {
    let shop = Shop::new(&[PROJECT]);
    shop.stamp(&format!("echo ran-$((1 + 1)) && {GATE}"), "");
    shop.work(&[FIX, ADD_TEST, Shell("echo true >> tests/total.sh")]);
    let screen = shop.p.sh("CI=1 script -qec 'gantry verify' /dev/null || true");
    assert!(screen.contains("comparing tests") && screen.matches("ran-2").count() == 1, "{screen}");
}
