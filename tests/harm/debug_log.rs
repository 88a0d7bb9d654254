//! `GANTRY_LOG` tells what ran, and gives away no secret.

use crate::support::*;

#[test]
fn the_log_names_each_child_on_standard_error_and_is_off_by_default() {
    let p = Project::finished();
    assert_eq!(p.run("gantry verify --json").exits(0).stderr, "");
    let ran = p.run("GANTRY_LOG=debug gantry verify --json").exits(0);
    assert_eq!(ran.json()["status"], "passed");
    ran.says("--show-toplevel").says("(exit status: 0)").says("took=").says("/bin/sh exited with 0");
    p.run("GANTRY_LOG=loud gantry verify").exits(0).says("the levels are");
}

#[test]
fn the_password_in_a_url_is_not_shown() {
    let p = Project::governed();
    let url = "https://me:hunter2@example.invalid/policy.git";
    // Git turns the URL into a local path that does not exist, so nothing is contacted.
    p.sh(&format!("git config --global url.$HOME/nowhere.insteadOf {url}"));
    let ran = p.run(&format!("GANTRY_LOG=debug gantry policy pull --url {url}")).exits(2);
    let logged: Vec<&str> = ran.stderr.lines().filter(|line| line.contains("DEBUG")).collect();
    assert!(logged.concat().contains("https://***@example.invalid/policy.git"), "{ran}");
    assert!(!logged.concat().contains("hunter2"), "{ran}");
}
