//! The settings for a team that works through pull requests, and adding them to a config that exists.

use serde_json::{Map, Value};

use crate::file_path::is_under;
use crate::finding::{Code, Finding, Result};
use crate::git::{Repo, Snapshot};
use crate::law::config::LawConfig;
use crate::law::{disk, document, layout};
use crate::text;

/// A key of the config, and its value.
pub type Setting = (&'static str, &'static str);

pub const PER_MISSION: Setting = ("evidence", "per_mission");
const SETTINGS: [Setting; 5] = [
    PER_MISSION,
    ("stale_evidence", "warn"),
    ("stamp_rule", "relaxed"),
    ("foreign_stamps", "refuse"),
    ("changed_tests", "approve"),
];

/// How the config compares with the team's settings.
pub struct Comparison {
    pub missing: Vec<Setting>,
    /// Those to which the config gives another value, which is someone's choice and stays.
    pub overruled: Vec<Setting>,
}

pub fn compare(files: &Snapshot) -> Result<Comparison> {
    // A mistake is reported as every other command reports it.
    document::read_pair::<LawConfig>(files, layout::CONFIG)?;
    let stated = match document::find_pair(files, layout::CONFIG)? {
        Some(path) => keys_in(&path, &files.read_text(&path)?.unwrap_or_default())?,
        None => Map::new(),
    };
    let mut missing = Vec::from_iter(SETTINGS.into_iter().chain(commit_subject(files)?));
    missing.retain(|(key, _)| !stated.contains_key(*key));
    let differs = |(key, value): &Setting| {
        stated.get(*key).and_then(Value::as_str).is_some_and(|own| !own.trim().eq_ignore_ascii_case(value))
    };
    Ok(Comparison { missing, overruled: SETTINGS.into_iter().filter(differs).collect() })
}

/// Whether a remote lies on a server, where pull requests are likely.
pub fn is_hosted(repo: &Repo) -> Result<bool> {
    let is_on_a_server = |url: &String| match url.split_once(':') {
        Some((before, _)) => before != "file" && !before.contains('/'),
        None => false,
    };
    Ok(repo.remote_urls()?.iter().any(is_on_a_server))
}

/// The setting that commitlint needs, if the repository uses it.
fn commit_subject(files: &Snapshot) -> Result<Option<Setting>> {
    const FOLDERS: [&str; 4] = [".config", ".github", ".github/workflows", ".husky"];
    const MAY_CALL_IT: [&str; 8] = [
        "package.json",
        "package.yaml",
        ".pre-commit-config.yaml",
        "lefthook.yml",
        ".lefthook.yml",
        ".husky/commit-msg",
        ".github/workflows",
        layout::GITLAB_ENTRY,
    ];
    let is_its_config = |path: &str| path.contains("commitlint");
    let is_worth_reading =
        |path: &str| is_its_config(path) || MAY_CALL_IT.iter().any(|place| is_under(path, place));
    let mut is_in_use = false;
    for file in files.files(|folder| FOLDERS.contains(&folder.trim_end_matches('/')), is_worth_reading)? {
        let content = files.read_text(&file.path)?.unwrap_or_default();
        // Angular's convention has no type `chore`.
        if content.contains("@commitlint/config-angular") {
            return Ok(Some(("commit_subject", "build: {text}")));
        }
        is_in_use |= is_its_config(&file.path) || content.contains("commitlint");
    }
    Ok(is_in_use.then_some(("commit_subject", "chore: {text}")))
}

pub(super) fn keys_in(path: &str, text: &str) -> Result<Map<String, Value>> {
    Ok(document::parse::<Option<_>>(path, text, Code::ParseError)?.unwrap_or_default())
}

/// The lines of a YAML config that state `settings`.
pub fn as_yaml(settings: &[Setting]) -> String {
    let line = |(key, value): &Setting| {
        let value = if value.contains(':') { document::quoted(value) } else { (*value).to_owned() };
        format!("{key}: {value}\n")
    };
    settings.iter().map(line).collect()
}

/// Adds `settings` to each file of the config that exists, and keeps every byte that was there.
pub fn add_to_config(files: &Snapshot, settings: &[Setting]) -> Result<Vec<String>> {
    let mut edited = Vec::new();
    for path in document::ENDINGS.map(|ending| format!("{}.{ending}", layout::CONFIG)) {
        if settings.is_empty() || files.entry(&path)?.is_none() {
            continue;
        }
        edit_config(files.repo, &path, |old| with_settings(&path, old, settings))?;
        edited.push(path);
    }
    Ok(edited)
}

pub(super) fn edit_config(repo: &Repo, path: &str, edit: impl FnOnce(&str) -> Result<String>) -> Result<()> {
    disk::update(repo.root()?, path, |bytes| {
        disk::require_utf8(path, &bytes)?;
        let mark = if bytes.starts_with("\u{feff}".as_bytes()) { "\u{feff}" } else { "" };
        Ok(format!("{mark}{}", edit(&text::decode(&bytes))?).into_bytes())
    })
}

/// Tries the end of a YAML block and the start of a `{…}`, and takes what reads back as intended.
fn with_settings(path: &str, old: &str, settings: &[Setting]) -> Result<String> {
    let mut wanted = keys_in(path, old)?;
    let was_empty = wanted.is_empty();
    let settings = Vec::from_iter(settings.iter().copied().filter(|(key, _)| !wanted.contains_key(*key)));
    wanted.extend(settings.iter().map(|&(key, value)| (key.to_owned(), Value::from(value))));
    let line_ends = |lines: String| lines.replace('\n', text::line_end_of(old));

    let gap = if old.is_empty() || old.ends_with('\n') { "" } else { "\n" };
    let appended = format!("{old}{}", line_ends(format!("{gap}{}", as_yaml(&settings))));
    let members = Vec::from_iter(settings.iter().map(|(key, value)| format!("\n  \"{key}\": \"{value}\"")));
    let members = line_ends(members.join(",") + if was_empty { "\n" } else { "," });
    let inserted = old.split_once('{').map(|(before, after)| format!("{before}{{{members}{after}"));

    first_reading_as(path, &wanted, inserted.into_iter().chain([appended]).collect(), &as_yaml(&settings))
}

/// The first of the texts that holds the `wanted` keys. If none does, the user is asked to add `lines`.
pub(super) fn first_reading_as(
    path: &str,
    wanted: &Map<String, Value>,
    texts: Vec<String>,
    lines: &str,
) -> Result<String> {
    match texts.into_iter().find(|new| keys_in(path, new).is_ok_and(|keys| keys == *wanted)) {
        Some(new) => Ok(new),
        None => {
            let message = format!("{path} is laid out in a way that Gantry cannot add to");
            let finding = Finding::new(Code::ParseError, message, "add these settings to it yourself");
            finding.in_file(path).with_detail(lines.lines().map(str::to_owned).collect()).stop()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_are_added_in_the_form_of_their_file() {
        for (old, expected) in [
            ("", "a: b\n"),
            ("# Ours {really}\r\nx: 1", "# Ours {really}\r\nx: 1\r\na: b\r\n"),
            ("x: [{y: 1}]\n", "x: [{y: 1}]\na: b\n"),
            ("{\n  \"x\": 1\n}\n", "{\n  \"a\": \"b\",\n  \"x\": 1\n}\n"),
            ("{}", "{\n  \"a\": \"b\"\n}"),
        ] {
            assert_eq!(with_settings("config.yaml", old, &[("a", "b")]).unwrap(), expected);
        }
        assert!(with_settings("config.yaml", "  x: 1\n", &[("a", "b")]).is_err());
    }
}
