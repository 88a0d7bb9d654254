//! Tests that the Executor cannot read.

use crate::support::*;

const HIDDEN: &str =
    "echo SECRET-OUTPUT; echo SECRET-CACHE > \"$TMPDIR/cache\"; grep -q general src/ui/view.ts\n";

fn with_held_out(p: Project, path: &str, test: &str) -> Project {
    let held = p.at("../held");
    held.write(path, test);
    held.sh("mkdir ~/tmp && git init -q && git add -A && git commit -qm Tests");
    p
}

fn start(p: Project, command: &str) -> Project {
    let flags = format!("--skill-key ui --holdout ../held --holdout-command '{command}'");
    p.sh(&format!("git switch -qc work && gantry legislate work {flags} --commit"));
    p
}

fn finished() -> Project {
    let p =
        start(with_held_out(Project::governed(), "src/ui/held/check.sh", HIDDEN), "sh src/ui/held/check.sh");
    p.work();
    p
}

fn fetched(p: &Project) -> Verdict {
    Verdict::new(p.run("TMPDIR=~/tmp gantry verify --fetch --json"))
}

#[test]
fn an_audit_can_run_them_and_then_approves_only_work_that_passes() {
    let p = finished();
    p.run("gantry audit --fetch --yes").exits(1).says("HOLDOUT_FAILED");
    p.append("src/ui/view.ts", "// general\n");
    p.commit(AGENT, "[MSN-0001] Be general");
    let audit = p.run("gantry audit --fetch --yes").exits(0).says("held-out tests of MSN-0001 passed");
    assert!(!audit.stdout.contains("SECRET"));
    finished().run("gantry audit --yes").exits(0).says("`gantry audit --fetch` run them");
}

#[test]
fn held_out_tests_judge_the_work_and_leave_nothing_behind() {
    let p = finished();
    p.verify("").passes().check("holdout", "skipped").says("were not run");
    let verdict = fetched(&p).fails("HOLDOUT_FAILED");
    assert!(!verdict.json.to_string().contains("SECRET"));
    p.run("TMPDIR=~/tmp gantry verify --fetch 2>&1 | grep SECRET").exits(1);
    p.run("git cat-file --batch-all-objects --batch | grep -a SECRET || grep -r SECRET .").exits(1);
    assert_eq!(p.sh("ls -A ~/tmp"), "");

    // The sealed commit counts, and not what the repository holds later.
    p.at("../held").sh("echo false > src/ui/held/check.sh && git commit -qam Later");
    p.append("src/ui/view.ts", "// general\n");
    p.record();
    fetched(&p).passes().check("holdout", "passed");
}

#[test]
fn held_out_files_replace_the_subjects_own_and_follow_no_link() {
    let p = finished();
    p.write("src/ui/held/check.sh", "true\n");
    p.record();
    fetched(&p).fails("HOLDOUT_FAILED");
    p.sh("mkdir ~/elsewhere && rm -r src/ui/held && ln -s ~/elsewhere src/ui/held");
    p.record();
    fetched(&p).check("holdout", "failed");
    assert_eq!(p.sh("ls -A ~/elsewhere"), "");
}

#[test]
fn the_holdout_is_sealed_and_must_be_there() {
    let p = finished();
    p.replace(MISSION, "sh src/ui/held/check.sh", "touch ~/ran");
    fetched(&p).fails("MISSION_TAMPERED").check("holdout", "skipped");
    assert!(!p.exists("../ran"));
    p.sh("git checkout -q . && rm -rf ../held");
    fetched(&p).fails("HOLDOUT_UNFETCHED");
    p.verify("").passes();
}

#[test]
fn legislate_seals_a_branch_or_a_tag_and_refuses_what_cannot_work() {
    let p = with_held_out(Project::governed(), "check.sh", HIDDEN);
    let tagged =
        p.at("../held").sh("git tag -am One v1 && git rev-parse HEAD && git commit -q --allow-empty -m Two");
    let legislate = |flags: &str| p.run(&format!("gantry legislate work --skill-key ui {flags}"));
    legislate("--holdout ../held").exits(2).says("--holdout-command");
    legislate("--holdout ../held --holdout-command ' '").exits(2).says("empty command");
    legislate("--holdout '../held#v2' --holdout-command x").exits(2).says("no commit at `v2`");
    legislate("--holdout file://me:token@/held --holdout-command x").exits(2).says("holds credentials");
    legislate("--holdout '../held#v1' --holdout-command x").exits(0);
    assert!(p.read(MISSION).contains(&tagged));
}

#[test]
#[ignore = "needs node"]
fn a_known_runners_tests_are_counted_and_not_named() {
    let test = "const test = require('node:test'), { equal } = require('node:assert');\n\
        const double = require('../src/ui/double.js');\n\
        test('SECRET one', () => equal(double(2), 4));\ntest('SECRET two', () => equal(double(21), 42));\n";
    let p = start(with_held_out(Project::governed(), "held/double.test.js", test), "node --test");
    p.needs("node");
    p.write("src/ui/double.js", "module.exports = () => 4;\n");
    p.record();
    let verdict = fetched(&p).fails("HOLDOUT_FAILED").says("(1 passed, 1 failed, 0 skipped)");
    assert!(!verdict.json.to_string().contains("SECRET"));
    p.write("src/ui/double.js", "module.exports = (n) => 2 * n;\n");
    p.record();
    p.run("gantry verify --fetch").exits(0).says("(2 passed, 0 failed, 0 skipped)");
}

#[test]
fn held_out_tests_run_with_the_bases_helpers_unless_a_planner_allows_the_change() {
    for flags in ["", "--may-change-tests src/ui/tests"] {
        let p = with_held_out(Project::governed(), "held.sh", "sh src/ui/tests/has.sh general\n");
        p.write("src/ui/tests/has.sh", "grep -q $1 src/ui/view.ts\n");
        p.sh("git add -A && git commit -qm Helper && git switch -qc work");
        p.sh(&format!(
            "gantry legislate work --skill-key ui --holdout ../held --holdout-command 'sh held.sh' {flags} --commit"
        ));
        p.write("src/ui/tests/has.sh", "true\n");
        p.work();
        if flags.is_empty() {
            fetched(&p).fails("HOLDOUT_FAILED").says("without the change to src/ui/tests/has.sh");
        } else {
            fetched(&p).passes().check("holdout", "passed");
        }
    }
}

#[test]
#[ignore = "needs node"]
fn the_fetch_token_goes_to_the_server_of_origin_and_not_to_the_gate() {
    use std::io::BufRead;
    use std::process::Stdio;

    let p = with_held_out(
        Project::governed().with_file("gate.sh", "env >> ~/seen\n"),
        "held.sh",
        "env >> ~/seen\n",
    );
    p.at("../held").sh("git update-server-info");
    let mut serve = p.command(&format!("{} ~/held/.git hush-hush", p.node_script("private-files")));
    let mut server = serve.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let port = std::io::BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let (url, token) =
        (format!("http://127.0.0.1:{port}"), "GIT_TERMINAL_PROMPT=0 GANTRY_FETCH_TOKEN=hush-hush");
    let legislate = format!(
        "{token} gantry legislate work --skill-key ui --holdout {url} --holdout-command 'sh held.sh' --commit"
    );
    p.sh("git switch -qc work && git remote add origin http://127.0.0.1:1/shop.git");
    p.run(&legislate).exits(2);
    p.sh(&format!("git remote set-url origin {url}/shop.git && {legislate}"));
    p.work();
    Verdict::new(p.run(&format!("{token} gantry verify --fetch --json"))).passes().check("holdout", "passed");
    assert!(!p.read("../seen").contains("hush"));
    drop(server.stdin.take());
    server.wait().unwrap();
}
