//! Which languages an entry of a list binds.

use super::rules::violations;
use crate::support::*;

const GO: &str = "package ui\nimport \"os\"\n";
const IN_GO: &str = "src/ui/a.go:2 banned os";
const IN_JS: &str = "src/ui/a.js:1 banned os";

fn import_os(p: &Project) {
    p.write("src/ui/a.go", GO);
    p.write("src/ui/a.js", "require('os');\n");
}

fn without_javascript_in_the_roots() -> Project {
    let p = Project::governed();
    p.sh("git rm -rq src/ui");
    p.with_file("src/ui/view.go", "package ui\n")
}

#[test]
fn an_entry_that_names_a_language_binds_that_one_alone() {
    for (entry, expected) in [("go:os", IN_GO), ("Go:os", IN_GO), ("js:os", IN_JS), ("js:node:os", IN_JS)] {
        let p = Project::with_contract(&format!("banned_imports: ['{entry}']"));
        import_os(&p);
        assert_eq!(violations(&p), [expected]);
    }
}

#[test]
fn a_plain_entry_binds_javascript_alone_where_the_roots_hold_it_and_the_report_says_so() {
    let p = Project::with_contract("banned_imports: [os]");
    import_os(&p);
    assert_eq!(violations(&p), [IN_JS]);
    p.sh("rm src/ui/a.js");
    p.run("gantry verify --pre-push").exits(0).says("entries that name no language bind only those (os)");
    // The base decides, so removing the last script changes nothing.
    p.sh("git rm -q src/ui/view.ts");
    assert_eq!(violations(&p), [""; 0]);
}

#[test]
fn elsewhere_a_plain_entry_binds_every_language_even_if_the_change_adds_javascript() {
    let p = without_javascript_in_the_roots().start_with_contract("ui", "banned_imports: [os]");
    import_os(&p);
    assert_eq!(violations(&p), [IN_GO, IN_JS]);
}

#[test]
fn an_allowlist_restricts_only_the_languages_that_its_entries_bind() {
    let p = Project::with_contract("{allowed_imports: [react], banned_imports: ['go:os']}");
    p.write("src/ui/a.go", "package ui\nimport (\"os\"; \"a.io/x\")\n");
    p.commit(AGENT, "[MSN-0001] Work");
    // Lifting a ban in Go must not start an allowlist for Go.
    p.follow_hints(&p.verify("--pre-push").fails("CONTRACT_IMPORT_BANNED").says("--allow-import go:os"));
    assert_eq!(violations(&p), [""; 0]);

    let p = Project::with_contract("allowed_imports: ['go:a.io/x']");
    p.write("src/ui/a.go", "package ui\nimport \"b.io/x\"\n");
    p.write("src/ui/a.js", "require('react');\n");
    assert_eq!(violations(&p), ["src/ui/a.go:2 unlisted b.io/x"]);
}

#[test]
fn a_language_that_is_nearly_right_is_named() {
    Project::with_contract("banned_imports: ['golang:os']")
        .verify("--pre-push")
        .warns("RULE_INEFFECTIVE")
        .says("`go:`");
}

#[test]
fn a_shebang_tells_the_language_of_a_program_with_any_name() {
    let p = Project::with_contract("banned_imports: ['python:os', 'js:os']");
    p.script("src/ui/deploy.prod", "#!/usr/bin/env node\nrequire('os');\n");
    p.script("src/ui/form.cgi", "#!/usr/bin/python3\nimport os\n");
    p.script("src/ui/run.sh", "#!/bin/sh\nimport os\n");
    assert_eq!(violations(&p), ["src/ui/deploy.prod:2 banned os", "src/ui/form.cgi:2 banned os"]);
}
