//! No secret is in what Gantry commits, pushes or reports. Tokens are put together from pieces, so that no scanner
//! takes them for real ones.

use crate::support::runs::*;
use crate::support::*;

/// Every secret here holds this, again and again, so that any long piece of one is noticed.
const PIECE: &str = "Zq7";

fn value(length: usize) -> String {
    PIECE.chars().cycle().take(length).collect()
}

fn token() -> String {
    format!("ghp_{}", value(36))
}

fn key() -> String {
    let line = value(64);
    format!("-----BEGIN {0} KEY-----\n{line}\n{line}\n{line}\n{PIECE}=\n-----END {0} KEY-----\n", "PRIVATE")
}

#[track_caller]
fn assert_masked(text: &str) {
    assert!(!text.contains(PIECE) && text.contains("masked"), "{text}");
}

/// The gate runs `~/print.sh`, and `.env` files are ignored.
fn printing(script: &str) -> Project {
    let p = Project::governed()
        .with_file("gate.sh", ". ~/print.sh\n")
        .with_file(".gitignore", ".env*\n")
        .start("");
    p.write("../print.sh", "");
    p.work();
    p.write("../print.sh", script);
    p.sh("rm -r .git/gantry/results");
    p
}

#[test]
fn evidence_is_masked_and_the_local_log_is_whole() {
    let p = printing(&format!(
        "echo $API_TOKEN {}; cat .env src/api/.env.local ~/key; echo PORT 3000 in development by $GIT_AUTHOR_NAME at $PWD
        echo $API_TOKEN | sed 's/7/\x1b[1m7/g'; echo EXAMPLE=made-up-value-123",
        token()
    ));
    p.write(".env", &format!("PORT=3000\nNODE_ENV=development\nCONNECTION=a{}\n", value(15)));
    p.write("src/api/.env.local", &format!("export DB_PASSWORD='b{}'\r\n", value(9)));
    p.write("src/ui/.env.example", "API_KEY=made-up-value-123\n");
    p.write("../key", &key());
    p.sh("git add -f src/ui/.env.example");
    p.sh(&format!("API_TOKEN=c{} GIT_AUTHOR_NAME=Somebody1 gantry trace record", value(12)));
    let log = p.read(LOG);
    assert_masked(&log);
    assert!(
        log.contains("PORT 3000 in development by Somebody1 at /") && log.contains("made-up-value-123"),
        "{log}"
    );
    assert!(p.sh("cat .gitagent/tmp/gate-logs/*").contains(&token()));
    assert!(!p.sh("cat .git/gantry/results/*").contains(PIECE));
    p.verify("--no-gate").passes_as("static");
}

#[test]
fn a_secret_at_either_cut_of_the_excerpt_is_masked() {
    let p = printing(&format!("printf '%2030s%s\\n' '' {0}; seq 9000; printf '%s%6130s' {0} ''", token()));
    p.sh("gantry trace record");
    assert_masked(&p.read(LOG));
}

#[test]
fn every_report_is_masked() {
    let p = printing(
        r#"echo "TAP version 13"; echo "not ok 1 - $(printf '%0190d' 0) $API_TOKEN"; echo "$API_TOKEN" | sed 's/"/\\"/'; exit 1"#,
    );
    p.write("src/ui/key.ts", &format!("const key = `{}`;\n", key()));
    p.write("src/ui/token.ts", &format!("const a = '{}'; // eslint-disable-line {}\n", token(), token()));
    p.commit(AGENT, &format!("[MSN-0001] Use {}", token()));
    let variable = format!("API_TOKEN='{0}\"<&_{0}'", value(9));
    for format in ["text", "json", "sarif", "junit", "github", "gitlab", "markdown"] {
        let ran = p
            .run(&format!("{variable} GITHUB_STEP_SUMMARY=~/summary gantry verify --format {format}"))
            .exits(1);
        assert!(!(ran.stdout + &ran.stderr).contains(PIECE), "{format}");
        p.run(&format!("{variable} gantry verify --format {format}=../report")).exits(1);
        assert!(!p.read("../report").contains(PIECE), "{}", p.read("../report"));
    }
    assert_masked(&p.read("../summary"));
}

#[test]
fn a_commit_s_id_stays_in_a_report_even_if_a_secret_variable_holds_it() {
    let p = Project::finished();
    let report = p.sh("CACHE_KEY=$(git rev-parse HEAD) gantry verify --json");
    assert!(report.contains(&p.sh("git rev-parse HEAD")) && !report.contains("masked"), "{report}");
}

#[test]
fn a_worker_s_command_and_output_are_masked() {
    let p = Project::stamped();
    p.write("../worker.sh", "printf 'given %.6s' $2; sleep 0.1; printf '%s\\n' ${2#??????}; printf $2 >&2");
    let ran = p.run(&format!("gantry runtime exec -- sh ~/worker.sh --api-key {}", value(18))).exits(0);
    for text in [&ran.stdout, &ran.stderr, &p.read(LOG)] {
        assert_masked(text);
    }
}

#[test]
fn an_intent_is_masked_in_the_mission_and_its_stamp() {
    let p = Project::governed();
    p.sh(&format!("gantry legislate 'Replace {} by a --token option' --skill-key ui --commit", token()));
    assert_masked(&p.sh("git show"));
    assert!(p.sh("git log -1").contains("--token option"));
    assert!(!p.sh("git show --stat").to_lowercase().contains("zq7"));
}

fn pushed(p: &Project) -> String {
    p.sh("git -C ../remote.git cat-file --batch-all-objects --batch | tr -cd '[:print:]\\n'")
}

fn fresh_clone(p: &Project) -> Project {
    p.sh("git clone -q file://$HOME/remote.git ../elsewhere");
    p.at(&format!("{}/elsewhere", p.home().display()))
}

#[test]
fn a_pushed_book_is_masked_and_its_harness_command_is_asked_for_again() {
    let p = Project::for_runs().with_file("plan.md", "# A plan\n").with_file(".gitignore", ".env\n");
    p.write(".env", &format!("CONNECTION=a{}\n", value(15)));
    p.agent(&format!(
        "execute:1) cat ~/project/.env; echo $MODEL_KEY {0}; echo a > src/a ;;
        review:1) echo {0} > \"$sprint_review_note\"; echo complete > \"$sprint_review_verdict\" ;;",
        token()
    ));
    p.publish();
    let harness = format!("--harness-command 'MODEL_KEY={} exec sh ~/agent.sh'", value(12));
    let flags = "--push origin --push-transcripts";
    let start =
        format!("CACHE_KEY=$(git rev-parse HEAD) gantry --pattern sprint plan.md --name r {flags} {harness}");
    p.run(&format!("{start} --max-agent-steps 1")).exits(130);
    assert_masked(&pushed(&p));
    assert!(p.sh(&format!("cat {BOOK}/steps/*/*.log")).contains(&token()));

    let clone = fresh_clone(&p);
    clone.resume(flags).exits(2).says("gantry resume r --harness-command");
    clone.resume(&format!("{flags} {harness}")).completes("review verify_review");
    assert_masked(&pushed(&p));
}

#[test]
fn a_masked_input_is_asked_for_again() {
    let goal = format!("'echo {} >> ~/goals; test -e second'", token());
    let start = format!("gantry --pattern until {goal} 5 --name r --push origin {AS_AGENT}");
    for again in [start.clone(), format!("gantry resume r --push origin --input goal={goal}")] {
        let p = Project::for_runs();
        p.agent("*:1) touch first ;; *) touch second ;;");
        p.publish();
        let ran = p.run(&format!("{start} --max-agent-steps 1")).exits(130);
        assert!(!(ran.stdout + &ran.stderr).contains(PIECE));
        let clone = fresh_clone(&p);
        clone.resume("--push origin").exits(2).says("--input goal=");
        clone.sh(&again);
        assert_masked(&pushed(&p));
        assert_eq!(p.sh("sort -u ../goals"), token());
    }
}

#[test]
fn a_masked_copy_of_a_task_is_asked_for_again() {
    let p = Project::for_runs();
    p.write("../task.md", &format!("---\ngate: echo {0} >> ~/gates\n---\n# Use {0}\n", token()));
    p.agent(COOPERATIVE);
    p.publish();
    p.go_with("sprint", "../task.md --push origin --max-agent-steps 1").exits(130);
    let clone = fresh_clone(&p);
    let copy = format!("{BOOK}/state/inputs/plan_source/task.md");
    clone.resume("--push origin").exits(2).says(&copy);
    clone.sh(&format!("cp ../task.md {copy}"));
    clone.resume("--push origin").completes("review verify_review");
    assert_masked(&pushed(&p));
    assert_eq!(p.sh("sort -u ../gates"), token());
}

#[test]
fn a_committed_gate_that_looks_secret_does_not_keep_a_job_from_going_on() {
    let task = "---\ngate: echo postgres://app:swordfish@localhost >> ~/gates\n---\n# A task\n";
    let p = Project::for_runs().with_file("task.md", task);
    p.agent(COOPERATIVE);
    p.publish();
    p.go_with("sprint", "task.md --push origin --max-agent-steps 1").exits(130);
    fresh_clone(&p).resume("--push origin").completes("review verify_review");
    assert_eq!(p.sh("sort -u ../gates"), "postgres://app:swordfish@localhost");
}

#[test]
fn a_connection_string_an_ignored_folder_and_a_file_that_the_gate_writes_are_masked_too() {
    let gate = format!("echo TOKEN=d{} > .env.new; cat .env.new .envrc secrets/.env; echo $DB\n", value(15));
    let p = Project::governed()
        .with_file(".gitignore", ".env*\nsecrets/\n")
        .with_file("gate.sh", "sh ~/print.sh\n")
        .start("");
    p.write("../print.sh", &gate);
    p.write(".envrc", &format!("export TOKEN=a{}\n", value(15)));
    p.write("secrets/.env", &format!("TOKEN=b{}\n", value(15)));
    p.sh(&format!("DB='Server=db;Password=c{};' gantry trace record", value(15)));
    let log = p.read(LOG);
    assert!(!log.contains(&value(15)) && log.matches("[masked ").count() == 4, "{log}");
}
