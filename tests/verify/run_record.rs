//! Missions without trace rows.

use serde_json::{Value, json};

use crate::support::*;

const RECORD: &str = ".gitagent/runs/MSN-0001.json";

fn rowless() -> Project {
    let p = Project::governed();
    p.sh("git switch -qc work");
    p.write(MISSION, "msn_id: MSN-0001\nskill_key: ui\ngate_command: sh gate.sh\ntrace_rows: []\n");
    p.commit(PLANNER, "[MSN-0001] Legislate");
    p
}

fn recorded() -> Project {
    let p = rowless();
    p.append("src/ui/view.ts", "// work\n");
    p.commit(AGENT, "[MSN-0001] Work");
    p.verify("--record").passes();
    p
}

#[test]
fn a_mission_without_rows_verifies_by_its_run_record() {
    let p = rowless();
    p.append("src/ui/view.ts", "// BROKEN\n");
    p.verify("--record").cannot_judge("INVALID_ARGUMENT");
    p.commit(AGENT, "[MSN-0001] Work");
    p.verify("--record").fails("GATE_FAILED");
    p.replace("src/ui/view.ts", "BROKEN", "mended");
    p.commit(AGENT, "[MSN-0001] Mend");
    p.verify("").fails("RUN_RECORD_MISSING");
    p.verify("--record").passes();
    p.commit(AGENT, "[MSN-0001] Record");
    p.on_main(|p| p.write("src/ui/other.ts", ""));
    p.sh("git rebase -q main");
    p.verify("").passes();
    p.append("src/ui/view.ts", "// later\n");
    p.verify("").fails("RUN_RECORD_MISMATCH");
}

#[test]
fn a_record_must_be_a_pass_of_this_mission_under_its_present_law() {
    let p = recorded();
    let genuine: Value = serde_json::from_str(&p.read(RECORD)).unwrap();
    let elsewhere = p.sh("git commit-tree -m Elsewhere HEAD^{tree}");
    for (key, value) in [
        ("schema", "other"),
        ("status", "FAIL"),
        ("msn_id", "MSN-0002"),
        ("mission_path", "other.yaml"),
        ("law_sha256", "0"),
        ("head", "HEAD"),
        ("head", &elsewhere),
    ] {
        let mut record = genuine.clone();
        record[key] = json!(value);
        p.write(RECORD, &record.to_string());
        p.verify("").fails("RUN_RECORD_MISMATCH");
    }
}

#[test]
fn a_record_from_opengantry_is_as_old_as_the_commit_that_it_names() {
    let p = recorded();
    let mut record: Value = serde_json::from_str(&p.read(RECORD)).unwrap();
    record.as_object_mut().unwrap().remove("bound");
    p.write(RECORD, &record.to_string());
    p.verify("").passes();
    p.append("src/ui/view.ts", "// later\n");
    p.verify("").fails("RUN_RECORD_STALE");
}

#[test]
fn a_record_on_the_base_does_not_vouch_for_a_reopened_mission() {
    let p = recorded();
    p.commit(AGENT, "[MSN-0001] Record");
    p.sh("git branch -f main");
    p.append(MISSION, "# once more\n");
    p.commit(PLANNER, "[MSN-0001] Reopen");
    p.verify("--mission MSN-0001").fails("RUN_RECORD_MISSING");
}

#[test]
fn rows_can_take_the_place_of_a_record() {
    let p = rowless();
    p.append("src/ui/view.ts", "// work\n");
    p.write(RECORD, "{}");
    p.verify("").fails("RUN_RECORD_MISMATCH");
    p.record();
    p.verify("").passes();
}
