//! Markdown missions, in a repository as OpenGantry 3 sets one up.

use crate::support::*;

const FILE: &str = ".gitagent/missions/spinner.md";
const TEXT: &str = "# Mission: [MSN-0001] Fix the spinner

**Skill key:** `ui`

## 2. Definition of done

- [ ] It spins

## 3. Gate

**Command:** `sh gate.sh`
**Success criteria:** [tests passed]

## 4. Verification trace

| DoD # | Trace quote | Anchor | Status |
| :---- | ----------- | ------ | ------ |
| 1     |             |        | PENDING |
| 2     | a \\| b      | 1      | PASS / FAIL |

Keep it small.
";

fn peer_repository(text: &str) -> Project {
    let p = Project::ungoverned("");
    let skill = r#"{"desc": "UI", "trust_threshold": "Tier-1", "tmvc_roots": ["src/ui/"], "forbidden_zones": ["src/core/"]}"#;
    p.write(".gitagent/foreman/MANIFEST.json", &format!(r#"{{"schema_version": "0.5.0", "skills": {{"ui": {skill}}}, "path_risks": {{}}, "risk_keywords": []}}"#));
    p.write(
        ".gitagent/config.json",
        r#"{"ledger": {"mode": "off"}, "receipt_signature": "off", "trusted_automation": {"rules": []}}"#,
    );
    p.write(".gitagent/foreman/POLICY.pointer.json", r#"{"schema_version": "1.0.0", "source": {"kind": "git", "url": "", "ref": "main"}, "pinned_commit": ""}"#);
    p.write(".gitagent/missions/README.md", "[MSN-0001] is how a subject starts.\n");
    p.write(".gitagent/missions/TEMPLATE.md", "# Mission: [MSN-XXXX]\n");
    p.write(ALLOWLIST, "planner@example.com\n");
    p.commit(PLANNER, "Adopt OpenGantry");
    p.sh("git switch -qc work");
    p.write(FILE, text);
    p.commit(PLANNER, "[MSN-0001] Legislate");
    p
}

#[test]
fn a_markdown_mission_goes_from_stamp_to_pass() {
    for text in [
        TEXT.to_owned(),
        format!("\u{feff}{}", TEXT.replace('\n', "\r\n")),
        TEXT[..TEXT.find("## 4").unwrap()].to_owned(),
    ] {
        let p = peer_repository(&text);
        p.verify("").passes_as("legislated");
        p.run("gantry mission validate").exits(0).says(FILE);
        p.work();
        p.verify("").passes();
        p.replace(FILE, "- [ ] It spins", "* [x] It\n  *spins*");
        p.verify("").passes();
        p.append("src/core/db.ts", "// mine\n");
        p.verify("").fails("FORBIDDEN_ZONE");
    }
}

#[test]
fn a_pending_row_is_not_dropped_and_the_rest_is_sealed() {
    let p = peer_repository(TEXT);
    p.sh("gantry trace record --dod 2");
    assert_eq!(p.verify("").fails("TRACE_PENDING").findings("error")[0]["line"], 18);
    p.work();
    for (old, new) in [
        ("sh gate.sh", "true"),
        ("[tests passed]", "[exit code 0]"),
        ("It spins", "It exists"),
        ("| 2 |", "| 3 |"),
    ] {
        p.replace(FILE, old, new);
        p.verify("").says("GXT_MISSION_TAMPERED").check("gate", "skipped");
        p.sh("git checkout -q .");
    }
    p.replace(FILE, "Keep it small", "Take your time");
    p.sh("gantry legislate --reseal MSN-0001 --commit");
    p.verify("").passes().warns("LAW_AMENDED");
    p.write(FILE, &format!("---\nmsn_id: MSN-0001\ncontract: {{}}\n---\n{TEXT}"));
    p.verify("").cannot_judge("MISSION_SCHEMA_INVALID").says("cannot hold");
}

#[test]
fn a_markdown_mission_can_be_pinned_and_given_to_an_agent() {
    let p = peer_repository(TEXT);
    p.work();
    p.sh(&format!("gantry mission pin {FILE}"));
    assert_eq!(p.verify("--format json=../out.json").passes().json["mission_source"], "pin");
    assert!(p.read("../out.json").contains("\"passed\""));
    p.run("gantry mission unpin && GANTRY_MSN_SCAN_DEPTH=1 gantry verify --ci")
        .exits(1)
        .says("NO_PLANNER_MSN_COMMIT");
    let roots = p.sh("eval \"$(gantry runtime env)\" && echo $GANTRY_MSN_ID $GANTRY_TMVC_ROOTS_ABSOLUTE");
    assert_eq!(roots, format!("MSN-0001 {}/src/ui", p.root.display()));
}

#[test]
fn a_field_that_is_nearly_right_is_honoured_or_named() {
    let p = peer_repository(&TEXT.replace("**Success criteria:**", "- **Success Criteria**:"));
    p.work();
    assert!(p.verify("").passes().findings("warning").is_empty());
    p.on_main(|p| p.write("gate.sh", "echo something else\n"));
    p.sh("git merge -q main");
    p.verify("").fails("GATE_FAILED");

    let p = peer_repository(&format!("---\nContract:\n  banned: [ky]\n---\n{TEXT}"));
    let named = "`Contract` is not enforced";
    p.verify("").passes_as("legislated").warns("RULE_INEFFECTIVE").says(named);
    p.run("gantry legislate --reseal MSN-0001").exits(0).says(named);
    p.run("gantry doctor").says(named);
}
