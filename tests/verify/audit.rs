//! Tiers 2 and 3, and the doctor.

use crate::support::*;

fn finished(skill: &str, config: &str) -> Project {
    let p = Project::governed().with_file(CONFIG, config).start(&format!("--skill-key {skill}"));
    p.append("src/api/server.ts", "export const more = 1;\n");
    p.record();
    p
}

#[test]
fn an_audit_approves_exactly_what_was_shown() {
    let p = finished("api", "require_audit: true\n");
    let stamp = p.verify("").fails("AUDIT_REQUIRED").json["stamp"].clone();
    p.verify("--pre-push").passes();
    p.run("echo n | gantry audit")
        .exits(1)
        .says("+export const more")
        .says("| tests passed")
        .says("Nothing was approved");
    p.run("GANTRY_ROLE=executor gantry audit --yes").exits(2);
    p.run("GIT_AUTHOR_EMAIL=agent@example.com gantry audit --yes").exits(2).says("only a Planner");
    p.sh("echo y | gantry audit");
    let json = p.verify("").passes().json;
    assert_eq!((&json["stamp"], &json["human_audit_required"]), (&stamp, &false.into()));

    p.on_main(|p| p.write("src/api/other.ts", ""));
    p.sh("git rebase -q main");
    p.verify("").passes();
    p.append(LOG, "An afterthought\n");
    p.verify("").fails("AUDIT_REQUIRED");
    p.sh(&format!("git checkout -q . && git commit -q --amend --allow-empty --no-edit --author '{AGENT}'"));
    p.verify("").fails("AUDIT_REQUIRED");
    p.sh("gantry audit --yes && echo >> src/api/server.ts");
    p.verify("").fails("AUDIT_REQUIRED TRACE_STALE");
    p.run("gantry audit --yes").exits(2).says("only committed work");
    p.sh("git commit -qam More && gantry audit --yes");
    p.verify("--head HEAD").passes();
}

#[test]
fn an_audit_does_not_cover_a_merge_that_throws_away_what_the_base_has_gained() {
    let p = finished("api", "require_audit: true\n");
    p.sh("gantry audit --yes");
    p.on_main(|p| p.write("src/api/guard.ts", ""));
    p.sh("git merge -q --no-edit -s ours main");
    p.verify("").fails("AUDIT_REQUIRED");
    p.sh("gantry audit --yes");
    p.verify("").passes();
}

#[test]
fn an_audit_is_only_asked_for_above_tier_1_and_only_required_by_the_config() {
    assert_eq!(finished("api", "{}").verify("").passes().json["human_audit_required"], true);
    let p = Project::governed().with_file(CONFIG, "require_audit: true\n").start("");
    p.work();
    assert_eq!(p.verify("").passes().json["human_audit_required"], false);
}

#[test]
fn two_providers_stand_in_for_a_tier_3_audit() {
    let config = |second: &str| {
        format!(
            "require_audit: true\nverifiers:\n- {{provider: one, command: 'git diff $GANTRY_MERGE_BASE | grep more'}}\n- {second}\n"
        )
    };
    let agreeing = config("{provider: two, command: 'test -f $GANTRY_MISSION_FILE'}");
    assert_eq!(
        finished("free", &agreeing).verify("").passes().json["audited_by"],
        "the verifiers of one, two"
    );
    finished("api", &agreeing).verify("").fails("AUDIT_REQUIRED");
    finished("free", &config("{provider: ONE, command: 'true'}")).verify("").fails("AUDIT_REQUIRED");
    finished("free", &config("{provider: two, command: 'exit 1'}"))
        .verify("")
        .fails("AUDIT_REQUIRED")
        .says("the verifier of two exited with 1");
}

#[test]
fn each_cure_from_the_doctor_clears_its_line() {
    let p = Project::ungoverned("");
    let unwell = |exit| {
        let json = p.run("gantry doctor --json").exits(exit).json();
        let lines = json["checks"].as_array().unwrap().iter().filter(|line| line["status"] != "ok");
        lines
            .map(|line| line["name"].as_str().filter(|_| line["cure"].is_string()).unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    p.run("gantry doctor").exits(1).says("gantry init");
    p.sh("gantry init --yes --ci github");
    assert_eq!(unwell(1), "law base signing hooks");
    p.write(CONFIG, "planner_signature: require\n");
    p.commit(PLANNER, "Adopt Gantry");
    p.publish();
    p.sh("gantry hook install");
    assert_eq!(unwell(1), "signing");
    p.write(".gitagent/foreman/PLANNER.signing.pub", "ssh-ed25519 AAAAC3Nz\n");
    p.sh("git add -A && git commit -qm Key && git config user.signingKey key");
    assert_eq!(unwell(0), "");
}

#[test]
fn verifiers_run_only_with_the_gate_and_one_provider_never_stands_in() {
    let config = |providers: &[&str]| {
        let verifiers =
            providers.iter().map(|name| format!("- {{provider: {name}, command: 'touch ~/asked'}}\n"));
        format!("require_audit: true\nverifiers:\n{}", verifiers.collect::<String>())
    };
    finished("free", &config(&["one"])).verify("--no-gate").fails("AUDIT_REQUIRED");
    let p = finished("free", &config(&["one", "two"]));
    p.verify("--no-gate").passes_as("static").check("audit", "skipped");
    p.append("src/core/db.ts", "// stray\n");
    p.verify("").fails("FORBIDDEN_ZONE TRACE_STALE AUDIT_REQUIRED");
    assert!(!p.exists("../asked"));
}
