//! The examples in the docs work as they are written.

use std::path::Path;

use regex::Regex;

use crate::support::runs::*;
use crate::support::*;

fn page(path: &str) -> String {
    std::fs::read_to_string(Path::new(SOURCE).join(path)).unwrap()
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

#[test]
fn the_readme_shows_a_finding_of_the_demo() {
    let demo = Project::ungoverned("").sh("gantry demo");
    assert!(demo.contains(&blocks("README.md", "text")[0]), "{demo}");
}

#[test]
fn the_readme_leads_to_audited_work_on_main() {
    let p = Project::ungoverned("").with_file("package.json", r#"{"scripts": {"test": "sh gate.sh"}}"#);
    p.sh("git mv src/ui/view.ts src/ui/login-spinner.ts && git commit -qm Rename");
    p.agent(&format!("execute:*) echo >> src/ui/login-spinner.ts ;; {COOPERATIVE}"));
    install_stand_ins(&p);
    let run = |script: &str| p.run(&format!("PATH=~/bin:$PATH; echo a | (set -e\n{script})"));
    run(&blocks("README.md", "sh")[1]).exits(1).says("gantry audit");
    run("(cd ~/.local/state/gantry/worktrees/*-MSN-0001 && gantry audit --yes); gantry resume")
        .exits(0)
        .says("is on main");
    assert_eq!(run("gantry verify --json").exits(0).json()["audited_by"], "planner@example.com");
}

#[test]
fn first_mission() {
    let p = Project::ungoverned("").with_file("package.json", r#"{"scripts": {"test": "sh gate.sh"}}"#);
    follow(&p, "docs/first-mission.md").says("PASSED").says("pre-push");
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
    let p = Project::ungoverned("").with_file("plan.md", "# A plan\n");
    p.agent(COOPERATIVE);
    follow(&p, "docs/runs.md").says("plan is complete").says("until is complete");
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
    let links = Regex::new(r"\]\(([^:)#]*)#?([^:)]*)\)").unwrap();
    for path in pages.iter().map(String::as_str).chain(["README.md"]) {
        assert!(path == "README.md" || page("README.md").contains(path), "the README lacks {path}");
        for (_, [file, heading]) in links.captures_iter(&page(path)).map(|link| link.extract()) {
            let target = if file.is_empty() { path.into() } else { Path::new(path).with_file_name(file) };
            let text = page(target.to_str().unwrap()).to_lowercase().replace(' ', "-");
            assert!(
                heading.is_empty() || text.contains(&format!("#-{heading}\n")),
                "{path}: {file}#{heading}"
            );
        }
    }
}
