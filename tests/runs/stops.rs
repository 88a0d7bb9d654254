//! Stop classes, their hooks, and the rule that a hook fires once.

use crate::support::runs::*;
use crate::support::*;

/// Each hook is an agent step, called after its pattern.
fn hooked(on_stop: &str, steps: &str, agent: &str) -> Project {
    let hook = |name| {
        format!(
            "{name}.steps = [{{ name = '{name}', type = 'agent', prompt = 'troubleshoot', text = {{ POSITION_CLAUSE = 'Mend it.' }} }}]\n"
        )
    };
    let p = Project::with_pattern(&format!(
        "on_stop = {on_stop}\n[patterns]\nmain.steps = [{steps}]\n{}",
        ["own", "any"].map(hook).concat()
    ));
    p.agent(agent);
    p
}

const NEEDS_FIX: &str = "{ name = 'try', type = 'command', run = 'test -e fix' }";
const RED: &str = "{ name = 'try', type = 'gate', command = 'test -e fix' }";
const ABSENT: &str = "{ name = 'try', type = 'command', run = 'true', outputs = [{ name = 'v', path = 'state/v', values = ['x'] }] }, \
    { if = 'v', then = { x = 'nothing' } }";
const NO_LIST: &str = "{ type = 'for', list = { directory = 'fix' }, body = 'nothing' }";

#[test]
fn a_hook_that_clears_the_condition_lets_the_run_go_on() {
    let mend = r#"*) mkdir fix; [ -z "$v" ] || echo x > "$v"; echo "$GANTRY_STOP_CLASS" > ~/class ;;"#;
    for (class, steps, taken) in [
        ("step", NEEDS_FIX, "try! own try"),
        ("gate", RED, "try! own try"),
        ("absence", ABSENT, "try own"),
        ("absence", NO_LIST, "own"),
    ] {
        let p = hooked(&format!("{{ {class} = 'own', any = 'any' }}"), steps, mend);
        p.go("").completes(taken);
        assert_eq!(p.read("../class").trim(), class);
        assert!(p.prompt("own").starts_with("Mend it."));
    }
}

#[test]
fn other_classes_fall_through_to_any() {
    let mend = "*) touch fix ;;";
    hooked("{ gate = 'own', any = 'any' }", NEEDS_FIX, mend).go("").completes("try! any try");
    hooked("'any'", RED, mend).go("").completes("try! any try");
    hooked("{ gate = 'own' }", NEEDS_FIX, mend).go("").stops("step", "try!");
}

#[test]
fn a_recurrence_is_final_until_a_step_has_succeeded() {
    let p = hooked("'any'", NEEDS_FIX, "*) echo $turn > busy ;;");
    p.go("").stops("step", "try! any try!");
    p.resume("").stops("step", "try!");

    let round = "{ name = 'try', type = 'command', run = 'rm fix' }, { name = 'more', type = 'gate', command = 'test $(wc -l < ~/any.turns) -eq 2' }, \
        { if = { more = 'red' }, then = 'main' }";
    hooked("'any'", round, "*) touch fix ;;").go("").completes("try! any try more! try! any try more");
}

#[test]
fn a_hook_that_fails_leaves_the_first_stop_standing() {
    let p = hooked("'any'", RED, "*) exit 1 ;;");
    p.go("").stops("gate", "try! any!").says("then in the hook");
    p.write(&format!("{WORK_TREE}/fix"), "");
    p.resume("").completes("try");
}

#[test]
fn an_authored_stop_enters_no_hook() {
    let p = hooked("'any'", "{ type = 'stop', note = 'On purpose.' }", "");
    p.go("").stops("authored", "");
    assert_eq!(p.status()["stop"]["note"], "On purpose.");
}

#[test]
fn a_full_disk_is_a_record_stop_that_enters_no_hook() {
    let steps = "{ name = 'one', type = 'command', run = 'echo 1 >> count' }, \
        { name = 'fill', type = 'agent', prompt = 'review' }, { name = 'three', type = 'command', run = 'echo 3 >> count' }";
    // The limit on a file's size is reached as a full disk is: writes fail, and reads work.
    let p =
        hooked("{ record = 'own', any = 'any' }", steps, "fill:1) head -c 300000 /dev/zero | tr '\\0' x ;;");
    let limited =
        format!("trap '' XFSZ; ulimit -f 200; exec gantry --pattern ../p.toml --name r --json {AS_AGENT}");
    p.run(&limited).stops("record", "one").says("File too large");
    assert_eq!(p.status()["status"], "stopped");
    p.resume("").completes("fill three");
    assert_eq!(p.read("count"), "1\n3\n");
}

#[test]
fn a_stop_says_where_why_and_how_to_go_on() {
    let p = Project::with_pattern(
        "[patterns]\nmain.steps = [{ type = 'for', list = { directory = 'tasks' }, body = 'job' }]\n\
        job.steps = [{ name = 'check', type = 'command', run = 'test $task_name = a || { echo ::error::It broke; exit 4; }' }]",
    );
    let p = p.with_tasks("a b");
    let ran = p.run("GITHUB_ACTIONS=true gantry --pattern ../p.toml --name r").exits(1);
    let ran = ran
        .says("stopped at [2 b] job.check (step): `check` failed: it exited with 4")
        .says("It broke")
        .says("gantry resume r");
    assert!(
        !ran.stdout.contains(['\x1b', '\r'])
            && ran.stdout.lines().all(|line| !line.trim_start().starts_with("::")),
        "{ran}"
    );
    p.run("gantry status").exits(0).says("r is stopped").says("[2 b] job.check");
    let ledger = p.read(&format!("{BOOK}/PROGRESS.md"));
    assert!(
        ledger.starts_with("# Run r: stopped")
            && ledger.contains("`gantry resume r`")
            && ledger.contains("1 task finished"),
        "{ledger}"
    );
}
