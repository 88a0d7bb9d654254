//! A run outlives its machine.

use crate::support::runs::*;
use crate::support::*;

fn published(arms: &str) -> Project {
    let p = Project::for_runs().with_file("plan.md", "# A plan\n");
    p.agent(&format!("{arms}\n{COOPERATIVE}"));
    p.publish();
    p
}

fn fresh_clone(p: &Project) -> Project {
    p.sh("git clone -q file://$HOME/remote.git ../elsewhere");
    p.at(&format!("{}/elsewhere", p.home().display()))
}

#[test]
fn a_killed_run_goes_on_in_a_fresh_clone() {
    for flags in ["", "--in-place"] {
        let p = published("review:1) echo $$ > ~/agent; exec sleep 600 ;;");
        let running = p.spawn(&format!("exec gantry plan.md --name r --push origin {flags} {AS_AGENT}"));
        let agent = p.wait_for_pid("agent");
        running.signal("KILL");
        let clone = fresh_clone(&p);
        clone.sh(&format!("kill {agent}; rm -rf ../project"));
        clone.resume("--push origin").completes("review verify_review");
        assert!(
            clone.prompt("review").contains("# Build part 1")
                && !clone.prompt("review").contains("/project/")
        );
        assert_eq!(clone.sh("git -C ../remote.git show gantry/r:src/ui/view.ts | grep -c part"), "1");
    }
}

#[test]
fn transcripts_stay_at_home_unless_asked_for() {
    for (flag, is_pushed) in [("", false), ("--push-transcripts", true)] {
        let p = published("execute:1) echo Private thoughts ;;");
        p.go_with("sprint", &format!("plan.md --push origin {flag}")).exits(0);
        let everything = p.sh("git -C ../remote.git cat-file --batch-all-objects --batch | grep -ac -e '^Private thoughts' -e '^# A plan.$' || true");
        assert_eq!(everything != "0", is_pushed);
        assert_eq!(
            p.sh("git -C ../remote.git ls-tree -r refs/gantry/r/book").contains("prompt.md"),
            is_pushed
        );
    }
}

#[test]
fn steps_get_no_token() {
    let p = published("execute:1) env > ~/seen ;;");
    let tokens = "GANTRY_PUSH_TOKEN=secret GITHUB_TOKEN=secret CI_JOB_TOKEN=secret CI_REPOSITORY_URL=https://a:secret@b MODEL_KEY=needed";
    p.sh(&format!("{tokens} gantry --pattern sprint plan.md --push origin {AS_AGENT}"));
    assert!(p.read("../seen").contains("=needed") && !p.read("../seen").contains("secret\n"));
}

#[test]
fn of_two_clones_with_one_run_only_the_first_goes_on() {
    let p = published("");
    p.go_with("sprint", "plan.md --push origin --no-merge --max-agent-steps 1").pauses("execute verify");
    let clone = fresh_clone(&p);
    clone.go_with("sprint", "plan.md --push origin").completes("review verify_review");
    p.resume("--push origin").stops("record", "").says("rejected");
}

#[test]
fn a_secret_in_the_work_is_neither_committed_nor_pushed() {
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    for (leak, flags) in [
        ("mv .env leak", "--in-place"),
        ("cp ~/project/key.json leak", ""),
        ("echo 'connect(\"hunter2\")' > leak", ""),
        (&*format!("echo {token} > leak; git add leak; git commit -qm Leak"), ""),
    ] {
        let p =
            Project::for_runs().with_file(".gitignore", ".env\nkey.json\n").with_file("a.md", "letmein\n");
        p.publish();
        p.write(".env", "DB_PASSWORD=hunter2\nTEST_PASSWORD=letmein\n");
        p.write("key.json", "{\"user\": \"deploy\", \"word\": \"hunter3\"}\n");
        p.agent(&format!(
            "*) if [ -e leak ]; then rm leak; else {leak}; fi; echo letmein hunter22 > done ;;"
        ));
        let ran = p.go_with("until", &format!("'test -f done' --push origin {flags}")).exits(0);
        ran.says("GXT_SECRET_ADDED").says("not pushed until it is complete");
        let pushed = p.sh("git -C ../remote.git log --all -p -m; git log -p");
        assert!(pushed.contains("+letmein hunter22") && !pushed.contains("b/leak"), "{leak}");
        fresh_clone(&p).resume("--push origin").exits(0);
    }
}

#[test]
fn a_run_with_no_gate_step_stops_before_it_commits_a_secret() {
    let p = Project::with_pattern(
        "[patterns]\nmain.steps = [{ name = 'copy', type = 'command', run = 'cp .env .env.bak' }]",
    );
    let p = p.with_file(".gitignore", ".env\n");
    p.write(".env", "DB_PASSWORD=hunter2\n");
    let before = p.sh("git rev-parse HEAD");
    p.go("--in-place").exits(1).says("a copy of the ignored .env");
    assert_eq!(p.sh("git rev-parse HEAD"), before);
    // A person may decide otherwise.
    p.sh("git add .env.bak && git commit -qm Mine");
    p.resume("").exits(0);
}
