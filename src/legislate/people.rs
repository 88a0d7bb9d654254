//! Adds Planners, and authors who need no mission, in a commit that carries its digests.

use serde_json::{Value, json};

use super::draft::LegislationLock;
use super::team;
use crate::finding::{Code, Result, fail};
use crate::git::{Change, Oid};
use crate::law::approval::Approval;
use crate::law::config::Requirement;
use crate::law::planners::Planners;
use crate::law::{Law, disk, document, layout};
use crate::text;

/// Email addresses.
pub struct People {
    pub planners: Vec<String>,
    pub exempt: Vec<String>,
}

impl People {
    pub fn summary(&self) -> String {
        let planners = self.planners.iter().map(|email| format!("Make {email} a Planner"));
        let exempt = self.exempt.iter().map(|email| format!("Let {email} commit without a mission"));
        Vec::from_iter(planners.chain(exempt)).join("; ")
    }

    /// `None` if the law says all of it already.
    pub fn enact(&self, turn: &LegislationLock) -> Result<Option<Oid>> {
        let (files, repo) = (&turn.files, turn.files.repo);
        let (law, known) = (Law::read(files)?, Planners::read(files, Requirement::Off, None)?);
        let is_exempt = |email: &String| {
            let mut everywhere = law.config.exempt.iter().filter(|rule| rule.paths.is_empty());
            everywhere.any(|rule| rule.authors.iter().any(|author| author.trim().eq_ignore_ascii_case(email)))
        };
        let planners = Vec::from_iter(self.planners.iter().filter(|email| !known.lists("", email)));
        let exempt = Vec::from_iter(self.exempt.iter().filter(|email| !is_exempt(email)));
        let config =
            document::find_pair(files, layout::CONFIG)?.unwrap_or(format!("{}.yaml", layout::CONFIG));
        let asked = [(&self.planners, layout::ALLOWLIST), (&self.exempt, &config)];
        if let Some((_, path)) =
            asked.iter().find(|(emails, path)| !emails.is_empty() && files.is_uncommitted(path))
        {
            let message = format!("{path} has edits that are not committed, and this would approve them too");
            return fail(Code::InvalidArgument, message, "commit or undo them, then run the command again");
        }
        let paths = [
            (!planners.is_empty()).then(|| layout::ALLOWLIST.to_owned()),
            (!exempt.is_empty()).then(|| config.clone()),
        ];
        let paths = Vec::from_iter(paths.into_iter().flatten());
        if !planners.is_empty() && files.entry(layout::ALLOWLIST)?.is_none() {
            let hint = "run `gantry init`, which writes it, and commit that";
            return fail(Code::InvalidArgument, format!("there is no {} to add to", layout::ALLOWLIST), hint);
        }
        if paths.is_empty() {
            return Ok(None);
        }

        if !exempt.is_empty() {
            team::edit_config(repo, &config, |old| with_exemption(&config, old, json!({"authors": exempt})))?;
        }
        if !planners.is_empty() {
            let lines: String = planners.iter().map(|email| format!("{email}\n")).collect();
            disk::append(repo.root()?, layout::ALLOWLIST, "", &lines)?;
        }
        let (written, _) = repo.work_tree()?;
        let mut message = format!("{}\n\n", self.summary());
        for path in &paths {
            let change = Change { path: path.clone(), old: files.entry(path)?, new: written.entry(path)? };
            message += &format!("{}\n", Approval::of(repo, &change)?);
        }
        let sign = law.config.planner_signature == Requirement::Require;
        repo.commit_paths(&paths, &law.config.commit_message(&message), sign).map(Some).map_err(
            |mut error| {
                error.hint =
                    format!("the rules are written; remove the cause, then commit {}", text::list(&paths));
                error
            },
        )
    }
}

/// Puts `rule` first in the list `exempt`. It tries each way that a file may be laid out, and takes what reads back as
/// intended.
fn with_exemption(path: &str, old: &str, rule: Value) -> Result<String> {
    let mut wanted = team::keys_in(path, old)?;
    let was_empty = wanted.is_empty();
    let others = wanted.get("exempt").and_then(Value::as_array).cloned().unwrap_or_default();
    let comma = if others.is_empty() { "" } else { ", " };
    wanted.insert("exempt".to_owned(), [rule.clone()].into_iter().chain(others).collect());
    let newline = text::line_end_of(old);
    let item = format!("- authors: {}{newline}", rule["authors"]);
    let inserted = |at: usize, text: &str| format!("{}{text}{}", &old[..at], &old[at..]);

    let mut candidates = Vec::new();
    for (key, _) in old.match_indices("exempt") {
        let after = |mark: char| old[key..].find(mark).map(|at| key + at + 1);
        candidates.extend(after('[').map(|at| inserted(at, &format!("{rule}{comma}"))));
        for indent in ["  ", "", "    "] {
            candidates.extend(after('\n').map(|at| inserted(at, &format!("{indent}{item}"))));
        }
    }
    let member = format!("{newline}  \"exempt\": [{rule}]{}", if was_empty { newline } else { "," });
    candidates.extend(old.find('{').map(|at| inserted(at + 1, &member)));
    let gap = if old.is_empty() || old.ends_with('\n') { "" } else { newline };
    candidates.push(format!("{old}{gap}exempt:{newline}  {item}"));
    team::first_reading_as(path, &wanted, candidates, &format!("exempt:\n  {item}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_added_in_the_form_of_its_file() {
        for (old, expected) in [
            ("", "exempt:\n  - authors: [\"a@b\"]\n"),
            ("# exempt\r\nx: 1", "# exempt\r\nx: 1\r\nexempt:\r\n  - authors: [\"a@b\"]\r\n"),
            ("exempt:\n- paths: [d]\nx: 1\n", "exempt:\n- authors: [\"a@b\"]\n- paths: [d]\nx: 1\n"),
            ("exempt: [{paths: [d]}]\n", "exempt: [{\"authors\":[\"a@b\"]}, {paths: [d]}]\n"),
            ("{\n  \"x\": 1\n}\n", "{\n  \"exempt\": [{\"authors\":[\"a@b\"]}],\n  \"x\": 1\n}\n"),
        ] {
            assert_eq!(with_exemption("config.yaml", old, json!({"authors": ["a@b"]})).unwrap(), expected);
        }
    }
}
