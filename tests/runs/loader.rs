//! Each rule of the language is enforced, at the place where it is broken.

use crate::support::runs::*;
use crate::support::*;

const VERDICT: &str = r#"{ name = "judge", type = "command", run = "true", outputs = [{ name = "verdict", path = "state/v", values = ["yes", "no"] }] }"#;

/// `»` stands before each place that must be reported, and `messages` has part of each message or hint.
#[track_caller]
fn check_file(p: &Project, marked: &str, severity: &str, messages: &[&str]) {
    p.write("p.toml", &marked.replace('»', ""));
    let ran = p
        .run("gantry pattern check p.toml --json")
        .exits(if severity == "errors" && !messages.is_empty() { 2 } else { 0 });
    let places = marked.lines().enumerate().flat_map(|(line, text)| {
        let starts = text.chars().enumerate().filter(|(_, c)| *c == '»').enumerate();
        starts.map(move |(earlier, (column, _))| (line as u64 + 1, (column - earlier) as u64 + 1))
    });
    let found = ran.json()[severity].as_array().unwrap().clone();
    let actual =
        found.iter().map(|error| (error["line"].as_u64().unwrap(), error["column"].as_u64().unwrap()));
    assert_eq!(Vec::from_iter(actual), Vec::from_iter(places), "{marked}\n{ran}");
    for (error, message) in found.iter().zip(messages) {
        assert!(format!("{} {}", error["message"], error["hint"]).contains(message), "`{message}`: {ran}");
        assert_eq!(error["file"], "p.toml");
    }
}

/// Each case is the steps of `main`, and any further lines of `[patterns]`.
#[track_caller]
fn refuses(cases: &[(&str, &str, &str)]) {
    let p = Project::ungoverned("");
    for (steps, others, message) in cases {
        let file =
            format!("{HEADER}[patterns]\nmain.steps = [\n{steps}\n]\n{others}\n").replace("VERDICT", VERDICT);
        check_file(&p, &file, "errors", &[message]);
    }
}

#[test]
fn the_header_names_the_language_the_entry_and_the_hooks() {
    let p = Project::ungoverned("");
    let main = "[patterns.main]\n";
    let check = |file: String, message| check_file(&p, &file, "errors", &[message]);
    check("[header]\n»version = 2\nentry = 7\n[[nonsense]]\n".into(), "incompatible");
    check(format!("{HEADER}»version = 3\n{main}"), "retired key `version`");
    check(HEADER.replace("\"3\"", "»\"2\"") + "junk = 1", "incompatible");
    check(format!("»{main}"), "no [header]");
    check(format!("»{}{main}", HEADER.replace("entry = \"main\"\n", "")), "needs `entry`");
    check(format!("»{}{main}", HEADER.replace("description = \"A test.\"\n", "")), "needs `description`");
    check(HEADER.replace("\"main\"", "»\"mian\"") + main, "`main`");
    check(format!("{HEADER}include = [»\"gone.toml\"]\n{main}"), "was not found");
    check(format!("{HEADER}on_stop = »\"gone\"\n{main}"), "no pattern `gone`");
    check(format!("{HEADER}[header.on_stop]\n»merge = \"main\"\n{main}"), "not a hook key");
    check(format!("{HEADER}[header.on_stop]\n»gaet = \"main\"\n{main}"), "`gate`");
    check(format!("{HEADER}»level = \"sprint\"\n{main}"), "unknown key `level`");
    check(format!("{HEADER}{main}steps = »oops"), "correct the TOML");
    let hooks =
        ["step", "absence", "plan", "gate", "record", "any"].map(|class| format!("{class} = \"main\"\n"));
    check_file(&p, &format!("{HEADER}[header.on_stop]\n{}{main}", hooks.concat()), "errors", &[]);
}

#[test]
fn there_are_seven_types_of_step_and_no_other_words() {
    refuses(&[
        (r#"{ type = »"repeat" }"#, "", "recurse with `call`"),
        (r#"{ type = »"until" }"#, "", "not a type of step"),
        (r#"{ type = »"include" }"#, "", "in the header"),
        (r#"{ type = »"agnet" }"#, "", "`agent`"),
        (r#"»{ name = "x" }"#, "", "needs `type`"),
        (r#"»{ type = "agent" }"#, "", "needs `prompt`"),
        (r#"»{ type = "stop" }"#, "", "needs `note`"),
        (r#"{ type = "gate", »comand = "true" }"#, "", "`command`"),
        (r#"{ type = "call", pattern = "nothing", »max_cycles = 3 }"#, "", "unknown key `max_cycles`"),
        (
            r#"{ type = "for", list = { directory = "t" }, body = "nothing", »concurrency = 2 }"#,
            "",
            "unknown key",
        ),
        (
            r#"{ type = "for", list = { directory = "t" }, body = "nothing", fail = »"retry" }"#,
            "",
            "continue",
        ),
        (r#"{ type = "command", run = "true", »on_plan_change = "nothing" }"#, "", "unknown key"),
        (r#"{ type = "stop", note = "x", »outputs = [] }"#, "", "unknown key"),
        (r#"{ type = "gate", timeout = »"soon" }"#, "", "timeout"),
        (r#"{ type = "command", run = »["true"] }"#, "", "must be text"),
        ("", "»nothing.steps = []", "reserved"),
        (r#"{ name = "a", type = "gate" }, { name = »"a", type = "gate" }"#, "", "two steps"),
        ("", r#"main.parameters = [{ name = "n", kind = »"number" }]"#, "prompt-id"),
    ]);
}

#[test]
fn an_output_has_one_producer_and_stays_inside() {
    let with = |outputs: &str| format!(r#"{{ type = "gate", outputs = [{outputs}] }}"#);
    refuses(&[
        (&format!("VERDICT, {}", with(r#"{ name = »"verdict", path = "w" }"#)), "", "exactly one step"),
        (&with(r#"{ name = "d", path = "state/d/", »values = ["a"] }"#), "", "directory output never"),
        (&with(r#"{ name = "v", path = "v", values = »[] }"#), "", "empty"),
        (&with(r#"{ name = "v", path = "v", values = ["a", »"a"] }"#), "", "repeated"),
        (&with(r#"{ name = "v", path = »"/etc/passwd" }"#), "", "absolute"),
        (&with(r#"{ name = "v", path = »"state/../../v" }"#), "", "climbs out"),
        (&with(r#"{ name = "v", path = »".git/hooks/pre-push" }"#), "", "git's own"),
        (&with(r#"{ name = "a", path = "v" }, { name = "b", path = »"v" }"#), "", "two outputs"),
        (&with(r#"{ name = »"PATH", path = "v" }"#), "", "shadow $PATH"),
        (&with(r#"{ name = »"task.name", path = "v" }"#), "", "shadow $task_name"),
        (&with(r#"{ name = "a.b", path = "v" }, { name = »"a_b", path = "w" }"#), "", "shadow $a_b"),
        ("", r#"main.parameters = [{ name = »"HOME", kind = "text" }]"#, "shadow $HOME"),
    ]);
}

#[test]
fn a_branch_covers_its_values_exactly() {
    refuses(&[
        (
            r#"VERDICT, { if = »"verdict", then = { yes = "nothing" }, else = "nothing" }"#,
            "",
            "no arm for `no`",
        ),
        (
            r#"VERDICT, { if = "verdict", then = { yes = "nothing", no = "nothing", »maybe = "nothing" } }"#,
            "",
            "not among",
        ),
        (r#"VERDICT, { if = { verdict = »"yse" }, then = "nothing" }"#, "", "`yes`"),
        (r#"VERDICT, { if = »"verdcit", then = { yes = "nothing" } }"#, "", "`verdict`"),
        (r#"VERDICT, { if = "verdict", then = »"nothing" }"#, "", "does not fit"),
        (r#"VERDICT, { if = »{ verdict = "yes", judge = "done" }, then = "nothing" }"#, "", "exactly one"),
        (r#"VERDICT, { if = { verdict = "yes" }, then = »"gone" }"#, "", "no pattern `gone`"),
        (r#"{ if = { »verdict = "yes" }, then = "nothing" }, VERDICT"#, "", "must run first"),
        (
            r#"{ type = "gate", outputs = [{ name = "log", path = "l" }] }, { if = { »log = "x" }, then = "nothing" }"#,
            "",
            "no `values`",
        ),
    ]);
}

#[test]
fn an_outcome_is_tested_right_after_its_step() {
    let late = r#"late.steps = [{ if = { »judge = "failed" }, then = "nothing" }]"#;
    refuses(&[
        (
            r#"VERDICT, { type = "gate" }, { if = { »judge = "failed" }, then = "nothing" }"#,
            "",
            "immediately after",
        ),
        (r#"VERDICT, { type = "gate" }, { type = "call", pattern = "late" }"#, late, "immediately after"),
        (r#"VERDICT, { if = { verdict = "yes" }, then = "late" }"#, late, "immediately after"),
        (r#"VERDICT, { if = { judge = »"red" }, then = "nothing" }"#, "", "only a gate"),
        (r#"VERDICT, { if = { judge = »"ok" }, then = "nothing" }"#, "", "not an outcome"),
        (
            r#"{ name = "c", type = "call", pattern = "nothing" }, { if = { »c = "done" }, then = "nothing" }"#,
            "",
            "no outcome",
        ),
    ]);
}

#[test]
fn every_recursive_edge_is_in_tail_position() {
    let back = r#"back.steps = [{ type = "call", pattern = "main" }]"#;
    refuses(&[
        (r#"{ type = "call", pattern = »"main" }, { type = "gate" }"#, "", "tail position"),
        (r#"{ type = "call", pattern = »"back" }, { type = "gate" }"#, back, "tail position"),
        (r#"{ type = "for", list = { directory = "t" }, body = »"back" }"#, back, "tail position"),
        (r#"{ type = "agent", prompt = "review", on_plan_change = »"back" }"#, back, "tail position"),
    ]);
}

#[test]
fn references_stand_only_where_they_may() {
    let x = r#"main.parameters = [{ name = "x", kind = "text" }]"#;
    let callee = r#"other.parameters = [{ name = "depth", kind = "text" }]"#;
    refuses(&[
        (r#"{ type = "command", run = »"echo {{x}}" }"#, x, "environment variables"),
        (r#"{ type = "gate", command = »"make {{x}}" }"#, x, "whole value"),
        (r#"{ type = "agent", prompt = »"review-{{x}}" }"#, x, "whole value"),
        (r#"{ type = "for", list = { directory = »"{{x}}/tasks" }, body = "nothing" }"#, x, "whole value"),
        (r#"{ type = "call", pattern = »"{{x}}" }"#, x, "never supplies a name"),
        (r#"{ type = "gate", name = »"{{x}}" }"#, x, "never supplies a name"),
        (r#"{ type = "gate", outputs = [{ name = »"{{x}}", path = "v" }] }"#, x, "never supplies a name"),
        (r#"VERDICT, { if = { verdict = "yes" }, then = »"{{x}}" }"#, x, "never supplies a name"),
        (r#"{ type = "agent", prompt = »"{{x}}" }"#, x, "prompt-id is expected"),
        (r#"{ type = "gate", command = »"{{y}}" }"#, x, "nothing binds `y`"),
        (r#"{ type = "gate", command = »"{{task.gate}}" }"#, "", "body of a `for`"),
        (
            r#"{ type = "gate", restore = »"later" }, { name = "later", type = "gate" }"#,
            "",
            "no earlier step",
        ),
        (r#"{ type = "gate", diff = »"gone" }"#, "", "no earlier step"),
        (r#"{ type = "call", pattern = »"other" }"#, callee, "needs its text parameter `depth`"),
        (
            r#"{ type = "call", pattern = "other", parameters = { depth = "1", »dpeth = "1" } }"#,
            callee,
            "`depth`",
        ),
        (r#"{ type = "agent", prompt = »"reveiw" }"#, "", "`review`"),
        (
            r#"{ type = "agent", prompt = "{{p}}", text = { »lower = "x" } }"#,
            r#"main.parameters = [{ name = "p", kind = "prompt-id" }]"#,
            "UPPER_CASE",
        ),
    ]);
}

#[test]
fn a_placeholder_needs_a_value() {
    let p = Project::ungoverned("");
    p.write("prompts/greet.md", "Hello, {{WHOM}}.");
    let file = |step: &str| format!("{HEADER}[patterns.main]\nsteps = [{{ type = \"agent\", {step} }}]");
    check_file(&p, &file(r#"prompt = »"greet""#), "errors", &["`{{WHOM}}`, which nothing fills"]);
    check_file(
        &p,
        &file(r#"prompt = "greet", text = { WHOM = "you", »WHO = "me" }"#),
        "warnings",
        &["no placeholder"],
    );
}

#[test]
fn a_step_after_a_branch_that_always_routes_gets_a_warning() {
    let steps = format!(
        r#"{VERDICT}, {{ if = {{ judge = "failed" }}, then = "nothing", else = "nothing" }}, »{{ type = "gate" }}"#
    );
    check_file(
        &Project::ungoverned(""),
        &format!("{HEADER}[patterns.main]\nsteps = [{steps}]"),
        "warnings",
        &["never runs"],
    );
}

#[test]
fn all_errors_come_at_once_and_nothing_starts() {
    let p = Project::for_runs();
    let steps = "{ type = \"command\", run = »\"{{é}} {{x}}\" },\n{ note = \"é\", type = \"stop\", »nte = 1 },\n{ type = \"call\", pattern = »\"gone\" }";
    let file = format!("{HEADER}[patterns.main]\nsteps = [\n{steps}]");
    check_file(&p, &file, "errors", &["cannot stand", "unknown key", "no pattern"]);
    p.run("gantry pattern check p.toml")
        .exits(2)
        .says("p.toml:9:28")
        .says("pattern = \"gone\"")
        .says("3 errors");
    p.run("gantry --pattern p.toml").exits(2).says("p.toml:9:28");
    assert!(!p.exists(".gantry/runs"));
}

#[test]
fn a_file_loads_however_it_was_saved() {
    let p = Project::for_runs();
    let file = format!(
        "{HEADER}[[patterns.main.steps]]\nname = \"two\"\ntype = \"Command\"\nrun = '''\ntrue\necho é > out\n'''\n"
    );
    let utf16: Vec<u8> = format!("\u{feff}{file}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms = [
        format!("\u{feff}{file}").into_bytes(),
        file.replace('\n', "\r\n").into(),
        file.replace("\"3\"", "3").into(),
        utf16,
    ];
    for form in forms {
        p.write_bytes("../p.toml", &form);
        p.run("git rm -qf --ignore-unmatch out; git commit -qm Clear --allow-empty; gantry --pattern ../p.toml --json")
            .completes("two");
        assert_eq!(p.read("out"), "é\n");
    }
}

#[test]
fn a_closure_past_the_limits_is_refused() {
    let p = Project::ungoverned("");
    let patterns: String = (0..1001).map(|n| format!("[patterns.p{n}]\n")).collect();
    for (body, message) in [
        (patterns, "limit of 1000 patterns"),
        (format!("x = {}", "[".repeat(100_000)), "GXT_PATTERN_INVALID"),
        ("#".repeat(3 << 20), "2 MiB"),
    ] {
        p.write("p.toml", &format!("{HEADER}{body}"));
        p.run("gantry pattern check p.toml").exits(2).says(message);
    }
}
