use crate::support::*;

fn with_gate(script: &str, flags: &str) -> Project {
    Project::governed().with_file("gate.sh", script).start(flags)
}

/// Verifies a mission whose gate passed once, and runs `script` from now on.
fn gate_turns_to(script: &str, flags: &str) -> Project {
    let p = with_gate("if [ -e ~/later.sh ]; then . ~/later.sh; else echo ALL GOOD; fi\n", flags);
    p.work();
    p.write("../later.sh", script);
    p
}

#[test]
fn the_gate_runs_afresh_and_needs_both_exit_code_and_substring() {
    let p = gate_turns_to("echo ALL GOOD; exit 3", "--gate-success-substring 'ALL GOOD'");
    p.verify("").fails("GATE_FAILED").says("exited with 3");
    p.verify("--no-gate").passes_as("static").check("gate", "skipped");
    p.write("../later.sh", "echo all good");
    p.verify("").fails("GATE_FAILED").says("did not print");
    p.write("../later.sh", "kill -9 $$");
    p.verify("").fails("GATE_FAILED");
    p.write("../later.sh", "cat; printf 'ALL ' >&2; sleep 0.1; printf 'GOOD\\377' >&2");
    p.verify("").passes();
}

#[test]
fn a_gate_that_hangs_is_ended_with_its_children() {
    let p = gate_turns_to("trap '' TERM; sleep 300 & echo $! > ~/child; wait", "");
    p.verify("--gate-timeout 500ms").fails("GATE_FAILED").says("timed out");
    p.assert_ended("child");
    p.on_main(|p| p.write(CONFIG, "gate_timeout: 1\n"));
    p.write("../later.sh", "sleep 300");
    p.verify("").fails("GATE_FAILED").says("timed out after 1s");
}

#[test]
fn a_background_child_neither_holds_verify_up_nor_outlives_it() {
    let p = gate_turns_to("sleep 300 & echo $! > ~/child", "");
    p.verify("").passes();
    p.assert_ended("child");
}

#[test]
fn a_signal_reaches_the_gate() {
    let p = gate_turns_to("echo $$ > ~/gate; exec sleep 300", "");
    let mut verify = p.command("exec gantry verify > /dev/null 2>&1").spawn().unwrap();
    p.wait_for_pid("gate");
    p.sh(&format!("kill -TERM {}", verify.id()));
    assert_eq!(verify.wait().unwrap().code(), Some(130));
    p.assert_ended("gate");
}

#[test]
fn a_gate_may_print_100_mb() {
    let p = with_gate(
        "yes 0123456789 | head -c 100000000; echo; echo THE END\n",
        "--gate-success-substring 'THE END'",
    );
    p.work();
    assert!(p.read(LOG).len() < 32 * 1024 && p.read(LOG).contains("THE END"));
    let log = p.verify("").passes().json["gate_log_path"].as_str().unwrap().to_owned();
    assert_eq!(std::fs::metadata(p.root.join(log)).unwrap().len(), 100_000_009);
    assert_eq!(p.sh("git status --porcelain"), "");
}

#[test]
fn the_gate_gets_the_environment_without_the_repository_variables_of_git() {
    let p = gate_turns_to("[ \"$MINE$GIT_DIR$GIT_INDEX_FILE$GIT_WORK_TREE\" = yes ] && [ -e gate.sh ]", "");
    let hook_like = "MINE=yes GIT_DIR=../.git GIT_WORK_TREE=.. GIT_INDEX_FILE=\"$PWD/../.git/index\"";
    Verdict::new(p.at("src").run(&format!("{hook_like} gantry verify --json"))).passes();
}

#[test]
fn a_commit_is_tested_as_it_is_and_not_as_the_work_tree_has_it() {
    let p = Project::governed().with_file(".gitignore", "node_modules/\n");
    p.write("node_modules/tool/index.js", "");
    p.sh("mkdir node_modules/@app && ln -s ../../src/ui node_modules/@app/ui");
    let script = "[ -e node_modules/tool/index.js ] && ! grep -q BROKEN node_modules/@app/ui/view.ts && git rev-parse HEAD\n";
    let p = p.with_file("gate.sh", script).start("");
    p.work();
    p.append("src/ui/view.ts", "// BROKEN\n");
    p.verify("--head HEAD").passes();
    p.commit(AGENT, "[MSN-0001] Break");
    p.sh("git checkout -q HEAD~ -- src");
    p.verify("--head HEAD").fails("TRACE_STALE GATE_FAILED");
}

#[test]
fn a_gate_in_a_temporary_checkout_cannot_harm_the_repository() {
    let p = gate_turns_to("pwd > ~/where; git config core.bare true; git branch -f main; rm -rf src", "");
    p.sh("git switch -q main");
    let before = p.sh("git for-each-ref; cat .git/config");
    p.verify("--head work").passes();
    assert_eq!(p.sh("git for-each-ref; cat .git/config; git status --porcelain"), before);
    assert!(!p.exists(p.read("../where").trim()));
}

#[test]
fn editing_the_script_that_the_gate_runs_draws_a_warning() {
    let p = Project::governed().start("--skill-key free");
    p.write("gate.sh", "true\n");
    p.record();
    p.verify("").passes().warns("GATE_SCRIPT_CHANGED");
}

#[test]
fn a_closed_pipe_keeps_the_exit_code() {
    let p = Project::stamped();
    p.append("README.md", "x");
    assert_eq!(p.sh("{ { sleep 0.1; gantry verify; echo $? >&3; } | true; } 3>&1"), "1");
}

fn located(verdict: &Verdict, severity: &str) -> Vec<String> {
    let describe = |f: &serde_json::Value| {
        format!("{}:{}:{} {}", f["offending_file"], f["line"], f["start_column"], f["rule_id"])
    };
    verdict.findings(severity).into_iter().map(|finding| describe(finding).replace('"', "")).collect()
}

#[test]
#[ignore = "needs tsc"]
fn the_tsc_adapter_reads_the_real_compiler() {
    for flags in ["", "--pretty"] {
        let p = gate_turns_to(&format!("tsc --noEmit {flags} src/ui/*.ts"), "--gate-adapter tsc");
        p.needs("tsc");
        p.write(
            "src/ui/a (1).ts",
            "export const a: number = 'é';\nexport const f: (x: number) => void = (x: string) => {};\n",
        );
        let verdict = p.verify("").fails("TRACE_STALE GATE_FAILED").says("are incompatible");
        assert_eq!(
            located(&verdict, "error")[1..],
            ["src/ui/a (1).ts:1:14 TS2322", "src/ui/a (1).ts:2:14 TS2322"]
        );
    }
}

#[test]
#[ignore = "needs eslint"]
fn the_eslint_adapter_reads_the_real_linter() {
    for format in ["json", "stylish"] {
        let script = format!(
            "echo '> [banner]'; eslint -f {format} --no-config-lookup --rule 'no-var: 2' --rule 'semi: 1' src/ui/a.js"
        );
        let p = gate_turns_to(&script, "--gate-adapter eslint");
        p.needs("eslint");
        p.write("src/ui/a.js", "\nvar a = 1\n");
        let verdict = p.verify("").fails("TRACE_STALE GATE_FAILED");
        assert_eq!(located(&verdict, "error")[1..], ["src/ui/a.js:2:1 no-var"]);
        assert_eq!(located(&verdict, "warning"), ["src/ui/a.js:2:10 semi"]);
    }
}

#[test]
fn an_adapter_never_alters_the_verdict() {
    let p = gate_turns_to("echo 'a.ts(1,1): error TS1: no'", "--gate-adapter tsc");
    p.verify("").passes();
    p.write("../later.sh", "echo garbled; exit 1");
    p.verify("").fails("GATE_FAILED").says("garbled");
    p.write("../later.sh", "seq 300 | sed 's/.*/a.ts(&,1): error TS1: no/'; exit 1");
    assert_eq!(p.verify("").fails("GATE_FAILED").says("tsc/findings-capped").findings("error").len(), 200);
}

#[test]
fn a_failing_test_is_a_finding_and_a_runner_must_reach_its_summary() {
    let start = "printf '\\nrunning 2 tests\\ntest adds ... ok\\n'";
    let p = gate_turns_to(start, "");
    p.verify("").fails("GATE_FAILED").says("cargo test ended before its summary");
    let rest = "test counts ... FAILED\n\nfailures:\n\n---- counts stdout ----\n\
        thread 'counts' panicked at src/ui/view.ts:3:1:\n2 is not 3\n\nfailures:\n    counts\n\n\
        test result: FAILED. 1 passed; 1 failed; 0 ignored";
    p.write("../later.sh", &format!("{start}; echo \"{rest}\"; exit 101"));
    let verdict = p.verify("").fails("GATE_FAILED").says("the test `counts` failed: 2 is not 3");
    let finding =
        verdict.findings("error").into_iter().find(|f| f["offending_file"] == "src/ui/view.ts").unwrap();
    assert_eq!(finding["line"], 3);
}

#[test]
fn a_pass_is_not_reused_after_the_packages_or_the_env_file_have_changed() {
    let p = Project::finished();
    p.append(".git/info/exclude", ".env\nnode_modules\n.venv\n");
    let runs_again_after = |script: &str| {
        p.sh(script);
        let before = p.gate_runs();
        p.sh("gantry trace record");
        p.gate_runs() > before
    };
    assert!(runs_again_after("echo A=1 > .env"));
    assert!(runs_again_after("mkdir -p node_modules/a; echo 1 > node_modules/a/package.json"));
    assert!(runs_again_after("echo 2 > node_modules/a/package.json"));
    assert!(runs_again_after("mkdir -p .venv/lib/python3/site-packages/a-1.dist-info"));
    assert!(!runs_again_after("mkdir node_modules/.cache .venv/lib/python3/site-packages/__pycache__"));
}
