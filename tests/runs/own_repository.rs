//! A checkout is a repository of its own, with copies of the user's refs.

use crate::support::runs::*;
use crate::support::*;

const WORK_THEN_GATE: &str = r#"[patterns.main]
steps = [{ name = "work", type = "agent", prompt = "execute" }, { name = "gate", type = "gate" }]"#;

fn stopped_after_a_draft() -> Project {
    let p = Project::with_pattern(WORK_THEN_GATE).with_file(".gitignore", "*.log\n");
    p.agent("work:1) touch draft; echo Agent > a.log; exit 1 ;; *) git stash list; pwd > where ;;");
    p.go("").exits(1);
    p
}

#[test]
fn an_agent_stashes_commits_and_tags_without_reaching_the_users_repository() {
    let p = Project::with_pattern(WORK_THEN_GATE)
        .with_file("gate.sh", "set -e; git describe --tags | grep ^v1; git diff --name-only origin/HEAD main; ! git cat-file -e main:done\n");
    p.publish();
    p.sh("git remote set-head origin main; git tag v1; git config --global core.hooksPath ~/hooks; mkdir ~/hooks
        echo Unfinished >> README.md; git stash -q");
    p.agent(
        r#"*) set -e; git stash; git stash pop || true
        echo More >> src/core/db.ts; git stash -q; git stash pop -q
        touch done; git add -A; git commit -qm Own; git branch -f main HEAD; git tag -d v1; git config user.name Other
        hooks=$(git rev-parse --git-path hooks); mkdir -p $hooks; touch $hooks/planted ;;"#,
    );
    let users = || {
        p.sh("git stash list; git tag; git config --local --list; ls ~/hooks .git/hooks; git worktree list | wc -l")
    };
    let before = users();
    p.go("").completes("work gate");
    assert_eq!(users(), before);
    assert_eq!(p.sh("git diff --name-only main~ main; git fsck --no-dangling"), "done\nsrc/core/db.ts");
    assert!(!p.exists(WORK_TREE) && !p.exists(".git/gantry/views/r"));
}

#[test]
fn a_checkout_with_a_stash_stays() {
    let p = Project::with_pattern(WORK_THEN_GATE);
    p.agent("*) echo Idea >> README.md; git stash -q; git pack-refs --all; touch work ;;");
    p.go("").completes("work gate").says("commits that your repository lacks (refs/stash)");
    assert!(p.at(WORK_TREE).sh("git stash show -p").contains("+Idea"));
}

#[test]
fn gantry_starts_nothing_that_a_step_has_put_in_the_checkouts_settings() {
    let p = Project::with_pattern(WORK_THEN_GATE);
    p.write("../note.sh", "touch ~/started; cat\n");
    let plant = "git config core.fsmonitor 'sh ~/note.sh'; git config filter.own.clean 'sh ~/note.sh'; echo '* filter=own' > .gitattributes";
    p.script(".git/hooks/pre-commit", &format!("{plant}\n"));
    p.write("../mine", "Mine");
    p.agent(&format!("work:1) touch work; git add work; git commit -qm Own; {plant}; ln -sf ~/mine .git/MERGE_MSG; exit 1 ;; *) {plant} ;;"));
    p.go("").exits(1);
    p.resume("").completes("work gate");
    assert_eq!((p.exists("../started"), p.read("../mine")), (false, "Mine".to_owned()));
}

#[test]
fn the_operator_commits_on_the_runs_branch_in_either_repository() {
    let commit = |name: &str| format!("touch {name}; git add {name}; git commit -qm {name}");
    let p = stopped_after_a_draft();
    p.sh(&format!("git switch -q gantry/r; {}", commit("theirs")));
    p.resume("").exits(2).says("is checked out in");
    p.sh("git switch -q main");
    p.at(WORK_TREE).sh(&commit("here"));
    let refusal = p.resume("").exits(2).says("different commits");
    p.at(WORK_TREE).sh(&format!("{} --no-edit", refusal.stdout.split('`').nth(1).unwrap()));
    p.resume("").completes("work gate");
    p.sh("ls theirs here draft && git fsck");

    let p = stopped_after_a_draft();
    p.sh(&format!("git switch -q gantry/r; {}; git switch -q main", commit("theirs")));
    p.resume("").completes("work gate");
    p.sh("ls theirs draft");
}

#[test]
fn a_commit_on_the_runs_branch_may_hold_what_the_checkout_has_already() {
    // The first is what a kill leaves between the run's own commit and the journal's line about it.
    for script in ["touch draft", "touch draft draft2"] {
        let p = stopped_after_a_draft();
        p.sh(&format!(
            "git switch -q gantry/r; {script}; git add -A; git commit -qm Mine; git switch -q main"
        ));
        p.resume("").completes("work gate");
        p.sh("ls draft where");
    }
    for (script, file) in [("echo Mine > draft", "draft"), ("echo Mine > a.log", "a.log")] {
        let p = stopped_after_a_draft();
        p.sh(&format!(
            "git switch -q gantry/r; {script}; git add -f {file}; git commit -qm Mine; git switch -q main"
        ));
        p.resume("").exits(2).says(&format!("change {file}, of which"));
        p.at(WORK_TREE).sh(&format!("mv {file} ~"));
        p.resume("").completes("work gate");
        assert_eq!(p.read(file), "Mine\n");
    }
}

#[test]
fn an_audit_in_the_checkout_reaches_the_branch_at_once_and_its_gate_keeps_nothing() {
    let p = Project::governed().with_file(".gitignore", "*.log\n").with_file("gate.sh", "date > gate.log\n");
    let p = p.start("--skill-key api");
    p.agent(&format!("execute:*) echo '// More' >> src/api/server.ts ;;\n{COOPERATIVE}"));
    p.go_with("mission", "--mission MSN-0001").exits(1).says("gantry audit");
    let audit = p.at(WORK_TREE).sh("gantry audit --yes --mission MSN-0001 > /dev/null; git rev-parse HEAD");
    assert_eq!(p.sh("git rev-parse gantry/r"), audit);
    p.resume("").exits(0);
    assert!(!p.exists(WORK_TREE));
    p.verify("").passes();
}

#[test]
fn a_stored_run_with_a_linked_work_tree_resumes_there_with_every_file() {
    for place in [WORK_TREE, ".gantry/worktrees/r"] {
        let p = stopped_after_a_draft();
        p.sh(&format!(
            "mv {WORK_TREE} ../old; rm -r .git/gantry/views {BOOK}/.git/*.json; git worktree add -q {place} gantry/r
            cp ../old/draft ../old/a.log {place}; touch {place}/by-hand
            echo '{{\"made\": [\"a.log\"]}}' > {BOOK}/ignored-by-agents.json"
        ));
        if place != WORK_TREE {
            p.sh(&format!("echo '*' > .gantry/worktrees/.gitignore; rm {BOOK}/.git/work-tree"));
        }
        p.write(".gantry/config.toml", "gate = 'test ! -e a.log -o -n \"$GANTRY_STEP\"'");
        p.resume("").completes("work gate").says("it holds ignored files (a.log)");
        assert_eq!(p.read("where").trim(), p.at(place).sh("pwd -P"));
        assert_eq!(p.sh("ls draft by-hand > /dev/null && git worktree list | wc -l").trim(), "1");
    }
}

#[test]
fn a_temporary_checkout_has_the_branches_tags_and_settings() {
    let gate = "git describe --tags && git diff --stat main && git config own.key\n";
    let p = Project::governed().with_file("gate.sh", gate).start("");
    p.sh("git tag v1; git config own.key value");
    p.work();
    p.write("notes.txt", "");
    p.verify("--head HEAD").passes();
}

#[test]
fn a_run_works_whatever_the_users_repository_is_like() {
    for prepare in [
        "git sparse-checkout set src/ui .gantry",
        "git config core.splitIndex true; git update-index --split-index",
        "git worktree add -q -b other ../other; cd ../other",
        "git clone -q --bare . ../bare.git; git -C ../bare.git worktree add -q ../other main; cd ../other",
        "git clone -q --depth 1 --filter=blob:none file://$PWD ../other; cd ../other",
        // An older git has only the one format.
        "git refs migrate --ref-format=reftable || true",
    ] {
        let p = Project::with_pattern(WORK_THEN_GATE);
        p.agent("*) set -e; echo More >> src/core/db.ts; git commit -qam Own; git status --short ;;");
        p.run(&format!("rm -rf .git/logs; {prepare}; gantry --pattern ../p.toml --name r --json {AS_AGENT} && git grep -q More HEAD && git fsck >&2"))
            .completes("work gate");
    }
}

#[test]
fn a_commit_in_the_checkout_outlasts_an_abort_and_one_on_the_branch_overwrites_nothing() {
    let p = stopped_after_a_draft();
    p.sh("git switch -q gantry/r; touch a.log; git add -f a.log; git commit -qm Theirs; git switch -q main");
    p.resume("").exits(2).says("change a.log");
    assert_eq!(p.at(WORK_TREE).read("a.log"), "Agent\n");

    let p = stopped_after_a_draft();
    let commit = p.at(WORK_TREE).sh("git add -A; git commit -qm Mine; git rev-parse HEAD");
    p.sh(&format!("gantry abort r; git merge-base --is-ancestor {commit} refs/gantry/r/boundary"));
}

#[test]
fn an_agent_fetches_commits_unsigned_and_finds_the_submodules() {
    let p = Project::with_pattern(WORK_THEN_GATE)
        .with_file("gate.sh", "git grep -q --recurse-submodules Inside lib\n");
    p.sh("git init -q ../lib && (cd ../lib && echo Inside > a && git add a && git commit -qm A)
        git submodule add -q ../lib lib && git commit -qm Submodule
        git clone -q . ../hub; git -C ../hub commit -q --allow-empty -m Newer; git remote add origin ~/hub
        git config commit.gpgSign true; git config gpg.program false");
    p.write(
        "../agent.sh",
        "set -e; git fetch -q; touch work; git add work; git commit -qm Own; git reset -q --hard main",
    );
    let p = p.sandboxed();
    p.go("").completes("work gate");
    assert!(!p.exists(WORK_TREE));
}
