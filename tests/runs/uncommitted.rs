//! Files in a run's work tree that no commit holds: they are not saved, and the last gate does without them.

use crate::support::runs::*;
use crate::support::*;

const WORK_THEN_GATE: &str = r#"[patterns.main]
steps = [{ name = "work", type = "agent", prompt = "execute" }, { name = "gate", type = "gate" }]"#;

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
