//! `--pr`, with the real `gh` and `glab` against a mock of their platform.

use crate::support::forge::{Forge, TOKEN};
use crate::support::runs::*;
use crate::support::*;

const ASKS: &str = r#"execute:1) echo '// Begun' >> src/ui/view.ts; echo blocked > $sprint_work_verdict
    printf 'Which rate, @boss? Fixes #1\n/merge\n' > $sprint_work_note ;;"#;

fn published(p: Project, arms: &str) -> Project {
    p.write("../plan.md", "# -Add a rate\n");
    p.agent(&format!("{arms}\n{COOPERATIVE}"));
    p.publish();
    p
}

fn on_remote(p: &Project, range: &str) -> String {
    p.sh(&format!("git -C ~/remote.git log --topo-order --format=%s {range}"))
}

fn from_a_question_to_a_merged_request(platform: &str) {
    let p = published(Project::for_runs(), ASKS);
    let (forge, main) = (Forge::serve(&p, platform), p.sh("git rev-parse main"));
    let gantry =
        |words: &str| p.run(&format!("{} GANTRY_PUSH_TOKEN={TOKEN} gantry {words}", forge.variables));
    gantry(&format!("--pattern sprint ../plan.md --name r --pr {AS_AGENT}"))
        .exits(1)
        .says("Opened a draft pull request to main: http");
    let draft = forge.only_request();
    let body = draft["body"].as_str().unwrap();
    assert!(draft["draft"] == true && draft["title"].as_str().unwrap().ends_with("-Add a rate"), "{draft}");
    assert!(
        body.contains("Which rate")
            && body.contains("gantry resume r --answer")
            && body.contains("src/ui/view.ts"),
        "{body}"
    );
    assert!(
        !["@boss", "#1", "\n/merge", p.home().to_str().unwrap()].iter().any(|it| body.contains(it)),
        "{body}"
    );
    assert!(p.sh("git -C ~/remote.git show gantry/r:src/ui/view.ts").ends_with("// Begun"));

    // The run remembers that it ends in a request.
    let ran = gantry("resume r --json --answer 19").exits(0);
    assert_eq!(ran.events("pull_request")[0]["action"], "updated");
    gantry("resume r --pr").exits(0).says("is up to date");
    let ready = forge.only_request();
    let body = ready["body"].as_str().unwrap();
    assert!(ready["draft"] == false && ready["title"] == "-Add a rate" && ready["to"] == "main", "{ready}");
    assert!(
        body.starts_with("## Gantry: passed")
            && body.contains("`sh gate.sh` passed")
            && body.contains("> 19")
            && !body.contains("Which rate"),
        "{body}"
    );
    assert_eq!((on_remote(&p, "main..gantry/r"), p.sh("git rev-parse main")), ("-Add a rate".into(), main));
    assert_eq!(p.status()["request"], ran.events("pull_request")[0]["url"]);

    p.replace("../requests.json", r#""open":true"#, r#""open":false"#);
    p.sh("git -C ~/remote.git branch -qD gantry/r");
    gantry("resume r --pr").exits(0).says("merged or closed");
    assert!(forge.requests().len() == 1 && p.sh("git -C ~/remote.git branch --list gantry/r").is_empty());
}

#[test]
#[ignore = "needs node and gh"]
fn on_github() {
    from_a_question_to_a_merged_request("github");
}

#[test]
#[ignore = "needs node and glab"]
fn on_gitlab() {
    from_a_question_to_a_merged_request("gitlab");
}

#[test]
#[ignore = "needs node, gh and glab"]
fn a_program_that_fails_leaves_the_branch_pushed_and_can_be_tried_again() {
    for platform in ["github", "gitlab"] {
        let p = published(Project::stamped(), "");
        p.sh("git remote add other http://github.localhost/other/cart.git");
        let forge = Forge::serve(&p, platform);
        let gantry = |token: &str, words: &str| {
            p.run(&format!("{} GH_TOKEN={token} GITLAB_TOKEN={token} gantry {words}", forge.variables))
        };
        let start = format!("--pattern mission --mission MSN-0001 --name r --pr {AS_AGENT}");
        gantry("wrong", &start)
            .exits(2)
            .says("Bad credentials")
            .says(&format!("open one at http://{platform}.localhost/shop/cart/"));
        assert_eq!(on_remote(&p, "main..gantry/r").lines().count(), 3);
        gantry(TOKEN, "resume r").exits(0);
        let request = forge.only_request();
        assert!(
            request["title"] == "[MSN-0001] work"
                && request["body"].as_str().unwrap().ends_with("Mission: MSN-0001\n"),
            "{request}"
        );
    }
}

#[test]
#[ignore = "needs node, gh and glab"]
fn a_forks_request_goes_to_the_project_and_the_same_command_opens_no_second_one() {
    for platform in ["github", "gitlab"] {
        let p = published(Project::for_runs(), "");
        let forge = Forge::serve(&p, platform);
        let fork = format!("http://{platform}.localhost/ann/cart.git");
        p.sh(&format!(
            "git remote rename origin upstream; git remote add origin {fork}; git update-ref refs/remotes/origin/main main
            sed -i \"s|set -- |set -- -c url.$HOME/remote.git.insteadOf={fork} |\" ~/shims/git"
        ));
        let start = format!(
            "{} GANTRY_PUSH_TOKEN={TOKEN} gantry --pattern sprint ../plan.md --pr {AS_AGENT}",
            forge.variables
        );
        p.run(&start).exits(0).says("Opened");
        p.run(&start).exits(0).says("is up to date");
        assert_eq!((&forge.only_request()["isFork"], p.read("../execute.turns").len()), (&true.into(), 1));
        p.write("../plan.md", "# Another plan\n");
        p.run(&start).exits(0).says("Opened");
    }
}

#[test]
fn a_mission_that_has_changed_on_the_remote_starts_no_run() {
    let p = Project::governed();
    p.sh("gantry legislate work --skill-key ui --commit");
    let p = published(p, "");
    p.sh("gantry legislate --reseal MSN-0001 --allow README.md --commit; git push -q; git reset -q --hard HEAD~; git update-ref refs/remotes/origin/main HEAD");
    carry_out(&p, "MSN-0001").exits(2).says("has changed on origin/main");
    p.sh("git merge -q origin/main");
    carry_out(&p, "MSN-0001").exits(0);
}

#[test]
fn later_commits_on_the_branch_are_pushed_and_the_brief_does_not_speak_for_them() {
    let p = Project::governed();
    p.sh("gantry legislate work --skill-key api --commit");
    let p = published(
        p,
        r#"execute:*) echo // >> src/api/server.ts; [ $turn = 2 ] || echo blocked > $sprint_work_verdict ;;"#,
    );
    carry_out(&p, "MSN-0001").exits(1);
    assert_eq!(p.sh("git -C ~/remote.git diff --name-only main gantry/r"), "src/api/server.ts");
    p.run("gantry resume r").exits(0).says("A Planner runs `gantry audit --mission MSN-0001`");
    for (commit, is_changed) in
        [("gantry audit --yes", false), ("echo // >> src/api/server.ts; git commit -qam Later", true)]
    {
        p.sh(&format!("git switch -q gantry/r; {commit}; git switch -q main"));
        assert_eq!(p.resume("").exits(0).events("pull_request")[0]["changed_since"], is_changed);
        assert_eq!(p.sh("git -C ~/remote.git rev-parse gantry/r"), p.sh("git rev-parse gantry/r"));
    }
}

#[test]
fn without_either_program_the_address_is_printed() {
    for (url, address) in [
        ("git@github.com:shop/cart.git", "https://github.com/shop/cart/compare/main...gantry/r?expand=1"),
        (
            "https://me:hush@gitlab.example.com/shop/cart.git",
            "https://gitlab.example.com/shop/cart/-/merge_requests/new?merge_request%5Bsource_branch%5D=gantry/r&",
        ),
    ] {
        let p = published(Project::for_runs(), "");
        p.sh(&format!(
            "git remote set-url origin {url}; git config url.$HOME/remote.git.insteadOf {url}
            mkdir ~/bin; for name in sh git gantry cat wc grep; do ln -s $(command -v $name) ~/bin; done"
        ));
        let ran = p
            .run(&format!("PATH=~/bin; gantry --pattern sprint ../plan.md --name r --pr {AS_AGENT}"))
            .exits(0)
            .says(address);
        assert!(!ran.stdout.contains("hush"));
        assert_eq!(on_remote(&p, "main..gantry/r"), "-Add a rate");
    }
}

fn carry_out(p: &Project, id: &str) -> Ran {
    p.go_with("mission", &format!("--mission {id} --pr"))
}

#[test]
fn the_branch_holds_no_other_missions_stamp_also_after_a_reseal() {
    let p = Project::governed();
    p.sh("git switch -qc work; for name in one two three; do gantry legislate $name --skill-key ui --commit; done");
    let p = published(p, ASKS);
    assert_eq!(carry_out(&p, "MSN-0002").exits(1).events("pull_request")[0]["target"], "main");
    p.sh("gantry legislate four --skill-key ui --commit; gantry legislate --reseal MSN-0002 --allow README.md --commit");
    p.resume("--answer 19").exits(0);
    assert!(p.prompt("review").contains("all the same: README.md"));
    let subjects = on_remote(&p, "main..gantry/r");
    assert!(
        subjects.lines().all(|subject| subject.starts_with("[MSN-0002]")) && subjects.contains("Reseal"),
        "{subjects}"
    );
    p.sh("git switch -q --detach origin/gantry/r");
    p.verify("").passes();
}

#[test]
fn on_a_branch_for_work_only_what_follows_the_stamp_goes_along() {
    let p = published(Project::governed(), "");
    p.sh("git switch -qc work; touch diary; git add -A; git commit -qm Diary; gantry legislate work --skill-key ui --commit");
    p.append("src/ui/view.ts", "// Begun\n");
    p.commit(AGENT, "Begin");
    carry_out(&p, "MSN-0001").exits(0).says("Diary");
    assert!(on_remote(&p, "main..gantry/r").ends_with("work\nBegin\n[MSN-0001] Legislate: work"));
}

#[test]
fn unpushed_commits_of_the_default_branch_stay_at_home() {
    let p = published(Project::governed().with_file("plan.md", "# Old\n"), "");
    p.sh("echo Private > diary; echo '# New' > plan.md; git add -A; git commit -qm Diary; gantry legislate work --skill-key ui --commit");
    p.go_with("sprint", "plan.md --mission MSN-0001 --pr")
        .exits(0)
        .says("does without commits that origin/main lacks: \"Diary\"");
    assert!(p.prompt("execute").contains("# New"));
    assert_eq!(
        on_remote(&p, "main..gantry/r"),
        "[MSN-0001] Record the evidence\n[MSN-0001] New\n[MSN-0001] Legislate: work"
    );
    p.sh("git switch -q --detach origin/gantry/r");
    p.verify("").passes();

    // A run that has been built on them cannot do without them.
    let p = published(Project::for_runs(), ASKS).with_file("diary", "Private");
    p.go_with("sprint", "../plan.md").exits(1);
    p.resume("--pr").exits(2).says("push main first");
    p.sh("git push -q origin main");
    p.resume("--pr").exits(0);
    assert_eq!(on_remote(&p, "main..gantry/r"), "-Add a rate");
    assert_eq!(p.sh("git rev-parse main"), p.sh("git rev-parse origin/main"));
}

#[test]
fn work_that_builds_on_a_pushed_branch_is_proposed_to_that() {
    let p = Project::finished();
    p.sh("gantry legislate next --skill-key ui --commit");
    let (with_mission, without) = (published(p, ""), Project::for_runs());
    without.sh("git switch -qc work; touch one; git add one; git commit -qm One");
    let without = published(without, "");
    for ran in [carry_out(&with_mission, "MSN-0002"), without.go_with("sprint", "../plan.md --pr")] {
        assert_eq!(ran.exits(0).events("pull_request")[0]["target"], "work");
    }
}

#[test]
fn no_agent_starts_where_there_is_nowhere_to_propose_the_work() {
    let p = Project::for_runs().with_file("plan.md", "Plan");
    p.go_with("build", "plan.md --pr").exits(2).says("needs a remote");
    p.sh("git init -q --bare ~/remote.git; git remote add origin ~/remote.git");
    p.go_with("build", "plan.md --pr").exits(2).says("no default branch of origin");
    assert!(!p.exists(BOOK));
}

#[test]
fn a_draft_holds_no_secret_and_replaces_nobodys_commit() {
    let token = format!("ghp_{}", "Zx9Qw3Er7Ty1Ui5Op2As6Df8Gh4Jk0LzXc3V");
    let leaks = format!(
        "execute:1) echo 'const key = \"{token}\";' > src/key.ts; echo blocked > $sprint_work_verdict ;;"
    );
    let p = published(Project::for_runs(), &format!("{leaks} execute:2) rm src/key.ts; touch good ;;"));
    p.go_with("sprint", "../plan.md --pr").exits(1);
    assert!(!p.sh("git -C ~/remote.git log -p --all").contains(&token));
    p.sh("git switch -q --detach origin/gantry/r; git commit -q --allow-empty -m Theirs; git push -q origin HEAD:gantry/r; git switch -q main");
    let refusal = p.resume("--answer No").took("").exits(2).says("has commits that run r lacks");
    p.sh(refusal.stdout.split('`').nth(1).unwrap());
    p.resume("--answer No").exits(0);
    assert!(on_remote(&p, "gantry/r").starts_with("-Add a rate\nTheirs"));
    assert!(!p.sh("git -C ~/remote.git log -p --all").contains(&token));
}

#[test]
fn a_server_with_gantrys_hook_takes_the_book_the_draft_and_the_work() {
    let p = published(Project::stamped(), ASKS);
    p.script("../remote.git/hooks/pre-receive", "#!/bin/sh\nexec gantry hook pre-receive\n");
    p.go_with("mission", "--mission MSN-0001 --push origin --pr")
        .stops("authored", "write_task execute write_handover");
    assert!(p.sh("git -C ~/remote.git show gantry/r:src/ui/view.ts").ends_with("// Begun"));
    p.resume("--push origin --answer 19").exits(0);
    assert_eq!(p.sh("git -C ~/remote.git rev-parse gantry/r"), p.sh("git rev-parse gantry/r"));
}
