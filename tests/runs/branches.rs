//! Values, absence and failure, and where each is routed.

use crate::support::*;

const JUDGE: &str = r#"{ name = "judge", type = "agent", prompt = "review", outputs = [
  { name = "verdict", path = "state/verdict.txt", values = ["good", "bad"] }, { name = "remarks", path = "state/remarks.md" },
] }"#;

/// `main` has `judge`, then `steps`. The patterns `a`, `b` and `c` each run one step of that name.
fn judged(steps: &str, others: &str, agent: &str) -> Ran {
    let arms = ["a", "b", "c"]
        .map(|name| format!("{name}.steps = [{{ name = '{name}', type = 'command', run = 'true' }}]\n"));
    let steps = steps.replace("NEXT", "{ name = 'next', type = 'command', run = 'true' }");
    let p = Project::with_pattern(&format!(
        "[patterns]\nmain.steps = [{JUDGE}, {steps}]\n{}{others}",
        arms.concat()
    ));
    p.agent(agent);
    p.go("")
}

const GOOD: &str = r#"*) echo good > "$verdict" ;;"#;
const BAD: &str = r#"*) printf '\357\273\277 bad\r\n\r\n' > "$verdict" ;;"#;
const DEAD: &str = r#"*) echo good > "$verdict"; kill -9 $$ ;;"#;

#[test]
fn a_value_takes_its_arm_and_absence_takes_else() {
    let branch = r#"{ if = "verdict", then = { good = "a", bad = "b" }, else = "c" }"#;
    judged(branch, "", GOOD).completes("judge a");
    judged(branch, "", BAD).completes("judge b");
    judged(branch, "", "").completes("judge c");
    judged(&branch.replace(r#", else = "c""#, ""), "", "").stops("absence", "judge");
}

#[test]
fn a_dead_agent_or_a_malformed_value_is_a_failure_and_never_absence() {
    let branch = r#"{ if = "verdict", then = { good = "a", bad = "b" }, else = "c" }"#;
    judged(branch, "", DEAD).stops("step", "judge!");
    for write in ["echo 'good, mostly' >", "echo Good >", ": >", "mkdir", "mkfifo"] {
        judged(branch, "", &format!(r#"*) {write} "$verdict" ;;"#))
            .stops("step", "judge!")
            .says("the output `verdict`");
    }
}

#[test]
fn an_arm_ends_its_pattern_and_no_arm_goes_on() {
    let by_value = r#"{ if = { verdict = "bad" }, then = "a" }, NEXT"#;
    judged(by_value, "", BAD).completes("judge a");
    judged(by_value, "", GOOD).completes("judge next");
    judged(by_value, "", "").stops("absence", "judge");
    let by_outcome = r#"{ if = { judge = "failed" }, then = "a" }, NEXT"#;
    judged(by_outcome, "", DEAD).completes("judge! a");
    judged(by_outcome, "", "").completes("judge next");
    judged(r#"{ if = { judge = "done" }, then = "a" }, NEXT"#, "", DEAD).stops("step", "judge!");
    judged(r#"{ if = { judge = "done" }, then = "a", else = "b" }"#, "", DEAD).completes("judge! b");
}

#[test]
fn the_outcome_is_tested_first_in_a_pattern_called_next() {
    let others = r#"after.steps = [{ if = { judge = "failed" }, then = "a", else = "route" }]
route.steps = [{ if = "verdict", then = { good = "nothing", bad = "b" }, else = "c" }]"#;
    for (agent, steps) in
        [(DEAD, "judge! a next"), (GOOD, "judge next"), (BAD, "judge b next"), ("", "judge c next")]
    {
        judged(r#"{ type = "call", pattern = "after" }, NEXT"#, others, agent).completes(steps);
    }
}

#[test]
fn last_rounds_verdict_never_answers_for_this_one() {
    let branch = r#"{ if = "verdict", then = { good = "a", bad = "main" }, else = "c" }"#;
    let agent = r#"judge:1) echo bad > "$verdict"; echo Why > "$remarks" ;; *) test ! -e "$remarks" ;;"#;
    judged(branch, "", agent).completes("judge judge c");
}

#[test]
fn a_gate_has_colours_and_never_passes_without_a_command() {
    let gate = |command: &str, wanted: &str| {
        format!(
            "{{ name = 'gate', type = 'gate', command = '{command}' }}, {{ if = {{ gate = '{wanted}' }}, then = 'a', else = 'b' }}"
        )
    };
    judged(&gate("true", "green"), "", "").completes("judge gate a");
    judged(&gate("false", "failed"), "", "").completes("judge gate! a");
    judged(&gate("true", "red"), "", "").completes("judge gate b");

    let p = Project::with_pattern("[patterns.main]\nsteps = [{ name = 'check', type = 'gate' }]")
        .with_file(".gantry/config.toml", "");
    p.go("").stops("gate", "").says("set `gate = ");
    p.write(".gantry/config.toml", "gate = 'exit 3'");
    p.resume("").stops("gate", "check!");
    p.write(".gantry/config.toml", "gate = 'true'");
    p.resume("").completes("check");
}

#[test]
fn a_record_in_the_work_tree_is_left_to_be_revised() {
    let p = Project::with_pattern(
        r#"[patterns.main]
steps = [{ name = "add", type = "command", run = 'echo More >> "$notes"', outputs = [{ name = "notes", path = "README.md" }] }]"#,
    );
    p.go("").completes("add");
    assert_eq!(p.read("README.md"), "# Project\nMore\n");
}

#[test]
fn a_loop_continues_past_unrouted_failures_only() {
    let p = Project::with_pattern(
        r#"[patterns]
main.steps = [{ type = "for", list = { directory = "tasks" }, body = "job", fail = "continue" }]
job.steps = [
  { name = "work", type = "agent", prompt = "{{task.prompt}}" },
  { name = "check", type = "gate", command = "test $task_name != 3-routed" },
  { if = { check = "red" }, then = "nothing" },
  { name = "last", type = "gate", command = "test $task_name != 2-red" },
  { name = "quit", type = "command", run = "test $task_name != 4-stop" },
  { if = { quit = "failed" }, then = "halt" },
]
halt.steps = [{ type = "stop", note = "Enough." }]"#,
    )
    .with_tasks("1-dead 2-red 3-routed 4-stop 5-never");
    p.agent(r#"*) touch "$task_name"; test "$task_name" != 1-dead ;;"#);
    let ran = p.go("").stops("authored", "work! work check last! work check! work check last quit!");
    assert_eq!(
        (&p.status()["tasks_failed"], &p.status()["tasks_done"], &p.status()["position"]),
        (&2.into(), &1.into(), &"4".into())
    );
    assert_eq!(p.sh("git diff --name-only main gantry/r"), "3-routed");
    p.sh(&format!("git show {}:2-red", ran.kept()));
}
