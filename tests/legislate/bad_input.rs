//! Files as people really save them, and files that are wrong.

use crate::support::*;

#[test]
fn law_reads_the_same_with_a_bom_crlf_or_utf16() {
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows: fn(&str) -> Vec<u8> = |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into();
    for form in [windows, utf16] {
        let p = Project::governed().with_file(CONFIG, "require_mission: ALL\n");
        for file in [MANIFEST, CONFIG] {
            p.write_bytes(file, &form(&p.read(file)));
        }
        p.write_bytes(ALLOWLIST, &form("Planner <PLANNER@example.com> # lead\n"));
        p.commit(PLANNER, "Save on Windows");
        let p = p.start_with_contract("ui", "banned_imports: [ky]\nforbidden_zones:\n");
        p.work();
        for file in [MISSION, LOG] {
            p.write_bytes(file, &form(&p.read(file)));
        }
        p.verify("").passes();
        p.write_bytes("src/ui/a.ts", &form("\nimport 'ky';\n"));
        assert_eq!(p.verify("").fails("CONTRACT_IMPORT_BANNED TRACE_STALE").findings("error")[0]["line"], 2);
    }
}

#[test]
fn a_broken_mission_is_refused_with_its_line() {
    let p = Project::stamped();
    let head = "msn_id: MSN-0001\nskill_key: ui\n";
    let cases = [
        ("gate_command: a\ngate_command: b\n", 4, "gate_command"),
        ("gate_command: a\ncontract:\n  forbiden_zones: [a]\n", 5, "forbiden_zones"),
        ("gate_command: a\ngate_adapter: jest\n", 4, "generic, eslint, tsc"),
        ("gate_command: ''\n", 3, "is empty"),
        ("gate_command: a\nformat_version: 2\n", 4, "newer"),
        (
            "gate_command: a\ntrace_rows:\n- {dod_id: 1, trace_quote: q, anchor: 1, status: DONE}\n",
            5,
            "PASS, FAIL, PENDING",
        ),
        ("gate_command: a\n\ttrace_rows: []\n", 3, "tab"),
    ];
    for (rest, line, cause) in cases {
        p.write(MISSION, &format!("{head}{rest}"));
        let verdict = p.verify("").cannot_judge("MISSION_SCHEMA_INVALID").in_files(&[MISSION]).says(cause);
        assert_eq!(verdict.findings("error")[0]["line"], line, "{rest}");
        p.run("gantry mission validate").exits(2).says(&format!("{MISSION}:{line}:"));
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let p = Project::stamped();
    let head = "msn_id: MSN-0001\nskill_key: ui\ngate_command: a\nkpi_gate:";
    let bomb: String =
        (1..12).map(|n| format!("\n  a{n}: &a{n} [{}]", format!("*a{},", n - 1).repeat(9))).collect();
    for rest in [
        format!("\n  a0: &a0 [x]{bomb}"),
        format!(" {}", "[".repeat(100_000)),
        format!(" {}", "x".repeat(3 << 20)),
    ] {
        p.write(MISSION, &format!("{head}{rest}\n"));
        p.verify("").cannot_judge("MISSION_SCHEMA_INVALID");
    }
}

#[test]
fn broken_or_ambiguous_law_is_never_read_as_empty() {
    let cases = [
        (CONFIG, "planner_signature: required\n", "PARSE_ERROR"),
        (CONFIG, "planner_signature: [\n", "PARSE_ERROR"),
        (
            MANIFEST,
            "schema_version: 1\nskills: {ui: {trust_threshold: Tier-1, roots: [a], forbidden_zones: []}}",
            "PARSE_ERROR",
        ),
        (".gitagent/foreman/MANIFEST.json", r#"{"schema_version": "1", "skills": {}}"#, "LAW_FILE_AMBIGUOUS"),
    ];
    for (file, content, code) in cases {
        let p = Project::finished();
        p.on_main(|p| p.write(file, content));
        p.verify("").cannot_judge(code);
    }
}

#[test]
fn keys_that_are_not_enforced_are_accepted_and_named() {
    let p = Project::governed()
        .with_file(".gitagent/config.json", "{\n\t\"flight_telemetry\": {\"body_mode\": \"full\"}\n}")
        .start("");
    p.append(MISSION, "kpi_gate:\n  thresholds: [{metric: m, op: '<=', value: 1.5}]\n");
    p.commit(PLANNER, "[MSN-0001] Add a KPI");
    p.work();
    let unchecked = p.verify("").passes().json["unchecked"].to_string();
    assert!(unchecked.contains("kpi_gate") && unchecked.contains("flight_telemetry"), "{unchecked}");
    p.run("gantry mission validate").exits(0).says("unchecked: kpi_gate");
}
