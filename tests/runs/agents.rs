//! Agents that misbehave.

use crate::support::runs::*;
use crate::support::*;

fn with_agent(keys: &str, script: &str) -> Project {
    let p = Project::with_pattern(&format!(
        "[patterns.main]\nsteps = [{{ name = 'work', type = 'agent', prompt = 'execute', {keys} }}, {{ name = 'next', type = 'gate' }}]"
    ));
    p.agent(&format!("*) {script} ;;"));
    p
}

#[test]
fn one_that_hangs_fails_at_its_time_out_and_a_quiet_one_is_left_alone() {
    let hangs = "trap '' TERM; echo $$ > ~/agent; sleep 600";
    let p = with_agent("timeout = '2s'", hangs);
    p.go("").stops("step", "work!").says("time");
    p.assert_ended("agent");
    with_agent("", "sleep 600")
        .with_file(".gantry/config.toml", "gate = 'true'\ntimeouts.agent = '100ms'")
        .go("")
        .stops("step", "work!");
    with_agent("", "exec >&- 2>&-; sleep 2").go("").completes("work next");
}

#[test]
#[ignore = "needs script"]
fn a_terminal_shows_the_step_and_its_last_lines_cut_to_the_width() {
    let shown = "until grep -q '| 1-2-3' ~/screen; do sleep 0.05; done";
    let p = with_agent("timeout = '60s'", &format!("seq -s- 40; {shown}"));
    p.needs("script");
    let run = format!("stty cols 24 rows 20; gantry --pattern ../p.toml {AS_AGENT}");
    p.run(&format!("TERM=xterm LANG=C.UTF-8 script -qfec \"{run}\" ~/screen"))
        .exits(0)
        .says("main.work (agent) … 00:00:0")
        .says("  | 1-2-3-4-5-6-7-8-9-1…");
}

#[test]
fn background_children_end_with_the_step() {
    let detach = if cfg!(target_os = "linux") { "setsid" } else { "" };
    let p = with_agent(
        "",
        &format!(
            "sleep 600 & echo $! > ~/child; {detach} sh -c 'echo $$ > ~/daemon; exec sleep 600' & until [ -s ~/daemon ]; do sleep 0.01; done"
        ),
    );
    p.go("").completes("work next");
    ["child", "daemon"].into_iter().for_each(|name| p.assert_ended(name));
}

#[test]
fn a_gigabyte_of_output_fills_neither_memory_nor_disk() {
    let p = with_agent("", "head -c 1000000000 /dev/zero");
    p.write(".gantry/config.toml", "gate = 'true'\nharness = 'loud'\n[harnesses.loud]\ncommand = 'sh ~/agent.sh'\nevents = [{ say = ['/text'] }]");
    p.run("ulimit -d 300000; exec gantry --pattern ../p.toml --name r --json").completes("work next");
    assert!(p.sh(&format!("du -sm {BOOK} | cut -f1")).parse::<u32>().unwrap() < 300);
}

#[test]
fn one_that_never_reads_a_long_prompt_blocks_nothing() {
    let p = with_agent(&format!("text = {{ NOTES = '{}' }}", "word ".repeat(200_000)), "true");
    p.run("gantry --pattern ../p.toml --json --harness-command true").completes("work next");
}

#[test]
fn its_file_changes_are_kept_and_its_commits_are_not() {
    for meddling in [
        "git add -A; git commit -qm Mine",
        "git switch -qc rogue; git add -A; git commit -qm Mine",
        "git checkout -q --detach; git add -A; git commit -qm Mine; git branch -qD gantry/r",
        "git checkout -q --orphan void",
        "git reset -q --soft HEAD~",
        "git add -A; git commit -q --amend -m Mine",
        "git update-index --assume-unchanged README.md; touch $(git rev-parse --git-dir)/index.lock",
        "git add -A; git commit -qm Mine; GIT_SEQUENCE_EDITOR='echo break >>' git rebase -qi HEAD~",
    ] {
        let p = with_agent("", &format!("echo Edited > README.md; echo New > new; {meddling}"));
        p.go("").completes("work next");
        assert_eq!(
            p.sh("git log --format=%s; cat README.md new; git status --porcelain"),
            "Run p\nSet up\nStart\nEdited\nNew",
            "{meddling}"
        );
    }
}

#[test]
fn a_commit_that_it_resets_away_or_leaves_on_another_branch_can_be_recovered() {
    let p = with_agent("", "echo Precious > gem; git add -A; git commit -qm Mine; git rm -q gem");
    let kept = p.go("").completes("work next").kept();
    assert_eq!(
        p.sh(&format!(
            "git reflog expire --expire=now --all && git gc -q --prune=now && git show {kept}:gem"
        )),
        "Precious"
    );
}

#[test]
fn one_that_wrecks_its_work_tree_cannot_reach_the_operators() {
    for wrecking in [
        "rm .git; git clean -fd :/",
        "rm -rf \"$PWD\"",
        "rm .git; git init -q",
        "git init -q nested; touch nested/file",
    ] {
        let p = with_agent("", &format!("[ $turn -gt 1 ] || {{ {wrecking}; }}"));
        p.write("loose", "mine");
        let first = p.go("");
        assert_eq!(p.sh("git status --porcelain; git branch --show-current"), "?? loose\nmain", "{first}");
        p.sh(&format!("[ ! -e {WORK_TREE} ] || mv {WORK_TREE} ~/wreck"));
        p.resume("").exits(0);
        assert_eq!(
            p.sh("git status --porcelain; git ls-files loose README.md"),
            "?? loose\nREADME.md",
            "{first}"
        );
    }
}
