//! The jobs in `ci/`, run for real as far as that is possible without the platforms.

use serde_json::json;

use crate::support::github::{Runner, yaml};
use crate::support::*;

/// A git repository for `cargo install`, whose `gantry` hands over to the binary under test.
pub fn source(p: &Project) -> String {
    let source = p.at("../source");
    source.write("Cargo.toml", "[package]\nname = \"gantry\"\nversion = \"0.1.0\"\nedition = \"2024\"\n");
    source.write("Cargo.lock", "version = 4\n[[package]]\nname = \"gantry\"\nversion = \"0.1.0\"\n");
    source.write("ci/github/action.yml", include_str!("../../ci/github/action.yml"));
    let exec = format!(
        "std::process::Command::new({:?}).args(std::env::args().skip(1))",
        env!("CARGO_BIN_EXE_gantry")
    );
    source.write(
        "src/main.rs",
        &format!("fn main() {{ let _ = std::os::unix::process::CommandExt::exec({exec}); }}"),
    );
    source.sh("git init -q && git add -A && git commit -qm Source && git tag v0.1.0");
    format!("file://{}/source", p.home().display())
}

/// With a job for `platform` on `main`, and the branches `work` and `bad` on the remote.
fn proposed(platform: &str) -> Project {
    let p = Project::governed();
    p.sh(&format!("gantry init --ci {platform} --ci-source {}", source(&p)));
    p.commit(PLANNER, "Add CI");
    let p = p.start_with_contract("ui", "banned_imports: [ky]");
    p.work();
    p.sh("git switch -qc bad && echo 'import \"ky\";' > src/ui/bad.ts");
    p.record();
    p.on_main(|p| p.append("src/core/db.ts", "// by decree\n"));
    p.publish();
    p
}

/// A runner on GitHub's test merge of `branch`, in a fresh clone.
fn pull_request(p: &Project, branch: &str, clone_flags: &str) -> (Project, Runner) {
    p.sh(&format!(
        "git switch -q -C merge main && git merge -q --no-edit {branch} && git push -qf origin merge"
    ));
    p.sh(&format!("rm -rf ../job && git clone -q {clone_flags} -b merge file://$HOME/remote.git ../job"));
    let job = p.at("../job");
    job.sh("git switch -q --detach && git remote set-head origin -d");
    let base = json!({"ref": "main", "sha": p.sh("git rev-parse main~")});
    let runner = Runner::new(
        &job,
        "pull_request",
        json!({"pull_request": {"base": base}, "repository": {"default_branch": "main"}}),
    );
    (job, runner)
}

#[test]
fn the_github_workflow_passes_good_work_and_annotates_bad() {
    let p = proposed("github");
    let job = &yaml(&p.read(".github/workflows/gantry.yml"))["jobs"]["gantry"];
    let run = |branch| {
        let (_, mut runner) = pull_request(&p, branch, "");
        runner.set_env(&job["env"]);
        (runner.run(&job["steps"]), runner.file("GITHUB_STEP_SUMMARY"))
    };
    let (ran, summary) = run("work");
    ran.exits(0).says("✓ gate");
    assert!(summary.starts_with("## Gantry: passed"), "{summary}");
    run("bad").0.exits(1).says("::error file=src/ui/bad.ts,line=1");
    p.sh("git switch -q work && echo >> .github/workflows/gantry.yml");
    p.commit(AGENT, "Edit the job");
    run("work").0.exits(1).says("GXT_LAW_TAMPERED");
}

#[test]
fn a_pull_request_from_a_fork_takes_the_gantry_that_the_default_branch_built() {
    let p = Project::governed();
    p.run("gantry init --ci github").exits(0).says("forks");
    let job = yaml(&p.read(".github/workflows/gantry.yml"))["jobs"]["gantry"].clone();
    let step = |key: &str, value: &str| {
        job["steps"].as_array().unwrap().iter().find(|it| it[key] == value).unwrap().clone()
    };
    // GitHub restores an entry whose key starts with the one that is asked for.
    assert!(step("id", "cache")["with"]["key"].as_str().unwrap().ends_with("-${{ env.GANTRY_SOURCE }}"));
    let mut runner = Runner::new(&p, "pull_request", json!({}));
    runner.set_env(&job["env"]);
    runner.env.insert("GANTRY_REV".to_owned(), "v9".to_owned());
    let install = json!([step("name", "Install gantry")]);
    runner.run(&install).exits(1).says("fork");
    p.script(&format!("{}/gantry/bin/gantry", runner.env["RUNNER_TEMP"]), "");
    runner.run(&install).exits(0);
}

#[test]
fn the_github_action_fetches_history_and_never_builds_the_branch_under_test() {
    let p = proposed("github");
    let steps = &yaml(include_str!("../../ci/github/action.yml"))["runs"]["steps"];
    let run = |branch, action: &str| {
        let (job, mut runner) = pull_request(&p, branch, "--depth 1");
        job.sh("mkdir -p ci/github");
        runner
            .env
            .insert("GITHUB_ACTION_PATH".to_owned(), format!("{}/{action}/ci/github", p.home().display()));
        runner.context.extend(
            [("inputs.setup", "touch ~/set-up"), ("inputs.sarif", "../a b.sarif")]
                .map(|(name, value)| (name.to_owned(), value.to_owned())),
        );
        runner.run(steps)
    };
    run("work", "job").exits(1).says("part of the branch under test");
    run("work", "source").exits(0).says("✓ gate");
    assert!(p.exists("../set-up"));
    run("bad", "source").exits(1).says("::error file=src/ui/bad.ts,line=1");
    assert!(p.read("../a b.sarif").contains("src/ui/bad.ts"));
}

/// The URL and the checksum of an archive laid out as a release's, whose `gantry` hands over to the binary under test.
fn archive(p: &Project) -> (String, String) {
    p.script(
        "../gantry-0.1.0/gantry",
        &format!("#!/bin/sh\nexec '{}' \"$@\"\n", env!("CARGO_BIN_EXE_gantry")),
    );
    let line = p.sh("cd && tar -czf gantry.tar.gz gantry-0.1.0 && shasum -a 256 gantry.tar.gz");
    (format!("file://{}/gantry.tar.gz", p.home().display()), line[..64].to_owned())
}

#[test]
#[ignore = "needs curl"]
fn each_job_installs_an_archive_only_if_it_has_the_checksum() {
    let p = Project::governed();
    p.needs("curl");
    let (url, checksum) = archive(&p);
    p.run(&format!("gantry init --ci github --ci-archive {url} --ci-sha256 abc"))
        .exits(2)
        .says("64 hexadecimal");
    for platform in ["github", "gitlab"] {
        let line = format!("{}  gantry.tar.gz", checksum.to_uppercase());
        p.sh(&format!("gantry init --ci {platform} --ci-runs --ci-archive {url} --ci-sha256 '{line}'"));
    }
    let [verify, run, gitlab] =
        [".github/workflows/gantry.yml", ".github/workflows/gantry-run.yml", ".gitlab/gantry.yml"]
            .map(|path| yaml(&p.read(path)));
    let action = yaml(include_str!("../../ci/github/action.yml"));
    let install_script = |steps: &serde_json::Value| {
        steps.as_array().unwrap().iter().find(|step| step["name"] == "Install gantry").unwrap()["run"].clone()
    };
    let (on_github, on_gitlab) = ("\"$RUNNER_TEMP/gantry/bin/gantry\"", ".gantry-bin/bin/gantry");
    let verify = &verify["jobs"]["gantry"];
    for (variables, script, binary) in [
        (&verify["env"], install_script(&verify["steps"]), on_github),
        (&run["env"], install_script(&run["jobs"]["find"]["steps"]), on_github),
        (&run["env"], install_script(&action["runs"]["steps"]), on_github),
        (&gitlab["variables"], gitlab["gantry-install"]["script"][0].clone(), on_gitlab),
    ] {
        let steps = json!([{"run": script}, {"run": format!("{binary} --version")}]);
        let mut runner = Runner::new(&p, "push", json!({}));
        runner.set_env(variables);
        for wrong in [String::new(), "0".repeat(64)] {
            let install = json!([{"run": script, "env": {"GANTRY_SHA256": wrong}}]);
            runner.run(&install).exits(1).says("does not have the checksum");
        }
        runner.run(&json!([{"run": format!("test -e {binary}")}])).exits(1);
        runner.run(&steps).exits(0).says(concat!("gantry ", env!("CARGO_PKG_VERSION")));
    }
}

#[test]
fn each_event_names_its_own_base() {
    let p = Project::finished();
    p.sh(
        "git branch -m main trunk && git switch -q trunk && git merge -q work && gantry mission pin MSN-0001",
    );
    p.publish();
    let [before, after] = ["trunk~2", "trunk"].map(|name| p.sh(&format!("git rev-parse {name}")));
    let github = |event: &str, mut payload: serde_json::Value| {
        payload["repository"] = json!({"default_branch": "trunk"});
        Verdict::new(Runner::new(&p, event, payload).run(&json!([{"run": "gantry verify --json"}])))
    };
    let push = |before: &str| github("push", json!({"ref": "refs/heads/trunk", "before": before}));
    assert_eq!(push(&before).passes().json["base"], before);
    push(&"0".repeat(40)).passes_as("no_mission").says("creates the default branch");
    push(&"1".repeat(40)).cannot_judge("UNKNOWN_BASE");
    github("merge_group", json!({"merge_group": {"base_ref": "refs/heads/trunk", "base_sha": before}}))
        .passes();

    p.sh(
        "git switch -qc next && echo x >> src/core/db.ts && git commit -qam Stray && git push -q origin next",
    );
    p.sh("git commit -q --allow-empty -m Later");
    let stray = p.sh("git rev-parse HEAD~");
    github("push", json!({"ref": "refs/heads/next", "before": stray})).fails("MISSION_REQUIRED");
    github("pull_request", json!({"pull_request": {"base": {"ref": "next", "sha": stray}}}))
        .fails("MISSION_REQUIRED");
    github("workflow_dispatch", json!({})).fails("MISSION_REQUIRED");
    for variables in [
        format!("CI_PIPELINE_SOURCE=push CI_COMMIT_BRANCH=trunk CI_COMMIT_BEFORE_SHA={after}"),
        format!("CI_MERGE_REQUEST_TARGET_BRANCH_NAME=trunk CI_MERGE_REQUEST_TARGET_BRANCH_SHA={after}"),
        format!("CI_MERGE_REQUEST_TARGET_BRANCH_NAME=trunk CI_MERGE_REQUEST_DIFF_BASE_SHA={before}"),
    ] {
        let ran = p.run(&format!(
            "GITLAB_CI=true CI_DEFAULT_BRANCH=trunk {variables} gantry verify --json --pre-push"
        ));
        assert_eq!(Verdict::new(ran).fails("MISSION_REQUIRED").json["base"], after);
    }
}

#[test]
fn a_proposal_is_judged_even_without_its_target_or_any_shared_history() {
    let p = Project::finished();
    p.on_main(|p| p.append("src/core/db.ts", "// by decree\n"));
    let base = p.sh("git rev-parse main");
    let verify = |variables: &str| {
        Verdict::new(
            p.run(&format!("GITLAB_CI=true CI_DEFAULT_BRANCH=main {variables} gantry verify --json")),
        )
    };
    p.sh("git branch -qD main");
    verify(&format!("CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main CI_MERGE_REQUEST_DIFF_BASE_SHA={base}"))
        .passes();
    p.sh(&format!(
        "git branch main {base} && git switch -q --detach $(git commit-tree -m New HEAD^{{tree}})"
    ));
    verify("").cannot_judge("UNKNOWN_BASE");
}

#[test]
fn setup_runs_once_before_the_gate_and_never_for_an_unapproved_mission() {
    let p = Project::finished();
    p.verify("--setup 'echo no deps; exit 3'").fails("GATE_FAILED").says("no deps");
    p.replace(MISSION, "sh gate.sh", "echo");
    p.verify("--setup 'touch ~/set-up'").fails("MISSION_TAMPERED");
    assert!(!p.exists("../set-up"));
}

#[test]
#[ignore = "needs gitlab-ci-local"]
fn the_gitlab_job_passes_good_work_and_reports_bad() {
    let p = proposed("gitlab");
    p.needs("gitlab-ci-local");
    let pipeline = |branch: &str| {
        p.sh(&format!("rm -rf ../job && git clone -q --depth 1 -b {branch} file://$HOME/remote.git ../job"));
        p.at("../job").run(&gitlab_pipeline(
            &["CI_PIPELINE_SOURCE=merge_request_event", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main"],
            "",
        ))
    };
    pipeline("work").exits(0).says("✓ gate");
    pipeline("bad").exits(1).says("GXT_CONTRACT_IMPORT_BANNED");
    assert!(
        p.read("../job/.gitlab-ci-local/artifacts/gantry/.gitagent/tmp/code-quality.json")
            .contains("src/ui/bad.ts")
    );
}

#[test]
fn init_writes_the_job_as_law_and_keeps_an_existing_pipeline() {
    let p = Project::ungoverned("")
        .with_file("package-lock.json", "{}")
        .with_file(".gitlab-ci.yml", "test: {script: [true]}\n");
    p.run("gantry init --yes --ci gitlab").exits(0).says("- local: .gitlab/gantry.yml").says("GANTRY_SOURCE");
    assert_eq!(p.read(".gitlab-ci.yml"), "test: {script: [true]}\n");
    assert_eq!(yaml(&p.read(".gitlab/gantry.yml"))["variables"]["GANTRY_SETUP"], "npm ci");
    assert_eq!(
        yaml(&p.read(MANIFEST))["perimeter_protected"],
        json!([".gitlab/gantry.yml", ".gitlab-ci.yml"])
    );
    p.sh("gantry legislate work --skill-key ui --gate-command make --commit");
    assert_eq!(p.sh("git status --porcelain"), "");
}

#[test]
fn a_job_added_later_is_legislation_and_its_include_is_law() {
    let p = Project::governed();
    p.sh("git switch -qc ci && gantry init --ci gitlab && git add -A && git commit -qm CI");
    p.verify("").passes_as("legislated");
    p.write(".gitlab-ci.yml", "");
    p.verify("").fails("LAW_TAMPERED");
}

#[test]
fn the_checkout_gets_submodules_and_large_files_where_the_project_has_them() {
    let checkout = |p: Project| {
        p.sh("gantry init --ci github");
        let options = &yaml(&p.read(".github/workflows/gantry.yml"))["jobs"]["gantry"]["steps"][0]["with"];
        json!([options["submodules"], options["lfs"]])
    };
    assert_eq!(checkout(Project::governed()), json!([false, false]));
    let p = Project::governed().with_file(".gitmodules", "");
    p.append(".gitattributes", "*.bin filter=lfs -text\n");
    assert_eq!(checkout(p), json!(["recursive", true]));
}

#[test]
fn annotations_keep_to_the_github_limit_and_sarif_has_no_placeholders() {
    let p = Project::finished();
    (0..12).for_each(|number| p.write(&format!("src/core/{{{number}}}.ts"), ""));
    let log =
        p.run("gantry verify --format github").exits(1).says("::notice title=Gantry::Only 10 of 12").stdout;
    assert_eq!(log.lines().filter(|line| line.starts_with("::error ")).count(), 10);
    p.run("gantry verify --format sarif").exits(1).says("src/core/{{0}}.ts was added");
}
