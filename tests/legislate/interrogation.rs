//! Gap analysis, and what counts as an answer.

use crate::support::*;

const ADR: &str = "---\r\nid: ADR-0045\r\ntitle: Contracts\r\nmatch_terms: [contract]\r\n---\r\nText\r\n";

fn risky() -> Project {
    let p = Project::governed();
    p.append(MANIFEST, "path_risks: {src/core/: Tier-3}\nrisk_keywords: [password]\n");
    p.write(".gitagent/out-of-scope/contracts.md", ADR);
    p.write(".gitagent/out-of-scope/old.md", &ADR.replace("0045", "0001\r\nstatus: superseded"));
    p.commit(PLANNER, "Describe the risks");
    p
}

/// The subjects of the findings, in the order in which they are asked.
fn subjects(p: &Project, arguments: &str) -> Vec<String> {
    p.answer_all(arguments)
        .iter()
        .map(|question| question["evidence"][0].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn findings_have_the_same_ids_as_in_opengantry() {
    let questions =
        risky().answer_all("'A Contract for the build' --path src/cli/tests/contract-runtime.test.ts");
    let ids: Vec<_> = questions.iter().map(|question| &question["finding_id"]).collect();
    assert_eq!(ids, ["d585ecf2924b", "9b0c785a2eb8", "e98547caadb1"]);
}

#[test]
fn the_five_kinds_come_in_order_and_end_up_sealed() {
    let p = risky();
    let arguments = "'Move the contract from src/core/db.ts' --skill-key free --gate-command 'make  check' --path b --path src/core/a";
    let expected = [
        "triage:Intent references path under path_risks: src/core/",
        "zone:src/core/",
        "tmvc_roots:empty",
        "unmapped:Tier-2:b",
        "unmapped:Tier-3:src/core/a",
        "adr:ADR-0045",
        "gate:make check",
    ];
    p.run(&format!("gantry legislate {arguments}"))
        .exits(2)
        .says("GXT_INTERROGATION_REQUIRED")
        .says("7 findings");
    assert!(!p.exists(".gitagent/missions"));
    assert_eq!(subjects(&p, arguments), expected);
    let clear = p
        .run(&format!("gantry interrogate {arguments} --answers ~/answers.json --json | tee ~/clear.json"))
        .json();
    p.sh(&format!(
        "gantry legislate {arguments} --interrogation-file ~/clear.json --out MSN-0001.work.yaml --commit"
    ));
    let mission = github::yaml(&p.read(MISSION));
    assert_eq!(mission["interrogation"][0]["operator_answer"], " Because: \"é\"\n");
    assert_eq!(mission["interrogation_sha256"], clear["interrogation_sha256"]);
    p.verify("").passes_as("legislated");
}

#[test]
fn plain_intents_raise_nothing() {
    let p = risky();
    p.write(
        "TARGET_ARCHITECTURE.yaml",
        "schema_version: 0.3.0\nscan_roots: [src]\nlayers: [{id: view, globs: [src/ui/**]}]\n",
    );
    for arguments in [
        "'Tidy the UI'",
        "'Speed up the build' --skill-key api",
        "'ui and api' --skill-key ui --path src/ui/a.ts README.md",
    ] {
        assert_eq!(subjects(&p, arguments), [""; 0], "{arguments}");
    }
    assert_eq!(
        subjects(&p, "'ui and api'"),
        ["triage:Multiple skill matches: ui, api — escalate to Teacher"]
    );
    p.sh("gantry legislate 'ui and api' --skill-key ui --answers ~/answers.json");
    assert_eq!(subjects(&p, "'ui Passwords' --gate-command 'Echo OK' --path src/new.ts").len(), 3);
}

#[test]
fn a_bad_answer_is_refused_with_its_reason() {
    let p = risky();
    let id = p.answer_all("'ui contract'")[0]["finding_id"].clone();
    let cases = [
        ("operator_answer: ' tbd. ', adr_refs: [ADR-0045]", "is a placeholder"),
        ("operator_answer: …, adr_refs: [ADR-0045]", "is a placeholder"),
        ("operator_answer: It fits, adr_refs: [ADR-0999]", "no such ADR"),
        ("operator_answer: 'TODO: ask', adr_refs: [ADR-0045]", "is a placeholder"),
        ("operator_answer: See ADR-99., adr_refs: [ADR-0045]", "cites ADR-0099"),
        ("operator_answer: It fits", "must cite one of ADR-0001, ADR-0045"),
        ("operator_answer: It fits, kind: forbidden_zone", "the finding is adr_conflict"),
    ];
    for (fields, reason) in cases {
        p.write("../answers.yaml", &format!("- {{finding_id: {id}, {fields}}}"));
        for command in ["interrogate", "interrogate --json", "legislate"] {
            p.run(&format!("gantry {command} 'ui contract' --answers ~/answers.yaml")).exits(2).says(reason);
        }
    }
    p.run("gantry legislate ui --answers ~/answers.json").exits(2).says("no finding of this intent");
    p.sh("rm -r .gitagent/out-of-scope");
    assert_eq!(subjects(&p, "'ui password'").len(), 1);
    assert!(!p.read("../answers.json").contains("ADR"));
}

#[test]
#[ignore = "needs script"]
fn on_a_terminal_legislate_simply_asks() {
    let p = risky();
    p.needs("script");
    let typed = "printf 'TODO\\n\\nIt keeps to it\\nadr-0045\\n'";
    p.run(&format!(
        "{typed} | script -qec \"gantry legislate 'ui contract' --out MSN-0001.work.yaml\" /dev/null"
    ))
    .exits(0)
    .says("is a placeholder");
    assert!(p.read(MISSION).contains("operator_answer: It keeps to it\n  adr_refs:\n  - ADR-0045"));
}
