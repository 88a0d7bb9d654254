//! The run's branch and work tree, and how its work comes back.

use crate::support::runs::*;
use crate::support::*;

const ONE_STEP: &str = "on_stop = 'hook'\n[patterns]\nmain.steps = [{ name = 'work', type = 'agent', prompt = 'execute' }]\n\
    hook.steps = [{ name = 'hook', type = 'command', run = 'true' }]";

/// While the agent rewrites the README, the operator does `meanwhile` in the project.
fn racing(meanwhile: &str, other_arms: &str) -> Project {
    let p = Project::with_pattern(ONE_STEP);
    p.agent(&format!("work:1) echo Ours > README.md; cd ~/project; {meanwhile} ;;\n{other_arms}"));
    p
}

const CONFLICT: &str = "echo Theirs > README.md; git commit -qam Theirs";

#[test]
fn the_operators_uncommitted_work_is_never_touched() {
    let p = racing("echo 1 > other; git add other; git commit -qm Other other", "");
    p.sh(
        "echo staged > src/core/db.ts && git add -u && echo loose >> src/core/db.ts && echo new > untracked",
    );
    let before = p.sh("git status --porcelain; git diff; git diff --cached");
    p.go("").completes("work");
    assert_eq!(p.sh("git status --porcelain; git diff; git diff --cached"), before);
    assert_eq!(
        p.sh("git show main:README.md main:other main:src/core/db.ts"),
        "Ours\n1\nexport const db = 1;"
    );
}

#[test]
fn uncommitted_files_in_the_way_are_a_merge_stop() {
    let p = racing("echo Mine > README.md", "");
    p.go("").stops("merge", "work").says("README.md");
    assert_eq!((p.read("README.md"), p.sh("git show gantry/r:README.md")), ("Mine\n".into(), "Ours".into()));
    p.sh("git stash -q");
    p.resume("").completes("");
    assert_eq!(p.read("README.md"), "Ours\n");
}

#[test]
fn the_branch_is_merged_even_if_the_operator_has_left_it() {
    let p = racing("git switch -qc elsewhere", "");
    p.go("").completes("work");
    assert_eq!((p.read("README.md"), p.sh("git show main:README.md")), ("# Project\n".into(), "Ours".into()));
}

#[test]
fn an_agent_resolves_a_conflict_and_the_gate_checks_it() {
    let p = racing(
        CONFLICT,
        "resolve:1) grep -q '^<<<<<<<' README.md && git log -1 MERGE_HEAD && echo Both > README.md ;;",
    );
    p.go("").completes("work resolve verify_merge");
    assert!(p.prompt("resolve").contains("\nREADME.md\n"));
    assert_eq!(
        (p.read("README.md"), p.sh("git log -1 --format=%s HEAD^2")),
        ("Both\n".into(), "Theirs".into())
    );
}

#[test]
fn what_the_merge_pattern_cannot_clear_leaves_both_branches_and_enters_no_hook() {
    for (attempt, steps, resumed) in [
        ("exit 1", "work resolve!", "resolve verify_merge"),
        ("true", "work resolve verify_merge", "resolve verify_merge"),
        ("git merge --abort; exit 1", "work resolve!", "resolve verify_merge"),
        ("echo Both > README.md; echo BROKEN > src/x.ts", "work resolve verify_merge!", "verify_merge"),
    ] {
        let p = racing(CONFLICT, &format!("resolve:1) {attempt} ;; resolve:2) echo Both > README.md ;;"));
        p.go("").stops("merge", steps);
        assert_eq!(p.sh("git show main:README.md gantry/r:README.md"), "Theirs\nOurs");
        p.sh(&format!("rm -f {WORK_TREE}/src/x.ts"));
        p.resume("").completes(resumed);
        assert_eq!(p.read("README.md"), "Both\n");
    }
}

#[test]
fn the_operator_can_finish_a_merge_by_hand() {
    let p = racing(CONFLICT, "resolve:*) exit 1 ;;");
    p.go("").stops("merge", "work resolve!");
    p.at(WORK_TREE).sh("echo Hand > README.md && git commit -qam Merged");
    p.resume("").completes("");
    assert_eq!(p.read("README.md"), "Hand\n");
}

#[test]
fn another_merge_pattern_is_frozen_with_the_run() {
    let p = racing(&format!("{CONFLICT}; rm ~/m.toml"), "");
    p.write("../m.toml", &format!("{HEADER}[patterns.main]\nparameters = [{{ name = 'conflicts', kind = 'text' }}]\nsteps = [{{ name = 'mine', type = 'command', run = 'echo $conflicts > $conflicts' }}]"));
    p.go("--merge-pattern ../m.toml").completes("work mine");
    assert_eq!(p.read("README.md"), "README.md\n");
}

#[test]
fn no_merge_leaves_the_branch_free_for_a_pull_request() {
    let p = racing("true", "");
    p.go("--no-merge").completes("work");
    assert_eq!(
        (p.read("README.md"), p.sh("git switch -q gantry/r && cat README.md")),
        ("# Project\n".into(), "Ours".into())
    );
}

#[test]
fn in_place_needs_a_clean_checkout_and_commits_there() {
    let p = racing("true", "");
    p.write("loose", "");
    p.go("--in-place").exits(2).says("loose");
    p.sh("rm loose");
    p.go("--in-place").completes("work");
    assert_eq!(
        p.sh("git status --porcelain; git branch --format='%(refname:short)'; git show HEAD:README.md"),
        "main\nOurs"
    );
}

#[test]
fn setup_prepares_the_work_tree_once() {
    let p = Project::with_pattern(ONE_STEP).with_file(".gitignore", "node_modules/\n");
    p.write(
        ".gantry/config.toml",
        "setup = 'echo >> ~/setups; test -e ~/ready && mkdir node_modules && touch node_modules/x'",
    );
    p.agent("work:[12]) exit 1 ;; *) test -e node_modules/x ;;");
    p.go("").stops("step", "").says("`setup`");
    p.write("../ready", "");
    p.resume("").stops("step", "work! hook work!");
    p.resume("").completes("work");
    assert_eq!((p.read("../setups"), p.exists(WORK_TREE)), ("\n\n".into(), false));
}

#[test]
fn ignored_files_that_an_agent_made_are_not_deleted() {
    let p = Project::with_pattern(ONE_STEP).with_file(".gitignore", "*.log\n");
    p.agent("*) echo Findings > research.log ;;");
    p.go("").completes("work").says("research.log");
    assert_eq!(p.read(&format!("{WORK_TREE}/research.log")), "Findings\n");
}

#[test]
fn runs_work_in_sha256_and_reftable_repositories_and_from_a_linked_work_tree() {
    for (flags, from) in [("--object-format=sha256", "."), ("--ref-format=reftable", "."), ("", "../linked")]
    {
        let p = Project::ungoverned(flags);
        p.sh("git worktree add -q -b side ../linked");
        p.pattern(ONE_STEP);
        p.agent("work:1) echo 1 > new; git add new; git commit -qm Own; exit 1 ;;");
        p.at(from).go("").completes("work! hook work");
        assert_eq!(p.at(from).sh("git status --porcelain; git log -1 --format=%s; cat new"), "Run p\n1");
    }
}

const CONFLICT_AND_MORE: &str = "echo Theirs > README.md; echo 1 > other; git add -A; git commit -qm Theirs";

/// Two kills can leave this: one during a merge, and one while that is undone.
#[test]
fn conflicts_left_in_gits_index_never_pass_for_the_merge() {
    let p =
        racing("echo Mine > README.md", "resolve:1) grep -q Theirs README.md && echo Both > README.md ;;");
    p.go("").stops("merge", "work");
    p.sh(CONFLICT_AND_MORE);
    p.at(WORK_TREE).sh("git pull -q ~/project main; git merge --quit; echo Ours > README.md; rm other");
    p.resume("").completes("resolve verify_merge");
    assert_eq!(p.sh("git show main:README.md main:other"), "Both\n1");
}

#[test]
fn a_merge_that_the_agent_aborts_is_not_committed_as_resolved() {
    let p = racing(CONFLICT_AND_MORE, "resolve:1) git merge --abort ;; resolve:2) echo Both > README.md ;;");
    p.go("").stops("merge", "work resolve verify_merge").says("other");
    assert_eq!(p.sh("git show main:README.md main:other gantry/r:README.md"), "Theirs\n1\nOurs");
    p.resume("").completes("resolve verify_merge");
    assert_eq!(p.sh("git show main:README.md main:other"), "Both\n1");
}

#[test]
fn a_run_whose_merge_became_needless_can_stop_and_resume_again() {
    let p = racing(CONFLICT, "resolve:*) exit 1 ;;");
    p.go("").stops("merge", "work resolve!");
    p.sh("git revert --no-edit HEAD && echo Mine > README.md");
    p.resume("").stops("merge", "").says("README.md");
    p.sh("git stash -q");
    p.resume("").completes("");
    assert_eq!(p.read("README.md"), "Ours\n");
}
