//! The packages that a change adds to a project's lists of dependencies.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::file_path::file_name;
use crate::finding::Result;
use crate::git::Snapshot;
use crate::law::document;

/// A package that is new, or is now asked for in another version or from another source.
#[derive(Debug)]
pub struct NewPackage {
    pub manifest: String,
    pub name: String,
    /// Its version or source, as written. Empty if there is neither.
    pub wanted: String,
    pub before: Option<String>,
}

/// Each package's versions and sources. Several lists of one file may name it.
type Listed = BTreeMap<String, BTreeSet<String>>;
type Entries = Vec<(String, String)>;

/// `None` if `path` lists dependencies, and cannot be read.
pub fn added_by(path: &str, old: &Snapshot, new: &Snapshot) -> Result<Option<Vec<NewPackage>>> {
    let Some(read) = reader_for(path) else { return Ok(Some(Vec::new())) };
    let listed = |files: &Snapshot| -> Result<Option<Listed>> {
        if document::is_too_large(files, path)? {
            return Ok(None);
        }
        let entries = files.read_text(path)?.map_or(Some(Vec::new()), |text| read(&text));
        Ok(entries.map(|entries| {
            let mut listed = Listed::new();
            for (name, wanted) in entries {
                listed.entry(name).or_default().insert(wanted);
            }
            listed
        }))
    };
    let (before, Some(after)) = (listed(old)?.unwrap_or_default(), listed(new)?) else { return Ok(None) };
    let join = |wanted: &BTreeSet<String>| Vec::from_iter(wanted.iter().map(String::as_str)).join(", ");
    let changed =
        after.iter().filter(|(name, wanted)| !before.get(*name).is_some_and(|known| wanted.is_subset(known)));
    let package = |(name, wanted): (&String, &BTreeSet<String>)| NewPackage {
        manifest: path.to_owned(),
        name: name.clone(),
        wanted: join(wanted),
        before: before.get(name).map(join),
    };
    Ok(Some(changed.map(package).collect()))
}

fn reader_for(path: &str) -> Option<fn(&str) -> Option<Entries>> {
    let name = file_name(path);
    match name {
        "package.json" => Some(npm),
        "Cargo.toml" => Some(cargo),
        "pyproject.toml" => Some(pyproject),
        "go.mod" => Some(go),
        _ if path.contains("requirements") && (name.ends_with(".txt") || name.ends_with(".in")) => {
            Some(requirements)
        }
        _ => None,
    }
}

fn values(table: &Value) -> impl Iterator<Item = &Value> {
    table.as_object().into_iter().flat_map(|table| table.values())
}

/// A table from names to versions, or to tables of details.
fn table_entries(table: &Value) -> impl Iterator<Item = (String, String)> {
    let wanted = |value: &Value| match value.as_str() {
        Some(version) => version.to_owned(),
        None => {
            let keys = ["package", "version", "git", "rev", "tag", "branch", "path", "url", "registry"];
            Vec::from_iter(keys.iter().filter_map(|key| value[key].as_str())).join(" ")
        }
    };
    table.as_object().into_iter().flatten().map(move |(name, value)| (name.clone(), wanted(value)))
}

fn npm(text: &str) -> Option<Entries> {
    let data: Value = serde_json::from_str(text).ok()?;
    let keys = [
        "dependencies",
        "devDependencies",
        "optionalDependencies",
        "peerDependencies",
        "overrides",
        "resolutions",
    ];
    Some(keys.iter().flat_map(|key| table_entries(&data[key])).collect())
}

fn cargo(text: &str) -> Option<Entries> {
    let data: Value = toml::from_str(text).ok()?;
    let holders = [&data, &data["workspace"]].into_iter().chain(values(&data["target"]));
    let tables = holders.flat_map(|holder| {
        ["dependencies", "dev-dependencies", "build-dependencies"].map(|key| &holder[key])
    });
    Some(tables.chain(values(&data["patch"])).flat_map(table_entries).collect())
}

fn pyproject(text: &str) -> Option<Entries> {
    let data: Value = toml::from_str(text).ok()?;
    let (project, poetry) = (&data["project"], &data["tool"]["poetry"]);
    let lists = [
        &project["dependencies"],
        &data["build-system"]["requires"],
        &data["tool"]["uv"]["dev-dependencies"],
    ]
    .into_iter()
    .chain(values(&project["optional-dependencies"]))
    .chain(values(&data["dependency-groups"]));
    let lines = lists.filter_map(Value::as_array).flatten().filter_map(Value::as_str);
    let groups = values(&poetry["group"]).map(|group| &group["dependencies"]);
    let tables = [&poetry["dependencies"], &poetry["dev-dependencies"]].into_iter().chain(groups);
    Some(lines.map(requirement).chain(tables.flat_map(table_entries)).collect())
}

fn requirements(text: &str) -> Option<Entries> {
    let lines =
        text.lines().map(|line| line.split(" #").next().unwrap_or(line).trim_end_matches('\\').trim());
    let is_wanted = |line: &&str| !line.is_empty() && !line.starts_with('#') && !line.starts_with("--hash");
    Some(lines.filter(is_wanted).map(requirement).collect())
}

/// Python takes `A_b` and `a-b` for one name. An option or a URL has no name, so all of it is shown.
fn requirement(line: &str) -> (String, String) {
    let end = line.find(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).unwrap_or(line.len());
    let (name, rest) = line.split_at(end);
    if !line.starts_with(char::is_alphanumeric) || rest.starts_with([':', '+', '/']) {
        return (line.to_owned(), String::new());
    }
    (name.to_lowercase().replace(['_', '.'], "-"), rest.split_whitespace().collect())
}

fn go(text: &str) -> Option<Entries> {
    let (mut entries, mut block) = (Vec::new(), None);
    for line in text.lines() {
        let words = Vec::from_iter(line.split("//").next().unwrap_or(line).split_whitespace());
        match (block, &words[..]) {
            (None, [directive, "("]) => block = Some(*directive),
            (Some(_), [")"]) => block = None,
            (Some("require" | "replace"), [name, rest @ ..])
            | (None, ["require" | "replace", name, rest @ ..]) => {
                entries.push(((*name).to_owned(), rest.join(" ")));
            }
            _ => {}
        }
    }
    Some(entries)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_list_is_read() {
        for (path, text, expected) in [
            (
                "a/package.json",
                r#"{"dependencies": {"ky": "^1"}, "devDependencies": {"@a/b": "2"}}"#,
                "ky ^1; @a/b 2",
            ),
            (
                "Cargo.toml",
                "[dependencies]\na = '1'\n[target.'cfg(unix)'.dev-dependencies]\nb = {git = 'u', features = ['x']}",
                "a 1; b u",
            ),
            (
                "pyproject.toml",
                "[project]\ndependencies = ['A_b >= 1']\n[dependency-groups]\nd = ['c', {include-group = 'e'}]\n[tool.poetry.group.t.dependencies]\nf = '^2'",
                "a-b >=1; c ; f ^2",
            ),
            (
                "requirements/dev.txt",
                "# x\r\na==1 \\\r\n  --hash=sha256:0\r\ngit+https://h/r  # y\r\n",
                "a ==1; git+https://h/r ",
            ),
            (
                "go.mod",
                "module m\nrequire a v1\nrequire (\n\tb v2 // indirect\n)\nexclude (\n\tc v3\n)\n",
                "a v1; b v2",
            ),
        ] {
            let entries = reader_for(path).unwrap()(text).unwrap();
            let found = Vec::from_iter(entries.iter().map(|(name, wanted)| format!("{name} {wanted}")));
            assert_eq!(found.join("; "), expected, "{path}");
        }
        assert!(npm("{").is_none() && reader_for("notes.txt").is_none());
    }
}
