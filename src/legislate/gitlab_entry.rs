//! What Gantry's GitLab jobs need from the project's `.gitlab-ci.yml`.
//!
//! A merge waits for one pipeline only, and a merge request pipeline wins over a branch pipeline. If Gantry's
//! jobs started one of their own, the project's tests would stop counting. So they stand in the stage `.post`,
//! for which GitLab starts no pipeline, and join the pipelines that the project's own jobs start.

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_yaml::{Mapping, Value};

use crate::law::layout;

/// For a project with no job of its own. With `workflow: rules`, the jobs that it adds later run in merge
/// request pipelines too.
fn own_pipeline(paths: &[&str]) -> String {
    let hand_offs = r#"    - if: $CI_COMMIT_BRANCH && $CI_PIPELINE_SOURCE == "push"
      changes: [".gitagent/missions/**/*"]
"#;
    let hand_offs = if paths.contains(&layout::GITLAB_RUN_JOB) { hand_offs } else { "" };
    format!(
        r#"
# Jobs without rules of their own run in each of these pipelines.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
{hand_offs}    - if: $CI_COMMIT_BRANCH && $CI_PIPELINE_SOURCE == "push" && $CI_OPEN_MERGE_REQUESTS
      when: never
    - if: $CI_COMMIT_BRANCH || $CI_COMMIT_TAG
{STARTING_JOBS}"#
    )
}

const STARTING_JOBS: &str = "
# GitLab starts no pipeline for jobs in the stage .post alone, which is where Gantry's are.
gantry-install:
  stage: test
gantry-baseline:
  stage: test
";

/// The keys at the top of the file that name no job.
const KEYWORDS: [&str; 11] = [
    "after_script",
    "before_script",
    "cache",
    "default",
    "image",
    "include",
    "services",
    "spec",
    "stages",
    "variables",
    "workflow",
];

/// The keys at the top, with the values of those that matter here. The jobs are not read, since GitLab accepts what YAML
/// does not, such as two `<<` keys in one job.
struct TopKeys(Mapping);

impl<'de> Deserialize<'de> for TopKeys {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_map(Self(Mapping::new()))
    }
}

impl<'de> Visitor<'de> for TopKeys {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a table of jobs")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(key) = entries.next_key::<Value>()? {
            let value = match key.as_str() {
                Some("include" | "stages" | "workflow") => entries.next_value()?,
                _ => entries.next_value().map(|IgnoredAny| Value::Null)?,
            };
            self.0.insert(key, value);
        }
        Ok(self)
    }
}

pub struct GitlabEntry<'t> {
    text: &'t str,
    /// `None` if the file cannot be read.
    keys: Option<Mapping>,
}

impl<'t> GitlabEntry<'t> {
    /// The file for a project that has none, which includes `paths`.
    pub fn new_file(paths: &[&str]) -> String {
        format!("include:\n{}{}", include_items(paths), own_pipeline(paths))
    }

    pub fn parse(text: &'t str) -> Self {
        // GitLab's own tags, such as `!reference`, rule out the parser that reads law.
        let last = serde_yaml::Deserializer::from_str(text).take(2).last();
        let keys = last.and_then(|document| Option::<TopKeys>::deserialize(document).ok());
        let keys = keys.map(|keys| keys.map(|keys| keys.0).unwrap_or_default());
        Self { text, keys }
    }

    fn get(&self, key: &str) -> Option<&Value> {
        self.keys.as_ref()?.get(key)
    }

    /// A stage for jobs that must be able to start a pipeline, if the project has no `test`.
    pub fn stage_in_place_of_test(&self) -> Option<&str> {
        let stages = self.get("stages")?.as_sequence()?.iter().filter_map(Value::as_str);
        let stages = Vec::from_iter(stages.filter(|stage| ![".pre", ".post"].contains(stage)));
        if stages.contains(&"test") { None } else { stages.first().copied() }
    }

    /// Whether a job of the project's own, or one that it includes, may start a pipeline for Gantry's to join.
    pub fn may_start_a_pipeline(&self) -> bool {
        let Some(keys) = &self.keys else { return true };
        let is_job = |name: &str| !name.starts_with('.') && !KEYWORDS.contains(&name);
        let is_ours = |include: &Value| {
            let path = include.get("local").unwrap_or(include).as_str().unwrap_or_default();
            [layout::GITLAB_JOB, layout::GITLAB_RUN_JOB].contains(&path.trim_start_matches('/'))
        };
        let includes_others = match self.get("include") {
            Some(Value::Sequence(includes)) => !includes.iter().all(is_ours),
            Some(include) => !is_ours(include),
            None => false,
        };
        includes_others || keys.keys().filter_map(Value::as_str).any(is_job)
    }

    pub fn has_workflow_rules(&self) -> bool {
        self.get("workflow").is_some_and(|workflow| workflow.get("rules").is_some())
    }

    /// What the file needs so that the jobs in `paths` run, as paragraphs for the user.
    pub fn advice(&self, paths: &[&str]) -> Vec<String> {
        let file = layout::GITLAB_ENTRY;
        let code = self.text.lines().filter_map(|line| line.split('#').next());
        let lacking = Vec::from_iter(
            paths.iter().copied().filter(|path| !code.clone().any(|line| line.contains(path))),
        );
        let items = include_items(&lacking);
        let mut advice = Vec::new();
        match self.get("include") {
            _ if lacking.is_empty() => {}
            _ if self.keys.is_none() => advice.push(format!(
                "{file} cannot be read as YAML. Add this to its list under `include:`, which it may have only once:\n{items}"
            )),
            None => advice.push(format!("Add this to {file}:\ninclude:\n{items}")),
            Some(Value::Sequence(_)) => {
                advice.push(format!("Add this to the list under `include:` in {file}:\n{items}"))
            }
            Some(_) => advice.push(format!("Make `include:` in {file} a list, and add this to it:\n{items}")),
        }
        if !self.may_start_a_pipeline() {
            let lines =
                if self.get("workflow").is_some() { STARTING_JOBS.to_owned() } else { own_pipeline(paths) };
            advice.push(format!("{file} has no job that starts a pipeline, so add this too:{lines}"));
        }
        advice
    }
}

fn include_items(paths: &[&str]) -> String {
    paths.iter().map(|path| format!("  - local: {path}\n")).collect()
}
