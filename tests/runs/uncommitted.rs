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
fn an_agent_s_ignored_file_counts_only_once_a_new_setup_makes_it() {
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
