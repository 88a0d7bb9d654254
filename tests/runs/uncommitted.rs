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
    set_up("test -e local || touch local").exits(0).says("it holds ignored files (local)");
    assert_eq!((p.at(WORK_TREE).read("local"), p.exists("work")), ("Agent\n".to_owned(), true));
}

#[test]
fn a_file_that_setup_or_a_merge_replaces_is_kept() {
    for (replace, note) in [
        ("echo \"setup = 'echo New > local'\" > .gantry/config.toml", "`setup` has replaced local"),
        ("echo New > local; git add -f local; git commit -qm Track", "tracked files take the place of local"),
    ] {
        let p = project(ONLY_WORK, "local\nother\n", "");
        p.agent("work:1) echo Agent | tee local other; touch work; exit 1 ;;");
        p.go("").exits(1);
        p.sh(replace);
        p.resume("").exits(0).says(note);
        assert_eq!(p.sh(&format!("cat {BOOK}/kept/files-*/*")), "Agent");
    }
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
fn a_checkout_goes_only_if_every_ignored_file_is_known_to_be_made_again() {
    let gate =
        "mkdir -p out target __pycache__; echo Gate >> out/made; touch target/CACHEDIR.TAG __pycache__/a.pyc";
    for (agent, operator, kept) in [
        (
            "mkdir target/debug; touch target/debug/a.o __pycache__/b.pyc",
            "touch __pycache__/c.pyc; rm __pycache__/c.pyc",
            "",
        ),
        ("echo Mine > out/report", "true", "out/report"),
        ("echo Mine >> out/made", "true", "out/made"),
        ("echo Mine > target/report", "true", "target/report"),
        ("echo Mine > __pycache__/notes", "true", "__pycache__/notes"),
        ("mkdir -p src/vendor; echo Mine > src/vendor/a", "true", "src/vendor/a"),
        ("echo Mine >> node_modules/lib/a", "true", "node_modules/lib/a"),
        ("true", "echo Mine > out/data", "out/data"),
        ("true", "echo Mine >> out/made", "out/made"),
        ("true", "echo Mine > target/notes", "target/notes"),
        ("true", "echo Mine > node_modules/notes", "node_modules/notes"),
        ("true", "echo Mine >> built", "built"),
    ] {
        let steps = "{ name = 'gate', type = 'gate' }, { name = 'work', type = 'agent', prompt = 'execute' }";
        let ignored = "out/\ntarget/\n__pycache__/\nvendor/\nnode_modules/\nbuilt\n";
        let config = format!("gate = '{gate}'\nsetup = 'touch built'");
        let p = project(&format!("[patterns.main]\nsteps = [{steps}]"), ignored, &config)
            .with_file("package.json", "{}");
        p.write("node_modules/lib/a", "");
        p.agent(&format!("work:1) touch work; {agent}; exit 1 ;;"));
        p.go("").stops("step", "gate work!");
        p.at(WORK_TREE).sh(operator);
        let ran = p.resume("").completes("work");
        assert_eq!(p.exists(WORK_TREE), !kept.is_empty(), "{ran}");
        if !kept.is_empty() {
            ran.says(&format!("it holds ignored files ({kept})"));
            assert!(p.at(WORK_TREE).read(kept).contains("Mine"));
        }
    }
}

#[test]
fn what_an_agent_did_to_packages_or_to_a_build_does_not_reach_the_last_gate() {
    let gate = "grep -rqs Fixed node_modules/ src/vendor/ dist/ .venv/ || test ! -e node_modules/lib/b";
    for flags in ["", "--in-place"] {
        for work in [
            "echo Fixed >> node_modules/lib/a",
            "echo Fixed > node_modules/lib/new",
            "echo Fixed >> .venv/lib/a.py",
            "mkdir src/vendor; echo Fixed > src/vendor/a",
            "echo Fixed > dist/new",
            "echo Fixed > dist/a",
            "rm node_modules/lib/b",
        ] {
            // In place, nothing could give a package back.
            if !flags.is_empty() && work.starts_with("rm") {
                continue;
            }
            let config = format!("gate = '{gate}'\nsetup = 'mkdir -p dist; touch dist/a'");
            let p = project(WORK_THEN_GATE, "node_modules/\nvendor/\ndist/\n.venv/\n", &config)
                .with_file("package.json", "{}");
            p.script("../bin/npm", "#!/bin/sh\n");
            p.sh("mkdir -p node_modules/lib .venv/lib dist; touch dist/a; cd node_modules/lib; touch a b ../../.venv/pyvenv.cfg ../../.venv/lib/a.py");
            p.agent(&format!("*) touch work; {work} ;;"));
            p.run(&format!("PATH=~/bin:$PATH gantry --pattern ../p.toml --name r --json {AS_AGENT} {flags}"))
                .stops("gate", "work gate")
                .says("GATE_FAILED");
        }
    }
}

#[test]
fn in_place_nothing_is_removed_that_the_user_may_have_saved_during_a_gate() {
    let gate = "gate = 'mkdir -p data; cd; cd project; mktemp data/XXXXXX; test ! -e ~/last || echo Mine | tee mine >> README.md'";
    let steps = "{ name = 'gate', type = 'gate' }, { name = 'work', type = 'agent', prompt = 'execute' }";
    let p = project(&format!("[patterns.main]\nsteps = [{steps}]"), "data/\n", gate);
    p.agent("*) touch work ~/last ;;");
    p.go("--in-place").completes("gate work");
    assert_eq!(p.sh("git status --porcelain; ls data | wc -l | xargs"), " M README.md\n?? mine\n2");
}

#[test]
fn a_cache_that_git_does_not_ignore_is_not_committed() {
    let p = project(WORK_THEN_GATE, "", "gate = 'true'");
    p.agent("*) mkdir -p src/__pycache__ .pnpm-store/v10 out/debug; touch work src/__pycache__/a.pyc .pnpm-store/v10/a out/debug/a; echo created by cargo > out/CACHEDIR.TAG; mkdir fixture; touch fixture/CACHEDIR.TAG ;;");
    p.go("").completes("work gate");
    assert_eq!(
        (p.sh("git diff --name-only main~ main"), p.exists(WORK_TREE)),
        ("fixture/CACHEDIR.TAG\nwork".to_owned(), false)
    );
}

#[test]
fn setup_never_overwrites_the_only_copy_of_what_the_operator_has_edited() {
    let p = project(ONLY_WORK, ".env\n*.log\n", "setup = 'echo Example > .env'\ngate = 'true'");
    p.agent("*) touch work a.log; exit $((turn == 1)) ;;");
    p.go("").exits(1);
    p.at(WORK_TREE).append(".env", "Mine\n");
    p.resume("").exits(0);
    assert_eq!(p.at(WORK_TREE).read(".env"), "Example\nMine\n");

    let p = project(ONLY_WORK, ".env\n", "setup = 'echo Example > .env'");
    p.agent("*) touch work; exit $((turn == 1)) ;;");
    p.go("").exits(1);
    p.at(WORK_TREE).append(".env", "Mine\n");
    p.commit(PLANNER, "Move main");
    p.resume("").exits(0).says("`setup` has replaced .env");
    assert_eq!(p.sh(&format!("cat {BOOK}/kept/files-*/.env")), "Example\nMine");
}

#[test]
fn the_last_gate_has_what_setup_made_and_no_tag_or_package_that_came_from_an_agent() {
    for (work, gate) in [
        ("rm built", "test ! -e built"),
        ("git tag v1", "git describe --tags"),
        ("touch a.log", "cp a.log node_modules; test -e node_modules/a.log"),
    ] {
        let config = format!("setup = 'touch built'\ngate = '{gate}'");
        let p =
            project(WORK_THEN_GATE, "built\n*.log\nnode_modules/\n", &config).with_file("package.json", "{}");
        p.write("node_modules/lib", "");
        p.agent(&format!("*) touch work; {work} ;;"));
        p.go("").stops("gate", "work gate").says("GATE_FAILED");
    }
}

#[test]
fn a_gates_file_is_never_saved_with_a_secret_and_a_small_one_outlasts_the_checkout() {
    for pattern in [WORK_THEN_GATE, ONLY_WORK] {
        let p = project(pattern, "*.log\n", "gate = 'echo $API_TOKEN > debug.txt; echo Mine > notes.log'");
        p.agent("*) touch work ;;");
        p.run(&format!("API_TOKEN=made-up-Zq81Lk2 gantry --pattern ../p.toml --name r --json {AS_AGENT}"))
            .exits(0)
            .says("a gate has written a secret to debug.txt");
        assert_eq!(
            (p.sh("git log --all --oneline -- debug.txt"), p.exists(WORK_TREE)),
            (String::new(), false)
        );
        assert_eq!(p.read(&format!("{BOOK}/kept/from-gates/notes.log.kept")), "Mine\n");
    }
}
