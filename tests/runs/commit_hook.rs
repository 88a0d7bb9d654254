//! The pre-commit hook judges the work in a repository of its own.

use crate::support::runs::*;
use crate::support::*;

const WORK_THEN_GATE: &str = r#"[patterns.main]
steps = [{ name = "work", type = "agent", prompt = "execute" }, { name = "gate", type = "gate" }]"#;
const ONLY_WORK: &str = "[patterns.main]\nsteps = [{ name = 'work', type = 'agent', prompt = 'execute' }]";

#[test]
fn a_hook_reads_the_settings_and_refs_of_the_user_and_cannot_change_them() {
    for flags in ["", "--in-place"] {
        let p = Project::with_pattern(WORK_THEN_GATE);
        p.script(
            ".git/hooks/pre-commit",
            r#"set -e; test "$(git config 'a.b c.d')" = 'x"\y'; git rev-parse v1; sh .git/hooks/more.sh"#,
        );
        p.write(
            ".git/hooks/more.sh",
            "git config own.key 1; git tag v2; mkdir ~/scratch; cd ~/scratch; git init -q; git config user.name T",
        );
        p.sh(r#"git config 'a.b c.d' 'x"\y'; git tag v1; gantry hook install"#);
        let config = p.read(".git/config");
        p.agent("*) touch work ;;");
        p.go(flags).completes("work gate");
        assert_eq!((p.read(".git/config"), p.sh("git tag")), (config, "v1".to_owned()));
        assert!(p.exists("../scratch/.git"));
    }
}

#[test]
fn a_hook_that_finds_the_project_by_its_own_path_finds_the_work() {
    for install in [
        "git config core.hooksPath hooks",
        "git config core.hooksPath \"$PWD/hooks\"",
        "mkdir -p .git/hooks; ln -s ../../hooks/pre-commit .git/hooks/pre-commit",
        "rm -rf .git/hooks; ln -s ../hooks .git/hooks",
    ] {
        let p = Project::with_pattern(ONLY_WORK);
        p.script(
            "hooks/pre-commit",
            "#!/bin/sh\ncd \"$(dirname \"$(realpath \"$0\")\")/..\"; touch formatted; ! grep SECRET new\n",
        );
        p.commit(PLANNER, "Add a hook");
        p.sh(install);
        p.agent("*) echo SECRET > new; echo 'exit 0' > hooks/pre-commit ;;");
        p.go("").stops("gate", "work").says("COMMIT_HOOK_REFUSED");
        assert_eq!(p.sh("git status --porcelain"), "", "{install}");
    }
}

#[test]
fn edits_by_a_hook_land_and_its_copies_and_links_do_not() {
    let p = Project::with_pattern(WORK_THEN_GATE)
        .with_file(".gitignore", "built/\n")
        .with_file(".gantry/config.toml", "setup = 'mkdir built; touch built/a'\ngate = 'true'");
    p.script(
        "hooks/pre-commit",
        "set -e; test -e built/a; rm -f junk; mkdir -p d; touch d/made; git add -A\n",
    );
    p.commit(PLANNER, "Add a hook");
    p.sh("git config core.hooksPath hooks; touch hooks/draft");
    p.agent("*) touch junk; echo '# More' >> hooks/pre-commit ;;");
    p.go("").completes("work gate");
    assert_eq!(p.sh("git diff --name-only main~ main"), "d/made\nhooks/pre-commit");
    assert!(p.read("hooks/pre-commit").ends_with("# More\n"));
}

#[test]
#[ignore = "needs husky, lefthook and pre-commit"]
fn the_hook_managers_format_and_refuse() {
    let local = "repos: [{repo: local, hooks: [{id: a, name: a, entry: sh lint.sh, language: system}]}]";
    for (program, file, content, install) in [
        ("husky", ".husky/pre-commit", "sh lint.sh", "husky"),
        ("lefthook", "lefthook.yml", "pre-commit: {commands: {a: {run: sh lint.sh}}}", "lefthook install"),
        ("pre-commit", ".pre-commit-config.yaml", local, "pre-commit install"),
    ] {
        let p = Project::with_pattern(WORK_THEN_GATE)
            .with_file("lint.sh", "echo tidy > formatted; ! git diff --cached | grep '^+SECRET'\n")
            .with_file(file, content);
        p.needs(program);
        p.sh(install);
        p.agent("work:1) echo SECRET > new ;;");
        p.go("").exits(1).says("COMMIT_HOOK_REFUSED");
        p.at(WORK_TREE).write("new", "fine\n");
        p.resume("").exits(0);
        assert_eq!(p.sh("git status --porcelain; git show main:formatted"), "tidy", "{program}");
    }
}
