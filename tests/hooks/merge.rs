//! Real merges, judged by the hooks.

use crate::support::*;

fn hooked(p: Project) -> Project {
    p.sh("gantry hook install");
    p
}

#[test]
fn finished_work_merges_and_the_gate_sees_the_merged_result() {
    let p = hooked(Project::finished());
    p.on_main(|p| p.write("src/api/new.ts", "// BROKEN\n"));
    p.run("git switch -q main && git merge --no-edit work").exits(1).says("GXT_GATE_FAILED");
    p.run("git commit --no-edit").exits(1).says("GXT_GATE_FAILED");
    p.sh("git merge --abort && echo > src/api/new.ts && git commit -qam Mend && touch stray.txt");
    p.run("git merge --no-edit work").exits(0).says("✓ gate");
}

#[test]
fn a_conflict_is_judged_when_it_is_committed() {
    let p = hooked(Project::finished());
    p.on_main(|p| p.append("src/ui/view.ts", "// theirs\n"));
    p.run("git switch -q main && git merge --no-edit work").exits(1).says("CONFLICT");
    p.sh("git checkout -q --theirs src/ui/view.ts && echo x >> src/core/db.ts");
    p.run("git commit -a --no-edit").exits(1).says("GXT_FORBIDDEN_ZONE");
    p.sh("git checkout -q HEAD src/core/db.ts && gantry trace record && git commit -qa --no-edit");
}

#[test]
fn unfinished_work_does_not_merge_even_in_an_octopus() {
    let p = hooked(Project::stamped());
    p.append("src/ui/view.ts", "// half\n");
    p.commit(AGENT, "[MSN-0001] Half");
    p.sh("git switch -qc docs main && echo x >> README.md && git commit -qam Docs && git switch -q main");
    p.run("git merge --no-ff --no-edit docs work").exits(1).says("GXT_TRACE_PENDING");
    p.sh("git merge --abort && git merge -q --no-ff --no-edit docs");
}

#[test]
fn merging_main_into_work_and_pulling_are_never_blocked() {
    let p = Project::stamped();
    p.on_main(|p| p.append("src/core/db.ts", "// by decree\n"));
    p.publish();
    let p = hooked(p);
    p.sh("echo x >> README.md && git commit -qam Stray && git merge -q --no-edit main");
    p.sh("git switch -q main && git reset -q --hard HEAD~ && echo x >> README.md && git commit -qam Docs && git pull -q --no-edit");
    assert_eq!(p.gate_runs(), 0);
}

#[test]
fn a_merge_is_judged_against_the_local_branch_and_not_the_remote_one() {
    let p = Project::finished();
    p.publish();
    p.on_main(|p| p.append("src/core/db.ts", "// not pushed yet\n"));
    hooked(p).run("git switch -q main && git merge --no-edit work").exits(0).says("✓ gate");
}
