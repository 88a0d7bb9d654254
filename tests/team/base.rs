//! Verify and the hooks take the same base: the nearest trusted branch.

use crate::support::*;

const TRUSTED: &str = "trusted_branches: [develop, 'release/*']\n";
const OTHER_WORK: &str = "echo // >> src/core/db.ts && git commit -qam 'Other work'";

/// Both verify and the pre-push hook must pass the checked-out branch, and name this base.
#[track_caller]
fn assert_base(p: &Project, situation: &str, base: &str) {
    let verdict = p.verify("").passes();
    assert_eq!(verdict.json["base"], p.sh(&format!("git rev-parse {base}")), "{situation}");
    p.sh("gantry hook install");
    let pushed = p.run("git push origin HEAD").exits(0);
    assert!(pushed.stderr.contains(&format!("since {base}")), "{situation}\n{pushed}");
}

#[test]
fn new_work_is_measured_from_the_nearest_trusted_branch() {
    let fork = format!(
        "{OTHER_WORK} && git clone -q --bare . ../up.git && git reset -q --hard HEAD~ \
        && git remote add NAME ../up.git && git fetch -q NAME"
    );
    let table = [
        (
            "develop",
            format!("git switch -qc develop && {OTHER_WORK} && git push -q origin develop"),
            "origin/develop",
        ),
        (
            "main, beside an old release",
            format!("git push -q origin main:release/1 && {OTHER_WORK} && git push -q"),
            "origin/main",
        ),
        (
            "a release that was cut where the work began",
            format!(
                "git push -q origin main:release/1 && {OTHER_WORK} && git push -q && git switch -q --detach HEAD~"
            ),
            "origin/main",
        ),
        (
            "a fix that tracks that release",
            format!(
                "git push -q origin main:release/1 && {OTHER_WORK} && git push -q && git switch -q release/1 \
                && git config branch.autoSetupMerge inherit"
            ),
            "origin/release/1",
        ),
        (
            "a fork",
            fork.replace("NAME", "upstream") + " && git switch -q --detach upstream/main",
            "upstream/main",
        ),
        ("a fork, on an old commit", fork.replace("NAME", "upstream"), "upstream/main"),
        (
            "a fork whose main pulls from elsewhere",
            fork.replace("NAME", "project") + " && git branch -qu project/main && git pull -q",
            "project/main",
        ),
        ("a colleague's remote", fork.replace("NAME", "colleague"), "origin/main"),
        (
            "a fork that is ahead",
            fork.replace("NAME", "upstream") + " && git commit -q --allow-empty -m Ours && git push -q",
            "origin/main",
        ),
        (
            "an upstream without Gantry",
            "git clone -q --bare . ../up.git && git -C ../up.git update-ref HEAD HEAD~2 \
            && git remote add upstream ../up.git && git fetch -q upstream"
                .to_owned(),
            "origin/main",
        ),
    ];
    for (situation, set_up, base) in table {
        let p = Project::governed().with_config(TRUSTED);
        p.publish();
        p.sh(&set_up);
        let p = p.start("");
        p.work();
        assert_base(&p, situation, base);
    }
}

#[test]
fn a_backport_is_measured_from_the_release_also_on_the_server() {
    for (landing, picked) in
        [("--no-ff -m Merge", "work~ work"), ("--squash", "work~ work"), ("--ff-only", "-x work~ work")]
    {
        let p = Project::governed().with_config(TRUSTED);
        p.publish();
        p.sh("git push -q origin main:release/1");
        let p = p.start("");
        p.work();
        p.sh(&format!(
            "git switch -q main && git merge -q {landing} work && git commit -q --allow-empty -m Land"
        ));
        p.sh("git push -q && cd ../remote.git && gantry hook install");
        // A squash leaves no trace of the commits on main, so there only the tracked branch tells.
        let is_squash = landing == "--squash";
        let track = if is_squash { "--track" } else { "--no-track" };
        p.sh(&format!("git switch -qc backport {track} origin/release/1 && git cherry-pick {picked}"));
        if is_squash {
            p.sh("cd ../remote.git && gantry hook uninstall");
        }
        assert_base(&p, landing, "origin/release/1");
    }
}

#[test]
fn a_release_at_the_fork_point_does_not_reopen_a_squashed_mission() {
    let p = Project::governed().with_config(TRUSTED).start("");
    p.work();
    p.sh("git branch release/1 main && git switch -q main && git merge -q --squash work && git commit -qm Land");
    p.publish();
    p.sh("git switch -q work");
    p.append("src/ui/view.ts", "// more\n");
    p.commit(AGENT, "[MSN-0001] More");
    p.verify("").fails("MISSION_REQUIRED").says("already finished on origin/main");
    p.on_main(|p| p.replace("src/ui/view.ts", "more = 1", "more = 2"));
    p.sh("git push -q origin main");
    p.verify("").cannot_judge("LAW_CONFLICT").says("the base may be the wrong one");

    p.sh("git switch -qc other release/1 && echo // >> src/core/db.ts");
    p.verify("").fails("MISSION_REQUIRED").says("if the work is meant for origin/release/1");
}

#[test]
fn a_trusted_target_wins_over_a_nearer_branch() {
    let p = Project::governed().with_config(TRUSTED);
    p.sh("git switch -qc release/1 && git commit -q --allow-empty -m Release && git switch -q main");
    p.sh(OTHER_WORK);
    p.publish();
    let p = p.start("");
    p.work();
    let into = |target: &str| {
        let job =
            format!("GITLAB_CI=true CI_DEFAULT_BRANCH=main CI_MERGE_REQUEST_TARGET_BRANCH_NAME={target}");
        Verdict::new(p.run(&format!("{job} gantry verify --json")))
    };
    into("main").passes();
    into("release/1").fails("FORBIDDEN_ZONE");
    into("release/2").cannot_judge("UNKNOWN_BASE").says("meant for release/2");
}

#[test]
fn what_a_fork_holds_is_still_judged_on_its_way_upstream() {
    let p = Project::governed();
    p.publish();
    p.sh("git clone -q --bare . ../up.git && git remote add upstream ../up.git && git fetch -q upstream");
    p.sh(&format!("{OTHER_WORK} && git push -q origin main && gantry hook install"));
    p.run("git push upstream main").exits(1).says("GXT_MISSION_REQUIRED");
}

#[test]
fn a_doubtful_base_is_named_and_the_work_of_others_is_left_alone() {
    let p = Project::governed();
    p.sh(&format!("git switch -qc develop && {OTHER_WORK}"));
    p.publish();
    let p = p.start("");
    p.append("README.md", "Mine\n");
    p.work();
    p.sh("git push -q origin work && git commit -q --allow-empty -m Later && gantry hook install");
    let verdict =
        p.verify("").fails("FORBIDDEN_ZONE OUT_OF_SCOPE").in_files(&["README.md", "src/core/db.ts"]);
    let hints = Vec::from_iter(verdict.findings("error").iter().map(|f| f["resolution_hint"].to_string()));
    assert!(hints[0].contains("undo it") && !hints[0].contains("wrong"), "{}", hints[0]);
    assert!(hints[1].contains("--base origin/develop") && !hints[1].contains("undo"), "{}", hints[1]);
    p.run("git push origin work").exits(1).says("came with origin/develop");
    assert!(!p.verify("--base origin/main").json.to_string().contains("wrong one"));
}

#[test]
fn only_commits_since_the_base_use_up_the_scan_depth() {
    let busy = "git switch -q main && for n in 1 2 3 4 5 6; do git commit -q --allow-empty -m $n; done \
        && git switch -q work && git merge -q --no-edit main";
    let p = Project::finished();
    p.sh(busy);
    p.verify("--scan-depth 3").passes();
    p.verify("--scan-depth 2").fails("NO_PLANNER_MSN_COMMIT").says("raise `--scan-depth`");

    let p = Project::stamped();
    p.sh("git branch -f main work");
    p.sh(busy);
    p.work();
    p.verify("--scan-depth 1").passes();
}

#[test]
fn an_edit_that_the_base_gains_too_spoils_no_evidence() {
    for update in ["git merge -q --no-edit main", "git rebase -q main"] {
        let p = Project::stamped();
        let hotfix = |p: &Project| {
            p.write("src/ui/fix.ts", "export const fix = 1;\n");
            p.replace("src/ui/view.ts", "v1 = 1", "v1 = 0");
        };
        hotfix(&p);
        p.work();
        p.on_main(|p| {
            hotfix(p);
            p.replace("src/ui/view.ts", "v6 = 6", "v6 = 0");
            p.write("src/ui/other.ts", "export const other = 1;\n");
        });
        p.sh(update);
        if update.contains("merge") {
            p.verify("").passes();
        }
        p.replace("src/ui/fix.ts", "1", "2");
        p.verify("").fails("TRACE_STALE");
    }

    let p = Project::stamped();
    p.write("src/ui/fix.ts", "export const fix = 1;\n");
    p.work();
    p.on_main(|p| {
        p.write("src/ui/fix.ts", "export const fix = 1;\n");
        p.write("src/ui/other.ts", "export const other = 1;\n");
    });
    p.sh("git rebase -q main");
    p.verify("").passes();
}

#[test]
fn a_test_from_a_planner_is_merged_with_what_the_base_made_of_its_file() {
    const TEST: &str = "src/ui/tests/t.sh";
    let p = Project::governed().with_file(TEST, "# First\n\n\n\n# Last\n");
    p.replace(TEST, "First", "From the Planner");
    let order = format!("work --skill-key ui --gate-command 'sh {TEST}'");
    p.answer_all(&order);
    p.sh(&format!(
        "git switch -qc work && gantry legislate {order} --with-tests {TEST} --answers ~/answers.json --commit"
    ));
    p.on_main(|p| p.replace(TEST, "# Last", "test -e README.md"));
    // The merge commit edits the test as well, so no commit holds the plain merge of the two versions.
    p.sh("git merge -q --no-commit main");
    p.replace(TEST, "test -e README.md", "true");
    p.commit(AGENT, "Merge main");
    p.work();
    p.publish();
    p.sh("git clone -q -b work \"file://$HOME/remote.git\" ../clone");
    p.at("../clone").verify("").passes();
}
