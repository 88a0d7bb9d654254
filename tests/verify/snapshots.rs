//! Each report in full, for each kind of verdict. After an intended change, run
//! `INSTA_UPDATE=always cargo test snapshots`, and read the diff of `snapshots/`.

use crate::support::*;

/// What differs from run to run, and what stands in for it.
const FILTERS: [(&str, &str); 9] = [
    (r"\b[0-9a-f]{64}\b", "[digest]"),
    (r"\b[0-9a-f]{40}\b", "[commit]"),
    (r"\bev-[0-9a-f]{12}\b", "[entry]"),
    (r"\b[0-9a-f]{10}\b", "[commit]"),
    (r"\d{4}-\d\d-\d\dT[\d:.]+Z", "[time]"),
    (r#"(_ms": )\d+"#, "${1}0"),
    (r#"("name": "gantry",\s+"version": )"[^"]+""#, r#"$1"[version]""#),
    // SARIF lists every finding code, and the reference of codes already holds that list.
    (r#"(?s)"rules": \[.*?\n {10}\]"#, r#""rules": "[every code]""#),
    (r"(?m) +$", ""),
];

fn assert_reports(verdict: &str, p: &Project, flags: &str, exit: i32) {
    let mut settings = insta::Settings::clone_current();
    settings.set_filters(FILTERS.to_vec());
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| {
        for format in ["text", "json", "sarif", "junit", "github", "gitlab", "markdown"] {
            let ran = p.run(&format!("gantry verify --format {format} {flags}")).exits(exit);
            let mut shown = ran.stdout;
            if !ran.stderr.is_empty() {
                shown += &format!("[standard error]\n{}", ran.stderr);
            }
            insta::assert_snapshot!(format!("{verdict}-{format}"), shown);
        }
    });
}

#[test]
fn a_pass() {
    assert_reports("passed", &Project::finished(), "", 0);
}

#[test]
fn a_failure_with_several_findings() {
    let p = Project::with_contract("banned_imports: [ky]");
    p.write("src/ui/client.ts", "// A client.\nimport ky from 'ky';\n");
    p.append("src/core/db.ts", "// BROKEN\n");
    p.commit(AGENT, "[MSN-0001] Work");
    assert_reports("failed", &p, "", 1);
}

#[test]
fn a_run_that_could_not_judge() {
    assert_reports("not-judged", &Project::stamped(), "--base nowhere", 2);
}
