//! The README's commands, in a project of the reader's own.

use super::reader::{install_claude, type_in};
use super::*;
use crate::support::runs::COOPERATIVE;
use crate::support::*;

const README: &str = "README.md";

fn project() -> Project {
    let p = Project::ungoverned("").with_file("package.json", r#"{"scripts": {"test": "sh gate.sh"}}"#);
    p.script("../bin/npm", "#!/bin/sh\nsh gate.sh\n");
    install_claude(&p);
    p
}

fn project_after_the_set_up(source_file: &str) -> Project {
    let p = project();
    p.sh(&format!("git mv src/ui/view.ts src/ui/{source_file} && git commit -qm Rename"));
    p.publish();
    type_in(&p, &block(README, "gantry init --yes")).exits(0);
    type_in(&p, "git push").exits(0).says("PASSED");
    p
}

#[test]
fn its_cheat_is_the_one_that_the_guide_holds_to_the_real_output() {
    let cheat = "GXT_TESTS_DISARMED";
    assert!(block("docs/guide/check-a-branch.md", cheat).contains(&block(README, cheat)));
}

#[test]
fn the_demo_catches_a_test_cheat_and_a_banned_import() {
    let p = Project::ungoverned("");
    p.script("../bin/cargo", "#!/bin/sh\n");
    let demo = type_in(&p, &block(README, "gantry demo")).exits(0);
    demo.says("error[GXT_TESTS_DISARMED]").says("error[GXT_CONTRACT_IMPORT_BANNED]").says("PASSED");
}

#[test]
fn its_first_command_needs_no_set_up() {
    let p = project();
    p.sh("git switch -qc agent && echo >> src/ui/view.ts");
    type_in(&p, &block(README, "gantry verify\n")).exits(0).says("gate: npm test");
}

#[test]
fn it_leads_from_set_up_through_hooks_and_ci_to_audited_work() {
    let p = project_after_the_set_up("cart.py");
    type_in(&p, &block(README, "--ci github")).exits(0);
    type_in(&p, "git push").exits(0).says("PASSED");
    p.write("../work.sh", "echo >> src/ui/cart.py");
    type_in(&p, &block(README, "# Now the agent works")).exits(0).says("the change keeps to MSN-0001");
}

#[test]
fn it_leads_through_a_run_to_audited_work_on_main() {
    let p = project_after_the_set_up("login-spinner.ts");
    p.agent(&format!("execute:*) echo >> src/ui/login-spinner.ts ;; {COOPERATIVE}"));
    type_in(&p, &block(README, "--pattern mission")).exits(1).says("gantry audit");
    type_in(&p, "(cd ~/.local/state/gantry/worktrees/*-MSN-0001 && gantry audit); gantry resume")
        .exits(0)
        .says("is on main");
    assert_eq!(type_in(&p, "gantry verify --json").exits(0).json()["audited_by"], "planner@example.com");
}
