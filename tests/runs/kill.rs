//! Killed at any instant, a run resumes to the tree that an undisturbed one has.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::support::runs::*;
use crate::support::*;

/// Nested loops, a call, a restore, a stop hook and a conflicting merge. No step can be run twice unseen:
/// each appends to the work tree or to `state/`.
const PATTERN: &str = r#"on_stop = "mend"
[patterns]
main.steps = [{ type = "for", list = { directory = "tasks" }, body = "outer" }]
outer.steps = [
  { type = "call", pattern = "split" },
  { type = "for", list = { directory = "{{parts}}" }, body = "inner" },
]
split.steps = [{ name = "split", type = "command", run = 'mkdir "$parts" && touch "$parts/$task_name-part"', outputs = [{ name = "parts", path = "state/parts/" }] }]
inner.steps = [
  { name = "junk", type = "command", run = 'echo junk >> README.md; echo x >> "$orchestration/tally"' },
  { name = "work", type = "agent", prompt = "execute", restore = "junk", on_plan_change = "nothing" },
  { name = "check", type = "gate", command = "test -e mended" },
]
mend.steps = [{ name = "mend", type = "command", run = "echo once >> mended" }]
"#;

const AGENT: &str = r#"work:*) sleep 600 & echo $! >> ~/children
    echo "$task_name $(cat "$orchestration/tally")" >> README.md ;;
resolve:*) sed '/^[<=>]\{7\}/d' README.md > resolved && mv resolved README.md && echo once >> resolutions ;;"#;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Checkout {
    Own,
    InPlace,
}

fn scenario(tasks: &str, checkout: Checkout) -> Project {
    let p = Project::with_pattern(PATTERN).with_tasks(tasks);
    p.agent(AGENT);
    if checkout == Checkout::InPlace {
        p.write("../flags", "--in-place");
        let p = p.with_file(".gitignore", ".env\n");
        p.write(".env", "KEY=made-up\n");
        return p;
    }
    p.write("../flags", "");
    // `main` moves once the run has begun, whichever process gets that far.
    p.sh("git switch -qc ahead && echo Theirs >> README.md && git commit -qam Theirs && git switch -q main");
    p.append(".gantry/config.toml", "setup = 'cd ~/project && rm -f .git/*.lock .git/refs/heads/main.lock && git reset -q --hard ahead'\n");
    p.sh("git commit -qam Config && git rebase -q main ahead && git switch -q main");
    p
}

const START: &str =
    "gantry --pattern ../p.toml --name r --json $(cat ~/flags) --harness-command 'exec sh ~/agent.sh'";

fn next_command(p: &Project) -> &'static str {
    if p.exists(BOOK) { "gantry resume r --json" } else { START }
}

/// The files and history of `main`, and each step that the journal has as finished.
fn outcome(p: &Project) -> (String, Vec<String>) {
    let journal = p.read(&format!("{BOOK}/journal.jsonl"));
    let records = journal.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let events = records.flat_map(|record| record["events"].as_array().unwrap().clone());
    let steps = events.filter(|event| event["event"] == "step_finished");
    (
        p.sh("git rev-parse main^{tree}; git log --topo-order --format=%s; git status --porcelain; cat README.md; cat .env 2>&1; ls ~/.local/state/gantry/worktrees 2>/dev/null; true"),
        steps.map(|step| format!("{} {} {}", step["position"], step["step"], step["outcome"])).collect(),
    )
}

fn undisturbed(tasks: &str, checkout: Checkout) -> (String, Vec<String>) {
    let p = scenario(tasks, checkout);
    let ran = p.run(START).exits(0).says("\"mend\"");
    assert_eq!(ran.stdout.contains("\"resolve\""), checkout == Checkout::Own, "{ran}");
    outcome(&p)
}

#[track_caller]
fn assert_finishes(p: &Project, expected: &(String, Vec<String>), disturbance: &str) {
    let mut ran = p.run(next_command(p));
    // What is written in the very instant of a kill may be the operator's, so in place the run asks.
    if ran.code == 2 && ran.stdout.contains("git stash --include-untracked") {
        eprintln!("refused after {disturbance}");
        p.sh("git stash --quiet --include-untracked");
        ran = p.run(next_command(p));
    }
    assert_eq!(ran.code, 0, "after {disturbance}\n{ran}");
    assert_eq!(&outcome(p), expected, "after {disturbance}\n{ran}");
    let alive = p.run("ps -o stat= -p $(paste -sd, ~/children) | grep -v Z").stdout;
    assert_eq!(alive, "", "after {disturbance}");
}

#[test]
fn at_random_moments_and_again_while_resuming() {
    at_random_moments(Checkout::Own);
}

#[test]
fn in_place_at_random_moments_and_again_while_resuming() {
    at_random_moments(Checkout::InPlace);
}

fn at_random_moments(checkout: Checkout) {
    let expected = undisturbed("a b", checkout);
    let mut random = fastrand::Rng::with_seed(1);
    let mut kills = 0;
    for _ in 0..6 {
        let (p, mut waits) = (scenario("a b", checkout), Vec::new());
        while waits.len() < 25 && !p.run("gantry status r --json").stdout.contains("\"complete\"") {
            let running = p.spawn(&format!("exec {}", next_command(&p)));
            std::thread::sleep(std::time::Duration::from_millis(*waits.push_mut(random.u64(0..250))));
            let ran = running.signal("KILL");
            if ran.was_killed() {
                kills += 1;
            } else if ran.code == 2 {
                break;
            }
        }
        assert_finishes(&p, &expected, &format!("kills at {waits:?} ms"));
    }
    assert!(kills > 0, "every run had ended before its kill");
}

/// What a recovery leaves half done shows only under a second kill, soon after the first.
#[test]
#[ignore = "needs strace"]
fn again_and_again_as_it_starts_a_child() {
    again_and_again(Checkout::Own);
}

#[test]
#[ignore = "needs strace"]
fn in_place_again_and_again_as_it_starts_a_child() {
    again_and_again(Checkout::InPlace);
}

fn again_and_again(checkout: Checkout) {
    let expected = undisturbed("a", checkout);
    for seed in 0..if is_thorough() { 2 } else { 1 } {
        let (p, mut random, mut points) =
            (scenario("a", checkout), fastrand::Rng::with_seed(seed), Vec::new());
        p.needs("strace");
        let mut kills = 0;
        while points.len() < 150 {
            let point = points.push_mut(random.u32(1..30));
            let inject = format!("inject=clone,clone3:signal=KILL:when={point}");
            let ran = p.run(&format!("exec strace -qq -o /dev/null -e {inject} {}", next_command(&p)));
            if ran.code == 0 || ran.stdout.contains("git stash") {
                break;
            }
            if ran.was_killed() {
                kills += 1;
            }
        }
        assert!(kills > 1, "strace killed {kills} of the runs, at children {points:?}");
        assert_finishes(&p, &expected, &format!("kills at children {points:?}"));
    }
}

/// Has strace do `fault` at one in `stride` of the calls by which Gantry changes a file or starts a child.
fn at_system_calls(fault: &str, calls: &str, stride: usize, checkout: Checkout) {
    let p = scenario("a", checkout);
    p.needs("strace");
    p.sh(&format!("strace -qq -o ~/calls -e signal=none -e trace={calls} {START}"));
    let (expected, trace) = (outcome(&p), p.read("../calls"));
    let name = |line: &str| line.split('(').next().unwrap().to_owned();
    let mut points = Vec::new();
    for call in trace.lines().map(name).collect::<BTreeSet<_>>() {
        let lines = trace.lines().filter(|line| name(line) == call).enumerate();
        let writes = lines.filter(|(_, line)| call != "openat" || line.contains("O_CREAT"));
        points.extend(writes.map(|(index, _)| format!("{call}:{fault}:when={}", index + 1)));
    }
    assert!(points.len() > 100, "{trace}");
    eprintln!("{fault}: {} points", points.len());
    let points: Vec<&String> = points.iter().step_by(stride).collect();
    let faults = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        for half in points.chunks(points.len().div_ceil(2)) {
            scope.spawn(|| {
                for point in half.iter() {
                    let p = scenario("a", checkout);
                    let ran = p.run(&format!("exec strace -qq -o ~/calls -e inject={point} {START}"));
                    if ran.was_killed() || p.read("../calls").contains("(INJECTED)") {
                        faults.fetch_add(1, Relaxed);
                    }
                    assert!(ran.code != 101, "{ran}");
                    assert_finishes(&p, &expected, &format!("{point}\n{ran}"));
                }
            });
        }
    });
    // The number of calls varies a little from run to run, so the last points may not be reached.
    let faults = faults.into_inner();
    assert!(faults * 2 > points.len(), "only {faults} of {} faults happened", points.len());
}

/// There are well over a thousand points, and CI has time for a part of them.
fn stride() -> usize {
    if is_thorough() { 17 } else { 41 }
}

/// Most points are in code that both kinds of run share.
fn stride_in_place() -> usize {
    if is_thorough() { 29 } else { 41 }
}

#[test]
#[ignore = "needs strace"]
fn at_every_write_and_every_start_of_git() {
    let calls = "openat,write,pwrite64,ftruncate,copy_file_range,?rename,?renameat,renameat2,?mkdir,mkdirat,?unlink,unlinkat,linkat,clone,clone3";
    at_system_calls("signal=KILL", calls, stride(), Checkout::Own);
    at_system_calls("signal=KILL", calls, stride_in_place(), Checkout::InPlace);
}

#[test]
#[ignore = "needs strace"]
fn a_write_that_finds_the_disk_full_loses_nothing() {
    at_system_calls("error=ENOSPC", "write,pwrite64,?mkdir,mkdirat", stride(), Checkout::Own);
    at_system_calls("error=ENOSPC", "write,pwrite64,?mkdir,mkdirat", stride_in_place(), Checkout::InPlace);
}

#[test]
#[ignore = "needs strace"]
fn kills_while_an_unused_checkout_is_cleared_leave_no_folder() {
    let expected = undisturbed("a", Checkout::Own);
    let p = scenario("a", Checkout::Own);
    p.needs("strace");
    // The checkout is whole, and no step has begun.
    let mark = format!("\"$PWD/{BOOK}/.git/unfinished-work-tree\"");
    let inject = "inject=?unlink,unlinkat:signal=KILL";
    assert!(p.run(&format!("exec strace -qq -o /dev/null -P {mark} -e '{inject}' {START}")).was_killed());
    p.sh(&format!("rm {mark}"));
    // Each resume removes one more of its files.
    let remove_one = "exec strace -qq -o /dev/null -e inject=unlinkat:signal=KILL:when=2 gantry resume r";
    let has_git_folder = || p.run("test -e ~/.local/state/gantry/worktrees/project-r/.git").code == 0;
    let kills = (0..60).take_while(|_| has_git_folder() && p.run(remove_one).was_killed()).count();
    assert!(kills > 1, "strace killed {kills} of the runs");
    assert_finishes(&p, &expected, &format!("{kills} kills"));
}

#[test]
#[ignore = "needs strace"]
fn a_kill_at_the_first_write_leaves_a_clean_checkout() {
    let p = scenario("a", Checkout::InPlace);
    p.needs("strace");
    assert!(
        p.run(&format!("exec strace -qq -o /dev/null -e inject=write:signal=KILL:when=1 {START}"))
            .was_killed()
    );
    assert_eq!(p.sh("git status --porcelain"), "");
}
