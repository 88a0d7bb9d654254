//! Gantry's temporary folders and the pin are exempt only while git does not track them.

use crate::support::*;

const PIN: &str = ".gitagent/missions/.active-mission";

#[test]
fn a_scratch_file_or_pin_fails_once_it_is_staged_or_committed_and_the_hint_mends_it() {
    let p = Project::finished();
    for path in [".gitagent/history/run.js", ".gitagent/tmp/*", PIN] {
        p.write(path, "MSN-0001\n");
        p.verify("").passes();
        p.sh(&format!("git add -f ':(literal){path}'"));
        p.verify("").fails("SCRATCH_TRACKED").in_files(&[path]);
        p.commit(AGENT, "[MSN-0001] More");
        p.append(path, "\n");
        p.verify("--head HEAD").fails("SCRATCH_TRACKED");
        p.write(path, "MSN-0001\n");
        p.follow_hints(&p.verify("").fails("SCRATCH_TRACKED"));
        p.commit(AGENT, "[MSN-0001] Less");
        assert!(p.exists(path));
        p.verify("").passes();
    }
}

#[test]
fn scratch_files_that_the_base_tracks_may_be_overwritten_on_disk_or_removed() {
    let p = Project::governed();
    p.write(".gitagent/tmp/gate-logs/MSN-0001.last.log", "old\n");
    p.sh("git add -f .gitagent/tmp && git commit -qm 'Track a log by mistake'");
    let p = p.start("");
    p.append("src/ui/view.ts", "// more\n");
    p.sh("gantry trace record");
    p.verify("").passes();
    p.sh("git rm -qrf --cached .gitagent/tmp");
    p.commit(AGENT, "[MSN-0001] Work");
    p.verify("--head HEAD").passes();
}

#[test]
fn an_undo_command_touches_only_the_file_that_it_names() {
    let p = Project::governed().with_file("[a-z]ate.sh", "old").start("");
    p.work();
    p.write("*.ts", "");
    p.write(":!x", "");
    p.write("[a-z]ate.sh", "new");
    p.append("gate.sh", "# kept\n");
    p.sh("git add -A");
    let verdict = p.verify("").fails("OUT_OF_SCOPE");
    for finding in verdict.findings("error").iter().filter(|finding| finding["offending_file"] != "gate.sh") {
        p.sh(finding["resolution_hint"].as_str().unwrap().split('`').nth(1).unwrap());
    }
    assert_eq!(p.sh("git status --short"), "M  gate.sh");
}
