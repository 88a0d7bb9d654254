//! Bumping the actions in the workflows that `gantry init` writes.

use regex::Regex;

use crate::support::*;

const WORKFLOW: &str = ".github/workflows/gantry.yml";
const BOT: &str = "dependabot[bot] <49699333+dependabot[bot]@users.noreply.github.com>";

/// On a new branch. `github.com/actions/checkout` is a repository in HOME.
fn with_workflows() -> Project {
    let p = Project::governed();
    p.sh(
        "gantry init --team --ci github --ci-runs && git add -A && git commit -qm CI && git switch -qc bump",
    );
    p.sh("git config --global url.$HOME/hub/.insteadOf https://github.com/");
    p.sh("git init -q ~/hub/actions/checkout && cd ~/hub/actions/checkout
        for name in v1.0.0 v99.0.0; do git commit -q --allow-empty -m $name && git tag -am $name $name; done
        git update-ref refs/pull/1/head $(git commit-tree -m Fork HEAD^{tree})");
    p
}

/// Pins `actions/checkout` to the commit of `revision` in both workflows, and calls that version 99.
fn bump(p: &Project, revision: &str) {
    let commit = p.sh(&format!("git -C ~/hub/actions/checkout rev-parse {revision}^{{commit}}"));
    let pin = Regex::new("actions/checkout@.*").unwrap();
    for path in [WORKFLOW, ".github/workflows/gantry-run.yml"] {
        p.write(path, &pin.replace_all(&p.read(path), format!("actions/checkout@{commit} # v99.0.0")));
    }
}

#[test]
fn a_bump_passes_whoever_made_it_and_can_be_pushed() {
    let p = with_workflows();
    p.publish();
    bump(&p, "v99.0.0");
    p.commit(AGENT, "Bump actions/checkout");
    p.verify("").passes_as("no_mission").says("nothing has confirmed");
    p.verify("--fetch").passes_as("no_mission").says("which actions/checkout has published");
    p.sh("mv ~/hub ~/unreachable");
    p.verify("--fetch").passes_as("no_mission").says("nothing has confirmed");
    p.sh("gantry hook install && git switch -q main && git merge -q --no-ff --no-edit bump && git push -q origin main");
}

#[test]
fn a_commit_that_is_no_newer_release_fails_in_ci_even_under_the_name_of_the_bot() {
    let p = with_workflows();
    for revision in ["refs/pull/1/head", "v1.0.0"] {
        bump(&p, revision);
        p.commit(BOT, "Bump actions/checkout");
        p.verify("--fetch").fails("LAW_TAMPERED").says("no newer release");
    }
}

#[test]
fn nothing_else_passes_with_a_bump() {
    let p = with_workflows();
    let start = p.sh("git rev-parse HEAD");
    for edit in [
        format!("echo '        continue-on-error: true' >> {WORKFLOW}"),
        format!("sed -i.old 's,actions/checkout,evil/checkout,' {WORKFLOW} && rm {WORKFLOW}.old"),
        format!("sed -i.old 's,v0.1.0,v0.2.0,' {WORKFLOW} && rm {WORKFLOW}.old"),
        format!("chmod +x {WORKFLOW}"),
    ] {
        p.sh(&format!("git reset -q --hard {start}"));
        bump(&p, "v99.0.0");
        p.sh(&edit);
        p.commit(BOT, "Bump actions/checkout");
        p.verify("").fails("LAW_TAMPERED");
    }
}

#[test]
fn work_under_a_mission_may_not_bump() {
    let p = with_workflows().start("");
    bump(&p, "v99.0.0");
    p.verify("--pre-push").fails("LAW_TAMPERED");
}

#[test]
fn every_action_is_pinned_in_the_form_that_dependabot_keeps_current() {
    let pinned = Regex::new(r"uses: [\w./-]+@[0-9a-f]{40} # v\d+\.\d+\.\d+$").unwrap();
    for folder in ["ci/github", ".github/workflows"] {
        for file in std::fs::read_dir(format!("{SOURCE}/{folder}")).unwrap() {
            let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
            for line in text.lines().filter(|line| line.contains("uses: ") && !line.contains("uses: ./")) {
                assert!(pinned.is_match(line), "{line}");
            }
        }
    }
}
