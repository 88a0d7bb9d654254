//! The built-in harnesses' own programs, against a scripted model.

use serde_json::json;

use crate::support::model::Model;
use crate::support::runs::*;
use crate::support::*;

#[test]
#[ignore = "needs node, and the agent programs in GANTRY_TEST_AGENTS"]
fn codex_takes_a_plan_to_a_verified_branch_and_repairs_a_banned_import() {
    let p = Project::governed().with_file("plan.md", "# Fetch the user\n");
    let p = p.start_with_contract("ui", "banned_imports: [ky]");
    let roster = |text: &str| json!([{"shell": "mkdir <roster_files>"}, {"write": "<roster_files>/1.md", "content": text}]);
    let script = json!([
        {"when": "Split a plan into tasks", "calls": roster("# Fetch the name")},
        {"when": "Carry out this task", "calls": [{"write": "src/ui/user.ts", "content": "import ky from 'ky';"}]},
        {"when": "src/ui/user.ts:1:16", "calls": [
            {"shell": "echo 'export const user = fetch;' > src/ui/user.ts"},
            {"write": "<sprint_repair_verdict>", "content": "fixed"},
        ]},
        {"when": "Review work that another", "calls": [{"shell": "grep fetch <in this file> && echo complete > <sprint_review_verdict>"}]},
    ]);
    let model = Model::serve(&p, &script);
    let run =
        format!("{} gantry plan.md --name r --json --harness codex --mission MSN-0001", model.variables);
    p.run(&run)
        .completes("split check_roster measure_roster execute verify! troubleshoot verify_repair review verify_review")
        .says("GXT_CONTRACT_IMPORT_BANNED");
    assert_eq!(p.sh("git show work:src/ui/user.ts"), "export const user = fetch;");
    p.verify("").passes();
    assert_eq!(p.status()["usage"]["input_tokens"], 1000);
    assert!(p.read(&format!("{BOOK}/PROGRESS.md")).contains("tokens"));
}

/// It reads what Gantry gives it, edits, runs a command and writes its output; a dead session fails.
fn works_and_reports_failure(harness: &str) {
    for (flag, work_tree) in [("", WORK_TREE), ("--in-place", "")] {
        works_in(work_tree, &format!("--harness {harness} {flag}"));
    }
    if cfg!(target_os = "linux") {
        finishes_a_sandboxed_run(harness, "");
        if harness == "codex" {
            finishes_a_sandboxed_run(harness, "sandbox = true");
        }
    }
}

/// Its tools work in its checkout and its state, and its shell cannot change the user's repository.
fn finishes_a_sandboxed_run(harness: &str, config: &str) {
    let p = Project::with_pattern(
        r#"[patterns.main]
        steps = [{ name = "review", type = "agent", prompt = "review", outputs = [{ name = "verdict", path = "state/verdict", values = ["good"] }] }]"#,
    )
    .with_file(".gantry/config.toml", config)
    .sandboxed();
    let root = p.root.display().to_string();
    let calls = json!([
        {"write": p.root.join(WORK_TREE).join("written.txt").to_str().unwrap().replace("project/../", ""), "content": "By a tool"},
        {"shell": "sh probe.sh"},
        {"write": "<verdict>", "content": "good"},
    ]);
    // In a script, so that only the sandbox can refuse these, and not the program's reading of a command.
    let probe = format!(
        "git status --short > status.txt; git add status.txt && git commit -qm Own && echo $GANTRY_SANDBOX > confined.txt; touch '{root}/stray.txt'; git branch stray; true"
    );
    let p = p.with_file("probe.sh", &probe);
    // Anyone who has used Claude Code has this file, which it cannot replace in the sandbox.
    p.write("../.claude.json", "{}");
    let model = Model::serve(&p, &json!([{"when": "Review work that another", "calls": calls}]));
    p.run(&format!("{} gantry --pattern ../p.toml --name r --json --harness {harness}", model.variables))
        .completes("review");
    assert_eq!(p.sh("git show main:written.txt"), "By a tool");
    assert!(p.read("status.txt").contains("?? written.txt"));
    assert_eq!(p.read("confined.txt") == "1\n", harness != "codex" || !config.is_empty());
    assert!(!p.exists("stray.txt"));
    assert_eq!(p.sh("git branch --list stray"), "");
}

fn works_in(work_tree: &str, flags: &str) {
    let p = Project::with_pattern(
        r#"[patterns.main]
        steps = [
          { name = "edit", type = "command", run = "echo Marzipan > seen.txt" },
          { name = "review", type = "agent", prompt = "review", diff = "edit", outputs = [{ name = "verdict", path = "state/verdict", values = ["good"] }] },
          { if = "verdict", then = { good = "die" } },
        ]
        [patterns.die]
        steps = [{ name = "die", type = "agent", prompt = "troubleshoot" }]"#,
    );
    let needs_cat = flags == "--harness gemini --in-place";
    let calls = json!([
        if needs_cat { json!({"shell": "cat <in this file>"}) } else { json!({"read": "<in this file>"}) },
        {"write": p.root.join(work_tree).join("written.txt").to_str().unwrap().replace("project/../", ""), "content": "By a tool"},
        {"shell": "echo By a command > run.txt"},
        {"write": "<verdict>", "content": "good"},
    ]);
    let model = Model::serve(&p, &json!([{"when": "Review work that another", "calls": calls}]));
    p.run(&format!("{} gantry --pattern ../p.toml --name r --json {flags}", model.variables))
        .stops("step", "edit review die!")
        .says("Not in the script");
    assert!(p.read("../requests").contains("+Marzipan"), "the diff was not read");
    assert_eq!(p.read("../requests").contains("read it with `cat`"), flags.contains("gemini"));
    assert_eq!(p.at(work_tree).sh("grep -h By written.txt run.txt"), "By a tool\nBy a command");
    let usage = &p.status()["usage"];
    assert_eq!([&usage["input_tokens"], &usage["output_tokens"]], [500, 50]);
}

#[test]
#[ignore = "needs node, and the agent programs in GANTRY_TEST_AGENTS"]
fn codex() {
    works_and_reports_failure("codex");
}

#[test]
#[ignore = "needs node, and the agent programs in GANTRY_TEST_AGENTS"]
fn claude() {
    works_and_reports_failure("claude");
}

#[test]
#[ignore = "needs node, and the agent programs in GANTRY_TEST_AGENTS"]
fn gemini() {
    works_and_reports_failure("gemini");
}

#[test]
#[ignore = "needs node, and the agent programs in GANTRY_TEST_AGENTS"]
fn opencode() {
    works_and_reports_failure("opencode");
}

#[test]
#[ignore = "needs node, and the agent programs in GANTRY_TEST_AGENTS"]
fn the_runs_variables_and_identity_reach_the_gemini_shell_on_github() {
    let p = Project::stamped();
    p.pattern("[patterns.main]\nsteps = [{ name = 'look', type = 'agent', prompt = 'troubleshoot' }]");
    let look = "(env; git var GIT_AUTHOR_IDENT; git var GIT_COMMITTER_IDENT) > src/ui/seen.txt";
    let model = Model::serve(&p, &json!([{"when": "", "calls": [{"shell": look}]}]));
    let run = "gantry --pattern ../p.toml --name r --harness gemini --mission MSN-0001";
    p.run(&format!("{} GITHUB_SHA=1 DEPLOY_WITH=hush {run}", model.variables)).exits(0);
    let seen = p.read("src/ui/seen.txt");
    for wanted in ["GANTRY_RUN=r", "GANTRY_ROLE=executor", "GIT_CEILING_DIRECTORIES=", "=step"] {
        assert!(seen.contains(wanted), "no {wanted} in {seen}");
    }
    assert_eq!(seen.matches("Gantry Executor <executor@gantry.invalid>").count(), 2, "{seen}");
    assert!(!seen.contains("hush") && !seen.contains("GEMINI_API_KEY"), "{seen}");
}
