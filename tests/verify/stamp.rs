use crate::support::*;

const KEYS: &str = ".gitagent/foreman/PLANNER.signing.pub";

fn drafted() -> Project {
    let p = Project::governed();
    p.sh("git switch -qc work && gantry legislate work --skill-key ui");
    p
}

#[test]
fn the_three_ways_to_lack_a_stamp() {
    let p = drafted();
    let verdict = p.verify("--pre-push").fails("NO_MSN_COMMITS");
    assert_eq!(verdict.json["error_code"], "GXT_MISSION_UNSTAMPED");
    p.commit(PLANNER, "Add [MSN-0001]");
    p.verify("--pre-push --mission MSN-0001").fails("NO_MSN_COMMITS");
    p.commit(AGENT, "[MSN-0001] Mine");
    p.verify("--pre-push").fails("NO_PLANNER_MSN_COMMIT");
    p.commit(PLANNER, "[MSN-0001] Empty");
    p.verify("--pre-push").fails("MISSION_FILE_NOT_MODIFIED_BY_PLANNER");
}

#[test]
fn a_later_planner_commit_breaks_the_stamp_and_one_command_mends_it() {
    let p = Project::finished();
    for _ in 0..2 {
        p.commit(PLANNER, "[MSN-0001] Remark");
        p.verify("").fails("MISSION_FILE_NOT_MODIFIED_BY_PLANNER");
        p.sh("gantry legislate --reseal MSN-0001 --commit");
        assert_eq!(p.verify("").passes().json["stamp"]["commit"], p.sh("git rev-parse HEAD"));
    }
}

#[test]
fn the_scan_depth_counts_commits_as_git_log_does() {
    let p = Project::finished();
    p.commit(AGENT, "Third");
    p.verify("--scan-depth 3").passes();
    p.verify("--scan-depth 2").fails("NO_PLANNER_MSN_COMMIT").says("--scan-depth");
    Verdict::new(p.run("GANTRY_MSN_SCAN_DEPTH=1 gantry verify --json")).fails("NO_MSN_COMMITS");
    Verdict::new(p.run("GANTRY_MSN_SCAN_DEPTH=1 gantry verify --json --scan-depth 9")).passes();
    Verdict::new(p.run("GANTRY_MSN_SCAN_DEPTH=many gantry verify --json")).cannot_judge("INVALID_ARGUMENT");
}

#[test]
fn the_relaxed_rule_takes_an_earlier_stamp_or_the_base() {
    let p = Project::governed().with_file(CONFIG, "stamp_rule: relaxed\n").start("");
    p.sh("git switch -q main && git merge -q --squash work");
    p.commit(AGENT, "Squashed hand-off");
    p.sh("git switch -qc next");
    p.work();
    p.commit(PLANNER, "[MSN-0001] Remark");
    p.verify("").passes();
    p.replace(MISSION, "sh gate.sh", "'true'");
    p.verify("").fails("MISSION_TAMPERED");
}

#[test]
fn lists_on_this_machine_count_only_when_the_base_tracks_none() {
    let p = drafted();
    p.sh(&format!("git add -A && GIT_COMMITTER_EMAIL=agent@example.com git commit -q --author '{AGENT}' -m '[MSN-0001] Stamp'"));
    let ways = [
        "export GANTRY_PLANNER_EMAILS=x@example.com,Agent@Example.com",
        "git config gantry.plannerEmails agent@example.com",
        "echo agent@example.com > .gitagent/foreman/PLANNER.allowlist.local",
    ];
    let verify_after = |way: &str| {
        let undo = "git config --unset gantry.plannerEmails; rm -f .gitagent/foreman/*.local";
        Verdict::new(p.run(&format!("{undo}; {way} && gantry verify --json --pre-push --mission MSN-0001")))
    };
    for way in ways {
        verify_after(way).fails("NO_PLANNER_MSN_COMMIT");
    }
    p.on_main(|p| drop(p.sh(&format!("rm {ALLOWLIST}"))));
    for way in ways {
        verify_after(way).passes_as("pre_push_stub").says("tracks no Planner allowlist");
    }
    verify_after("git config user.email agent@example.com").fails("NO_PLANNER_MSN_COMMIT");
}

#[test]
fn the_mailmap_of_the_base_names_a_planner() {
    let p = Project::governed().with_file(".mailmap", "<planner@example.com> <home@example.com>\n");
    p.sh("git config user.email Home@Example.com");
    let p = p.start("");
    p.work();
    assert_eq!(p.verify("").passes().json["stamp"]["author"], "planner@example.com");
}

fn sign_with_ssh(p: &Project, name: &str) -> String {
    p.sh(&format!(
        "ssh-keygen -q -t ed25519 -N '' -f ~/{name} && git config gpg.format ssh && \
         git config user.signingKey ~/{name} && cat ~/{name}.pub"
    ))
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_required_ssh_signature_must_come_from_the_keys_of_the_base() {
    for principal in ["", "planner@example.com namespaces=\"git\" "] {
        let p = Project::governed();
        p.needs("ssh-keygen");
        let key = sign_with_ssh(&p, "planner");
        let p = p
            .with_file(KEYS, &format!("{principal}{key}\r\n"))
            .with_file(CONFIG, "planner_signature: require\n")
            .start("");
        p.work();
        assert_eq!(p.verify("").passes().json["stamp"]["signed"], true);

        let other = sign_with_ssh(&p, "other");
        p.write("../signers", &format!("planner@example.com {other}\n"));
        p.sh(
            "git config gpg.ssh.allowedSignersFile ~/signers && gantry legislate --reseal MSN-0001 --commit",
        );
        p.verify("").fails("PLANNER_STAMP_UNSIGNED");
        p.write(KEYS, &other);
        p.sh("git commit -qaS -m 'Add my key'");
        p.verify("").fails("PLANNER_STAMP_UNSIGNED LAW_TAMPERED");
    }
}

#[test]
fn the_branch_cannot_drop_the_signature_rule() {
    let p = Project::governed().with_file(CONFIG, "planner_signature: Require\n");
    p.sh("git switch -qc work");
    p.write(CONFIG, "planner_signature: off\n");
    p.commit(PLANNER, "Relax");
    p.sh("gantry legislate work --skill-key ui --commit");
    p.verify("--pre-push").fails("PLANNER_STAMP_UNSIGNED LAW_TAMPERED");
}

#[test]
fn a_wanted_signature_only_warns() {
    let p = Project::governed().with_file(CONFIG, "planner_signature: warn\n").start("");
    p.work();
    p.verify("").passes().warns("PLANNER_STAMP_UNSIGNED").says("email address alone");
}

#[test]
#[ignore = "needs gpg"]
fn a_gpg_signature_is_checked_against_the_keys_of_the_base_and_not_of_the_user() {
    let p = Project::governed();
    p.needs("gpg");
    for name in ["planner", "other"] {
        p.sh(&format!(
            "gpg -q --batch --passphrase '' --quick-gen-key {name}@example.com ed25519 sign never"
        ));
    }
    let key = p.sh("gpg --armor --export planner@example.com");
    let p = p
        .with_file(".gitagent/foreman/PLANNER.signing.asc", &key)
        .with_file(CONFIG, "planner_signature: require\n");
    p.sh("git config user.signingKey planner@example.com");
    let p = p.start("");
    p.work();
    let good = p.verify("");
    p.sh("git config user.signingKey other@example.com && gantry legislate --reseal MSN-0001 --commit");
    let bad = p.verify("");
    p.sh("gpgconf --kill all");
    assert_eq!(good.passes().json["stamp"]["signed"], true);
    bad.fails("PLANNER_STAMP_UNSIGNED");
}

#[test]
fn only_the_relaxed_rule_lets_the_base_stand_in_for_a_stamp() {
    let p = Project::governed();
    p.sh("gantry legislate work --skill-key ui --commit && git switch -qc work");
    p.work();
    p.commit(PLANNER, "[MSN-0001] Remark");
    p.verify("").fails("MISSION_FILE_NOT_MODIFIED_BY_PLANNER");

    let p = Project::governed().with_file(CONFIG, "stamp_rule: relaxed\n");
    p.sh("git switch -qc work && gantry legislate work --skill-key ui");
    p.commit(AGENT, "[MSN-0001] Mine");
    p.verify("--pre-push").fails("NO_PLANNER_MSN_COMMIT");
}
