//! Work inside a submodule is in no commit of the run, so it must not make a gate green.

use crate::support::runs::*;
use crate::support::*;

const ONLY_WORK: &str = "[patterns.main]\nsteps = [{ name = 'work', type = 'agent', prompt = 'execute' }]";

fn with_submodule(p: Project) -> Project {
    p.sh("git init -q ../lib && (cd ../lib && echo 1 > a && git add a && git commit -qm A)
        git submodule add -q ../lib lib && git commit -qm Submodule");
    p
}

#[test]
fn an_edit_or_an_unpublished_commit_goes_to_the_agent() {
    for (work, repair) in [
        ("echo 2 >> lib/a", "git -C lib checkout HEAD -- a"),
        ("touch lib/new", "rm lib/new"),
        ("echo 2 >> lib/a; git -C lib commit -qam Own", "git -C lib checkout --detach HEAD~"),
    ] {
        let p = with_submodule(Project::for_runs());
        p.agent(&format!("execute:1) touch work; {work} ;; troubleshoot:1) {repair} ;;\n{COOPERATIVE}"));
        p.write("../task.md", "# Do it\n");
        p.go_with("sprint", "../task.md 1")
            .completes("execute verify! troubleshoot verify_repair review verify_review");
        assert!(p.prompt("troubleshoot").contains("SUBMODULE_CHANGED"), "{work}");
        assert_eq!(p.sh("git diff --name-only main~ main"), "work");
    }
}

#[test]
fn work_that_is_all_in_a_submodule_stops_the_run() {
    for (prepare, flags, work) in [
        ("true", "", "echo 2 >> lib/a"),
        ("git submodule deinit -q lib", "", "touch lib/new"),
        ("true", "--in-place", "git -C lib commit -q --allow-empty -m Own"),
    ] {
        let p = with_submodule(Project::with_pattern(ONLY_WORK));
        p.sh(prepare);
        p.agent(&format!("*) {work} ;;"));
        p.go(flags).stops("gate", "work").says("SUBMODULE_CHANGED");
    }
}

#[test]
fn a_published_commit_and_what_setup_built_in_a_submodule_are_no_findings() {
    for fetch in ["git fetch -q origin", "git fetch -q ~/lib HEAD"] {
        let p = with_submodule(Project::with_pattern(ONLY_WORK))
            .with_file(".gantry/config.toml", "setup = 'touch lib/built'\ngate = 'test -e lib/built'");
        let newer = p.sh("cd ../lib; git commit -q --allow-empty -m B; git rev-parse HEAD");
        p.agent(&format!("*) cd lib; {fetch}; git checkout -q {newer} ;;"));
        p.go("").completes("work");
        assert_eq!(p.sh("git rev-parse main:lib"), newer);
    }
}

#[test]
fn the_last_gate_sees_what_setup_made_in_a_submodule_and_not_an_ignored_file_from_an_agent() {
    let config = "setup = 'touch lib/built'\ngate = 'test -e lib/built -a ! -e lib/a.o'";
    let p = with_submodule(Project::with_pattern(ONLY_WORK)).with_file(".gantry/config.toml", config);
    p.sh("echo '*.o' > ~/ignore; git config --global core.excludesFile ~/ignore");
    p.agent("*) touch work lib/a.o ;;");
    p.go("").completes("work");
}
