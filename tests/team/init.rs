//! `gantry init --team`, and the advice to run it.

use crate::support::*;

const SETTINGS: &str = "evidence: per_mission\nstale_evidence: warn\nstamp_rule: relaxed\n\
    foreign_stamps: refuse\nchanged_tests: approve\n";

#[test]
fn only_a_team_gets_the_settings_and_its_first_stamp_takes_them_along() {
    let plain = Project::governed();
    assert!(!plain.exists(CONFIG) && plain.exists(LOG));

    let p = Project::ungoverned("");
    p.sh("gantry init --yes --team --skill ui=src/ui --gate-command 'sh gate.sh'");
    assert_eq!(p.read(CONFIG), SETTINGS);
    assert!(!p.exists(LOG) && !p.exists(".gitattributes"));
    let p = p.start("");
    p.work();
    p.verify("").passes();
    assert_eq!(p.sh("gantry init --yes > /dev/null && git status --porcelain"), "");
}

#[test]
fn a_governed_repository_gains_what_is_missing_and_keeps_its_choices() {
    let own = "\u{feff}# Ours\r\nstamp_rule: strict\r\ngate_timeout: 90";
    let rules = ".gitagent/planner/RULES.md";
    let p = Project::governed().with_file(CONFIG, own).with_file(rules, "# Our rules\n");
    p.run("git switch -qc team && gantry init --team").exits(0).says("sets `stamp_rule` already");
    let added = SETTINGS.replace("stamp_rule: relaxed\n", "").replace('\n', "\r\n");
    assert_eq!(p.read(CONFIG), format!("{own}\r\n{added}"));
    assert!(p.read(rules).starts_with("# Our rules\n") && p.read(rules).contains("Mission: MSN-0001"));
    p.commit(PLANNER, "Work as a team");
    p.verify("").passes_as("legislated");
    assert_eq!(p.sh("gantry init --team > /dev/null && git status --porcelain"), "");
}

#[test]
fn a_json_config_stays_json_and_a_broken_one_stays_as_it_is() {
    let json = ".gitagent/config.json";
    let p = Project::governed().with_file(json, "{\"require_audit\": true}\n");
    p.sh("gantry init --team");
    let config: serde_json::Value = serde_json::from_str(&p.read(json)).unwrap();
    assert!(config["require_audit"] == true && config["evidence"] == "per_mission" && !p.exists(CONFIG));

    let broken = "commit_subject: chore\n";
    let p = Project::governed().with_file(CONFIG, broken);
    p.run("gantry init --team").exits(2).says("must hold `{text}` once");
    assert_eq!(p.read(CONFIG), broken);
}

#[test]
fn commit_subject_is_set_where_commitlint_is_in_use() {
    for (path, content, expected) in [
        (".commitlintrc.yml", "rules: {}", Some("chore")),
        ("package.json", r#"{"devDependencies": {"@commitlint/cli": "21"}}"#, Some("chore")),
        (".github/workflows/lint.yml", "uses: wagoid/commitlint-github-action@v6", Some("chore")),
        ("commitlint.config.js", "export default {extends: ['@commitlint/config-angular']}", Some("build")),
        ("README.md", "We do not use commitlint.", None),
    ] {
        let p = Project::governed().with_file(path, content);
        p.sh("gantry init --team");
        let subject = expected.map(|kind| format!("commit_subject: \"{kind}: {{text}}\"\n"));
        assert_eq!(p.read(CONFIG), format!("{SETTINGS}{}", subject.unwrap_or_default()), "{path}");
    }
}

#[test]
fn doctor_advises_it_where_the_remote_is_hosted() {
    let p = Project::governed();
    let advises = || p.run("gantry doctor").stdout.contains("gantry init --team");
    p.publish();
    assert!(!advises());
    // Only the config is read: nothing is fetched.
    for (url, is_hosted) in [
        ("file:///srv/project.git", false),
        ("https://git.example.invalid/a/b.git", true),
        ("git@git.example.invalid:a/b.git", true),
    ] {
        p.sh(&format!("git remote set-url origin {url}"));
        assert_eq!(advises(), is_hosted, "{url}");
    }
    p.sh("gantry init --team");
    assert!(!advises());
}

#[test]
#[ignore = "needs script"]
fn at_a_terminal_init_asks() {
    for (answer, is_team) in [("y", true), ("", false)] {
        let p = Project::ungoverned("");
        p.needs("script");
        let script = format!("printf 'y\\n\\n{answer}\\n' | script -qec 'gantry init' /dev/null");
        p.run(&script).exits(0).says("through pull requests?");
        assert_eq!(p.exists(CONFIG), is_team);
    }
}
