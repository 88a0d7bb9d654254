//! `--allow` and `--allow-import`, and who is told of them.

use serde_json::json;

use super::purpose::call_tool;
use crate::support::runs::*;
use crate::support::*;

/// Runs the command that each error offers to a Planner.
#[track_caller]
fn widen_as_told(p: &Project, verdict: &Verdict) {
    let hint = verdict.findings("error")[0]["resolution_hint"].as_str().unwrap().to_owned();
    p.sh(&format!(
        "{} --reason 'It is needed'",
        hint.split_once("a Planner runs `").expect(&hint).1.trim_end_matches('`')
    ));
}

#[test]
fn a_planner_runs_the_command_that_the_finding_prints() {
    let contract = "{forbidden_zones: [src/ui/made/], allowed_imports: [react], banned_imports: [node:fs]}";
    let p = Project::with_contract(contract);
    for path in ["docs/it's (new).md", "-notes", "src/ui/made/a.ts"] {
        p.write(path, "");
    }
    p.append("src/ui/view.ts", "import '@a/b/c'; import 'fs';\n");
    p.record();
    let refused =
        p.verify("").fails("OUT_OF_SCOPE FORBIDDEN_ZONE CONTRACT_IMPORT_UNLISTED CONTRACT_IMPORT_BANNED");
    let sealed = github::yaml(&p.read(MISSION))["contract_sha256"].clone();
    widen_as_told(&p, &refused);
    assert_eq!(github::yaml(&p.read(MISSION))["contract_sha256"], sealed);
    p.record();
    assert!(!p.verify("").passes().json.to_string().contains("GXT_LAW_AMENDED"));
    p.run("gantry verify").says("widened in").says("(It is needed)");

    p.append("-notes", "more\n");
    p.verify("").fails("TRACE_STALE");
    p.write("docs/other.md", "");
    p.write("src/ui/made/b.ts", "import '@a/c';");
    p.verify("").fails("TRACE_STALE OUT_OF_SCOPE FORBIDDEN_ZONE CONTRACT_IMPORT_UNLISTED");
}

#[test]
fn law_evidence_and_the_zones_and_bans_of_skill_and_policy_are_never_given() {
    let p = Project::governed();
    p.replace(MANIFEST, "    any_gate: true", "    any_gate: true\n    banned_imports: [lodash]");
    let policy = "{schema_version: 1.0.0, org_id: o, policy_id: p, version: '1', \
        banned_imports: [{specifier: ky}], manifest_constraints: {forbidden_zones_add: [vault/]}}";
    p.write("../policy/ORG-POLICY.yaml", policy);
    p.sh("(cd ../policy && git init -q && git add -A && git commit -qm Policy) && gantry policy pull --url ~/policy");
    p.commit(PLANNER, "Tighten the law");
    let p =
        p.start_with_contract("ui", "{forbidden_zones: [src/core/, made/], banned_imports: [ky, lodash]}");
    let paths =
        "CODEOWNERS .gitagent .GitAgent/runs/x.json EXECUTOR_LOG.md src/CORE/db.ts vault ../x {a,vault/b} ''";
    let flags = paths.split(' ').map(|path| format!("--allow {path}"));
    for flag in flags.chain(["ky", "lodash/fp"].map(|name| format!("--allow-import {name}"))) {
        for command in ["--reseal MSN-0001", "more --skill-key ui"] {
            p.run(&format!("gantry legislate {command} {flag} --commit")).exits(2).says("cannot be allowed");
        }
    }
    assert_eq!(p.sh("git status --porcelain"), "");

    // A folder that holds such places leaves them closed, and so does a Planner's own edit.
    p.append(MISSION, "allow_imports: [ky, lodash]\n");
    p.sh("gantry legislate --reseal MSN-0001 --commit && gantry legislate --reseal MSN-0001 --allow . --commit");
    p.append("README.md", "More\n");
    p.work();
    p.verify("").passes();
    for (path, content, code) in [
        ("src/core/a.ts", "", "FORBIDDEN_ZONE"),
        ("vault/a", "", "FORBIDDEN_ZONE"),
        ("CODEOWNERS", "", "LAW_TAMPERED"),
        (".gitagent/runs/MSN-0002.json", "{}", "OUT_OF_SCOPE"),
        ("a.ts", "import 'ky';", "CONTRACT_IMPORT_BANNED"),
        ("a.ts", "import 'lodash';", "CONTRACT_IMPORT_BANNED"),
    ] {
        p.write(path, content);
        let ran = p.run("gantry verify").exits(1).says(code);
        assert!(!ran.to_string().contains("--allow"), "{ran}");
        p.sh(&format!("rm {path}"));
    }
    p.write("made/a", "");
    p.verify("").fails("FORBIDDEN_ZONE TRACE_STALE").says("--allow made/a");
}

#[test]
fn an_agent_is_never_told_the_command() {
    let p = Project::with_contract("allowed_imports: [react]");
    let is_silent = |text: &str| {
        assert!(
            text.contains("README.md") && !text.contains("--allow") && !text.contains("--reseal"),
            "{text}"
        );
    };
    let work = "echo more >> README.md; echo 'import \"ky\";' >> src/ui/view.ts";
    p.agent(&format!("execute:1) {work} ;;\n{COOPERATIVE}"));
    is_silent(&p.go_with("mission", "--mission MSN-0001").exits(1).to_string());
    is_silent(&p.prompt("troubleshoot"));

    is_silent(&p.run(&format!("gantry runtime exec -- sh -c '{}'", work.replace('\'', r"'\''"))).to_string());
    p.append(MISSION, "allow_paths: [README.md]\n");
    p.run("gantry verify")
        .exits(1)
        .says("--allow README.md")
        .says("--allow-import ky")
        .says("--reseal .gitagent");
    for format in ["text", "json", "sarif", "junit", "github", "gitlab", "markdown"] {
        is_silent(
            &p.run(&format!("GANTRY_ROLE=executor gantry verify --format {format}")).exits(1).to_string(),
        );
    }
    is_silent(&p.run("GANTRY_RUN=r gantry verify").exits(1).to_string());
    is_silent(&call_tool(&p, "gxt_verify", json!({})));
    p.run("GANTRY_ROLE=executor gantry legislate --reseal MSN-0001 --allow README.md")
        .exits(2)
        .says("Executor");
}

#[test]
fn widening_approves_nothing_else_that_was_written_into_the_mission() {
    let p = Project::stamped();
    p.append("README.md", "More\n");
    p.record();
    p.append(MISSION, "allow_paths: [README.md, gate.sh]\n");
    p.verify("").fails("MISSION_TAMPERED OUT_OF_SCOPE");
    let widen = "gantry legislate --reseal MSN-0001 --allow README.md";
    p.run(&format!("{widen} --commit")).exits(2).says("gate.sh");
    p.sh(&format!("git checkout -q . && {widen} && {widen} --commit"));
    assert_eq!(github::yaml(&p.read(MISSION))["allow_paths"], json!(["README.md"]));
}

#[test]
fn a_root_that_only_an_uncommitted_manifest_has_is_named_as_such() {
    let p = Project::with_contract("tmvc_roots: [src/ui/]");
    p.replace(MISSION, "  - src/ui/", "  - src/ui/\n  - README.md");
    p.replace(MANIFEST, "[src/ui/]", "[src/ui/, README.md]");
    p.run("gantry legislate --reseal MSN-0001 --commit").exits(0).says("MANIFEST.yaml is not committed");
    p.append("README.md", "More\n");
    p.run("gantry verify").exits(1).says("outside the roots of MSN-0001 (src/ui/)");
}

#[test]
fn a_reseal_warns_only_if_it_may_let_more_through() {
    let p = Project::stamped();
    for (line, warns) in [
        ("prove: true", false),
        ("gate_success_substring: passed", false),
        ("may_change_tests: [src/ui/]", true),
    ] {
        p.append(MISSION, &format!("{line}\n"));
        p.sh("gantry legislate --reseal MSN-0001 --commit");
        assert_eq!(p.run("gantry verify --no-gate").stdout.contains("loosens"), warns, "{line}");
    }
    let p = Project::stamped();
    p.append(MISSION, "allow_paths: [docs/]\n");
    p.commit(PLANNER, "[MSN-0001] By hand");
    p.verify("--no-gate").warns("LAW_AMENDED");
}

#[test]
fn a_teammate_becomes_a_planner_or_exempt_in_one_step() {
    let p = Project::governed().with_file(CONFIG, "# Ours\r\nexempt:\r\n  - paths: [docs/]\r\n");
    for word in ["bob", "@", "a@", "mailto:a@b", "*@b"] {
        p.run(&format!("gantry legislate --add-planner '{word}' --commit"))
            .exits(2)
            .says("not one email address");
    }
    let step = "gantry legislate --add-planner bob@example.com --exempt carol@example.com --commit";
    p.sh(&format!("git switch -qc people && {step}"));
    p.run(step).exits(0).says("nothing was written");
    p.on_main(|p| p.write("README.md", "More"));
    p.sh("GIT_COMMITTER_EMAIL=agent@example.com git rebase -q main");
    p.verify("").passes_as("legislated");
    assert!(p.read(CONFIG).starts_with("# Ours\r\n"));

    p.sh("git switch -q main && git merge -q people && git switch -qc work");
    p.write("src/api/a.ts", "");
    p.commit("Carol <carol@example.com>", "By hand");
    p.verify("").passes_as("no_mission");
    p.sh("git config user.email bob@example.com && gantry legislate work --skill-key ui --commit");
}

#[test]
fn a_planner_who_could_not_be_committed_is_not_reported_as_added() {
    let p = Project::governed();
    p.run("gantry legislate --exempt '*@example.com' --commit").exits(2).says("not one email address");
    p.script(".git/hooks/commit-msg", "#!/bin/sh\nexit 1\n");
    let add = "gantry legislate --add-planner bob@example.com --add-planner bob@example.com --commit";
    p.run(add).exits(2).says("the rules are written");
    assert_eq!(p.read(ALLOWLIST).matches("bob@").count(), 1);
    p.run(add).exits(2).says("has edits that are not committed");
}

#[test]
fn a_reseal_shows_each_entry_with_its_key() {
    let p = Project::stamped();
    p.sh("gantry legislate --reseal MSN-0001 --allow README.md --commit");
    p.run("gantry legislate --reseal MSN-0001 --allow notes/ --commit")
        .says("\n    allow_paths: README.md\n  + allow_paths: notes/\n")
        .says("what the work still needs");
}
