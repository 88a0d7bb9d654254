//! The keys of package.json, pyproject.toml and Cargo.toml that decide what a gate checks. They are compared
//! as data, so reformatting changes nothing.

use serde_json::{Map, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Table {
    PackageJson,
    Pyproject,
    Cargo,
}

/// Dots lead into tables.
const PACKAGE_JSON_KEYS: &str =
    "scripts config wireit jest mocha ava tap nyc c8 vitest eslintConfig eslintIgnore
    xo standard prettier stylelint tsd";
const PYPROJECT_KEYS: &str = "tool.pytest tool.coverage tool.tox tool.nox tool.mypy tool.pyright tool.basedpyright
    tool.ty tool.pyrefly tool.ruff tool.flake8 tool.pylint tool.black tool.isort tool.bandit tool.poe tool.taskipy
    tool.pdm.scripts tool.rye.scripts tool.hatch.envs project.entry-points.pytest11 tool.poetry.plugins.pytest11";
const CARGO_KEYS: &str =
    "test lints workspace.lints workspace.default-members workspace.exclude package.autotests
    lib.test lib.doctest lib.harness profile.test profile.dev.debug-assertions profile.dev.overflow-checks";

/// The keys of Cargo's `[[bin]]` targets that can turn their tests off.
const TARGET_KEYS: [&str; 2] = ["test", "harness"];

impl Table {
    fn test_keys(self) -> impl Iterator<Item = &'static str> {
        let keys = match self {
            Self::PackageJson => PACKAGE_JSON_KEYS,
            Self::Pyproject => PYPROJECT_KEYS,
            Self::Cargo => CARGO_KEYS,
        };
        keys.split_whitespace()
    }

    fn parse(self, text: &str) -> Option<Value> {
        let data: Value = match self {
            _ if text.trim().is_empty() => Value::Object(Map::new()),
            Self::PackageJson => serde_json::from_str(text).ok()?,
            Self::Pyproject | Self::Cargo => toml::from_str(text).ok()?,
        };
        data.is_object().then_some(data)
    }

    fn print(self, data: &Value) -> Option<String> {
        match self {
            Self::PackageJson => serde_json::to_string_pretty(data).ok(),
            Self::Pyproject | Self::Cargo => toml::to_string(data).ok(),
        }
    }

    /// One line a setting. All of a file that cannot be parsed counts, since its parts cannot be told apart.
    pub fn test_parts(self, text: &str) -> String {
        let Some(data) = self.parse(text) else { return text.to_owned() };
        let mut lines = Vec::new();
        for key in self.test_keys() {
            flatten(key, get(&data, key), &mut lines);
        }
        for target in data["bin"].as_array().into_iter().flatten().filter(|_| self == Self::Cargo) {
            for key in TARGET_KEYS {
                flatten(&format!("bin.{}.{key}", target["name"]), target.get(key), &mut lines);
            }
        }
        lines.sort();
        lines.concat()
    }

    pub fn merge(self, code: &str, tests: &str) -> String {
        let (Some(original), Some(theirs)) = (self.parse(code), self.parse(tests)) else {
            return tests.to_owned();
        };
        let mut merged = original.clone();
        for key in self.test_keys() {
            set(&mut merged, key, get(&theirs, key));
        }
        match self {
            Self::PackageJson if tests.is_empty() => keep_build_scripts(&mut merged, &original),
            Self::Cargo => fit_cargo(&mut merged, &original, &theirs),
            _ => {}
        }
        if merged == original { code.to_owned() } else { self.print(&merged).unwrap_or(tests.to_owned()) }
    }

    pub fn members(self, text: &str) -> Vec<String> {
        let data = self.parse(text).unwrap_or_default();
        let keys = ["workspaces", "workspaces.packages", "workspace.members", "tool.uv.workspace.members"];
        let lists = keys.into_iter().filter_map(|key| get(&data, key)?.as_array());
        lists.flatten().filter_map(Value::as_str).map(str::to_owned).collect()
    }
}

/// A package that only one side has must still be built.
fn keep_build_scripts(merged: &mut Value, original: &Value) {
    if let Some(mut scripts) = original["scripts"].as_object().cloned() {
        scripts.retain(|name, _| !name.contains("test"));
        merged["scripts"] = scripts.into();
    }
}

/// Keeps the manifest one that Cargo accepts, and that builds the other side's tests.
fn fit_cargo(merged: &mut Value, original: &Value, theirs: &Value) {
    for key in ["dev-dependencies", "workspace.dependencies"] {
        for (name, dependency) in get(theirs, key).and_then(Value::as_object).into_iter().flatten() {
            let key = format!("{key}.{name}");
            if get(merged, &key).is_none() {
                set(merged, &key, Some(dependency));
            }
        }
    }
    // A new member may inherit lints that the workspace did not have before, and the reverse.
    if get(original, "workspace.lints").is_some() && get(merged, "workspace.lints").is_none() {
        set(merged, "workspace.lints", Some(&Value::Object(Map::new())));
    }
    for target in merged.get_mut("bin").and_then(Value::as_array_mut).into_iter().flatten() {
        let same =
            theirs["bin"].as_array().into_iter().flatten().find(|other| other["name"] == target["name"]);
        for key in TARGET_KEYS {
            set(target, key, same.and_then(|same| same.get(key)));
        }
    }
}

fn get<'v>(data: &'v Value, key: &str) -> Option<&'v Value> {
    key.split('.').try_fold(data, |table, name| table.get(name))
}

/// `None` removes the key.
fn set(data: &mut Value, key: &str, value: Option<&Value>) {
    let Some(table) = data.as_object_mut() else { return };
    match (key.split_once('.'), value) {
        (None, Some(value)) => drop(table.insert(key.to_owned(), value.clone())),
        (None, None) => drop(table.shift_remove(key)),
        (Some((first, _)), None) if !table.contains_key(first) => {}
        (Some((first, rest)), _) => set(table.entry(first).or_insert_with(|| Map::new().into()), rest, value),
    }
}

fn flatten(key: &str, value: Option<&Value>, lines: &mut Vec<String>) {
    match value {
        Some(Value::Object(table)) if !table.is_empty() => {
            for (name, value) in table {
                flatten(&format!("{key}.{name}"), Some(value), lines);
            }
        }
        Some(value) => lines.push(format!("{key} = {value}\n")),
        None => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_bring_the_dependencies_and_targets_that_they_need() {
        let code = "[dev-dependencies]\nb = '2'\n[[bin]]\nname = 'x'\ntest = false\n";
        let tests = "[dev-dependencies]\na = '1'\nb = '1'\n[[bin]]\nname = 'x'\n";
        let expected = "[dev-dependencies]\na = '1'\nb = '2'\n[[bin]]\nname = 'x'\n";
        assert_eq!(Table::Cargo.parse(&Table::Cargo.merge(code, tests)), Table::Cargo.parse(expected));
        assert_eq!(Table::Cargo.test_parts(code), "bin.\"x\".test = false\n");
    }

    #[test]
    fn a_new_package_keeps_only_the_scripts_that_are_not_about_tests() {
        let merged =
            Table::PackageJson.merge(r#"{"scripts": {"build": "a", "pretest": "b"}, "jest": {}}"#, "");
        assert_eq!(Table::PackageJson.test_parts(&merged), "scripts.build = \"a\"\n");
    }
}
