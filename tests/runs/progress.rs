//! `gantry status` and PROGRESS.md tell of the work before they tell of the steps.

use crate::support::runs::*;
use crate::support::*;

const AGENT: &str = r##"split:1) mkdir "$roster_files"; echo '# The API' > "$roster_files/1.md"; echo milestones > "$roster_verdict" ;;
split:*) mkdir "$roster_files"; for n in 1 2 3; do echo "# Route $n" > "$roster_files/$n.md"; done ;;
execute:*) echo // > "route$turn.ts"; printf 'I added route %s.\n## Ledger\n::error::<b>\033[31m\n' $turn ;;
review:*) echo complete > "$sprint_review_verdict"; echo "Route $turn has a test." > "$sprint_review_note"; echo Bye ;;"##;

fn paused_in_second_task(flags: &str) -> Project {
    let p =
        Project::for_runs().with_file("plan.md", "\u{feff}---\r\nby: me\r\n---\r\n\r\n# Add the routes\r\n");
    p.agent(AGENT);
    p.sh("git init -q --bare ~/remote.git");
    p.go_with("build", &format!("plan.md --max-agent-steps 5 {flags}")).exits(130);
    p
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no `{part}` in its place in:\n{text}")).1;
    }
}

#[test]
fn the_work_comes_before_the_steps() {
    let p = paused_in_second_task("");
    let work = ["Add the routes", "task 2 of 3: Route 2 (in part 1 of 1: The API)", "2 files", "route2.ts"];
    let words = ["I added route 2.", "complete (Route 1)", "Route 1 has a test."];
    for command in ["gantry status", "gantry status r"] {
        let status = p.sh(command);
        assert_in_order(&status, &[&work[..], &words, &["cost", "sprint_review.review"]].concat());
        assert!(!status.contains('\x1b') && status.lines().all(|line| !line.trim_start().starts_with("::")));
    }
    let page = p.read(&format!("{BOOK}/PROGRESS.md"));
    assert_in_order(
        &page,
        &[&work[..], &["Cost"], &words, &["\n## Ledger", "sprint\\_attempt.execute"]].concat(),
    );
    assert!(page.matches("\n## Ledger").count() == 1 && !page.contains("<b>"), "{page}");

    let status = p.status();
    assert_eq!(
        status["tasks_in_progress"][1],
        serde_json::json!({"number": 2, "count": 3, "title": "Route 2"})
    );
    assert_eq!(status["files_changed"]["paths"], serde_json::json!(["route1.ts", "route2.ts"]));

    p.sh("echo other > other && git add other && git commit -qm Other");
    p.resume("").exits(0);
    assert_in_order(
        &p.sh("gantry status"),
        &["complete", "3 files", "I added route 3.", "Route 3 has a test."],
    );
}

#[test]
fn a_tasks_agent_is_pointed_to_its_plan_and_milestone() {
    let p = paused_in_second_task("");
    let prompt = p.prompt("execute");
    let plans: Vec<String> = (prompt.split_once("## Where this task comes from").unwrap().1.lines())
        .filter_map(|line| std::fs::read_to_string(line.strip_prefix("- ")?).ok())
        .collect();
    assert!(plans.len() == 2 && plans[0].contains("Add the routes") && plans[1] == "# The API\n", "{prompt}");
}

#[test]
fn closing_words_are_pushed_only_with_the_transcripts() {
    for (flag, is_pushed) in [("", false), ("--push-transcripts", true)] {
        let p = paused_in_second_task(&format!("--push ~/remote.git {flag}"));
        let pushed = p.sh("git -C ~/remote.git log -p -m refs/gantry/r/book -- PROGRESS.md journal.jsonl");
        assert_eq!(pushed.contains("I added route"), is_pushed);
        assert!(pushed.contains("> Route 1 has a test."));
    }
}

#[test]
fn each_built_in_harness_gives_its_last_message() {
    let gemini = |content: &str| format!(r#"{{"type":"message","role":"assistant","content":"{content}"}}"#);
    for (like, events) in [
        (
            "claude",
            r#"{"type":"result","is_error":false,"subtype":"success","result":"All done."}"#.to_owned(),
        ),
        (
            "codex",
            r#"{"type":"item.completed","item":{"type":"agent_message","text":"All done."}}
            {"type":"item.completed","item":{"type":"reasoning","text":"Hm"}}
            {"type":"turn.completed"}"#
                .to_owned(),
        ),
        (
            "gemini",
            [
                gemini("First"),
                r#"{"type":"tool_use"}"#.into(),
                gemini("All "),
                gemini("done."),
                r#"{"type":"result","status":"success"}"#.into(),
            ]
            .join("\n"),
        ),
        (
            "opencode",
            r#"{"type":"text","part":{"text":"All done."}}
            {"type":"step_finish","part":{"reason":"stop"}}"#
                .to_owned(),
        ),
    ] {
        let p = Project::with_pattern(
            "[patterns]\nmain.steps = [{ name = 'work', type = 'agent', prompt = 'execute' }]",
        );
        p.write("../events", &events);
        p.write(
            ".gantry/config.toml",
            &format!("[harnesses.own]\ncommand = 'cat ~/events'\nlike = '{like}'"),
        );
        p.run("gantry --pattern ../p.toml --name r --json --harness own").completes("work");
        assert_eq!(p.status()["closing_words"], "All done.", "{like}");
    }
}

#[test]
fn waiting_for_an_audit_reads_as_waiting() {
    let p = Project::governed().start("--skill-key api");
    p.agent(&format!("execute:1) echo // >> src/api/server.ts ;;\n{COOPERATIVE}"));
    let ran = p.run(&format!("gantry --pattern mission --mission MSN-0001 --name r {AS_AGENT}")).exits(1);
    for shown in [ran.stdout, p.sh("gantry status"), p.read(&format!("{BOOK}/PROGRESS.md"))] {
        assert_in_order(
            &shown,
            &["waiting for an audit", "gantry audit", "an agent must not run", "gantry resume r"],
        );
        assert!(!shown.contains("stopped") && !shown.contains("Halted"), "{shown}");
    }
    assert_eq!((&p.status()["status"], &p.status()["waiting_for"]), (&"stopped".into(), &"audit".into()));
}

#[test]
fn the_printed_command_goes_on_with_the_same_harness() {
    let step = |name: &str| format!("{{ name = '{name}', type = 'agent', prompt = 'execute' }}");
    let p = Project::with_pattern(&format!(
        "[patterns]\nmain.steps = [{}]",
        ["a", "b", "c", "d", "e"].map(step).join(", ")
    ));
    let configure = |default: &str| {
        let harnesses =
            ["one", "two"].map(|name| format!("harnesses.{name}.command = 'echo {name} >> ~/used'\n"));
        p.write(".gantry/config.toml", &format!("harness = '{default}'\n{}", harnesses.concat()));
    };
    let printed = |ran: Ran| ran.exits(130).stdout.rsplit_once("Continue with: ").unwrap().1.to_owned();
    configure("one");
    let command = printed(p.run("gantry --pattern ../p.toml --name r --max-agent-steps 1"));
    configure("two");
    p.run("gantry status").says("gantry resume r --harness one");
    p.run(&command).exits(130);
    let command = printed(
        p.run("gantry resume r --max-agent-steps 1 --harness-command \"true\necho 'it s' >> ~/used\""),
    );
    p.run(&command).exits(130);
    assert_eq!(p.read("../used"), "one\none\nit s\nit s\n");
}
