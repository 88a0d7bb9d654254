//! A gate tests the subject: all of it, and nothing else.

use crate::support::*;

#[test]
fn a_sparse_checkout_gets_the_files_that_it_leaves_out() {
    let p = Project::finished();
    p.sh("git sparse-checkout set src/ui .gitagent");
    p.append("src/ui/view.ts", "// not committed\n");
    p.sh("gantry trace record");
    p.verify("").passes();
    p.commit(AGENT, "[MSN-0001] More");
    p.sh("git sparse-checkout disable");
    p.on_main(|p| p.write("src/api/server.ts", "BROKEN"));
    p.sh("git merge -q --no-edit main && git sparse-checkout set src/ui .gitagent");
    assert!(!p.exists("src/api/server.ts"));
    p.verify("").fails("GATE_FAILED");
    p.verify("--head HEAD").fails("GATE_FAILED");
}

#[test]
fn uncommitted_work_reaches_a_temporary_checkout() {
    let gate = "test -x src/ui/new.sh && test -L src/ui/link && test ! -e src/ui/view.ts && test -f src/api/server.ts";
    let p = Project::governed().with_file("gate.sh", gate).start("");
    p.sh("git sparse-checkout set src/ui .gitagent && rm src/ui/view.ts && ln -s new.sh src/ui/link");
    p.script("src/ui/new.sh", "true");
    p.sh("gantry trace record");
    p.verify("").passes();
}

#[test]
fn a_file_that_the_change_hides_is_absent_and_one_that_was_always_ignored_is_there() {
    let p = Project::governed().with_file(".gitignore", ".env\nbuild/\n");
    let p = p.with_file("gate.sh", "test -f .env && test -f build/cache && test -f src/ui/fix.ts").start("");
    for path in [".env", "build/cache", "src/ui/fix.ts"] {
        p.write(path, "");
    }
    p.write("src/ui/.gitignore", "unrelated\n");
    p.sh("gantry trace record");
    for rules in ["fix.ts\n", "fix.ts\n.gitignore\n"] {
        p.write("src/ui/.gitignore", rules);
        p.run("gantry trace record").exits(1).says("GXT_GATE_FAILED");
    }
    p.write("src/ui/.gitignore", "fix.ts\n");
    p.commit(AGENT, "[MSN-0001] Work");
    p.verify("--head HEAD").fails("GATE_FAILED TRACE_FAILED");
    p.sh("git add -f src/ui/fix.ts");
    p.record();
    p.verify("--head HEAD").passes();
}

#[test]
fn a_gate_of_several_lines_fails_at_the_first_failing_line() {
    let p = Project::governed().start("--gate-command 'sh gate.sh && true\necho done'");
    p.work();
    p.verify("").passes();
    p.write("src/ui/a.ts", "BROKEN");
    p.verify("").fails("GATE_FAILED TRACE_STALE");
}

#[test]
fn the_success_text_is_matched_without_colour_codes() {
    let p = Project::governed().with_file("gate.sh", r"printf '\033[32m3\033[0m \033[1mpassed\033[0m'");
    let p = p.start("--gate-success-substring '3 passed'");
    p.work();
    p.verify("").passes();
}

#[test]
fn the_next_command_clears_the_checkout_and_the_gate_of_a_killed_verify() {
    let p = Project::governed()
        .with_file("gate.sh", "test -e ~/hang || exit 0; pwd > ~/place; echo $$ > ~/gate; exec sleep 300");
    let p = p.start("");
    p.work();
    p.sh("touch ~/hang src/ui/dirty.ts");
    let mut verify = p.command("exec gantry verify --head HEAD > /dev/null 2>&1").spawn().unwrap();
    p.wait_for_pid("gate");
    p.sh("gantry mission list && test -d \"$(cat ~/place)\" && kill -0 $(cat ~/gate)");
    verify.kill().unwrap();
    verify.wait().unwrap();
    p.sh("gantry mission list && test ! -e \"$(cat ~/place)\"");
    p.assert_ended("gate");
}
