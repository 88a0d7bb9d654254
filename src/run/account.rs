//! What a run has come to, in the terms of the work and not of its steps. The journal keeps it.

use super::context::RunContext;
use super::directory::{Account, ChangedFiles, Id, RunDir, RunProgress, TaskReview};
use super::governance::MissionTerms;
use crate::finding::Result;
use crate::git::Repo;
use crate::law::{disk, document};
use crate::pattern::machine::Value;
use crate::text;

/// Each journal line holds the account in full, so its parts are cut to these sizes.
const MOST_FILES: usize = 20;
const LONGEST_GOAL: usize = 200;
const LONGEST_WORDS: usize = 1500;

/// What the agents said last. It is their claim, which nothing has checked.
#[derive(Debug, Default)]
pub struct LastWords {
    /// The final message of the last agent that did not review.
    pub closing_words: Option<String>,
    pub review: Option<TaskReview>,
}

/// The agent's closing words and the reviewing agent's note, as of `progress`.
pub fn last_words(run_dir: &RunDir, progress: &RunProgress) -> LastWords {
    let account = &progress.account;
    let file =
        account.closing_words.as_deref().filter(|path| disk::refuse_links(&run_dir.folder, path).is_ok());
    let file = file.and_then(|path| crate::pattern::machine::stays_inside(path).ok());
    LastWords {
        closing_words: file.and_then(|path| disk::read_small(&run_dir.folder.join(path)).ok()),
        review: account.review.clone(),
    }
}

/// Plain text of bounded length, or `None` if there is none.
fn excerpt(words: &str) -> Option<String> {
    let lines: Vec<String> = text::plain_lines(&crate::secrets::mask(words.trim())).collect();
    Some(text::shorten(lines.join("\n").trim(), LONGEST_WORDS)).filter(|words| !words.is_empty())
}

impl Account {
    /// `step_folder` is a path from the run directory.
    pub(super) fn set_closing_words(
        &mut self,
        run_dir: &RunDir,
        step_folder: &str,
        words: &str,
    ) -> Result<()> {
        self.closing_words = None;
        if let Some(words) = excerpt(words) {
            let path = format!("{step_folder}/closing-words.md");
            disk::write(&run_dir.folder, &path, words)?;
            self.closing_words = Some(path);
        }
        Ok(())
    }

    pub(super) fn set_review(&mut self, review: TaskReview) {
        self.review = Some(TaskReview { note: review.note.as_deref().and_then(excerpt), ..review });
    }
}

/// Lists what the run's files differ in from the starting branch, as far as the run has merged that.
pub(super) fn update_files(repo: &Repo, progress: &mut RunProgress) -> Result<()> {
    let between = (progress.merged, Id(progress.boundary()?));
    let is_current = progress.account.files.as_ref().is_some_and(|files| files.between == between);
    // During a merge, the files hold the starting branch's changes too.
    if is_current || progress.stage.merging().is_some() {
        return Ok(());
    }
    let changes = repo.snapshot(between.1.0)?.changes_since(&repo.snapshot(between.0.0)?)?;
    let count = changes.len();
    let paths = changes.into_iter().take(MOST_FILES).map(|change| change.path).collect();
    progress.account.files = Some(ChangedFiles { between, count, paths });
    Ok(())
}

/// The first line of the plan, else the mission's intent, else the pattern's description and inputs.
pub(super) fn goal(context: &RunContext, mission: Option<&MissionTerms>) -> String {
    let intent = || {
        let (_, intent) = mission?.variables.iter().find(|(name, _)| name == "GANTRY_MISSION_INTENT")?;
        Some(intent.clone()).filter(|intent| !intent.is_empty())
    };
    let goal = first_line_of_plan(context).or_else(intent).unwrap_or_else(|| describe_pattern(context));
    text::shorten(&text::collapse_whitespace(&goal), LONGEST_GOAL)
}

fn first_line_of_plan(context: &RunContext) -> Option<String> {
    let Value::Path(place) = context.manifest.inputs.get(context.programs.work.plan_source()?)? else {
        return None;
    };
    let plan = disk::read_small(&context.path_of(place)).ok()?;
    let lines = document::front_matter(&plan).1.lines().map(|line| line.trim_start_matches('#').trim());
    lines.into_iter().find(|line| !line.is_empty() && !line.starts_with("<!--")).map(str::to_owned)
}

fn describe_pattern(context: &RunContext) -> String {
    let manifest = &context.manifest;
    let description = &context.programs.work.header.description;
    let texts = manifest.inputs.iter().filter_map(|(name, value)| match value {
        Value::Text(text) => Some(format!("{name}: {text}")),
        _ => None,
    });
    let inputs: Vec<String> = manifest.plan.iter().cloned().chain(texts).collect();
    if inputs.is_empty() { description.clone() } else { format!("{description} ({})", inputs.join(", ")) }
}
