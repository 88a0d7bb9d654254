//! Real pushes to a bare remote, judged by the client's hook and by the server's.

use crate::support::*;

#[derive(Clone, Copy, PartialEq)]
enum Judge {
    Client,
    Server,
}

/// `main` is on the remote, and `work` has only its stamp.
fn guarded(p: Project, judge: Judge) -> Project {
    p.sh("git init -q --bare ../remote.git && git remote add origin ../remote.git");
    p.at(if judge == Judge::Client { "." } else { "../remote.git" }).sh("gantry hook install");
    p.run("git push -u origin main").exits(0).says("creates the default branch");
    p.start("")
}

fn on_both_sides(test: impl Fn(Project)) {
    for judge in [Judge::Client, Judge::Server] {
        test(guarded(Project::governed(), judge));
    }
}

/// Past every hook, as an administrator might.
fn smuggle(p: &Project, refspec: &str) {
    p.sh(&format!("git -C ../remote.git fetch -q ../project {refspec} && git fetch -q"));
}

#[test]
fn a_hand_off_goes_through_and_unfinished_work_does_not_land() {
    on_both_sides(|p| {
        p.run("git push origin work").exits(0).says("only legislation");
        p.append("src/ui/view.ts", "// half\n");
        p.commit(AGENT, "[MSN-0001] Half");
        p.run("git push origin work").exits(0).says("may be handed off");
        p.run("git push origin work:main").exits(1).says("GXT_TRACE_PENDING");
        p.record();
        p.sh("git push -q origin work work:main");
    });
}

#[test]
fn every_ref_is_judged_by_its_commits_and_not_by_the_work_tree() {
    on_both_sides(|p| {
        p.work();
        p.sh("git branch good && echo x >> src/core/db.ts && git commit -qam Stray && git tag -a -m v v1 && git switch -q main");
        for refs in ["work", "good work", "v1", "'work^{/Stray}:refs/heads/other'", "work:refs/for/main"] {
            p.run(&format!("git push origin {refs}")).exits(1).says("GXT_FORBIDDEN_ZONE");
        }
        p.sh("echo x >> src/core/db.ts && git push -q origin good && git push -q origin :good");
        assert_eq!(p.sh("git ls-remote origin | cut -f2"), "HEAD\nrefs/heads/main");
    });
}

#[test]
fn an_earlier_tip_of_a_work_branch_is_no_base() {
    on_both_sides(|p| {
        p.sh("echo x >> src/core/db.ts && git commit -qam Stray");
        smuggle(&p, "work:work");
        p.work();
        p.run("git push origin work").exits(1).says("GXT_FORBIDDEN_ZONE");
        p.sh("git reset -q --hard HEAD~2");
        p.work();
        p.sh("git push -q --force origin work");
    });
}

#[test]
fn what_a_trusted_branch_has_is_not_judged_again() {
    on_both_sides(|p| {
        p.on_main(|p| p.append("src/core/db.ts", "// by decree\n"));
        p.run("git push origin main").exits(1).says("GXT_MISSION_REQUIRED");
        smuggle(&p, "main:main");
        p.run("git tag v1 main && git push origin v1 main:copy").exits(0).says("has it already");
        p.sh("git merge -q --no-edit main");
        p.work();
        p.sh("git push -q origin work");
    });
}

#[test]
fn the_default_branch_cannot_be_rewound_or_deleted_unjudged() {
    on_both_sides(|p| {
        p.work();
        p.sh("git push -q origin work:main && git -C ../remote.git config receive.denyDeleteCurrent ignore");
        p.run("git push --force origin main").exits(1).says("GXT_LAW_TAMPERED");
        p.run("git push origin :main").exits(1).says("holds the law");
        p.sh("git commit -q --amend --author 'A <a@example.com>' -m '[MSN-0001] Reworded' && git push -q --force origin work:main");
    });
}

#[test]
fn release_branches_are_trusted_where_the_config_says_so() {
    for judge in [Judge::Client, Judge::Server] {
        let p = guarded(Project::governed().with_file(CONFIG, "trusted_branches: [release/*]\n"), judge);
        p.sh("git switch -qc release/1 main && echo x >> src/api/server.ts && git commit -qam Hotfix");
        p.run("git push origin release/1").exits(1).says("GXT_MISSION_REQUIRED");
        smuggle(&p, "release/1:release/1");
        p.sh("git switch -q work && git rebase -q release/1");
        p.append("src/ui/view.ts", "// half\n");
        p.commit(AGENT, "[MSN-0001] Half");
        p.sh("git push -q origin work");
        p.run("git push origin work:release/1").exits(1).says("GXT_TRACE_PENDING");
        p.record();
        p.sh("git push -q origin work:release/1");
        p.sh("git switch -q main && echo x >> README.md && git commit -qam Docs && git push -q origin main");
        p.sh("git merge -q --no-edit origin/release/1 && git push -q origin main");
    }
}

#[test]
fn unrelated_and_ungoverned_refs_pass() {
    on_both_sides(|p| {
        p.sh("git notes add -m note && git tag blob $(git rev-parse HEAD:README.md) && git push -q origin refs/notes/commits blob");
        p.sh("git push -q origin $(git commit-tree -m Site HEAD:src):refs/heads/pages");
        p.run("git push --force origin origin/pages:main").exits(1);
    });
    let p = Project::ungoverned("");
    p.publish();
    p.run("gantry hook install && echo x >> src/core/db.ts && git commit -qam x && git push")
        .exits(0)
        .says("not under Gantry");
}

#[test]
fn a_first_push_of_everything_judges_the_branches_against_main() {
    let p = Project::finished();
    p.sh("gantry hook install && git init -q --bare ../remote.git && echo x >> src/core/db.ts && git commit -qam x");
    p.run("git push --all ../remote.git").exits(1).says("GXT_FORBIDDEN_ZONE");
    p.sh("git reset -q --hard HEAD~ && git push -q --all ../remote.git");
}

#[test]
fn only_the_client_runs_the_gate_and_on_the_pushed_commit() {
    for judge in [Judge::Client, Judge::Server] {
        let p = guarded(Project::governed(), judge);
        p.work();
        p.sh("rm -r .git/gantry/results");
        let runs = p.gate_runs();
        p.sh("echo BROKEN >> src/ui/view.ts && git push -q origin work work:again");
        assert_eq!(p.gate_runs() - runs, usize::from(judge == Judge::Client));
    }
}

#[test]
#[ignore = "needs npm"]
fn an_npm_project_with_a_stray_file_pushes_from_a_worktree_and_its_gate_harms_nothing() {
    let p = Project::governed().with_file(".gitignore", "node_modules\n");
    p.needs("npm");
    let test =
        "node -e 'require(`dep`)' && cd $(mktemp -d -p ~) && git init -q && git commit -q --allow-empty -m x";
    let p = p.with_file("package.json", &serde_json::json!({"scripts": {"test": test}}).to_string());
    p.publish();
    p.sh("gantry hook install && git worktree add -q --detach ../linked");
    let linked = p.at("../linked").start("--gate-command 'npm test'");
    linked.write("node_modules/dep/index.js", "");
    linked.work();
    let head = linked.sh("git rev-parse HEAD");
    linked
        .run("git push origin work && touch stray.txt && git push origin work:main")
        .exits(0)
        .says("✓ gate");
    assert_eq!((linked.sh("git rev-parse HEAD"), p.sh("git config core.bare")), (head, "false".to_owned()));
}

#[test]
fn missions_that_were_merged_in_turn_are_pushed_together_also_to_a_fork() {
    on_both_sides(|p| {
        p.work();
        p.sh("git switch -q main && git merge -q --no-ff -m '[MSN-0001] Merge' work && git switch -qc next");
        p.sh(
            "gantry legislate next --skill-key ui --commit && echo >> src/ui/view.ts && gantry trace record",
        );
        p.commit(AGENT, "[MSN-0002] Work");
        p.sh("git clone -q --bare ../remote.git ../fork.git && git remote add fork ../fork.git && git fetch -q fork");
        p.run("echo >> src/ui/view.ts && git commit -qam Late && git push origin next:main")
            .exits(1)
            .says("GXT_MISSION_REQUIRED");
        p.sh("git push -q origin next~:main && git push -q fork next~:main");
    });
}

#[test]
fn a_finished_part_does_not_excuse_what_follows_it_in_the_same_mission() {
    on_both_sides(|p| {
        p.work();
        p.append("README.md", "more\n");
        p.commit(AGENT, "Stray");
        p.run("git push origin work:main").exits(1).says("GXT_OUT_OF_SCOPE");
    });
}

/// Both finished on `work`: the first with this gate, the second with this skill and work.
fn two_missions(gate: &str, skill: &str, work: &str) -> Project {
    let p = Project::governed();
    p.publish();
    let p = p.start(&format!("--gate-command '{gate}'"));
    p.work();
    p.sh(&format!("gantry legislate next --skill-key {skill} --commit && {work}"));
    p.sh("gantry trace record --mission MSN-0002 && gantry hook install");
    p.commit(AGENT, "[MSN-0002] Work");
    p
}

#[test]
fn an_earlier_part_of_a_push_must_pass_its_own_gate() {
    let p = two_missions("test ! -e ~/red", "ui", "echo >> src/ui/view.ts");
    p.run("touch ~/red && rm -r .git/gantry/results && git push origin work:main")
        .exits(1)
        .says("GXT_GATE_FAILED");
    p.sh("rm ~/red && git push -q origin work:main");
}

#[test]
fn a_later_mission_of_a_push_may_not_break_the_gate_of_an_earlier_one() {
    let p = two_missions("test ! -e src/api/new.ts", "api", "touch src/api/new.ts");
    p.run("git push origin work:main").exits(1).says("GXT_GATE_FAILED");
}

#[test]
fn no_new_branch_becomes_the_default_while_there_are_others() {
    let p = Project::stamped();
    p.sh("echo x >> src/core/db.ts && git commit -qam Stray && git init -q --bare -b trunk ../remote.git");
    p.sh("git remote add origin ../remote.git && git push -q origin main:other");
    p.at("../remote.git").sh("gantry hook install");
    p.run("git push origin work").exits(1).says("no default branch");
    p.sh("git push -q origin main:trunk");
    p.run("git push origin work:main").exits(1).says("GXT_FORBIDDEN_ZONE");
}

#[test]
fn unrelated_history_cannot_become_a_trusted_branch() {
    for judge in [Judge::Client, Judge::Server] {
        let p = guarded(Project::governed().with_file(CONFIG, "trusted_branches: [release/*]\n"), judge);
        p.run("git push origin $(git commit-tree -m Site HEAD^{tree}):refs/heads/release/1")
            .exits(1)
            .says("no history");
    }
}

#[test]
fn a_work_branch_can_be_forced_over_commits_that_the_clone_lacks() {
    let p = guarded(Project::governed(), Judge::Client);
    p.at("../remote.git").sh("git branch work $(git commit-tree -p main -m Theirs main^{tree})");
    p.run("git push --force origin work").exits(0).says("only legislation");
}

#[test]
fn what_the_upstream_has_goes_to_a_fork_unjudged() {
    let p = guarded(Project::governed(), Judge::Client);
    p.sh("git clone -q --bare ../remote.git ../fork.git && git remote add fork ../fork.git && git fetch -q fork");
    p.on_main(|p| p.append("src/core/db.ts", "// by decree\n"));
    smuggle(&p, "main:main");
    p.run("git push fork main").exits(0).says("origin/main has it already");
}
