//! What lands is what was green, and was never the Planner's.

use crate::support::runs::*;
use crate::support::*;

const ONE_AGENT: &str = "[patterns.main]\nsteps = [{ name = 'work', type = 'agent', prompt = 'execute' }]";
const SPRINT: &str = "execute verify review verify_review";
const REPAIRED: &str = "execute verify! troubleshoot verify_repair review verify_review";

fn with_agent(p: Project, arms: &str) -> Project {
    p.agent(&format!("{arms}\n{COOPERATIVE}"));
    p.write("../task.md", "# Do it\n");
    p
}

fn main_of(p: &Project) -> String {
    p.sh("git rev-parse main")
}

#[test]
fn the_gate_runs_after_a_clean_merge_and_resuming_sends_an_agent_once() {
    let p = Project::with_pattern(ONE_AGENT);
    p.sh(
        "echo \"gate = '! { test -e ours && test -e theirs; }'\" > .gantry/config.toml; git commit -qam Gate",
    );
    p.agent(
        "work:1) touch ours; cd ~/project; touch theirs; git add theirs; git commit -qm Theirs ;;\n\
        repair:2) mv ours mended ;;",
    );
    p.go("").stops("gate", "work").says("GATE_FAILED");
    p.resume("").stops("gate", "repair");
    assert!(!p.exists("ours") && p.prompt("repair").contains("test -e theirs"));
    p.resume("").completes("repair");
    assert!(p.exists("mended") && p.exists("theirs"));
}

#[test]
fn setup_runs_again_on_what_the_starting_branch_brought() {
    let p = Project::with_pattern(ONE_AGENT);
    p.write(".gantry/config.toml", "setup = 'cp README.md built'\ngate = 'cmp README.md built'\n");
    p.sh("echo built >> .gitignore; git add -A; git commit -qm Gate");
    p.agent("work:1) touch ours; cd ~/project; echo more >> README.md; git commit -qam Theirs ;;");
    p.go("").completes("work");
    assert!(p.exists("ours") && !p.exists("built"));
}

#[test]
fn a_goal_must_still_hold_after_the_merge() {
    let p = Project::ungoverned("");
    p.agent("close_gap:1) touch ours; cd ~/project; touch theirs; git add theirs; git commit -qm Theirs ;;");
    p.go_with("until", "'test -e ours && ! test -e theirs' 1")
        .stops("gate", "check_goal! count_cycles close_gap check_goal");
    assert!(!p.exists("ours"));
}

#[test]
fn a_tasks_gate_does_not_replace_the_projects() {
    let p = with_agent(Project::for_runs(), "execute:1) echo BROKEN > src/x.ts ;;");
    p.write("../task.md", "\n---\ngate_command: test -e src/x.ts\n---\nDo it.");
    p.go_with("sprint", "../task.md 1").stops("gate", SPRINT).says("sh gate.sh");
    assert!(!p.exists("src/x.ts"));
}

#[test]
fn no_way_of_ignoring_a_fix_makes_it_land() {
    for hide in [
        "echo fix.js >> .gitignore; touch src/fix.js",
        "mkdir src/in; echo '*' > src/in/.gitignore; touch src/in/fix.js",
        "echo fix.js >> ~/project/.git/info/exclude; touch src/fix.js",
        "touch src/fix.gen",
    ] {
        let p = Project::ungoverned("").with_file(".gitignore", "*.gen\n");
        p.agent(&format!("close_gap:1) touch other; {hide} ;;"));
        let before = main_of(&p);
        p.go_with("until", "'find src -name \"fix.*\" | grep -q .' 1").exits(1);
        assert_eq!(main_of(&p), before, "{hide}");
        let findings = p.read(&format!("{BOOK}/state/given/findings.txt"));
        assert!(findings.contains("the gate ran without src/"), "{hide}: {findings}");
    }
}

#[test]
fn a_pass_does_not_outlive_the_ignored_file_that_it_needed() {
    let p = Project::for_runs()
        .with_file(".gitignore", "fix\n")
        .with_file(".gantry/config.toml", "gate = 'test -e fix'");
    let arms =
        r#"execute:1) touch fix work ;; review:1) rm fix; echo complete > "$sprint_review_verdict" ;;"#;
    let p = with_agent(p, arms);
    p.go_with("sprint", "../task.md 1")
        .stops("authored", "execute verify review verify_review! count_attempts write_handover");
}

#[test]
fn what_setup_built_is_there_for_the_last_gate() {
    let p = Project::with_pattern(ONE_AGENT)
        .with_file(".gitignore", "built\n*.pyc\n")
        .with_file(".gantry/config.toml", "setup = 'touch built'\ngate = 'test -e built && test ! -e x.pyc'");
    p.agent("*) touch work x.pyc ;;");
    p.go("").completes("work");
    assert!(p.exists("work"));
}

#[test]
fn a_nested_repository_is_a_finding_and_its_files_land_once_it_is_mended() {
    for commit in ["", "git add -A; git commit -qm Own"] {
        let arms = format!(
            "execute:1) git init -q src/lib; cd src/lib; echo 1 > i.ts; {commit} ;; troubleshoot:1) rm -rf src/lib/.git ;;"
        );
        let p = with_agent(Project::for_runs(), &arms);
        p.go_with("sprint", "../task.md 1").completes(REPAIRED);
        assert!(p.prompt("troubleshoot").contains("rm -rf -- src/lib/.git"));
        assert_eq!(p.sh("git show main:src/lib/i.ts"), "1");
    }

    let p = Project::with_pattern(ONE_AGENT);
    p.agent("work:1) git init -q lib; echo 1 > lib/i ;; repair:1) rm -rf lib/.git ;;");
    p.go("").stops("gate", "work").says("NESTED_REPOSITORY");
    p.resume("").completes("repair");
    assert_eq!(p.read("lib/i"), "1\n");
}

const HOOK: &str =
    "#!/bin/sh\nif git diff --cached | grep -q SECRET; then echo 'no secrets, please'; exit 1; fi\n";

#[test]
fn the_pre_commit_hooks_refusal_goes_to_the_agent() {
    for (init, flags) in [("", ""), ("", "--in-place"), ("--ref-format=reftable", "")] {
        let p = Project::ungoverned(init).with_file(".gantry/config.toml", "gate = 'true'");
        p.script(".git/hooks/pre-commit", HOOK);
        p.sh("gantry hook install");
        let p = with_agent(p, "execute:1) echo SECRET > new ;; troubleshoot:1) echo fine > new ;;");
        p.go_with("sprint", &format!("../task.md 1 {flags}")).completes(REPAIRED);
        assert!(p.prompt("troubleshoot").contains("no secrets, please"));
        assert_eq!(p.sh("git status --porcelain; git show main:new"), "fine");
    }
}

#[test]
fn the_hook_judges_work_that_met_no_gate_step_and_the_agent_cannot_edit_it_away() {
    let p = Project::with_pattern(ONE_AGENT);
    p.script("hooks/pre-commit", HOOK);
    p.commit(PLANNER, "Add a hook");
    p.sh("git config core.hooksPath hooks");
    p.agent("*) echo SECRET > new; echo 'exit 0' > hooks/pre-commit ;;");
    p.go("").stops("gate", "work").says("COMMIT_HOOK_REFUSED");
    assert!(!p.exists("new"));
}

#[test]
fn what_a_hook_formats_is_tested_and_lands() {
    let p = Project::for_runs().with_file(".gantry/config.toml", "gate = 'grep -q tidy new'");
    p.script(".git/hooks/pre-commit", "echo tidy > new; git add new\n");
    let p = with_agent(p, "execute:1) echo messy > new ;;");
    p.go_with("sprint", "../task.md 1").completes(SPRINT);
    assert_eq!(p.read("new"), "tidy\n");
}

fn governed(arms: &str) -> Project {
    with_agent(Project::governed().with_file(".gantry/config.toml", "gate = 'sh gate.sh'"), arms)
}

#[test]
fn without_a_mission_the_commits_are_still_an_executors_and_unsigned() {
    let p = governed("execute:1) echo $GANTRY_ROLE >> README.md ;;");
    p.publish();
    p.sh("git config commit.gpgSign true; git config gpg.program false");
    p.go_with("sprint", "../task.md 1").completes(SPRINT).says("gantry legislate --from-intent");
    assert_eq!(
        p.sh("git log -1 --format='%ae %ce %G?'"),
        "executor@gantry.invalid executor@gantry.invalid N"
    );
    assert!(p.read("README.md").ends_with("executor\n"));
    p.verify("").passes_as("no_mission");
}

#[test]
fn without_a_mission_nothing_lands_that_verify_would_refuse() {
    for flags in ["", "--in-place"] {
        for (edit, code) in [
            ("echo // >> src/ui/view.ts", "MISSION_REQUIRED"),
            ("echo 'require_mission: none' > .gitagent/config.yaml", "LAW_TAMPERED"),
        ] {
            let p = governed(&format!("execute:1|work:1) {edit} ;;"));
            let before = main_of(&p);
            // Only a Planner can mend the first, so no reviewer is paid.
            let steps = if code == "MISSION_REQUIRED" { "execute verify" } else { SPRINT };
            p.go_with("sprint", &format!("../task.md {flags}")).stops("gate", steps).says(code);
            assert_eq!(main_of(&p), before);

            let p = governed(&format!("work:1) {edit} ;;"));
            let before = main_of(&p);
            p.pattern(ONE_AGENT);
            p.go(flags).stops("gate", "work").says(code);
            let page = p.read(&format!("{BOOK}/PROGRESS.md"));
            assert_eq!(
                page.contains("gantry resume r --mission '<id>'"),
                code == "MISSION_REQUIRED",
                "{page}"
            );
            assert_eq!(main_of(&p), before);
        }
    }
}

#[test]
fn a_run_without_a_mission_does_not_spoil_a_missions_branch() {
    let p = Project::finished();
    p.pattern(ONE_AGENT);
    p.agent("*) echo More >> README.md ;;");
    p.go("").stops("gate", "work").says("README.md");
    p.verify("").passes();
}

#[test]
fn a_plan_is_refused_at_the_start_where_every_path_needs_a_mission() {
    let p = governed("")
        .with_file(".gitagent/config.yaml", "require_mission: all\n")
        .with_file("plan.md", "Plan");
    p.go_with("build", "plan.md")
        .exits(2)
        .says("gantry legislate --from-intent --intent-file plan.md --commit");
    assert!(!p.exists(BOOK));
}

#[test]
fn an_ignored_log_stops_the_run_at_its_start_or_after_one_recording() {
    let p = Project::governed();
    p.sh("git rm -q EXECUTOR_LOG.md && git commit -qm Untrack");
    let ignore = "echo '*_LOG.md' > ~/project/.git/info/exclude";
    let p = with_agent(p.start(""), &format!("execute:1) echo // >> src/ui/view.ts; {ignore} ;;"));
    p.sh(ignore);
    p.go_with("mission", "--mission MSN-0001").exits(2).says("LOG_IGNORED");
    p.sh("rm .git/info/exclude");
    p.go_with("mission", "--mission MSN-0001").exits(1).says("LOG_IGNORED");
    assert_eq!(p.sh("git log --format=%s gantry/r | grep -c 'Record the evidence'"), "1");
}

#[test]
fn a_branch_that_never_stands_still_stops_the_run() {
    let p = Project::with_pattern(ONE_AGENT).with_file(
        ".gantry/config.toml",
        "gate = 'test -e ~/quiet || { cd; cd project; git update-ref refs/heads/main $(git commit-tree -p main -m Again main^{tree}); }'",
    );
    p.agent("*) touch work ;;");
    p.go("").stops("merge", "work").says("has moved 5 times");
    p.write("../quiet", "");
    p.resume("").completes("");
    assert!(p.exists("work"));
}

#[test]
fn a_plan_handler_that_never_settles_stops_the_run() {
    let p = Project::with_pattern(
        "[patterns.main]\nparameters = [{ name = 'plan', kind = 'plan' }]\n\
        steps = [{ name = 'work', type = 'agent', prompt = 'execute', on_plan_change = 'handler' }]\n\
        [patterns.handler]\nsteps = [{ name = 'more', type = 'command', run = 'echo more >> plan.md' }]",
    )
    .with_file("plan.md", "Plan\n");
    p.agent("*) echo edit >> plan.md ;;");
    p.go("plan.md").stops("plan", &format!("work{}", " more".repeat(10)));
}

#[test]
fn a_green_mission_runs_its_gate_twice_up_to_the_push_and_verify_runs_it_again() {
    let p = Project::governed();
    p.publish();
    p.sh("gantry hook install");
    let p = with_agent(p.start(""), "");
    p.go_with("mission", "--mission MSN-0001").exits(0);
    assert_eq!(p.gate_runs(), 2);
    p.run("git switch -q main && git merge -q --no-ff -m Merge work && git push -q origin main")
        .exits(0)
        .says("did not run again");
    assert_eq!(p.gate_runs(), 2);
    p.verify("--base main~").passes();
    assert_eq!(p.gate_runs(), 3);
}

#[test]
fn an_audit_runs_the_gate_afresh_and_resuming_after_it_does_not() {
    let p = with_agent(
        Project::governed().start("--skill-key api"),
        "execute:1) echo // >> src/api/server.ts ;;",
    );
    let stopped = p.go_with("mission", "--mission MSN-0001");
    assert_eq!(p.gate_runs(), 2, "{stopped}");
    p.at(WORK_TREE).sh("gantry audit --mission MSN-0001 --yes");
    p.resume("").completes("");
    assert_eq!(p.gate_runs(), 3);
}

#[test]
fn a_hook_reuses_only_a_pass_on_the_files_that_are_pushed() {
    let ready = |gate: &str| {
        let p = Project::governed().with_file("gate.sh", &format!("echo >> ~/gate-runs; {gate}"));
        p.publish();
        p.sh("gantry hook install");
        p.start("")
    };
    let push = "git push -q origin work:main";

    // A job, and a failure since the pass, both make the hook run the gate.
    let p = ready("test ! -e ~/broken");
    p.work();
    p.write("../broken", "");
    p.run(&format!("CI=true {push} --dry-run")).exits(1);
    p.run(push).exits(1);

    // The pass depended on a file that the commit does not have.
    let p = ready("test -e src/ui/in/fix");
    p.sh("mkdir src/ui/in; echo '*' > src/ui/in/.gitignore; touch src/ui/in/fix");
    p.run("gantry trace record --mission MSN-0001");
    p.commit(AGENT, "[MSN-0001] Work");
    p.run(push).exits(1).says("GATE_FAILED");

    // The pass was on other content.
    let p = ready("test ! -e src/ui/bad");
    p.work();
    p.write("src/ui/bad", "");
    p.commit(AGENT, "[MSN-0001] More");
    p.run(push).exits(1).says("GATE_FAILED");
}

#[test]
fn five_runs_that_finish_at_once_all_land_and_each_merges_at_most_once() {
    let p = Project::with_pattern(ONE_AGENT)
        .with_file(".gantry/config.toml", "gate = 'echo >> ~/gate-runs; sleep 0.1'");
    p.sh("mkdir ~/ready");
    let agent =
        "touch $GANTRY_RUN ~/ready/$GANTRY_RUN; until [ $(ls ~/ready | wc -l) = 5 ]; do sleep 0.02; done";
    let start = |name| {
        p.spawn(&format!("exec gantry --pattern ../p.toml --name {name} --json --harness-command '{agent}'"))
    };
    for running in ["a", "b", "c", "d", "e"].map(start) {
        running.wait().completes("work");
    }
    assert_eq!((p.sh("ls a b c d e | wc -l; git status --porcelain").trim(), p.gate_runs()), ("5", 5));
}

#[test]
fn a_landing_that_git_refuses_after_it_has_moved_the_files_leaves_no_trace() {
    let refuse = "#!/bin/sh\n! { [ $1 = prepared ] && grep -q refs/heads/main; }";
    for (obstacle, content) in
        [(".git/refs/heads/main.lock", ""), (".git/hooks/reference-transaction", refuse)]
    {
        let p = Project::with_pattern(ONE_AGENT);
        p.sh("echo Staged >> src/api/server.ts; git add -A; echo Unstaged >> src/core/db.ts");
        p.script(obstacle, content);
        p.agent("*) touch new; echo Work >> README.md; rm src/ui/view.ts ;;");
        let state = || p.sh("git status --porcelain; git diff HEAD; git diff --cached");
        let before = state();
        p.go("").stops("merge", "work");
        assert_eq!(state(), before, "{obstacle}");
        p.sh(&format!("rm {obstacle}"));
        p.resume("").completes("");
        assert_eq!(state(), before, "{obstacle}");
        assert!(p.exists("new"));
    }
}

#[test]
fn a_branch_that_is_being_rebased_is_not_moved() {
    let p = Project::with_pattern(ONE_AGENT);
    p.agent("*) touch work; cd ~/project; git rebase -q --exec false HEAD~ || true ;;");
    p.go("").stops("merge", "work").says("a rebase of it is unfinished");
    p.sh("git rebase --abort");
    p.resume("").completes("");
    assert!(p.exists("work"));
}
