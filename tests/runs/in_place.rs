//! A run in the operator's own checkout never takes away or publishes what is theirs.

use crate::support::runs::*;
use crate::support::*;

const TWO: &str = r#"on_stop = "nothing"
[patterns]
main.steps = [
  { name = "one", type = "command", run = "echo 1 >> count" },
  { name = "two", type = "agent", prompt = "execute" },
]"#;

/// Kills the run once the first session of `two` has done `work`.
fn killed_after(work: &str) -> Project {
    let p = Project::with_pattern(TWO).with_file(".gitignore", ".env\n");
    p.write(".env", "KEY=made-up\n");
    // File times are coarse, and what is as new as the kill counts as the operator's.
    p.agent(&format!(
        "two:1) {work}; sleep 0.05; echo $$ > ~/agent; sleep 600; echo late >> count ;;\n*) echo 2 >> count ;;"
    ));
    let running = p.spawn(&format!("exec gantry --pattern ../p.toml --name r --json --in-place {AS_AGENT}"));
    p.wait_for_pid("agent");
    running.signal("KILL");
    p.assert_ended("agent");
    p.sh(&format!("until [ -s {BOOK}/.git/ended ]; do sleep 0.01; done"));
    p
}

fn everything(p: &Project) -> String {
    p.sh("git for-each-ref; git status --porcelain --branch --ignored; git diff HEAD; cat count")
}

#[test]
fn what_the_killed_step_left_is_undone_without_a_question() {
    let p = killed_after(
        "echo half >> count; git add -A; git commit -qm Stray; git switch -qc side; echo x > junk",
    );
    p.resume("").completes("two");
    assert_eq!(p.sh("git show main:count; git status --porcelain; git branch --show-current"), "1\n2\nmain");
    assert!(!p.exists("junk") && !p.sh("git log --format=%s").contains("Stray"));
}

#[test]
fn what_was_made_since_the_kill_is_refused_and_can_be_kept() {
    for (since, says) in [
        ("echo mine > mine.txt", "mine.txt changed after"),
        ("echo mine > mine.txt; touch -t 200001010000 mine.txt", "mine.txt changed after"),
        ("echo mine > mine.txt; git add mine.txt; git commit -qm Mine", "main was moved"),
        (
            "echo mine > mine.txt; git add mine.txt; git commit -qm Mine; git pack-refs --all",
            "main was moved",
        ),
        ("echo mine > mine.txt; rm .gantry/runs/r/.git/ended", "either before or after"),
    ] {
        let p = killed_after("echo half >> count");
        p.sh(since);
        let before = everything(&p);
        for _ in 0..2 {
            p.resume("").exits(2).says(says).says("gantry resume r --keep-changes");
            assert_eq!(everything(&p), before, "{since}");
        }
        let head = p.sh("git rev-parse HEAD");
        p.resume("--keep-changes").completes("two");
        assert_eq!(
            p.sh("git show HEAD:mine.txt HEAD:count; git rev-parse HEAD^"),
            format!("mine\n1\nhalf\n2\n{head}")
        );
    }
}

#[test]
fn a_folder_moved_here_and_a_file_that_only_the_step_ignores_are_noticed() {
    let p = killed_after("mkdir ~/notes; echo old > ~/notes/a; echo '*.txt' >> .gitignore");
    p.sh("mv ~/notes notes; echo mine > mine.txt");
    p.resume("").exits(2).says("notes/a").says("mine.txt");
}

#[test]
fn stashing_as_the_refusal_says_keeps_the_files_out_of_the_run() {
    let p = killed_after("echo half >> count; echo half >> README.md");
    p.write("draft", "mine");
    p.resume("").exits(2).says("git stash --include-untracked");
    p.sh("git stash --quiet --include-untracked");
    p.resume("").completes("two");
    assert_eq!(p.sh("git show HEAD:count stash^3:draft; git ls-files draft"), "1\n2\nmine");
}

#[test]
fn another_branch_or_an_unfinished_merge_is_left_alone() {
    let p = killed_after("true");
    p.sh("git switch -qc feature && git commit -q --allow-empty -m Mine");
    for flags in ["", "--keep-changes"] {
        p.resume(flags).exits(2).says("git switch main");
        assert_eq!(p.sh("git branch --show-current"), "feature");
    }
    p.sh("git switch -q main && git merge -q --no-ff --no-commit feature");
    p.resume("").exits(2).says("unfinished");
    p.sh("git commit -qm Merged");
    p.resume("").completes("two");
    assert!(p.sh("git log --format=%s").contains("Merged"));
}

#[test]
fn a_restore_after_a_pause_keeps_what_the_operator_did_meanwhile() {
    let p = Project::with_pattern(
        r#"[patterns]
main.steps = [
  { name = "junk", type = "command", run = "echo junk > junk" },
  { name = "wait", type = "agent", prompt = "execute" },
  { name = "last", type = "command", run = "echo done > done", restore = "junk" },
]"#,
    )
    .with_file(".gitignore", "*.key\n");
    p.write("public.key", "shared");
    p.go("--in-place --max-agent-steps 0").pauses("junk");
    p.sh("echo mine > mine; git rm -q README.md; git add -f mine public.key; git commit -qm Mine; echo draft > draft");
    p.resume("").completes("wait last");
    assert_eq!(
        p.sh("git ls-files junk mine draft done README.md public.key"),
        "done\ndraft\nmine\npublic.key"
    );
}

#[test]
fn an_ignored_file_stays_the_operators_whatever_a_step_does_to_the_rules() {
    for work in [
        "echo dist > .gitignore",
        "echo '!.env' >> .gitignore",
        "rm .gitignore; git add -A; git commit -qm All",
    ] {
        let p = Project::with_pattern(
            r#"[patterns.main]
parameters = [{ name = "plan", kind = "plan", default = "plans" }]
steps = [
  { name = "one", type = "agent", prompt = "execute", on_plan_change = "nothing" },
  { name = "two", type = "agent", prompt = "execute", restore = "one" },
]"#,
        );
        let p = p.with_file("plans/a.md", "Plan\n").with_file(".gitignore", ".env\nlocal/\n");
        let secrets = [".env", "plans/.env", "local/a [b]*"];
        secrets.iter().for_each(|path| p.write(path, "KEY=made-up\n"));
        p.agent(&format!("*) echo $GANTRY_STEP > new; {work} ;;"));
        p.sh("git init -q --bare ~/remote.git");
        p.go("--in-place --push ~/remote.git --max-agent-steps 1").pauses("one");
        p.resume("--push ~/remote.git").completes("two");

        assert!(secrets.iter().all(|path| p.read(path) == "KEY=made-up\n"), "{work}");
        assert_eq!(p.sh("git show HEAD:new"), "two");
        let blob = p.sh("git hash-object .env");
        assert!(!p.sh("git rev-list --objects --all").contains(&blob), "{work}");
        let mut stores = vec!["~/remote.git", BOOK];
        if !work.contains("git add") {
            stores.push(".");
        }
        for store in stores {
            assert_ne!(p.run(&format!("git -C {store} cat-file -e {blob}")).code, 0, "{work}: {store}");
        }
    }
}

#[test]
fn an_ignored_file_survives_a_kill_after_the_rules_changed() {
    let p = killed_after("rm .gitignore");
    p.append(".env", "MORE=1\n");
    p.resume("").completes("two");
    assert_eq!(
        (p.read(".env"), p.sh("git log --all --oneline -- .env")),
        ("KEY=made-up\nMORE=1\n".into(), "".into())
    );
}

#[test]
fn an_ignored_file_that_setup_brings_is_not_committed() {
    let p = Project::with_pattern(TWO).with_file(".gitignore", ".env\n");
    p.write(".gantry/config.toml", "setup = 'echo KEY=made-up > .env'");
    p.agent("*) echo dist > .gitignore ;;");
    p.go("").completes("one two");
    assert_eq!(p.sh("git log --all --oneline -- .env; git show HEAD:.gitignore"), "dist");
}
