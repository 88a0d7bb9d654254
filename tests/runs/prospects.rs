//! A run finds its gate, and pays no agent for work that cannot land.

use crate::support::runs::*;
use crate::support::*;

const PASS: &str = "execute verify review verify_review";

fn with_agent(p: Project, arms: &str) -> Project {
    p.write("../task.md", "# Do it\n");
    p.agent(&format!("{arms}\n{COOPERATIVE}"));
    p
}

fn with_makefile(recipe: &str) -> Project {
    Project::ungoverned("").with_file("Makefile", &format!("test:\n\t{recipe}\n"))
}

#[test]
#[ignore = "needs make"]
fn the_gate_is_the_one_that_init_recorded_or_that_verify_finds() {
    let p = with_agent(with_makefile("sh gate.sh"), "");
    p.needs("make");
    p.go_with("sprint", "../task.md").completes(PASS).says("the gate is `make test`");
    assert_eq!(p.gate_runs(), 1);

    for (flags, commits) in [("", false), ("", true), ("--no-missions", true)] {
        let p = with_agent(with_makefile("false"), "execute:*) touch notes.txt ;;");
        p.sh(&format!("gantry init --yes --gate-command 'sh gate.sh' {flags}"));
        if commits {
            p.commit(PLANNER, "Adopt Gantry");
        }
        p.go_with("sprint", "../task.md").completes(PASS).says("the gate is `sh gate.sh`");
    }
}

#[test]
#[ignore = "needs make"]
fn a_gate_that_was_only_found_also_judges_a_goal_unless_it_was_red_before() {
    let reaches = "close_gap:*) touch goal; echo BROKEN > src/bad.ts ;;";
    let steps = "check_goal! count_cycles close_gap check_goal";
    let p = with_agent(with_makefile("sh gate.sh"), reaches);
    p.needs("make");
    p.go_with("until", "'test -e goal'").stops("gate", steps);
    let p = with_agent(with_makefile("false"), reaches);
    p.run(&format!("gantry --pattern until 'test -e goal' {AS_AGENT}"))
        .exits(0)
        .says("`make test` is red, as it was before");
}

#[test]
fn no_agent_starts_without_a_gate_unless_its_task_has_one() {
    for pattern in ["build", "sprint"] {
        let p = with_agent(Project::ungoverned(""), "");
        p.go_with(pattern, "../task.md").stops("gate", "").says("no test command was found");
        p.write(".gantry/config.toml", "gate = 'true'");
        p.resume("").exits(0);
    }
    let p = with_agent(Project::ungoverned(""), "");
    p.write("../task.md", "---\ngate: 'true'\n---\nDo it.");
    p.go_with("sprint", "../task.md").completes(PASS);
}

fn governed(arms: &str) -> Project {
    with_agent(Project::governed(), arms)
}

#[test]
fn a_plan_about_code_that_needs_a_mission_gets_one_with_its_own_words() {
    let p = governed("");
    p.write(
        "plan.md",
        "\u{feff}---\r\nby: me\r\n---\r\n# Paint the view\r\n\r\nMake src/ui/view.ts blue.\r\n",
    );
    let refusal = p.go_with("build", "plan.md").exits(2).says("the plan is about src/ui/view.ts");
    assert!(!p.exists(BOOK));
    for command in
        [refusal.stdout.split('`').nth(1).unwrap(), "gantry legislate --from-intent plan.md --commit"]
    {
        p.sh(&format!("git checkout -qB work main && {command} --yes"));
        assert_eq!(p.sh("git log -1 --format=%s"), "[MSN-0001] Legislate: Paint the view");
        let mission = p.sh("cat .gitagent/missions/MSN-0001*");
        assert!(mission.contains("Make src/ui/view.ts blue.") && !mission.contains("by: me"), "{mission}");
    }
    p.go_with("build", "plan.md --mission MSN-0001").exits(0);

    for words in [
        "Document src/ui/view.ts in the README",
        "Write tools/report.ts in the style of src/ui/view.ts",
        "Add notes, and do not touch src/ui/view.ts",
        "In README.md, say what src/ui/view.ts does.",
        "Say what src/ui/view.ts does. Do not change src/ui/view.ts.",
    ] {
        let p = governed("execute:*) touch notes.txt ;;").with_file("tools/other.ts", "");
        p.write("../task.md", words);
        p.go_with("sprint", "../task.md").completes(PASS);
    }
}

#[test]
fn work_that_turns_out_to_need_a_mission_goes_on_under_one() {
    let p = governed("execute:1) touch notes.txt ;;").with_tasks("a b");
    p.go_with("sprint", "tasks")
        .stops("gate", &format!("{PASS} execute verify"))
        .says("gantry resume r --mission");
    p.resume("--mission MSN-0001").exits(2);
    p.sh("gantry legislate work --skill-key ui --allow notes.txt --commit");
    p.resume("--mission MSN-0001").completes("review verify_review").says("passes a full verify");
    assert!(
        p.prompt("review").contains("You work under MSN-0001") && p.read("src/ui/view.ts").contains("part2")
    );
    assert_eq!(p.sh("git log -1 --format=%s"), "[MSN-0001] Record the evidence");
}

#[test]
fn a_gate_that_is_red_only_in_the_runs_checkout_stops_the_run_before_its_attempts() {
    let needs_env = || {
        let p = Project::for_runs().with_file(".gitignore", ".env\n");
        let p = p.with_file(
            "gate.sh",
            "pwd >> ~/places; test ! -e agents || test ! -e .env || touch ~/met; test -e .env\n",
        );
        p.write(".env", "KEY=made-up\n");
        with_agent(p, "execute:*) touch agents ;;")
    };
    let p = needs_env();
    p.go_with("sprint", "../task.md")
        .stops("gate", "execute")
        .says("red only in the run's checkout")
        .says("your ignored .env,");
    assert!(!p.exists("../met") && !p.read("../places").lines().any(|place| p.root.as_os_str() == place));
    p.sh(&format!("cp .env {WORK_TREE}"));
    p.resume("").completes("verify review verify_review");

    // The operator may know better, and says so with an answer.
    let p = needs_env();
    p.go_with("until", "'sh gate.sh' 1").stops("gate", "").says(".env");
    p.resume("").stops("gate", "");
    p.resume("--answer 'Do without it'")
        .took("check_goal! count_cycles close_gap check_goal! count_cycles write_handover");
    assert!(p.prompt("close_gap").contains("lacks the user's .env"));

    // A gate that no step runs is not taken for one that was red before.
    let p = Project::ungoverned("").with_file(".gitignore", ".env\n");
    p.sh("gantry init --yes --no-missions --gate-command 'test -e .env && sh gate.sh'; touch .env");
    p.commit(PLANNER, "Adopt Gantry");
    let p = with_agent(p, "close_gap:*) touch goal; echo BROKEN > src/bad.ts ;;");
    p.go_with("until", "'test -e goal'").exits(1).says("red only in the run's checkout");
}

#[test]
fn a_copy_of_an_env_file_that_git_does_not_ignore_is_never_committed() {
    let p = with_agent(Project::for_runs().with_file("gate.sh", "test -e .env\n"), "");
    p.write(".env", "KEY=made-up\n");
    p.go_with("sprint", "../task.md").stops("gate", "execute").says("have git ignore what is private");
    p.sh(&format!("cp .env {WORK_TREE}"));
    p.resume("");
    assert_eq!(p.sh("git log --all --oneline -- .env"), "");
}

#[test]
fn a_gate_that_the_work_broke_or_that_was_red_everywhere_goes_to_the_agent() {
    let repaired = "execute verify! troubleshoot verify_repair review verify_review";
    for (before, note) in [("", false), ("BROKEN", true)] {
        let p = Project::for_runs().with_file(".gitignore", ".env\n").with_file("src/bad.ts", before);
        let p =
            with_agent(p, "execute:*) echo BROKEN again > src/bad.ts ;; troubleshoot:*) rm src/bad.ts ;;");
        p.write(".env", "KEY=made-up\n");
        p.go_with("sprint", "../task.md").completes(repaired);
        assert_eq!(p.prompt("troubleshoot").contains("red without the run's work"), note);
    }
}
