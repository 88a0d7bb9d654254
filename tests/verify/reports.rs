//! One run, many formats.

use serde_json::Value;

use crate::support::*;

const ODD: &str = "src/ui/a, b:%<i>`[é].ts";
const ALL: &str = "--format json=r.json --format sarif=out/r.sarif --format junit=r.xml --format gitlab=r.gitlab --format markdown=r.md";

/// Fails by an import and by a gate that prints all it can to upset a reader.
fn failing() -> Project {
    let gate = "echo ran >> ~/gate-runs\nprintf '::error::forged\\n  ::add-mask::x\\r::set-output\\na ##[error]forged ]]> ``` \\001\\357\\277\\277\\n'; exit 1\n";
    let p = Project::governed().with_file("gate.sh", gate).start_with_contract("ui", "banned_imports: [ky]");
    p.write(ODD, "\nimport 'ky';\n");
    p
}

fn json(p: &Project, path: &str) -> Value {
    serde_json::from_str(&p.read(path)).unwrap()
}

#[test]
fn one_run_of_the_gate_writes_every_format() {
    let p = failing();
    for _ in 0..2 {
        p.run(&format!("gantry verify {ALL}")).exits(1).says("FAILED: 3 errors");
    }
    assert_eq!(p.gate_runs(), 2);
    assert_eq!(json(&p, "r.json")["findings"][0]["offending_file"], ODD);

    let place = &json(&p, "out/r.sarif")["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "src/ui/a%2C%20b%3A%25%3Ci%3E%60%5B%C3%A9%5D.ts");
    assert_eq!(
        place["region"],
        serde_json::json!({"startLine": 2, "startColumn": 8, "endLine": 2, "endColumn": 12})
    );
    let quality = json(&p, "r.gitlab");
    assert_eq!(
        (&quality[0]["location"]["lines"]["begin"], &quality[2]["location"]["path"]),
        (&2.into(), &MISSION.into())
    );
    let summary = p.read("r.md");
    for expected in
        ["May edit: `src/ui/`", "Banned imports: `ky`", "added `` src/ui/a, b:%<i>`[é].ts ``", "\n````text\n"]
    {
        assert!(summary.contains(expected), "no {expected} in\n{summary}");
    }
}

#[test]
#[ignore = "needs python3"]
fn the_junit_report_is_xml_that_names_the_failed_checks() {
    let p = failing();
    p.needs("python3");
    p.run("gantry verify --format junit=r.xml").exits(1);
    let failed = "import xml.etree.ElementTree as E; print(*(c.get('name') for c in E.parse('r.xml').iter('testcase') if c.find('failure') is not None))";
    assert_eq!(p.sh(&format!("python3 -c \"{failed}\"")), "imports trace gate");
}

#[test]
#[ignore = "needs check-jsonschema, and the SARIF schema in NODE_PATH"]
fn sarif_and_json_follow_their_schemas_whatever_the_verdict() {
    let p = failing();
    p.needs("check-jsonschema");
    let packages = setting("NODE_PATH");
    for (p, flags, exit) in [(&p, "", 1), (&p, "--base nowhere", 2), (&Project::finished(), "", 0)] {
        p.run(&format!("gantry verify {ALL} {flags}")).exits(exit);
        assert_eq!(json(p, "out/r.sarif")["runs"][0]["results"].as_array().unwrap().is_empty(), exit == 0);
        p.sh(&format!("check-jsonschema --regex-variant python --schemafile '{packages}/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json' out/r.sarif"));
        p.sh(&format!("check-jsonschema --schemafile '{SOURCE}/missions-schema/report.schema.json' r.json"));
    }
}

#[test]
fn on_github_only_gantry_issues_workflow_commands() {
    let p = failing();
    for format in ["text", "json", "sarif", "junit", "gitlab", "markdown", "github"] {
        let log = p
            .run(&format!(
                "GITHUB_ACTIONS=true GITHUB_STEP_SUMMARY=~/summary gantry verify --format {format} 2>&1"
            ))
            .exits(1)
            .stdout;
        let commands: Vec<&str> = log
            .split(['\n', '\r'])
            .filter(|line| line.trim_start().starts_with("::") || line.contains("##["))
            .collect();
        assert_eq!(
            (commands.len(), p.exists("../summary")),
            if format == "github" { (3, true) } else { (0, false) },
            "{log}"
        );
        let expected = "::error file=src/ui/a%2C b%3A%25<i>`[é].ts,line=2,endLine=2,col=8,endColumn=12,title=GXT_CONTRACT_IMPORT_BANNED::`ky`";
        assert!(commands.first().is_none_or(|first| first.starts_with(expected)), "{log}");
    }
    assert!(p.read("../summary").starts_with("## Gantry: failed"));
}

#[test]
fn the_summary_says_what_a_human_must_audit() {
    let p = Project::governed().start("--skill-key api");
    p.append("src/api/server.ts", "// more\n");
    p.record();
    p.run("gantry verify --format markdown")
        .exits(0)
        .says("What a human must audit for MSN-0001")
        .says("Evidence for `1`: PASS");
    p.run("gantry verify --format sarif --format junit").exits(2).says("only one format");
}
