//! The org policy, and missions that depend on other repositories.

use sha2::{Digest, Sha256};

use crate::support::*;

const POLICY: &str = "schema_version: 1.0.0\norg_id: acme\npolicy_id: base\nversion: 1.0\n";
const POINTER: &str = ".gitagent/foreman/POLICY.pointer.yaml";

fn publish_policy(p: &Project, rules: &str) {
    let source = p.at("../policy");
    source.write("ORG-POLICY.yaml", &format!("{POLICY}{rules}"));
    source.sh("git init -q && git add -A && git commit -qm Policy");
}

fn under_policy(rules: &str) -> Project {
    let p = Project::governed();
    publish_policy(&p, rules);
    p.sh("gantry policy pull --url ~/policy");
    p.commit(PLANNER, "Pin the policy");
    p.start("")
}

#[test]
fn policy_zones_bans_and_gates_join_those_of_the_mission() {
    let p = under_policy(
        "banned_imports: [{specifier: ky, scope: all}]\nmandatory_gates: [{id: ../lint, command: '! grep -r LINT src'}]\n\
        manifest_constraints: {forbidden_zones_add: [src/ui/vault/], perimeter_protected_add: [src/ui/OWNERS]}\n",
    );
    p.work();
    p.sh("mv ~/policy ~/unreachable");
    p.verify("").passes().check("policy", "passed");
    for (file, content, code) in [
        ("vault/a.ts", "", "FORBIDDEN_ZONE"),
        ("a.ts", "import 'ky'", "CONTRACT_IMPORT_BANNED"),
        ("b.ts", "// LINT", "GATE_FAILED"),
        ("OWNERS", "", "LAW_TAMPERED"),
    ] {
        p.write(&format!("src/ui/{file}"), content);
        p.verify("").fails(&format!("{code} TRACE_STALE"));
        p.sh("git clean -qfd");
    }
    p.sh("git switch -q main && echo 'import \"ky\"' > tool.js");
    p.verify("").fails("CONTRACT_IMPORT_BANNED");
    p.sh("rm tool.js && git switch -q work");
    p.sh(&format!("git rm -q {POINTER} && echo 'import \"ky\"' > src/ui/a.ts"));
    p.verify("").fails("LAW_TAMPERED CONTRACT_IMPORT_BANNED TRACE_STALE");
}

#[test]
fn a_missing_or_altered_policy_fails_closed_and_a_pull_keeps_to_the_pin() {
    let p = under_policy("");
    p.work();
    publish_policy(&p, "config_floor: {planner_signature: warn}\n");
    p.sh("for f in .gitagent/history/policy/*/*; do echo '#' >> $f; done");
    p.verify("").fails("POLICY_DRIFT");
    p.sh("rm -r .gitagent/history");
    p.verify("").fails("POLICY_UNPINNED").in_files(&[POINTER]);
    for command in ["contract check", "runtime env", "legislate ui"] {
        p.run(&format!("gantry {command}")).exits(2).says("gantry policy pull");
    }
    p.verify("--fetch").passes();
    p.sh("rm -r .gitagent/history && gantry policy pull && git diff --exit-code && git worktree add -q --detach ../linked");
    p.at("../linked").verify("").passes();

    p.on_main(|p| drop(p.sh("gantry policy pull --update")));
    p.verify("").fails("POLICY_FLOOR_VIOLATION").says("planner_signature: warn");
    p.on_main(|p| p.write(CONFIG, "planner_signature: warn\n"));
    p.verify("").passes();
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_policy_with_signers_is_pinned_only_with_their_signature() {
    let p = Project::governed();
    p.needs("ssh-keygen");
    publish_policy(&p, "signers: [{principal: security@acme.example, kind: ssh}]\n");
    p.run("gantry policy pull --url ../policy").exits(2).says("GXT_POLICY_SIGNATURE_INVALID");
    assert!(!p.exists(POINTER));
    trust_a_key(&p, "security@acme.example");
    p.sh("git -C ../policy commit -q --amend --no-edit -S && gantry policy pull --url ../policy");
}

fn trust_a_key(p: &Project, principal: &str) {
    p.sh(&format!(
        "ssh-keygen -q -t ed25519 -N '' -f ~/key && echo {principal} $(cat ~/key.pub) > ~/signers"
    ));
    p.sh("git config --global gpg.format ssh && git config --global user.signingKey ~/key && git config --global gpg.ssh.allowedSignersFile ~/signers");
}

/// A library with finished work and a bare remote, and an app whose mission depends on that work.
fn library_and_app(conditions: &str) -> (Project, Project) {
    let library = Project::finished();
    library.publish();
    let app = Project::stamped();
    app.append(
        MISSION,
        &format!(
            "depends_on:\n- repo: {}/remote.git\n  msn_id: MSN-0001\n  require: {{{conditions}}}\n",
            library.home().display()
        ),
    );
    app.sh("gantry legislate --reseal MSN-0001 --commit");
    (library, app)
}

const PUBLISH: &str = "git push -qf origin refs/gxt/ledger";

/// Rewrites the newest entry with a `sed` script.
fn forge(library: &Project, script: &str) {
    let blob =
        format!("$(git show refs/gxt/ledger:entry.json | sed '{script}' | git hash-object -w --stdin)");
    let tree = format!("$(printf '100644 blob %s\\tentry.json' {blob} | git mktree)");
    library.sh(&format!("git update-ref refs/gxt/ledger $(git commit-tree -m x {tree}) && {PUBLISH}"));
}

#[test]
fn a_dependency_needs_a_passing_receipt_in_an_unbroken_ledger() {
    let (library, app) = library_and_app("max_age_days: 30");
    app.verify("--mission MSN-0001 --pre-push").passes_as("pre_push_stub").warns("DEPENDENCY_UNFETCHED");
    app.work();
    app.verify("").fails("DEPENDENCY_UNFETCHED");
    app.run("gantry deps fetch").exits(1).says("gantry verify --record");

    library.sh("GANTRY_ROLE=executor gantry verify --record");
    library.run("git rev-parse --verify refs/gxt/ledger").exits(128);
    library.sh(&format!("gantry verify --record && gantry verify --record && {PUBLISH}"));
    app.run("gantry deps fetch && gantry deps check").exits(0).says("verified MSN-0001");
    app.verify("").passes().check("dependencies", "passed");

    forge(&library, "");
    app.verify("--fetch").fails("DEPENDENCY_UNSATISFIED").says("chain is broken");
    let after = |script: &str| {
        library.sh("git update-ref -d refs/gxt/ledger && gantry verify --record");
        forge(&library, script);
        app.verify("--fetch")
    };
    after("s/MSN-0001/MSN-0002/").fails("DEPENDENCY_UNSATISFIED").says("no receipt");
    after("s/passed/failed/").fails("DEPENDENCY_UNSATISFIED").says("chain is broken");
    let digest = hex::encode(Sha256::digest(r#"{"verify_status":"failed"}"#));
    after(&format!(r#"/run_record/d; s/"passed",/"failed"/; s/\(payload_sha256": "\)[^"]*/\1{digest}/"#))
        .fails("DEPENDENCY_UNSATISFIED")
        .says("not a pass");
    let aged = |hours| {
        let issued = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(hours);
        after(&format!(r#"s/\(issued_at": "\)[^"]*/\1{issued}/"#))
    };
    aged(30 * 24 - 1).passes();
    aged(30 * 24 + 1).fails("DEPENDENCY_STALE");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_signed_receipt_needs_a_trusted_key() {
    let (library, app) = library_and_app("signed: true");
    app.needs("ssh-keygen");
    app.work();
    trust_a_key(&library, "ci@acme.example");
    library.on_main(|p| p.write(CONFIG, "ledger: {signature: require}\n"));
    library.sh(&format!("git push -q origin main && gantry verify --record && {PUBLISH}"));
    app.verify("--fetch").fails("DEPENDENCY_UNSIGNED");
    app.sh(&format!("git config gpg.ssh.allowedSignersFile {}/signers", library.home().display()));
    app.verify("").passes();
}

#[test]
fn a_server_says_how_to_get_a_new_policy_and_leaves_dependencies_to_ci() {
    let (_library, p) = library_and_app("");
    p.publish();
    let server = p.at("../remote.git");
    server.sh("gantry hook install");
    p.work();
    p.run("git push origin work").exits(0).says("leaves them to CI");
    publish_policy(&p, "");
    p.on_main(|p| drop(p.sh("gantry policy pull --url ~/policy")));
    let refusal = p.run("git push origin main").exits(1).stderr;
    server.sh(refusal.split('`').nth(1).unwrap());
    p.sh("git push -q origin main");
}

#[test]
fn policy_gates_keep_their_conditions_and_wait_as_the_mission_gate_does() {
    let p = under_policy(
        "mandatory_gates: [{id: a, command: 'touch ~/ran; cat ~/says', success_substring: fine}]\n",
    );
    p.verify("--pre-push --mission MSN-0001").passes_as("pre_push_stub");
    p.work();
    p.verify("--no-gate").passes_as("static");
    p.sh("git switch -qc idle main");
    p.verify("").passes_as("no_mission");
    p.write("CODEOWNERS", "");
    p.verify("").fails("LAW_TAMPERED");
    assert!(!p.exists("../ran"));
    p.sh("rm CODEOWNERS && git switch -q work && echo poor > ~/says");
    p.verify("").fails("GATE_FAILED").says("the org policy's gate `a`");
    p.sh("echo fine > ~/says");
    p.verify("").passes();
}

#[test]
fn nothing_is_fetched_from_where_an_unapproved_mission_says() {
    let (library, app) = library_and_app("");
    library.sh(&format!("gantry verify --record && {PUBLISH}"));
    app.sh("git reset -q --soft main");
    app.commit(AGENT, "[MSN-0001] Mine");
    app.verify("--fetch --pre-push").fails("NO_PLANNER_MSN_COMMIT");
    assert_eq!(app.sh("git for-each-ref refs/gxt"), "");
}

#[test]
fn dropping_a_dependency_loosens_a_mission() {
    let (_library, app) = library_and_app("");
    assert!(app.verify("").passes_as("legislated").findings("warning").is_empty());
    app.sh(&format!("git checkout -q HEAD~ -- {MISSION} && gantry legislate --reseal MSN-0001 --commit"));
    app.verify("").passes_as("legislated").warns("LAW_AMENDED");
}

#[test]
fn policy_zones_hold_whatever_the_config_exempts() {
    let p = under_policy("manifest_constraints: {forbidden_zones_add: [docs/]}\n");
    p.sh("git switch -q main");
    for config in ["require_mission: none", "exempt: [{paths: [docs/]}]"] {
        p.write(CONFIG, config);
        p.commit(PLANNER, "Ask for less");
        p.write("docs/a.md", "");
        p.verify("--base HEAD").fails("FORBIDDEN_ZONE").says("the org policy");
        p.sh("rm -r docs");
    }
}
