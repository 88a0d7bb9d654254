//! The examples in the reference pages.

use super::reader::{install_claude, type_in};
use crate::support::runs::COOPERATIVE;
use crate::support::*;

#[track_caller]
fn example(page: &str, part: &str) -> String {
    super::block(&format!("docs/reference/{page}.md"), part)
}

#[test]
fn a_pattern() {
    let p = Project::for_runs().with_tasks("a b");
    install_claude(&p);
    p.write(".gantry/patterns/mend.toml", &example("patterns", "[header]"));
    p.agent("execute:*) echo BROKEN > src/$task_name.ts ;; repair:*) echo > src/$task_name.ts; echo fixed > $verdict ;;");
    type_in(&p, &example("patterns", "gantry pattern check")).exits(0).says("8 steps, 2 tasks finished");
}

#[test]
fn a_run_that_takes_a_mission_later() {
    let p = Project::governed().with_file("plan.md", "# Paint the ui\n");
    install_claude(&p);
    p.agent(COOPERATIVE);
    type_in(&p, "gantry plan.md").exits(1).says("needs a mission");
    type_in(&p, &example("runs", "--intent-file plan.md")).exits(0).says("plan is complete");
}

#[test]
fn the_config_of_runs() {
    let p = Project::ungoverned("");
    p.script("../bin/npm", "#!/bin/sh\n");
    p.script("../bin/codex", "#!/bin/sh\n");
    p.write(".gantry/config.toml", &example("runs", "[harnesses.careful]"));
    type_in(&p, "gantry --pattern until true --harness careful").exits(0);
}

#[test]
fn a_mission_and_a_manifest() {
    let p = Project::governed().with_file(MANIFEST, &example("files", "skills:"));
    p.write(MISSION, &example("files", "msn_id:").replace("contract_sha256: …", "contract_sha256: ''"));
    p.sh("git switch -qc work && gantry legislate --reseal MSN-0001 --commit && gantry mission validate");
    p.verify("--pre-push").passes_as("legislated");
}

#[test]
fn a_policy_and_a_dependency() {
    let p = Project::stamped();
    let org = p.at("../org");
    org.write("ORG-POLICY.yaml", &example("teams", "policy_id:"));
    org.sh("git init -q && git add -A && git commit -qm Policy");
    p.run("gantry policy pull --url ../org").exits(2).says("POLICY_SIGNATURE_INVALID");
    p.append(MISSION, &example("teams", "depends_on:"));
    p.sh("gantry mission validate");
}

#[test]
fn reports() {
    let p = Project::finished();
    p.sh(&example("hooks-and-ci", "--format junit"));
    assert!(p.exists("gantry.sarif") && p.exists("junit.xml"));
}
