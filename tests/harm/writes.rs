//! A kill, a full disk or a second Gantry loses nothing, and leaves nothing half written.

use crate::support::*;

const OWN_HOOK: &str = "#!/bin/sh\necho mine\n";

/// Runs `command` in copies of `p`, with one fault in each: a kill or a full disk, at every call in
/// turn by which Gantry changes a file. `check` then looks at the copy.
fn under_every_fault(p: &Project, command: &str, check: impl Fn(&Project, &Ran)) {
    p.needs("strace");
    let calls = ["write", "?mkdir,?mkdirat", "?rename,?renameat,?renameat2", "?rmdir,?unlink,?unlinkat"];
    for fault in ["signal=KILL", "error=ENOSPC"] {
        let mut faults = 0;
        for call in calls {
            for nth in 1.. {
                p.sh("rm -rf ../copy && cp -a . ../copy");
                let copy = p.at("../copy");
                let inject = format!("-e trace={call} -e inject={call}:{fault}:when={nth}");
                let ran = copy
                    .run(&format!("exec strace -qq -o ~/calls '{}' {command}", inject.replace(' ', "' '")));
                if !ran.was_killed() && !p.read("../calls").contains("(INJECTED)") {
                    ran.exits(0);
                    break;
                }
                faults += 1;
                assert_ne!(ran.code, 101, "{ran}");
                let litter = "find . -path ./.git -prune -o '(' -name '.gantry-draft-*' -o -name '*.last.????????' ')' -print";
                assert_eq!(copy.sh(litter), "", "{ran}");
                check(&copy, &ran);
            }
        }
        assert!(faults > 3, "only {faults} faults happened with {fault}");
    }
}

fn with_own_hook() -> Project {
    let p = Project::governed();
    p.script(".git/hooks/pre-push", OWN_HOOK);
    p
}

fn own_hook_runs_and_comes_back(p: &Project, after: &Ran) {
    assert!(p.run(".git/hooks/pre-push origin").stdout.starts_with("mine\n"), "{after}");
    p.sh("gantry hook install && gantry hook uninstall");
    assert_eq!(p.read(".git/hooks/pre-push"), OWN_HOOK, "{after}");
    assert_eq!(p.sh(".git/hooks/pre-push; find .git -name '.gantry-draft-*'"), "mine", "{after}");
}

#[test]
#[ignore = "needs strace"]
fn the_existing_hook_runs_wherever_install_or_uninstall_is_cut_short() {
    let p = with_own_hook();
    under_every_fault(&p, "gantry hook install", own_hook_runs_and_comes_back);
    p.sh("gantry hook install");
    under_every_fault(&p, "gantry hook uninstall", own_hook_runs_and_comes_back);
}

#[test]
fn the_existing_hook_runs_after_an_install_that_cannot_write() {
    let p = with_own_hook();
    let ran = p.run("trap '' XFSZ; ulimit -f 0; gantry hook install").exits(2);
    own_hook_runs_and_comes_back(&p, &ran);
}

#[test]
fn a_hook_that_is_a_link_comes_back_as_that_link() {
    let p = Project::governed();
    p.script("../mine.sh", OWN_HOOK);
    p.sh("ln -s ../../../mine.sh .git/hooks/pre-push && gantry hook install");
    own_hook_runs_and_comes_back(&p, &p.run("gantry hook status").exits(0));
    assert_eq!(p.sh("readlink .git/hooks/pre-push"), "../../../mine.sh");
}

#[test]
#[ignore = "needs strace"]
fn a_record_that_is_cut_short_leaves_whole_files_and_no_others() {
    let p = Project::finished();
    p.sh("gantry verify");
    let log = p.read(LOG);
    under_every_fault(&p, "gantry trace record", |p, ran| {
        let added = p.read(LOG).strip_prefix(&log).unwrap().to_owned();
        assert!(added.is_empty() || added.contains(" bound v1 "), "{added}\n{ran}");
        assert_eq!(p.sh("git ls-files --others --exclude-standard"), "", "{ran}");
        p.sh("gantry trace record && gantry verify --no-gate");
        assert_eq!(p.sh("find . -name '.gantry-draft-*'"), "", "{ran}");
    });
}

#[test]
#[ignore = "needs strace"]
fn other_commands_that_are_cut_short_leave_no_litter_and_can_be_run_again() {
    let again = |p: &Project, command: &str| {
        under_every_fault(p, command, |p, ran| {
            assert_eq!(p.sh(&format!("{command} >/dev/null && find . -name '.gantry-draft-*'")), "", "{ran}");
        })
    };
    again(&Project::ungoverned(""), "gantry init --yes");
    again(&Project::governed(), "gantry legislate work --skill-key ui");
    again(&Project::finished(), "gantry verify --format json=.gitagent/tmp/report.json");
}

#[test]
#[ignore = "needs strace"]
fn a_new_file_and_then_its_folder_are_synced() {
    let p = Project::governed();
    p.needs("strace");
    p.sh("strace -qq -y -o ~/calls -e 'trace=fsync,?rename,?renameat,?renameat2' gantry hook install --agent claude");
    let calls = p.read("../calls");
    let calls = Vec::from_iter(calls.lines());
    let rename = calls.iter().position(|call| call.contains("settings.json")).unwrap();
    for (call, synced) in
        [(rename - 2, "/project>"), (rename - 1, ".gantry-draft-"), (rename + 1, "/.claude>")]
    {
        assert!(calls[call].starts_with("fsync") && calls[call].contains(synced), "{calls:?}");
    }
}

#[test]
fn an_entry_that_does_not_fit_on_the_disk_leaves_the_log_as_it_was() {
    let p = Project::stamped();
    p.append(LOG, &format!("{}\n", "x".repeat(4000 - p.read(LOG).len())));
    let log = p.read(LOG);
    p.run("trap '' XFSZ; ulimit -f 8; gantry trace record").exits(2).says(LOG);
    assert_eq!(p.read(LOG), log);
}

#[test]
fn installs_at_once_keep_the_existing_hook() {
    let p = with_own_hook();
    for _ in 0..5 {
        let ran = p.run("for n in 1 2 3 4; do (gantry hook install >/dev/null; echo $?) & done; wait");
        assert_eq!(ran.stdout, "0\n0\n0\n0\n", "{ran}");
        own_hook_runs_and_comes_back(&p, &ran);
    }
}

#[test]
fn records_at_once_keep_every_entry_and_every_row() {
    // Each gate waits for the next record to start, and all end together.
    let gate = "echo started; echo >> ~/started
        for n in $(seq 3000); do [ $(wc -l < ~/started) = 6 ] && break; sleep 0.01; done";
    let p = Project::governed().with_file("gate.sh", gate).start("");
    p.write("../started", "");
    let ran = p.run(
        "for n in 1 2 3 4 5 6; do
            gantry trace record --dod row-$n &
            until [ $(wc -l < ~/started) = $n ] || ! kill -0 $!; do sleep 0.05; done
            sleep 0.1
        done; wait",
    );
    assert_eq!(p.read(LOG).matches(" bound v1 ").count(), 6, "{ran}");
    assert_eq!(p.read(MISSION).matches("row-").count(), 6, "{ran}");
}
