//! Gantry's own files are never reached through a link, and the pin never travels with git.

use crate::support::*;

const PIN: &str = ".gitagent/missions/.active-mission";

fn is_pinned(p: &Project) -> bool {
    p.run("gantry mission list --json").exits(0).json()["missions"][0]["pinned"] == true
}

#[test]
fn nothing_is_written_or_removed_through_a_link() {
    for (link, command) in [
        (".gitagent/tmp", "trace record"),
        (".gitagent/tmp/gate-logs", "trace record"),
        (".gitagent/tmp", "verify --no-gate --format json=.gitagent/tmp/mine"),
        (".gitagent/runs", "verify --record"),
    ] {
        let p = Project::finished();
        p.write("../outside/mine", "mine");
        p.sh(&format!("rm -rf {link} && ln -s ~/outside {link} && echo /{link} >> .git/info/exclude"));
        p.sh("rm -r .git/gantry/results");
        p.run(&format!("gantry {command}")).exits(2).says(&format!("{link} is a symbolic link"));
        assert_eq!(p.sh("ls -A ~/outside && cat ~/outside/mine"), "mine\nmine");
    }
}

#[test]
fn a_log_that_is_a_link_is_not_appended_to() {
    let p = Project::stamped();
    p.sh(&format!("mv {LOG} ~/log && ln -s ~/log {LOG}"));
    let before = p.read("../log");
    assert_ne!(p.run("gantry trace record").code, 0);
    assert_eq!(p.read("../log"), before);
}

#[test]
fn a_pin_that_is_a_link_is_neither_read_nor_written() {
    let p = Project::stamped();
    p.sh(&format!("echo {MISSION} > ~/outside && ln -s ~/outside {PIN}"));
    assert!(!is_pinned(&p));
    p.run("gantry mission pin MSN-0001").exits(2).says("is a symbolic link");
}

#[test]
fn the_pin_stays_out_of_git_and_counts_for_nothing_once_it_is_tracked() {
    let p = Project::stamped();
    p.sh("git rm -q .gitagent/.gitignore && gantry mission pin MSN-0001 && git add -A");
    assert_eq!(p.sh(&format!("git ls-files {PIN}")), "");
    assert!(is_pinned(&p));
    p.sh(&format!("git add -f {PIN}"));
    assert!(!is_pinned(&p));
    let advice = p.run("gantry mission pin MSN-0001").exits(2).says("git tracks the pin").stderr;
    p.sh(advice.split('`').nth(1).unwrap());
    assert!(is_pinned(&p));
}
