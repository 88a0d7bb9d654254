//! The book, and coming back to a run.

use crate::support::runs::*;
use crate::support::*;

const THREE: &str = r#"on_stop = "nothing"
[patterns.main]
parameters = [{ name = "plan", kind = "plan", default = "README.md" }]
steps = [
  { name = "one", type = "command", run = "echo 1 >> count" },
  { name = "two", type = "agent", prompt = "own" },
  { name = "three", type = "command", run = "echo 3 >> count" },
]"#;

fn project(agent: &str) -> Project {
    let p = Project::with_pattern(THREE);
    p.write("../prompts/own.md", "As frozen.");
    p.agent(agent);
    p
}

fn stopped() -> Project {
    let p = project("two:[12]) exit 1 ;;").with_file("plans/big.md", "Plan\n");
    p.go("plans/big.md").stops("step", "one two! two!");
    p
}

/// The first session of `two` makes half an edit, and waits for `~/go`.
fn waiting() -> (Project, Running) {
    let p = project(
        r#"two:1) echo half >> count; touch "$orchestration/half"; sleep 600 & echo $! > ~/child; echo $$ > ~/agent
        until [ -e ~/go ]; do sleep 0.02; done ;;
        *) test ! -e "$orchestration/half" && echo 2 >> count ;;"#,
    );
    let running = p.spawn_run();
    p.wait_for_pid("agent");
    (p, running)
}

#[test]
fn the_book_is_a_repository_that_the_project_does_not_see() {
    let p = stopped();
    let book = p.at(BOOK);
    for path in ["pin.toml", "merge-pattern.toml", "patterns/p.toml", "journal.jsonl", "PROGRESS.md", "state"]
    {
        assert!(book.exists(path), "{path}");
    }
    assert_eq!(book.sh("cat steps/*two/prompt.md"), "As frozen.As frozen.");
    assert!(
        book.sh("git fsck --strict && git show HEAD:pin.toml")
            .contains("pattern_language_compatibility = \"3\"")
    );
    assert_eq!(p.sh("git fsck --strict --no-dangling && git status --porcelain"), "");
}

#[test]
fn a_run_keeps_its_frozen_copy() {
    let p = stopped();
    p.sh("echo junk > ../p.toml && echo Changed > ../prompts/own.md");
    p.resume("").completes("two three");
    assert_eq!((p.prompt("two"), p.read("count")), ("As frozen.".into(), "1\n3\n".into()));
    p.resume("").completes("");
}

#[test]
fn a_run_is_found_by_name_plan_or_plan_directory() {
    for (folder, address) in
        [(".", ""), (".", "plans/big.md"), (".", "./plans/"), ("plans", "big.md"), (WORK_TREE, "r")]
    {
        stopped().at(folder).run(&format!("gantry resume --json {address}")).completes("two three");
    }
    let p = stopped();
    p.run("gantry resume README.md").exits(2).says("`gantry README.md`");
    assert_eq!(p.go("").exits(2).says("gantry resume r").events("error")[0]["code"], "GXT_INVALID_ARGUMENT");
    p.run("gantry --pattern ../p.toml --harness-command false").exits(1);
    p.run("gantry resume").exits(2).says("r, readme");
    assert_eq!(p.run("gantry status --json").json()["runs"].as_array().unwrap().len(), 2);
}

#[test]
fn ignoring_the_checkpoint_begins_again_with_the_work_as_it_stands() {
    let p = stopped();
    p.resume("--ignore-position-checkpoint").completes("one two three");
    assert_eq!(p.read("count"), "1\n1\n3\n");
}

#[test]
fn an_incompatible_pin_is_inspectable_but_refused() {
    for (key, old) in [("pattern_language_compatibility = ", "\"3\""), ("format_version = ", "1")] {
        let p = stopped();
        p.replace(&format!("{BOOK}/pin.toml"), &format!("{key}{old}"), &format!("{key}\"2\""));
        p.write(&format!("{BOOK}/patterns/p.toml"), "not a pattern");
        for flags in ["", "--ignore-position-checkpoint"] {
            p.resume(flags).exits(2).says("GXT_PATTERN_INCOMPATIBLE");
        }
        p.run("gantry resume plans/big.md").exits(2).says("incompatible");
        assert_eq!((&p.status()["status"], &p.status()["step"]), (&"incompatible".into(), &"two".into()));
    }
}

#[test]
fn a_missing_merge_pattern_is_backfilled_once() {
    let p = project("*) exit 1 ;;");
    p.go("").exits(1);
    p.write(".gantry/patterns/merge.toml", "not the bundled one");
    p.sh(&format!("rm -r {BOOK}/merge-pattern*"));
    p.resume("").exits(1);
    let path = format!("{BOOK}/merge-pattern.toml");
    assert_eq!(p.read(&path), include_str!("../../patterns/merge.toml"));
    p.append(&path, "# mine\n");
    p.resume("").exits(1);
    assert!(p.read(&path).ends_with("# mine\n"));
}

#[test]
fn a_torn_journal_line_stale_locks_and_a_lost_work_tree_are_survived() {
    for damage in [
        format!("printf '{{\"seq\":9,\"ti' >> {BOOK}/journal.jsonl"),
        format!(
            "touch {WORK_TREE}/.git/index.lock; cd .git; touch refs/heads/gantry/r.lock refs/gantry/r/boundary.lock; cd gantry/views/r; touch index.lock HEAD.lock gantry-index.lock"
        ),
        "rm -r .git/gantry/views; git branch -qD gantry/r".into(),
        format!("rm -rf {WORK_TREE} {BOOK}/PROGRESS.md"),
        "mv ~/project ~/moved && ln -s moved ~/project".into(),
    ] {
        let p = stopped();
        p.sh(&damage);
        p.resume("").completes("two three");
        assert_eq!(p.read("count"), "1\n3\n");
        assert!(
            p.read(&format!("{BOOK}/journal.jsonl"))
                .lines()
                .all(|line| serde_json::from_str::<serde_json::Value>(line).is_ok())
        );
    }
}

#[test]
fn any_signal_leaves_a_run_that_resumes_from_the_boundary() {
    for signal in ["INT", "TERM", "HUP", "KILL"] {
        let (p, running) = waiting();
        let first = running.signal(signal);
        assert_eq!(p.status()["status"], if signal == "KILL" { "interrupted" } else { "paused" });
        let second = p.resume("").completes("two three");
        let kept = if signal == "KILL" { second.kept() } else { first.pauses("one").kept() };
        assert_eq!(
            (p.read("count"), p.sh(&format!("git show {kept}:count"))),
            ("1\n2\n3\n".into(), "1\nhalf".into())
        );
        ["agent", "child"].into_iter().for_each(|name| p.assert_ended(name));
    }
}

#[test]
fn one_process_holds_a_run_and_a_pause_lets_its_step_end() {
    let (p, running) = waiting();
    assert_eq!((&p.status()["status"], &p.status()["step"]), (&"running".into(), &"two".into()));
    p.resume("").exits(2).says("held by another process");
    p.sh("gantry pause && touch ~/go");
    running.wait().pauses("one two").says("the operator paused");
    let codes =
        [p.spawn("exec gantry resume r"), p.spawn("exec gantry resume r")].map(|resume| resume.wait().code);
    assert!(matches!(codes, [0, 0 | 2] | [2, 0]), "{codes:?}");
    assert_eq!(p.read("count"), "1\nhalf\n3\n");
}

#[test]
fn an_abort_is_final_and_keeps_the_work() {
    for is_killed in [false, true] {
        let (p, running) = waiting();
        if is_killed {
            running.signal("KILL");
            p.sh("gantry abort r");
        } else {
            p.sh("gantry abort");
            running.wait().took("one").exits(1);
        }
        p.assert_ended("child");
        assert_eq!(p.status()["status"], "aborted");
        p.resume("").exits(2).says("aborted");
        assert!(p.sh("git log -p refs/gantry/r/boundary").contains("+half") && !p.exists("count"));
    }
}
