//! Generated files are current. `GANTRY_UPDATE=1 cargo test references` rewrites them.

use std::path::Path;

use serde_json::Value;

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

/// What `schema` stands for: the first of several alternatives, and a definition in place of its name.
fn shape<'a>(root: &'a Value, schema: &'a Value) -> &'a Value {
    match (schema["$ref"].as_str(), schema["anyOf"].get(0)) {
        (Some(name), _) => shape(root, root.pointer(&name[1..]).expect(name)),
        (None, Some(first)) => shape(root, first),
        (None, None) => schema,
    }
}

/// The values that a key may have, in words.
fn values(root: &Value, schema: &Value) -> String {
    let schema = shape(root, schema);
    if let Some(words) = schema["enum"].as_array() {
        return Vec::from_iter(words.iter().map(|word| format!("`{}`", word.as_str().unwrap()))).join(", ");
    }
    match schema["type"].as_str().or(schema["type"][0].as_str()) {
        Some("array") => format!("list of {}s", values(root, &schema["items"])),
        Some("object") if schema["properties"].is_null() => {
            format!("map from name to {}", values(root, &schema["additionalProperties"]))
        }
        name => name.unwrap_or("any").to_owned(),
    }
}

/// A table's row for each key of `object`, and for each key below those.
fn key_rows(root: &Value, object: &Value, above: &str) -> String {
    let mut rows = String::new();
    for (name, schema) in object["properties"].as_object().into_iter().flatten() {
        let (key, inner) = (format!("{above}{name}"), shape(root, schema));
        let about = schema["description"].as_str().or(inner["description"].as_str());
        let about = about.unwrap_or_else(|| panic!("`{key}` needs a doc comment")).replace('\n', " ");
        // A schema lacks the default of a key that Gantry leaves out when it writes the file.
        let (meaning, stated) = about.split_once(" The default is ").unwrap_or((&about, ""));
        let is_required = object["required"].as_array().is_some_and(|keys| keys.contains(&name[..].into()));
        let default = match &schema["default"] {
            _ if is_required => "required".to_owned(),
            Value::String(word) => format!("`{word}`"),
            default if inner["type"] == "boolean" => format!("`{}`", *default == true),
            _ => stated.trim_end_matches('.').to_owned(),
        };
        rows += &format!("| `{key}` | {} | {default} | {meaning} |\n", values(root, schema));
        rows += &key_rows(root, inner, &format!("{key}."));
        rows += &key_rows(root, shape(root, &inner["items"]), &format!("{key}[]."));
        rows += &key_rows(root, shape(root, &inner["additionalProperties"]), &format!("{key}.<name>."));
    }
    rows
}

#[test]
fn every_setting_is_listed() {
    let p = Project::ungoverned("");
    let mut page = "# Settings\n\n\
        This page lists every key of the files that set Gantry's rules. It is generated from the JSON Schemas that\n\
        `gantry schema <format>` prints, which are also in `missions-schema/`. [Files](files.md) has examples and the\n\
        wildcards for paths, and the [glossary](../glossary.md) explains the terms. Runs have\n\
        [settings of their own](runs.md#config).\n\n\
        `a.b` is the key `b` inside `a`, and `a[].b` is the key `b` in each item of the list `a`. Such a key is\n\
        required only where `a` is given.\n"
        .to_owned();
    for (format, title, place) in [
        ("mission", "Mission", "A mission is a file in `.gitagent/missions/`. An unknown key is refused."),
        ("manifest", "Manifest", "The manifest is `.gitagent/foreman/MANIFEST.yaml`."),
        ("config", "Config", "The config is `.gitagent/config.yaml`, and is optional."),
        ("policy", "Org policy", "An org policy is `ORG-POLICY.yaml`, in a repository of its own."),
    ] {
        let schema = p.run(&format!("gantry schema {format}")).json();
        page +=
            &format!("\n## {title}\n\n{place}\n\n| Key | Type | Default | Meaning |\n|---|---|---|---|\n");
        page += &key_rows(&schema, &schema, "");
    }
    assert_current("docs/reference/settings.md", &page);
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
