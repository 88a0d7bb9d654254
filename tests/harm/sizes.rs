//! No file is read whatever its size, and none is written that is then too large to read.

use crate::support::*;

const LIMIT: usize = 32 << 20;
const OWN_LOG: &str = ".gitagent/evidence/MSN-0001.md";

fn nearly_full() -> String {
    format!("    {}\n", "x".repeat(1019)).repeat((LIMIT >> 10) - 1)
}

#[test]
fn evidence_goes_to_the_mission_s_own_log_once_the_shared_one_is_nearly_full() {
    let p = Project::governed().with_file(LOG, &nearly_full()).start("");
    p.work();
    p.run("gantry runtime exec -- seq 3000").exits(0);
    p.run("gantry trace record").exits(0).says(OWN_LOG);
    p.commit(AGENT, "[MSN-0001] Record");
    assert_eq!(p.sh(&format!("git diff --name-only main -- {LOG}")), "");
    p.verify("").passes();
}

#[test]
fn an_entry_that_fits_in_no_log_is_refused_with_a_cure() {
    let p = Project::stamped();
    let full = nearly_full() + &"x".repeat(1000);
    p.write(LOG, &full);
    p.write(OWN_LOG, &full);
    let mission = p.read(MISSION);
    for command in ["gantry trace record", "gantry runtime exec -- true"] {
        p.run(command).exits(2).says("delete the older entries that this branch has added");
    }
    assert!(p.read(LOG) == full && p.read(OWN_LOG) == full && p.read(MISSION) == mission);
}

#[test]
fn a_huge_file_is_refused_unread() {
    let p = Project::governed();
    // It takes no room on the disk, and git does not hash what it ignores.
    let settings = ".claude/settings.json";
    p.sh(&format!(
        "mkdir .claude && echo .claude >> .git/info/exclude && dd if=/dev/null of={settings} bs=1 seek=100G"
    ));
    for command in ["hook install --agent claude", "hook uninstall --agent claude"] {
        p.run(&format!("gantry {command}")).exits(2).says(&format!("shorten {settings}"));
    }
    p.run("gantry doctor").says(&format!("shorten {settings}"));
    p.run(&format!("gantry legislate --intent-file {settings}")).exits(2).says("larger than the limit");
    p.run("gantry hook pre-receive < /dev/zero").exits(2).says("larger than the limit");
}
