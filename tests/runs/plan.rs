//! `on_plan_change`.

use crate::support::*;

/// `work` has the policy under test, and `handle` its own.
fn watched(policy: &str, handlers_policy: &str, agent: &str) -> Project {
    let p = Project::with_pattern(&format!(
        r#"[patterns]
main.parameters = [{{ name = "plan_source", kind = "path" }}]
main.steps = [
  {{ name = "split", type = "agent", prompt = "plan-tasks", on_plan_change = "nothing", outputs = [{{ name = "roster", path = "state/roster/" }}] }},
  {{ name = "work", type = "agent", prompt = "execute", {policy} }},
  {{ type = "for", list = {{ directory = "tasks" }}, body = "job" }},
]
job.steps = [{{ name = "job", type = "agent", prompt = "execute", on_plan_change = "handler" }}]
handler.steps = [{{ name = "handle", type = "agent", prompt = "plan-change", {handlers_policy} }}]"#
    ));
    p.agent(&format!(
        "split:*) mkdir \"$roster\"; echo One > \"$roster/1.md\"; echo Split >> \"$plan_source\" ;;\n{agent}"
    ));
    p.with_file("plan.md", "Goal\n").with_tasks("a")
}

const HANDLED: &str = "on_plan_change = 'handler'";
const ACCEPTS: &str = "on_plan_change = 'nothing'";
const EDIT: &str = r#"work:1) echo Easier >> "$plan_source" ;;"#;

#[test]
fn other_edits_and_a_planners_own_call_no_handler() {
    watched(HANDLED, "", "work:1) echo More >> README.md ;;").go("plan.md").completes("split work job");
    watched(ACCEPTS, "", EDIT).go("plan.md").completes("split work job");
}

#[test]
fn a_handler_reverts_or_accepts() {
    let p = watched(HANDLED, "", &format!("{EDIT} handle:2) git apply -R \"$GANTRY_PLAN_DIFF\" ;;"));
    p.go("plan.md").completes("split work handle handle job");
    assert_eq!(p.read("plan.md"), "Goal\nSplit\n");
    assert!(p.prompt("handle").contains("/plan.patch"));

    let p = watched(HANDLED, ACCEPTS, EDIT);
    p.go("plan.md").completes("split work handle job");
    assert_eq!(p.read("plan.md"), "Goal\nSplit\nEasier\n");
}

#[test]
fn the_same_difference_twice_is_a_plan_stop() {
    let p = watched(HANDLED, "", EDIT);
    p.go("plan.md").stops("plan", "split work handle handle");
    p.write(&format!("{}/plan.md", crate::support::runs::WORK_TREE), "Goal\nSplit\n");
    p.resume("").completes("job");
}

#[test]
fn derived_files_iterated_folders_and_a_copied_plan_are_watched() {
    watched(HANDLED, ACCEPTS, r#"work:1) rm "$roster/1.md" ;;"#)
        .go("plan.md")
        .completes("split work handle job");
    watched(HANDLED, ACCEPTS, "job:1) touch tasks/b.md ;;").go("plan.md").completes("split work job handle");
    let p = watched(HANDLED, ACCEPTS, EDIT);
    p.write("../outside.md", "Goal\n");
    p.go("../outside.md").completes("split work handle job");
    assert_eq!(p.read("../outside.md"), "Goal\n");
}

#[test]
fn an_unwatched_edit_is_left_for_the_next_watched_step() {
    watched("", ACCEPTS, EDIT).go("plan.md").completes("split work job handle");
}

#[test]
fn a_dead_agents_edit_is_handled_before_its_failure() {
    let p = watched(HANDLED, ACCEPTS, r#"work:1) echo Easier >> "$plan_source"; exit 1 ;;"#);
    p.go("plan.md").stops("step", "split work! handle");
}
