//! The one change to Gantry's GitHub workflows that needs no Planner: moving actions to newer versions, as
//! Dependabot does. It is told by its content alone, because anyone can write a bot's name into a commit.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::{document, layout};
use crate::finding::Code;
use crate::text;

/// A whole line such as `- uses: actions/cache/save@<commit> # v6.1.0`.
static USES: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)^
        (?<before>\ *(?:-\ +)?uses:\ +["']?(?<action>(?<repository>[[:word:].-]+/[[:word:].-]+)[[:word:]./-]*)@)
        (?:(?<commit>[0-9a-f]{40})|(?<tag>v?[0-9]+(?:\.[0-9]+)*))
        (?<between>["']?(?:\ +\#[^0-9\r\n]*)?)
        (?<noted>[0-9]+(?:\.[0-9]+)*)?
        (?<after>(?:\ [^\r\n]*)?\r?\n?)$"#;
    text::regex(pattern)
});

/// The numbers of a release, most significant first.
type Version = Vec<u64>;

#[derive(Debug, PartialEq)]
pub struct Bump {
    /// Counted from 1.
    pub line: usize,
    /// Such as `actions/cache/save`.
    pub action: String,
    /// Such as `actions/cache`.
    pub repository: String,
    /// The new tag or commit.
    pub target: String,
    pub is_to_commit: bool,
    /// The version before, from the tag or from the comment beside the commit.
    previous: Option<Version>,
}

impl Bump {
    /// Whether a commit that the action's repository has under `refname` is a fit target. A pull request's
    /// ref is not, because anyone can open one.
    pub fn may_come_from(&self, refname: &str) -> bool {
        match (&self.previous, refname.strip_prefix("refs/tags/")) {
            (Some(previous), Some(tag)) => version(tag).is_some_and(|version| version >= *previous),
            (Some(_), None) => false,
            (None, tag) => tag.is_some() || refname.starts_with("refs/heads/"),
        }
    }
}

pub fn may_be_bumped(path: &str) -> bool {
    [layout::GITHUB_JOB, layout::GITHUB_RUN_JOB].contains(&path)
}

/// What was bumped from `old` to `new`. `None` if the two differ in any other way.
pub fn bumps(old: &str, new: &str) -> Option<Vec<Bump>> {
    let [old_lines, new_lines] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    if old_lines.len() != new_lines.len() {
        return None;
    }
    let pairs = old_lines.into_iter().zip(new_lines).zip(1..).filter(|((old, new), _)| old != new);
    let bumps = pairs.map(|((old, new), line)| bump(old, new, line)).collect::<Option<Vec<_>>>()?;
    // A line of a script may look like a step, so the two are compared as YAML too.
    (!bumps.is_empty() && without_versions(old)? == without_versions(new)?).then_some(bumps)
}

fn bump(old: &str, new: &str, line: usize) -> Option<Bump> {
    let (old, new) = (USES.captures(old)?, USES.captures(new)?);
    let is_to_commit = new.name("commit").is_some();
    let (previous, next) = (version_in(&old), version_in(&new));
    let is_bump = ["before", "between", "after"].iter().all(|part| old[*part] == new[*part])
        && old.name("commit").is_some() == is_to_commit
        && old.name("noted").is_some() == new.name("noted").is_some()
        && next >= previous;
    let target = new.name("commit").or(new.name("tag"))?.as_str().to_owned();
    is_bump.then(|| Bump {
        line,
        action: new["action"].to_owned(),
        repository: new["repository"].to_owned(),
        target,
        is_to_commit,
        previous,
    })
}

fn version_in(line: &Captures) -> Option<Version> {
    version(line.name("tag").or(line.name("noted"))?.as_str())
}

fn version(name: &str) -> Option<Version> {
    name.strip_prefix('v').unwrap_or(name).split('.').map(|number| number.parse().ok()).collect()
}

fn without_versions(text: &str) -> Option<Value> {
    let drop_version = |user: &mut Value| {
        if let Some(Value::String(uses)) = user.get_mut("uses") {
            uses.truncate(uses.find('@').unwrap_or(uses.len()));
        }
    };
    let mut workflow: Value = document::parse(layout::GITHUB_JOB, text, Code::ParseError).ok()?;
    for job in workflow.get_mut("jobs")?.as_object_mut()?.values_mut() {
        drop_version(job);
        job.get_mut("steps").and_then(Value::as_array_mut).into_iter().flatten().for_each(drop_version);
    }
    Some(workflow)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn workflow(step: &str) -> String {
        let step = step.replace("OLD", &"a".repeat(40)).replace("NEW", &"b".repeat(40));
        format!("on: push\njobs:\n  gantry:\n    steps:\n      {step}\n      - run: gantry verify\n")
    }

    #[test]
    fn only_a_newer_version_of_the_same_action_is_a_bump() {
        for (case, old, new, is_bump) in [
            ("a newer commit and comment", "- uses: a/b@OLD # v7.0.1", "- uses: a/b@NEW # v7.10.0", true),
            (
                "more words in the comment",
                "- uses: a/b/c@OLD # tag=v7 kept\r",
                "- uses: a/b/c@NEW # tag=v8 kept\r",
                true,
            ),
            ("a commit without a comment", "- uses: 'a/b@OLD'", "- uses: 'a/b@NEW'", true),
            ("a newer tag", "- uses: a/b@v9", "- uses: a/b@v10", true),
            ("an older tag", "- uses: a/b@v9", "- uses: a/b@v8", false),
            ("a branch", "- uses: a/b@v9", "- uses: a/b@main", false),
            ("a tag with a suffix", "- uses: a/b@v9", "- uses: a/b@v10-evil", false),
            ("from a tag to a commit", "- uses: a/b@v9", "- uses: a/b@NEW", false),
            ("a commit id that is too long", "- uses: a/b@OLD", "- uses: a/b@NEW7", false),
            ("from a commit to a tag", "- uses: a/b@OLD # v7", "- uses: a/b@v8 # v8", false),
            ("an older comment", "- uses: a/b@OLD # v7", "- uses: a/b@NEW # v6", false),
            ("the comment dropped", "- uses: a/b@OLD # v7", "- uses: a/b@NEW", false),
            ("another owner", "- uses: a/b@OLD # v7", "- uses: evil/b@NEW # v8", false),
            ("another folder", "- uses: a/b/c@OLD # v7", "- uses: a/b/d@NEW # v8", false),
            (
                "a key after a lone CR",
                "- uses: a/b@OLD # v7",
                "- uses: a/b@NEW # v8\r        if: false",
                false,
            ),
            (
                "a key after a next-line character",
                "- uses: a/b@OLD # v7",
                "- uses: a/b@NEW # v8 \u{85}        if: false",
                false,
            ),
            ("a key on a new line", "- uses: a/b@OLD # v7", "- uses: a/b@NEW # v8\n        if: false", false),
            (
                "inside a script",
                "- run: |\n          uses: a/b@v1",
                "- run: |\n          uses: a/b@v2",
                false,
            ),
            ("inside an input", "- with:\n          uses: a/b@v1", "- with:\n          uses: a/b@v2", false),
        ] {
            assert_eq!(bumps(&workflow(old), &workflow(new)).is_some(), is_bump, "{case}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn nothing_but_digits_can_ride_along_with_a_bump(at in 0..120usize, extra in "[ -/:-~\n\r\t]{1,3}") {
            let old = workflow("- uses: a/b@OLD # v7");
            let mut new = workflow("- uses: a/b@NEW # v8");
            new.insert_str(at.min(new.len()), &extra);
            proptest::prop_assert_eq!(bumps(&old, &new), None);
        }
    }
}
