//! A rule that is written down either works, or is named by doctor, legislate and verify.

use crate::support::*;

const ZONES: &str = "[src/core/, src/ui/secret/]";

/// Commits the law as it is now, and expects each of `texts` from all three commands.
fn all_name(p: Project, texts: &[&str]) {
    p.commit(PLANNER, "Change the law");
    let doctor = p.run("gantry doctor");
    let legislate = p.run("git switch -qc work && gantry legislate work --skill-key ui --commit").exits(0);
    let verify = p.verify("").passes_as("legislated").warns("RULE_INEFFECTIVE").json.to_string();
    for text in texts {
        assert!(doctor.stdout.contains(text), "{text} in {doctor}");
        assert!(legislate.stderr.contains(text), "{text} in {legislate}");
        assert!(verify.contains(text), "{text} in {verify}");
    }
}

#[test]
fn braces_and_stars_work_in_every_list() {
    let p = Project::governed();
    p.replace(MANIFEST, "[src/ui/]", "['src/{ui,web}/']");
    p.replace(MANIFEST, ZONES, "['src/{core,ui/secret}/', src/ui/leg*]\n    banned_imports: [lodash*]");
    p.replace(MANIFEST, "[CODEOWNERS]", "['src/ui/{OWNERS,NOTICE}']");
    let contract = "tmvc_roots: ['src/{web,ui}']\nallowed_imports: ['{react,vue}', '@acme/ui-*']";
    let p = p.with_file("README.md", "").start_with_contract("ui", contract);
    p.write("src/web/a.ts", "import 'vue'; import '@acme/ui-kit/button';");
    p.work();
    assert!(p.verify("").passes().findings("warning").is_empty());
    for (file, content, code) in [
        ("secret/b.ts", "", "FORBIDDEN_ZONE"),
        ("legacy/b.ts", "", "FORBIDDEN_ZONE"),
        ("NOTICE", "", "LAW_TAMPERED"),
        ("b.ts", "import 'lodash-es'", "CONTRACT_IMPORT_BANNED"),
        ("b.ts", "import '@acme/db'", "CONTRACT_IMPORT_UNLISTED"),
    ] {
        p.write(&format!("src/ui/{file}"), content);
        p.verify("").fails(&format!("{code} TRACE_STALE"));
        p.sh("git clean -qfd");
    }
    p.write("../wide.yaml", "tmvc_roots: ['src/{ui,api}']");
    p.run("gantry legislate x --skill-key ui --contract-file ../wide.yaml")
        .exits(2)
        .says("outside the roots");
}

#[test]
fn a_workspace_glob_may_have_braces() {
    let p = Project::governed();
    p.write("src/core/package.json", r#"{"name": "core", "main": "db.ts"}"#);
    let p = p.with_file("package.json", r#"{"workspaces": ["src/{core,api}"]}"#);
    let p = p.start_with_contract("ui", "banned_imports: [ky]");
    p.write("src/ui/a.ts", "import 'core';");
    p.record();
    p.verify("").fails("CONTRACT_SCOPE_ESCAPE");
}

#[test]
fn an_entry_that_cannot_match_is_named() {
    let p = Project::governed();
    p.replace(MANIFEST, ZONES, "['src/db/, src/core/', core/]\n    banned_imports: [lodash@4]");
    p.replace(MANIFEST, "[src/api/]", "[src/API/]");
    p.write(CONFIG, "exempt: [{authors: ['renovate[bot]']}]\ntrusted_branches: [origin/next]\n");
    p.append(ALLOWLIST, "*@acme.example\n");
    let texts = [
        "src/db/, src/core/",
        "there is `src/core`",
        "lodash@4",
        "src/API/",
        "renovate",
        "origin/next",
        "*@acme",
    ];
    // A report shows only the first few warnings of one kind as text.
    all_name(p, &texts[..5]);
    let p = Project::governed().with_file(CONFIG, "trusted_branches: [origin/next]\n");
    p.append(ALLOWLIST, "*@acme.example\n");
    all_name(p, &texts[5..]);
}

#[test]
fn a_zone_that_is_nearly_an_existing_folder_is_named() {
    let p = Project::governed();
    let near = [
        "src/croe/",
        "src/cores",
        "src/{ui,cor}/",
        "src/{core}/",
        "src/cor[e]/",
        "src/core/:",
        "src.core",
        "@/core",
        "core/*.ts",
        "shop/src/core",
        "src/core docs",
    ];
    let meant = ["/src/croe/", "src/ux/", "src/core2/", "SRC/Core/", "secrets/*.pem", ".env"];
    p.replace(MANIFEST, ZONES, &format!("{:?}", [&near[..], &meant].concat()));
    let doctor = p.run("gantry doctor");
    let named: Vec<&str> = (doctor.stdout.lines().filter(|line| line.contains("there is `src/core`")))
        .filter_map(|line| line.split('`').nth(1))
        .collect();
    assert_eq!(named, near, "{doctor}");
    assert_eq!(doctor.stdout.matches("forbidden_zones").count(), near.len(), "{doctor}");
}

#[test]
fn a_zone_that_is_the_bare_name_of_something_further_down_is_named() {
    let p = Project::governed();
    p.write("src/api/auth/keys.ts", "");
    p.replace(MANIFEST, ZONES, "[keys.ts, auth/]");
    all_name(p, &["there is `src/api/auth/keys.ts`", "there is `src/api/auth`"]);

    let p = Project::governed().with_file("src/ui/auth/keys.ts", "");
    let p = p.start_with_contract("ui", "forbidden_zones: [keys.ts, src/croe/, /auth/, absent.ts]");
    let legislate = p.run("gantry legislate --reseal MSN-0001 --commit").exits(0);
    assert_eq!(legislate.stderr.matches("matches nothing").count(), 2, "{legislate}");
    p.work();
    p.verify("").passes().warns("RULE_INEFFECTIVE").says("`src/ui/auth/keys.ts`").says("`src/core`");
}

#[test]
fn a_law_file_where_nothing_reads_it_is_named() {
    let p = Project::governed();
    p.write(".gitagent/foreman/config.yaml", "require_audit: true\n");
    p.write(".gitagent/foreman/policy.pointer.yaml", "source: {url: ../policy}\n");
    all_name(p, &["mean .gitagent/config.yaml", "mean .gitagent/foreman/POLICY.pointer.yaml"]);
}

#[test]
fn an_odd_entry_in_a_contract_is_named_and_stops_nothing() {
    let p = Project::with_contract("forbidden_zones: ['*.pem']");
    p.run("gantry legislate --reseal MSN-0001 --commit").exits(0).says("covers only the top folder");
    p.work();
    p.verify("").passes().warns("RULE_INEFFECTIVE").says("*.pem");
}

#[test]
fn a_misspelt_key_is_named_with_the_key_that_is_near() {
    let p = Project::governed();
    p.replace(MANIFEST, "any_gate: true", "banned-imports: [ky]\n    x-team: web");
    p.write(CONFIG, "requireAudit: true\nledger: {signatur: require}\n");
    p.write(".gitagent/foreman/POLICY.pointer.yaml", "source: {uri: ../policy}\n");
    p.write("TARGET_ARCHITECTURE.yaml", "layers: [{id: ui, glob: [src/ui/]}]\n");
    let hints =
        ["banned_imports", "require_audit", "signature", "url", "globs"].map(|key| format!("mean `{key}`"));
    all_name(p.clone(), &hints.each_ref().map(String::as_str));
    assert_eq!(p.verify("").findings("warning").len(), hints.len());

    p.append(MISSION, "gate_sucess_substring: ok\n");
    p.verify("").cannot_judge("MISSION_SCHEMA_INVALID").says("mean `gate_success_substring`");
    p.replace(MANIFEST, "forbidden_zones", "forbiden_zones");
    p.run("gantry doctor").exits(1).says("skills.ui.forbiden_zones");
}

#[test]
fn mistakes_in_the_org_policy_are_named() {
    let p = Project::governed();
    let source = p.at("../policy");
    let rules = "banned_imports: [{specifier: 'a, b', scope: all, specifiers: [c]}]";
    source.write(
        "ORG-POLICY.yaml",
        &format!("schema_version: 1.0.0\norg_id: a\npolicy_id: b\nversion: 1\n{rules}"),
    );
    source.sh("git init -q && git add -A && git commit -qm Policy");
    p.sh("gantry policy pull --url ~/policy");
    all_name(p, &["`a, b` in banned_imports", "banned_imports.specifiers"]);
}

#[test]
fn a_skill_with_no_roots_is_proposed_for_like_one_with_the_top_folder() {
    let [empty, top] = ["[]", "[.]"].map(|roots| {
        let p = Project::governed();
        p.replace(MANIFEST, "tmvc_roots: []", &format!("tmvc_roots: {roots}"));
        p.append(MANIFEST, "path_risks: {infra/: Tier-3}\n");
        ["Tidy up", "Add tools/new.ts"]
            .map(|intent| p.sh(&format!("gantry contract propose '{intent}' --json")))
    });
    assert_eq!(empty, top);
    assert!(empty[1].contains("tools/new.ts"), "{}", empty[1]);
}
