//! Tiers, includes, and the `pattern` commands.

use crate::support::runs::*;
use crate::support::*;

fn named_step(name: &str) -> String {
    format!("{HEADER}[patterns.main]\nsteps = [{{ name = '{name}', type = 'command', run = 'true' }}]")
}

#[test]
fn a_name_is_found_in_the_project_then_globally_then_bundled() {
    let p = Project::for_runs();
    let tier = || {
        let listed = p.run("gantry pattern list --json").json();
        listed["patterns"].as_array().unwrap().iter().find(|row| row["name"] == "until").unwrap()["tier"]
            .clone()
    };
    p.run("gantry --pattern until true --json").completes("check_goal");
    assert_eq!(tier(), "bundled");
    p.write("../.config/gantry/patterns/until.toml", &named_step("global"));
    p.run("gantry run --pattern until --json").completes("global");
    p.write("../xdg/gantry/patterns/until.toml", &named_step("xdg"));
    p.run("XDG_CONFIG_HOME=~/xdg gantry --pattern=until --json").completes("xdg");
    p.write(".gantry/patterns/until.toml", &named_step("project"));
    p.at("src").run("gantry --json --pattern until").completes("project");
    assert_eq!(tier(), "project");
    p.run("gantry --pattern untill").exits(2).says("`until`");
}

#[test]
fn includes_form_one_namespace_and_only_the_entry_header_counts() {
    let p = Project::with_pattern(
        "include = ['lib/a.toml', 'b.toml']\n[patterns.main]\nsteps = [{ type = 'call', pattern = 'a' }]",
    );
    let header = HEADER.replace("main", "b");
    p.write("../lib/a.toml", &format!("{header}include = ['b.toml', '../p.toml']\n[patterns.a]\nsteps = [{{ name = 'a', type = 'agent', prompt = 'near' }}, {{ type = 'call', pattern = 'b' }}]"));
    p.write("../lib/prompts/near.md", "Beside the file.");
    p.write(".gantry/patterns/prompts/near.md", "In the project.");
    p.write(".gantry/patterns/b.toml", &format!("{header}on_stop = 'a'\n[patterns.b]\nsteps = [{{ name = 'b', type = 'gate', command = 'false' }}]"));
    p.go("").stops("gate", "a b!");
    assert_eq!(p.prompt("a"), "Beside the file.");
    p.append("../lib/a.toml", "\n[patterns.main]");
    p.run("gantry pattern check ../p.toml").exits(2).says("already defined").says("lib/a.toml:");
}

#[test]
fn every_bundled_pattern_loads_by_itself_and_fits_the_schema() {
    let p = Project::for_runs();
    let listed = p.run("gantry pattern list --json").json();
    let names = Vec::from_iter(
        listed["patterns"].as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap()),
    );
    assert_eq!(
        names.join(" "),
        p.sh(&format!("cd '{SOURCE}/patterns' && ls *.toml | sed s/.toml// | xargs"))
    );
    for name in names {
        let checked = p.run(&format!("gantry pattern check {name} --json")).exits(0).json();
        assert_eq!(checked["warnings"], serde_json::json!([]));
    }
}

#[test]
#[ignore = "needs check-jsonschema"]
fn the_bundled_patterns_follow_the_schema() {
    let p = Project::for_runs();
    p.needs("check-jsonschema");
    p.sh(&format!("gantry schema pattern > schema.json && check-jsonschema --schemafile schema.json '{SOURCE}'/patterns/*.toml"));
    p.write("bad.toml", &named_step("x").replace("run =", "rnu ="));
    p.run("check-jsonschema --schemafile schema.json bad.toml").exits(1);
}

#[test]
fn a_fork_takes_the_originals_place_and_is_never_overwritten() {
    let p = Project::for_runs();
    p.run("gantry pattern fork sprint --prompts").exits(0).says("prompts/review.md");
    assert_eq!(p.read(".gantry/patterns/sprint.toml").trim_end(), p.sh("cd / && gantry pattern show sprint"));
    p.replace(".gantry/patterns/sprint.toml", "name = \"execute\"", "name = \"mine\"");
    p.run("gantry pattern fork sprint").exits(2).says("exists already");
    p.run("gantry pattern check build").exits(2).says(".gantry/patterns/sprint.toml:");
}

#[test]
fn the_graph_is_mermaid() {
    let graph =
        Project::for_runs().run("gantry pattern graph until").exits(0).says("check_goal").says("-->").stdout;
    assert!(graph.starts_with("flowchart "), "{graph}");
}
