//! The examples in the docs work as they are written.

use std::path::Path;

use regex::Regex;

use crate::support::runs::*;
use crate::support::*;

fn page(path: &str) -> String {
    std::fs::read_to_string(Path::new(SOURCE).join(path)).expect(path)
}

fn blocks(path: &str, language: &str) -> Vec<String> {
    let fenced = Regex::new(&format!("(?ms)^```{language}\n(.*?)^```$")).unwrap();
    let blocks: Vec<String> = fenced.captures_iter(&page(path)).map(|block| block[1].to_owned()).collect();
    assert!(!blocks.is_empty(), "{path} has no {language}");
    blocks
}

/// For npm and for an agent, in `~/bin`.
fn install_stand_ins(p: &Project) {
    p.script("../bin/npm", "#!/bin/sh\nsh gate.sh\n");
    p.script(
        "../bin/claude",
        "#!/bin/sh\nsh ~/agent.sh; echo '{\"type\":\"result\",\"subtype\":\"success\",\"is_error\":false}'\n",
    );
}

/// Runs every shell block.
fn follow(p: &Project, path: &str) -> Ran {
    install_stand_ins(p);
    p.run(&format!("set -e; PATH=~/bin:$PATH\n{}", blocks(path, "sh").concat())).exits(0)
}

/// The README's shell block that holds `text`.
fn readme_block(text: &str) -> String {
    blocks("README.md", "sh").into_iter().find(|block| block.contains(text)).expect(text)
}

/// Types a block as its reader would, who approves each proposal.
fn type_in(p: &Project, block: &str) -> Ran {
    p.run(&format!("PATH=~/bin:$PATH; yes | (set -e\n{block})"))
}

fn project_after_the_readmes_set_up(source_file: &str) -> Project {
    let p = Project::ungoverned("").with_file("package.json", r#"{"scripts": {"test": "sh gate.sh"}}"#);
    p.sh(&format!("git mv src/ui/view.ts src/ui/{source_file} && git commit -qm Rename"));
    install_stand_ins(&p);
    type_in(&p, &readme_block("gantry init --yes")).exits(0);
    p
}

/// Without what differs from run to run: ids, digests and durations.
fn steady(output: &str) -> String {
    Regex::new(r"\b[0-9a-f]{10,64}\b|\b\d+\.\ds\b").unwrap().replace_all(output, "#").into_owned()
}

/// `shown` is the whole of `output`, where a line with only `…` stands for any lines.
#[track_caller]
fn assert_shows(shown: &str, output: &str) {
    let parts = Vec::from_iter(steady(shown).split("…\n").map(regex::escape));
    let whole = Regex::new(&format!("^{}$", parts.join(r"(?:.*\n)*"))).unwrap();
    assert!(whole.is_match(&steady(output)), "the page shows\n{shown}\nbut the output is\n{output}");
}

#[test]
fn the_demo_catches_a_test_cheat_and_a_banned_import() {
    let demo = Project::ungoverned("").run("gantry demo").exits(0);
    demo.says("error[GXT_TESTS_DISARMED]").says("error[GXT_CONTRACT_IMPORT_BANNED]").says("PASSED");
}

#[test]
fn the_readmes_first_command_needs_no_set_up() {
    let p = Project::ungoverned("").with_file("package.json", r#"{"scripts": {"test": "sh gate.sh"}}"#);
    install_stand_ins(&p);
    p.sh("git switch -qc agent && echo >> src/ui/view.ts");
    let after_installing = &blocks("README.md", "sh")[1];
    assert_eq!(after_installing, "gantry verify\n");
    type_in(&p, after_installing).exits(0).says("gate: npm test");
    p.sh("git checkout -q main .");
    follow(&p, "docs/standing-checks.md").says("pre-push");
}

#[test]
fn the_readme_leads_from_set_up_through_hooks_and_ci_to_a_push() {
    let p = project_after_the_readmes_set_up("cart.py");
    p.publish();
    type_in(&p, &readme_block("--agent claude")).exits(0);
    type_in(&p, &readme_block("--ci github")).exits(0);
    type_in(&p, "git push").exits(0).says("PASSED");
    let work = Regex::new("(?m)^# Now the agent works.*$").unwrap();
    let steps = readme_block("# Now the agent works");
    type_in(&p, &work.replace(&steps, "echo >> src/ui/cart.py"))
        .exits(0)
        .says("the change keeps to MSN-0001");
}

#[test]
fn the_readme_leads_through_a_run_to_audited_work_on_main() {
    let p = project_after_the_readmes_set_up("login-spinner.ts");
    p.agent(&format!("execute:*) echo >> src/ui/login-spinner.ts ;; {COOPERATIVE}"));
    type_in(&p, &readme_block("--pattern mission")).exits(1).says("gantry audit");
    type_in(&p, "(cd ~/.local/state/gantry/worktrees/*-MSN-0001 && gantry audit --yes); gantry resume")
        .exits(0)
        .says("is on main");
    assert_eq!(type_in(&p, "gantry verify --json").exits(0).json()["audited_by"], "planner@example.com");
}

#[test]
fn the_readme_shows_the_cheat_of_the_tutorial() {
    assert!(page("docs/first-mission.md").contains(&blocks("README.md", "text")[0]));
}

#[test]
#[ignore = "needs pytest"]
fn the_tutorial_shows_its_real_output_and_the_readme_its_mission() {
    let p = Project::ungoverned("");
    p.needs("pytest");
    let shop = p.at("../shop");
    let tutorial = page("docs/first-mission.md");
    let step = Regex::new("(?ms)^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```$)?").unwrap();
    for (index, block) in step.captures_iter(&tutorial).enumerate() {
        let shown = block.get(2).map_or("", |shown| shown.as_str());
        // The first block makes the project and changes into it.
        let place = if index == 0 { &p.at("..") } else { &shop };
        let ran = place.run(&format!("exec 2>&1; set -e\n{}", &block[1]));
        assert_shows(shown, &ran.exits(shown.contains("FAILED").into()).stdout);
    }
    let without_comments =
        Regex::new(" +#.*").unwrap().replace_all(&blocks("README.md", "yaml")[0], "").into_owned();
    assert_shows(&without_comments, &shop.run("cat .gitagent/missions/MSN-0001.*").stdout);
}

#[test]
fn patterns() {
    let p = Project::for_runs().with_tasks("a b");
    p.write(".gantry/patterns/mend.toml", &blocks("docs/patterns.md", "toml")[0]);
    p.agent("execute:*) echo BROKEN > src/$task_name.ts ;; repair:*) echo > src/$task_name.ts; echo fixed > $verdict ;;");
    follow(&p, "docs/patterns.md").says("8 steps, 2 tasks finished");
}

#[test]
fn runs() {
    let [first, under_a_mission] = &blocks("docs/runs.md", "sh")[..] else { panic!("two examples") };
    let governed = Project::governed().with_file("plan.md", "# Paint the ui\n");
    governed.agent(COOPERATIVE);
    install_stand_ins(&governed);
    type_in(&governed, "gantry plan.md").exits(1).says("needs a mission");
    type_in(&governed, under_a_mission).exits(0).says("plan is complete");

    let p = Project::ungoverned("").with_file("plan.md", "# A plan\n");
    let p = p.with_file("package.json", r#"{"scripts": {"test": "sh gate.sh"}}"#);
    p.agent(COOPERATIVE);
    install_stand_ins(&p);
    p.publish();
    p.sh("git switch -qc work");
    type_in(&p, first)
        .exits(0)
        .says("plan is complete")
        .says("Pushed gantry/")
        .says("until is complete")
        .says("gave no opinion");
    p.write(".gantry/config.toml", &blocks("docs/runs.md", "toml")[0]);
    p.run("PATH=~/bin:$PATH gantry --pattern until true --harness careful").exits(0);
}

#[test]
fn files() {
    let [mission, manifest] = &blocks("docs/files.md", "yaml")[..] else { panic!("two examples") };
    let p = Project::governed().with_file(MANIFEST, manifest);
    p.write(MISSION, &mission.replace("contract_sha256: …", "contract_sha256: ''"));
    p.sh("git switch -qc work && gantry legislate --reseal MSN-0001 --commit && gantry mission validate");
    p.verify("--pre-push").passes_as("legislated");
}

#[test]
fn organisations() {
    let [policy, dependency] = &blocks("docs/organisations.md", "yaml")[..] else { panic!("two examples") };
    let p = Project::stamped();
    let org = p.at("../org");
    org.write("ORG-POLICY.yaml", policy);
    org.sh("git init -q && git add -A && git commit -qm Policy");
    p.run("gantry policy pull --url ../org").exits(2).says("POLICY_SIGNATURE_INVALID");
    p.append(MISSION, dependency);
    p.sh("gantry mission validate");
}

#[test]
fn reports() {
    let p = Project::finished();
    p.sh(blocks("docs/hooks-and-ci.md", "sh").last().unwrap());
    assert!(p.exists("gantry.sarif") && p.exists("junit.xml"));
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let docs = std::fs::read_dir(Path::new(SOURCE).join("docs")).unwrap();
    let pages = Vec::from_iter(docs.map(|entry| format!("docs/{}", entry.unwrap().file_name().display())));
    // A quote means code, such as `module["require"]("ky")`.
    let links = Regex::new(r#"\]\(([^:)#"]*)#?([^:)"]*)\)"#).unwrap();
    for path in pages.iter().map(String::as_str).chain(["README.md", "CONTRIBUTING.md"]) {
        if path.ends_with(".png") {
            continue;
        }
        assert!(path == "README.md" || page("README.md").contains(path), "the README lacks {path}");
        for (_, [file, heading]) in links.captures_iter(&page(path)).map(|link| link.extract()) {
            let target = if file.is_empty() { path.into() } else { Path::new(path).with_file_name(file) };
            if file.ends_with(".png") {
                assert!(Path::new(SOURCE).join(target).exists(), "{path}: {file}");
                continue;
            }
            let text = page(target.to_str().unwrap()).to_lowercase().replace(' ', "-");
            assert!(
                heading.is_empty() || text.contains(&format!("#-{heading}\n")),
                "{path}: {file}#{heading}"
            );
        }
    }
}
