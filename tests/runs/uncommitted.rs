//! Files in a run's work tree that no commit holds: they are not saved, and the last gate does without them.

use crate::support::runs::*;
use crate::support::*;

const WORK_THEN_GATE: &str = r#"[patterns.main]
steps = [{ name = "work", type = "agent", prompt = "execute" }, { name = "gate", type = "gate" }]"#;
const ONLY_WORK: &str = "[patterns.main]\nsteps = [{ name = 'work', type = 'agent', prompt = 'execute' }]";

fn project(pattern: &str, ignored: &str, config: &str) -> Project {
    Project::with_pattern(pattern).with_file(".gitignore", ignored).with_file(".gantry/config.toml", config)
}

#[test]
fn a_copy_of_a_file_that_the_user_ignores_is_neither_saved_nor_tested() {
    for (gate, exit) in [("true", 0), ("test -e .env", 1)] {
        let p = project(WORK_THEN_GATE, ".env\nkeys/\n", &format!("gate = '{gate}'"));
        p.sh("echo KEY > .env; mkdir keys; echo KEY > keys/a");
        p.agent("*) cp -R ~/project/.env ~/project/keys .; echo dist > .gitignore ;;");
        p.go("--no-merge").took("work gate").exits(exit);
        assert_eq!(p.sh("git log --all --format=%s -- .env keys; git show gantry/r:.gitignore"), "dist");
    }
}

#[test]
fn an_ignored_file_from_an_agent_counts_only_once_a_new_setup_makes_it() {
    let p = project(ONLY_WORK, "local\n", "gate = 'test -e local'");
    p.agent("work:1) echo Agent > local; touch work ;;");
    p.go("").stops("gate", "work");
    let set_up = |setup: &str| {
        p.write(".gantry/config.toml", &format!("gate = 'test -e local'\nsetup = '{setup}'"));
        p.resume("")
    };
    assert!(set_up("kill -9 $PPID").was_killed());
    set_up("true").stops("gate", "repair").says("GATE_FAILED");
    assert_eq!((p.at(WORK_TREE).read("local"), p.exists("work")), ("Agent\n".to_owned(), false));
    set_up("test -e local || touch local").exits(0).says("`setup` has replaced local");
    assert_eq!(p.sh(&format!("cat {WORK_TREE}.replaced-*/local; ls work")), "Agent\nwork");
}

#[test]
fn the_last_gate_does_without_what_an_earlier_gate_built() {
    for flags in ["", "--in-place"] {
        let config = "gate = 'mkdir -p dist; cp src/*.in dist; test -e dist/a.in'";
        let p = project("", "dist/\n", config).with_file("src/a.in", "").with_tasks("one two");
        p.agent(&format!("execute:2) mv src/a.in src/b.in ;;\n{COOPERATIVE}"));
        p.go_with("sprint", &format!("tasks 1 {flags}")).exits(1).says("GATE_FAILED");
        assert!(p.read(&format!("{BOOK}/state/given/findings.txt")).contains("the gate ran without dist"));
    }
}

#[test]
fn the_last_gate_does_without_a_folder_that_no_commit_holds() {
    for work in ["mkdir -p out/in", "mkdir new; touch new/a; mkdir new/in", "rm old/in/a"] {
        let folder = if work.contains("old") { "old/in" } else { "[no][eu][wt]/in" };
        let p = project(WORK_THEN_GATE, "", &format!("gate = 'ls {folder}'")).with_file("old/in/a", "");
        p.agent(&format!("*) touch work; {work} ;;"));
        p.go("").stops("gate", "work gate").says("GATE_FAILED");
        assert!(!p.exists("work"));
        p.at(WORK_TREE).sh(&format!("ls {folder}"));
    }

    let p = Project::governed().with_file("gate.sh", "ls src/ui/out\n").start("");
    p.agent(&format!("execute:1) mkdir src/ui/out; touch src/ui/new.ts ;;\n{COOPERATIVE}"));
    p.go_with("mission", "--mission MSN-0001").exits(1).says("GATE_FAILED");
}

#[test]
fn a_gate_that_builds_keeps_its_caches_and_what_setup_made_and_runs_again_only_if_it_saw_a_build() {
    for (tasks, runs) in [("one", 1), ("one two", 3)] {
        let p = project(
            "",
            "dist/\n*.log\ncache/\nmade\n",
            "setup = 'mkdir logs; touch made'\ngate = 'sh gate.sh'",
        )
        .with_file(
            "gate.sh",
            "set -e; echo >> ~/gate-runs; test -f made -a ! -L made; touch logs/a.log; mkdir -p dist cache\n\
                echo >> cache/CACHEDIR.TAG; cmp cache/CACHEDIR.TAG ~/gate-runs\n",
        )
        .with_tasks(tasks);
        p.agent(COOPERATIVE);
        p.go_with("sprint", "tasks 1").exits(0);
        assert_eq!(p.gate_runs(), runs);
    }
}

#[test]
fn what_was_set_aside_for_the_last_gate_comes_back_after_a_kill() {
    let gate =
        "gate = 'if test ! -e ~/ran; then touch ~/ran a.log; elif mkdir ~/killed; then kill -9 $PPID; fi'";
    let p = project(WORK_THEN_GATE, "*.log\n", gate);
    p.agent("*) touch work; mkdir empty ;;");
    assert!(p.go("--in-place").was_killed());
    assert!(!p.exists("a.log"));
    p.resume("").exits(0);
    assert!(p.exists("a.log") && p.exists("empty"));
}
