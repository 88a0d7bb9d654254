//! Choosing a harness, and reading its events. Stand-ins print what the real programs do.

use serde_json::{Value, json};

use crate::support::*;

const TWO_PROMPTS: &str = "[patterns.main]\nsteps = [\
    { name = 'first', type = 'agent', prompt = 'troubleshoot' }, { name = 'second', type = 'agent', prompt = 'review' }]";
const ONE_VERDICT: &str = "[patterns.main]\nsteps = [{ name = 'work', type = 'agent', prompt = 'review', \
    outputs = [{ name = 'verdict', path = 'state/verdict', values = ['good'] }] }]";

fn install(p: &Project, name: &str, script: &str) {
    p.script(
        &format!("../bin/{name}"),
        &format!("#!/bin/sh\n[ \"$1\" != sandbox ] || exit 0\necho {name} >> ~/used\n{script}\n"),
    );
}

/// With nothing on PATH but git, sh and the stand-ins, whatever the machine has.
fn go(p: &Project, flags: &str) -> Ran {
    p.sh("mkdir -p ../bin && ln -sf $(command -v git) $(command -v sh) $(command -v cat) ../bin/");
    p.run(&format!("g=$(command -v gantry); PATH=~/bin $g {flags} --json"))
}

const START: &str = "--pattern ../p.toml --name r";

fn done(harness: &str) -> Value {
    match harness {
        "claude" => json!({"type": "result", "subtype": "success", "is_error": false, "total_cost_usd": 0.25,
            "permission_denials": [], "usage": {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 7}}),
        "codex" => {
            json!({"type": "turn.completed", "usage": {"input_tokens": 100, "cached_input_tokens": 40, "output_tokens": 7}})
        }
        "gemini" => {
            json!({"type": "result", "status": "success", "stats": {"input_tokens": 100, "input": 60, "output_tokens": 7}})
        }
        _ => json!({"type": "step_finish", "part": {"reason": "stop", "cost": 0.25,
            "tokens": {"input": 60, "output": 5, "reasoning": 2, "cache": {"read": 40, "write": 0}}}}),
    }
}

fn printing(events: &[Value]) -> String {
    format!(
        "cat <<'END'\nA warning\n{}END",
        events.iter().map(|event| format!("{event}\n")).collect::<String>()
    )
}

fn session(harness: &str, script: &str) -> (Project, Ran) {
    let p = Project::with_pattern(ONE_VERDICT);
    install(&p, harness, script);
    let ran = go(&p, START);
    (p, ran)
}

#[test]
fn usage_is_counted_alike() {
    for (harness, cost) in
        [("claude", Some(0.25)), ("codex", None), ("gemini", None), ("opencode", Some(0.25))]
    {
        let (p, ran) = session(harness, &printing(&[json!({"type": "new", "usage": 1}), done(harness)]));
        ran.completes("work");
        let usage = &p.status()["usage"];
        assert_eq!([&usage["input_tokens"], &usage["output_tokens"]], [100, 7], "{harness}");
        assert_eq!(usage["cost_usd"].as_f64(), cost, "{harness}");
    }
}

#[test]
fn exit_code_zero_does_not_hide_a_failure() {
    for (harness, event, reason) in [
        (
            "claude",
            json!({"type": "result", "subtype": "success", "is_error": true, "result": "Overloaded"}),
            "Overloaded",
        ),
        (
            "claude",
            json!({"type": "result", "subtype": "error_max_turns", "is_error": true, "errors": ["Too long"]}),
            "Too long",
        ),
        ("codex", json!({"type": "turn.failed", "error": {"message": "Usage limit"}}), "Usage limit"),
        ("codex", json!({"type": "turn.started"}), "before it had finished"),
        ("gemini", json!({"type": "result", "status": "error", "error": {"message": "Quota"}}), "Quota"),
        (
            "opencode",
            json!({"type": "error", "error": {"name": "APIError", "data": {"message": "No key"}}}),
            "No key",
        ),
        (
            "opencode",
            json!({"type": "step_finish", "part": {"reason": "tool-calls"}}),
            "before it had finished",
        ),
    ] {
        session(harness, &printing(&[event])).1.stops("step", "work!").says(reason);
    }
}

#[test]
fn a_refused_write_fails_the_step_unless_the_agent_got_round_it() {
    for (harness, refusal) in [
        ("claude", json!({"type": "result", "permission_denials": [{"tool_name": "Write"}]})),
        ("codex", json!({"type": "item.completed", "item": {"type": "file_change", "status": "failed"}})),
        ("gemini", json!({"type": "tool_result", "status": "error", "error": {"message": "Outside"}})),
    ] {
        let events = printing(&[refusal, done(harness)]);
        session(harness, &events).1.stops("step", "work!").says("refused");
        session(harness, &format!("echo good > \"$verdict\"\n{events}")).1.completes("work");
    }
}

#[test]
fn the_flag_comes_before_the_config_and_that_before_the_path() {
    for (config, flag, used) in [
        ("", "", "codex codex"),
        ("harness = 'opencode'", "", "opencode opencode"),
        ("harness = 'opencode'", "--harness gemini", "gemini gemini"),
        ("prompt_harness.review = 'gemini'", "", "codex gemini"),
        ("prompt_harness.review = 'gemini'", "--harness opencode", "opencode gemini"),
        ("prompt_harness.review = 'gemini'", "--harness-command opencode", "opencode opencode"),
    ] {
        let p = Project::with_pattern(TWO_PROMPTS);
        p.write(".gantry/config.toml", config);
        ["codex", "gemini", "opencode"].iter().for_each(|name| install(&p, name, &printing(&[done(name)])));
        go(&p, &format!("{START} {flag}")).completes("first second");
        assert_eq!(p.sh("echo $(cat ~/used)"), used, "{config} {flag}");
    }
}

#[test]
fn a_missing_harness_is_a_stop_that_installing_one_clears() {
    let p = Project::with_pattern(TWO_PROMPTS);
    go(&p, &format!("{START} --harness clod")).exits(2).says("claude, codex, gemini, opencode");
    go(&p, START).stops("step", "").says("no harness is set");
    install(&p, "claude", &printing(&[done("claude")]));
    go(&p, "resume r").completes("first second");
}

#[test]
fn the_config_overrides_a_harness_or_adds_one() {
    for config in [
        "harness = 'codex'\nharnesses.codex = { command = 'mine', input_price = 1000, output_price = 0 }",
        "harness = 'own'\nharnesses.own = { command = 'mine', like = 'codex', input_price = 1000.0 }",
        "harness = 'own'\n[harnesses.own]\ncommand = 'mine'\ninput_price = 1000\n\
            events = [{ has = '/usage', means = 'done', input_tokens = ['/usage/input_tokens'] }]",
    ] {
        let p = Project::with_pattern(TWO_PROMPTS);
        p.write(".gantry/config.toml", config);
        install(&p, "mine", &printing(&[done("codex")]));
        go(&p, START).completes("first second");
        assert_eq!(p.status()["usage"]["cost_usd"], 0.2, "{config}");
    }
}

#[test]
fn totals_from_claude_include_subagents_and_are_not_added_up() {
    let result = |cost: f64, tokens: u64| {
        let mut event = done("claude");
        event["total_cost_usd"] = cost.into();
        let model = json!({"inputTokens": tokens, "cacheReadInputTokens": 1, "outputTokens": 2});
        event["modelUsage"] = json!({"large": model, "small/1": model});
        event
    };
    let (p, _) = session("claude", &printing(&[result(1.0, 100), result(1.5, 200)]));
    assert_eq!(p.status()["usage"], json!({"input_tokens": 402, "output_tokens": 4, "cost_usd": 1.5}));
}

#[test]
fn codex_spends_nothing_where_its_sandbox_cannot_start() {
    for (complaint, starts) in [("bwrap: loopback: Failed RTM_NEWADDR", false), ("unknown subcommand", true)]
    {
        let p = Project::with_pattern(TWO_PROMPTS);
        let trial = format!("[ \"$1\" != sandbox ] || {{ echo '{complaint}' >&2; exit 1; }}");
        p.script(
            "../bin/codex",
            &format!("#!/bin/sh\n{trial}\n: > ~/spent\n{}\n", printing(&[done("codex")])),
        );
        let ran = go(&p, START);
        assert_eq!(p.exists("../spent"), starts);
        if !starts {
            ran.stops("step", "first!").says("the sandbox of Codex cannot start here");
        }
    }
}
