//! Lefthook's config, as far as it decides whether a hook calls Gantry.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Hook, read};

const STEMS: [&str; 3] = ["lefthook", ".lefthook", ".config/lefthook"];
const ENDINGS: [&str; 5] = ["yml", "yaml", "json", "jsonc", "toml"];

/// The project's config, or failing that the user's own, from the top of the work tree.
pub fn config_name(root: &Path) -> Option<String> {
    find(root, "").or_else(|| find(root, "-local"))
}

fn find(root: &Path, suffix: &str) -> Option<String> {
    let mut names = ENDINGS.iter().flat_map(|ending| STEMS.map(|stem| format!("{stem}{suffix}.{ending}")));
    names.find(|name| root.join(name).is_file())
}

pub struct Config<'r> {
    root: &'r Path,
    settings: Value,
}

impl<'r> Config<'r> {
    /// The project's config, with the files that it extends and then the user's own laid over it.
    pub fn read(root: &'r Path) -> Self {
        let mut settings = Value::Object(Default::default());
        for name in [find(root, ""), find(root, "-local")].into_iter().flatten() {
            let own = parse(&root.join(name));
            let extended = own["extends"].as_array().into_iter().flatten().filter_map(Value::as_str);
            let extended = Vec::from_iter(extended.map(|path| parse(&root.join(path))));
            for layer in [own].into_iter().chain(extended).filter(Value::is_object) {
                overlay(&mut settings, layer);
            }
        }
        Self { root, settings }
    }

    /// The folder of the project's scripts, from the top of the work tree.
    pub fn scripts_folder(&self) -> &str {
        self.settings["source_dir"].as_str().unwrap_or(".lefthook").trim_end_matches('/')
    }

    /// What to add to `file`, so that it lists Gantry's script for `hooks`. Lefthook refuses a file that has a key twice.
    pub fn additions(&self, file: &str, hooks: &[Hook]) -> String {
        let own = parse(&self.root.join(file));
        let (mut inside, mut new_keys) = (String::new(), String::new());
        for Hook { name, .. } in hooks {
            let stdin = if *name == "pre-push" { ", use_stdin: true" } else { "" };
            let entry = format!("    gantry.sh: {{runner: sh{stdin}}}\n");
            match own.get(name) {
                None => new_keys += &format!("{name}:\n  scripts:\n{entry}"),
                Some(section) if section.get("scripts").is_none() => {
                    inside +=
                        &format!("\n{file} has `{name}` already. Add this under it:\n\n  scripts:\n{entry}");
                }
                Some(_) => {
                    inside += &format!(
                        "\n{file} has `scripts` under `{name}` already. Put this among them, in place of any gantry.sh:\n\n{entry}"
                    );
                }
            }
            if is_skipped(&self.settings[name]) {
                inside += &format!("\n`{name}` has `skip: true`, so nothing in it runs. Take that out.\n");
            }
        }
        if !new_keys.is_empty() {
            inside += &format!("\nAdd these to {file}:\n\n{new_keys}");
        }
        if !file.ends_with(".yml") && !file.ends_with(".yaml") {
            inside += &format!("\nThose lines are YAML. Write the same keys as {file} does.\n");
        }
        inside
    }

    /// The scripts that lefthook runs for `hook`, with all that Gantry needs. Commands do not count,
    /// because lefthook skips one when it finds no files to pass.
    pub fn scripts(&self, hook: Hook) -> Vec<PathBuf> {
        let section = &self.settings[hook.name];
        if is_skipped(section) {
            return Vec::new();
        }
        let named = section["scripts"].as_object().into_iter().flatten();
        let mut entries = Vec::from_iter(named.map(|(name, entry)| (name.as_str(), entry)));
        add_script_jobs(section, &mut entries);
        // Without git's list of refs, Gantry would take the push for an empty one.
        entries.retain(|(_, entry)| {
            !is_skipped(entry) && (hook.name != "pre-push" || entry["use_stdin"] == true)
        });
        let folders =
            [self.scripts_folder(), self.settings["source_dir_local"].as_str().unwrap_or(".lefthook-local")];
        let paths =
            |(name, _): (&str, _)| folders.map(|folder| self.root.join(folder).join(hook.name).join(name));
        entries.into_iter().flat_map(paths).collect()
    }
}

/// A condition such as `skip: merge` is the project's choice, and does not count.
fn is_skipped(entry: &Value) -> bool {
    entry["skip"] == true
}

fn add_script_jobs<'v>(owner: &'v Value, entries: &mut Vec<(&'v str, &'v Value)>) {
    for job in owner["jobs"].as_array().into_iter().flatten().filter(|job| !is_skipped(job)) {
        entries.extend(job["script"].as_str().map(|name| (name, job)));
        add_script_jobs(&job["group"], entries);
    }
}

/// Null if the file is missing or broken, since lefthook then runs nothing from it.
fn parse(path: &Path) -> Value {
    let mut text = read(path);
    let parsed = match path.extension().and_then(|ending| ending.to_str()) {
        Some("toml") => toml::from_str(&text).ok(),
        Some("json" | "jsonc") => {
            json_strip_comments::strip(&mut text).ok().and_then(|()| serde_json::from_str(&text).ok())
        }
        _ => serde_saphyr::from_str(&text).ok(),
    };
    parsed.unwrap_or_default()
}

fn overlay(lower: &mut Value, upper: Value) {
    match (lower, upper) {
        (Value::Object(lower), Value::Object(upper)) => {
            for (key, value) in upper {
                overlay(lower.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(lower), Value::Array(upper)) => {
            // A job amends the one of the same name.
            for job in upper {
                match lower.iter_mut().find(|other| job["name"].is_string() && other["name"] == job["name"]) {
                    Some(other) => overlay(other, job),
                    None => lower.push(job),
                }
            }
        }
        (lower, upper) => *lower = upper,
    }
}
