//! Generated files are current. `GANTRY_UPDATE=1 cargo test references` rewrites them.

use std::path::Path;

use crate::support::*;

#[track_caller]
fn assert_current(path: &str, expected: &str) {
    let file = Path::new(SOURCE).join(path);
    if std::env::var_os("GANTRY_UPDATE").is_some() {
        std::fs::write(&file, expected).unwrap();
    }
    assert!(std::fs::read_to_string(file).unwrap() == expected, "{path} is out of date");
}

#[test]
fn the_schemas_are_current() {
    let p = Project::ungoverned("");
    for format in ["mission", "manifest", "config", "policy", "report"] {
        let schema = p.sh(&format!("gantry schema {format}")) + "\n";
        assert_current(&format!("missions-schema/{format}.schema.json"), &schema);
    }
}

#[test]
fn the_command_reference_is_current() {
    let p = Project::ungoverned("");
    let mut page = "# Commands\n\nThis page is each command's `--help`. The [glossary](../glossary.md) explains the terms.\n".to_owned();
    let mut commands = vec!["gantry".to_owned()];
    while let Some(command) = commands.pop() {
        let help = p.sh(&format!("{command} --help"));
        let listed =
            help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
        let names =
            listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
        let below: Vec<String> =
            names.filter(|name| *name != "help").map(|name| format!("{command} {name}")).collect();
        if below.is_empty() || command == "gantry" {
            let help: Vec<&str> = help.lines().map(str::trim_end).collect();
            page += &format!("\n## {command}\n\n```text\n{}\n```\n", help.join("\n"));
        }
        commands.extend(below.into_iter().rev());
    }
    assert_current("docs/reference/commands.md", &page);
}

#[test]
fn the_gitlab_component_is_the_template_with_inputs() {
    let template = include_str!("../../ci/gitlab/gantry.yml");
    let (mut inputs, mut about, mut jobs) = (String::new(), "", String::new());
    for line in template.lines().skip(2) {
        match line.strip_prefix("  GANTRY_").and_then(|rest| rest.split_once(": ")) {
            Some((name, default)) => {
                let input = name.to_lowercase();
                inputs += &format!("    {input}:\n      description: {about:?}\n      default: {default}\n");
                jobs += &format!("  GANTRY_{name}: $[[ inputs.{input} ]]\n");
            }
            None if line.starts_with("  # ") => about = &line[4..],
            None => jobs += &format!("{line}\n"),
        }
    }
    let about = "# ../gantry.yml as a CI/CD component. `GANTRY_UPDATE=1 cargo test references` generates it.";
    assert_current(
        "ci/gitlab/templates/gantry.yml",
        &format!("{about}\nspec:\n  inputs:\n{inputs}---\n{jobs}"),
    );
}

#[test]
fn every_finding_code_is_listed() {
    let sarif = Project::finished().run("gantry verify --format sarif").json();
    let mut page = "# Finding codes\n\n\
        A *finding* is an error or a warning. Each one that Gantry prints ends with a hint for the case at hand, and\n\
        this page gives the usual cure. The [glossary](../glossary.md) explains the terms.\n\n\
        A Planner *reseals* a mission with `gantry legislate --reseal <mission> --commit`, and *widens* it by adding\n\
        `--allow <path>` or `--allow-import <name>` to that command. That and `gantry audit` approve things, so an agent\n\
        must never run them. It stops and asks a Planner.\n\n\
        | Code | Meaning | Cure |\n|---|---|---|\n"
        .to_owned();
    for rule in sarif["runs"][0]["tool"]["driver"]["rules"].as_array().unwrap() {
        let [meaning, cure] = ["fullDescription", "help"].map(|key| rule[key]["text"].as_str().unwrap());
        page += &format!("| `{}` | {meaning} | {cure} |\n", rule["id"].as_str().unwrap());
    }
    assert_current("docs/reference/codes.md", &page);
}
