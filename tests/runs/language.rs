//! What each word of the language does.

use crate::support::runs::*;
use crate::support::*;

const WORK_LOOP: &str = r#"
[patterns.main]

[[patterns.main.parameters]]
name = "jobs"
kind = "path"
description = "A folder of jobs."

[[patterns.main.steps]]
name = "each"
type = "for"
list = { directory = "{{jobs}}" }
body = "job"

[patterns.job]

[[patterns.job.steps]]
name = "work"
type = "agent"
prompt = "{{task.prompt}}"

[[patterns.job.steps]]
name = "check"
type = "gate"
command = "{{task.gate}}"

[[patterns.job.steps]]
if = { check = "red" }
then = "give_up"
else = "nothing"

[[patterns.give_up.steps]]
type = "stop"
note = "Somebody should look."
"#;

#[test]
fn tasks_run_in_natural_order_with_one_commit_each() {
    let p = Project::with_pattern(WORK_LOOP).with_tasks("10-c 2-b 1-a .hidden sub/deep");
    p.agent(r#"*) echo "$task_name $(cat ~/work.prompt)" >> done.txt ;;"#);
    let ran = p.go("tasks").completes("work check work check work check");
    assert_eq!(p.read("done.txt"), "1-a Do 1-a.\n2-b Do 2-b.\n10-c Do 10-c.\n");
    assert_eq!(p.sh("git log --format=%s -4"), "10-c\n2-b\n1-a\nAdd tasks");
    assert_eq!(
        Vec::from_iter(ran.events("task_finished").iter().map(|task| &task["position"])),
        ["1", "2", "3"]
    );
    assert_eq!(
        (p.sh("git status --porcelain"), p.gate_runs(), p.exists(WORK_TREE)),
        (String::new(), 3, false)
    );
}

#[test]
fn a_task_carries_its_own_gate_and_prompt() {
    let p = Project::with_pattern(WORK_LOOP);
    p.write("../prompts/careful.md", "Take care: {{TASK}} Really.");
    p.write("tasks/1.md", "\u{feff}---\r\ntitle: Any\r\nGate: test -f made\r\nprompt: careful\r\n---\r\nSay {{TASK}} and $HOME.\r\n");
    p.commit(PLANNER, "Add a task");
    p.go("jobs=tasks").stops("authored", "work check!").says("Somebody should look.");
    assert_eq!(p.prompt("work"), "Take care: Say {{TASK}} and $HOME. Really.");
    p.write(&format!("{WORK_TREE}/made"), "");
    p.resume("").completes("check");
    assert_eq!((p.gate_runs(), p.exists("made")), (1, true));
}

#[test]
fn a_broken_task_stops_the_run_before_any_work() {
    for (content, message) in [("---\ngate: [\n---\n", "2.md"), ("---\nprompt: gone\n---\n", "`gone`")] {
        let p = Project::with_pattern(WORK_LOOP).with_tasks("1").with_file("tasks/2.md", content);
        p.go("tasks").stops("step", "").says(message);
    }
}

#[test]
fn a_task_s_gate_holds_however_the_file_was_saved() {
    let task = "---\ngate: 'false'\n---\n# Add the routes\n";
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let with_mark = format!("\u{feff}{}", task.replace('\n', "\r\n"));
    for content in [task.replace('\n', "\r").into_bytes(), utf16(&with_mark), with_mark.into_bytes()] {
        let p = Project::for_runs();
        p.write_bytes("../task.md", &content);
        p.go_with("sprint", "../task.md 1").exits(1).says("the gate `false`");
    }
}

#[test]
fn a_prompt_that_the_pattern_would_not_use_is_refused() {
    let p = Project::for_runs().with_file(".gantry/prompts/mine.md", "Be careful.\n");
    p.write("../task.md", "---\nprompt: mine\n---\n# Add the routes\n");
    p.go_with("sprint", "../task.md").stops("step", "write_handover").says("no step of this pattern uses");
}

#[test]
fn the_list_is_read_when_the_loop_starts() {
    let p = Project::with_pattern(WORK_LOOP).with_tasks("1 2 3");
    p.agent("work:1) echo More > tasks/4.md; rm tasks/2.md ;;");
    p.go("tasks").completes("work check work check").says("has been deleted");
    assert_eq!(p.prompt("work").trim(), "Do 3.");
}

#[test]
fn inputs_bind_in_order_or_by_name() {
    let p = Project::with_pattern(
        r#"[patterns.main]
parameters = [{ name = "first", kind = "text" }, { name = "file", kind = "path" }, { name = "last", kind = "text", default = 7 }]
steps = [{ name = "show", type = "command", run = 'printf "%s|" "$first" "$last" "$(cat "$file")" > ~/seen; echo edited > "$file"' }]"#,
    );
    p.write("../notes.txt", "outside");
    for (inputs, message) in [
        ("a", "`file` is missing"),
        ("a gone", "could not read gone"),
        ("a README.md b c", "one input too many"),
        ("frist=a README.md", "no parameter `frist`"),
        ("first=a first=b", "twice"),
    ] {
        p.go(inputs).exits(2).says(message);
    }
    p.go("file=../notes.txt '$(touch ~/pwned); \"{{last}}'").completes("show");
    assert_eq!(p.read("../seen"), "$(touch ~/pwned); \"{{last}}|7|outside|");
    assert_eq!(p.read("../notes.txt"), "outside");
    p.at("src").sh("gantry --pattern ../../p.toml last=8 a ../README.md");
    assert_eq!((p.read("../seen"), p.read("README.md")), ("a|8|# Project|".into(), "edited\n".into()));
}

#[test]
fn a_command_gets_values_as_variables_and_no_input() {
    let p = Project::with_pattern(
        r#"[patterns]
main.steps = [
  { name = "make", type = "command", run = 'mkdir "$list" && echo x > "$list/one.md"', outputs = [{ name = "list", path = "state/list/" }] },
  { type = "for", list = { directory = "{{list}}" }, body = "each" },
]
each.steps = [{ name = "show", type = "command", outputs = [{ name = "report.text", path = "reports/{{task.name}}.txt" }], run = '''
printf '%s\n' "$task" "$task_name" "$task_gate" "$orchestration" "$report_text" "$PWD" "$(cat)${GIT_DIR-}" "$OWN" > "$report_text"
''' }]"#,
    );
    p.run("echo typed | OWN=kept GIT_DIR=$PWD/.git gantry --pattern ../p.toml --name r --json")
        .completes("make show");
    let tree = WORK_TREE.replace("..", p.root.parent().unwrap().to_str().unwrap());
    let expected = format!(
        "/{BOOK}/state/1/list/one.md\none\nsh gate.sh\n/{BOOK}/state/3\n{tree}/reports/one.txt\n{tree}\n\nkept\n"
    );
    assert_eq!(p.read("reports/one.txt").replace(p.root.to_str().unwrap(), ""), expected);
}

#[test]
fn calls_pass_inherit_and_default_their_parameters() {
    let p = Project::with_pattern(
        r#"[patterns]
main.parameters = [{ name = "a", kind = "text" }, { name = "wording", kind = "prompt-id", default = "greet" }]
main.steps = [
  { type = "call", pattern = "inner", parameters = { b = "{{a}}" } },
  { name = "after", type = "command", run = 'cat "$said" > said.txt; echo "${b-unbound}" >> said.txt' },
]
inner.parameters = [{ name = "a", kind = "text", default = "no" }, { name = "b", kind = "text" }, { name = "c", kind = "text", default = "sea" }]
inner.steps = [{ name = "speak", type = "agent", prompt = "{{wording}}", text = { ONE = "{{a}}, {{b}} and {{c}}", TWO = "{{ONE}}" }, outputs = [
  { name = "said", path = "state/said.txt" }, { name = "mood", path = "state/mood", values = ["glad", "sad"] },
] }]"#,
    );
    p.write("../prompts/greet.md", "{{ONE}}; {{TWO}}; {{lower}}\n");
    p.agent(r#"*) head -1 ~/speak.prompt > "$said" ;;"#);
    p.go("x wording=gone").exits(2).says("no prompt `gone`");
    p.go("'{{TWO}}'").completes("speak after");
    assert_eq!(p.read("said.txt"), "{{TWO}}, {{TWO}} and sea; {{ONE}}; {{lower}}\nunbound\n");
    let prompt = p.prompt("speak");
    assert!(prompt.contains(&format!("{BOOK}/state/2/mood")) && prompt.contains("glad, sad"), "{prompt}");
}

#[test]
fn only_a_tail_transfer_keeps_the_state_directory() {
    let p = Project::with_pattern(
        r#"[patterns]
main.steps = [
  { type = "call", pattern = "mark" }, { type = "call", pattern = "mark" },
  { type = "for", list = { directory = "tasks" }, body = "mark" },
  { type = "call", pattern = "count" },
]
mark.steps = [{ name = "mark", type = "command", run = 'test ! -e "$orchestration/mark" && touch "$orchestration/mark"' }]
count.steps = [
  { name = "count", type = "command", outputs = [{ name = "goal", path = "state/goal", values = ["green", "red"] }], run = '''
    echo >> "$orchestration/n"; if [ $(wc -l < "$orchestration/n") -eq 3 ]; then echo green; else echo red; fi > "$goal"''' },
  { type = "if", if = "goal", then = { green = "nothing", red = "again" } },
]
again.steps = [{ type = "call", pattern = "nothing" }, { type = "call", pattern = "count" }]"#,
    );
    p.with_tasks("a b").go("").completes("mark mark mark mark count count count");
}

#[test]
fn restore_goes_back_to_a_boundary_and_diff_shows_what_followed_it() {
    let p = Project::with_pattern(
        r#"[patterns.main]
steps = [
  { name = "one", type = "command", run = "echo 1 > one" },
  { name = "two", type = "command", run = "echo 2 > two; rm README.md; echo one > .gitignore" },
  { name = "look", type = "agent", prompt = "review", diff = "two" },
  { name = "back", type = "command", restore = "two", diff = "start", run = 'cp "$diff" ~/since-start; ls > ~/listing' },
  { type = "call", pattern = "nothing", restore = "start" },
]"#,
    );
    p.agent(r#"*) cp "$diff" ~/since-two ;;"#);
    let ran = p.go("").completes("one two look back");
    let files = |patch: &str| p.sh(&format!("git apply --numstat ~/{patch} | cut -f3 | xargs"));
    assert_eq!((files("since-two"), files("since-start")), (".gitignore README.md two".into(), "one".into()));
    assert!(p.prompt("look").contains("/diff.patch"));
    assert_eq!(p.read("../listing"), "README.md\ngate.sh\none\nsrc\n");
    assert!(!p.exists("one"));
    let kept = ran.events("kept")[0]["commit"].as_str().unwrap().to_owned();
    assert_eq!(
        p.sh(&format!(
            "git reflog expire --expire=now --all && git gc -q --prune=now && git show {kept}:two"
        )),
        "2"
    );
    assert!(p.read(&format!("{BOOK}/kept/{kept}.patch")).contains("+2"));
}

#[test]
fn an_output_cannot_leave_through_a_reference_or_a_link() {
    let pattern = r#"[patterns.main]
parameters = [{ name = "to", kind = "text" }]
steps = [{ name = "write", type = "command", run = 'echo yes > "$out"', outputs = [{ name = "out", path = "{{to}}/precious", values = ["yes"] }] }]"#;
    for (folder, message) in [("../../../..", "climbs out"), ("~", "is absolute"), ("link", "symlink")] {
        let p = Project::with_pattern(pattern);
        p.sh("echo mine > ~/precious && ln -s ~ link && git add -A && git commit -qm Link");
        p.go(folder).stops("step", "write!").says(message);
        assert_eq!(p.read("../precious"), "mine\n");
    }
}
