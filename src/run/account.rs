//! What a run has come to, in the terms of the work and not of its steps. The journal keeps it.

use std::path::PathBuf;

use super::context::RunContext;
use super::directory::{Account, Answer, ChangedFiles, Id, RunDir, RunProgress, TaskReview};
use super::governance::MissionTerms;
use crate::finding::Result;
use crate::git::Repo;
use crate::law::mission::title_of;
use crate::law::{disk, plan_files};
use crate::pattern::machine::Value;
use crate::text;

/// Each journal line holds the account in full, so its parts are cut to these sizes.
const MOST_FILES: usize = 20;
const LONGEST_GOAL: usize = 200;
const LONGEST_WORDS: usize = 1500;
const LONGEST_NOTE: usize = 3000;
const MOST_CLAIMS: usize = 3;
const MOST_ANSWERS: usize = 20;
pub const LONGEST_ANSWER: usize = 4000;

/// What the agents said last. It is their claim, which nothing has checked.
#[derive(Debug, Default)]
pub struct LastWords {
    /// The final message of the last agent that did not review.
    pub closing_words: Option<String>,
    pub review: Option<TaskReview>,
    pub answers: Vec<String>,
}

/// The agent's closing words and the reviewing agent's note, as of `progress`.
pub fn last_words(run_dir: &RunDir, progress: &RunProgress) -> LastWords {
    LastWords {
        closing_words: closing_words_file(run_dir, progress).and_then(|file| disk::read_small(&file).ok()),
        review: progress.account.review.clone(),
        answers: progress.account.answers.iter().map(|answer| answer.text.clone()).collect(),
    }
}

pub(super) fn closing_words_file(run_dir: &RunDir, progress: &RunProgress) -> Option<PathBuf> {
    file_in_book(run_dir, progress.account.closing_words.as_ref()?)
}

/// The closing words of those who worked on the current task, oldest first, each with its step's folder.
pub(super) fn claims(run_dir: &RunDir, progress: &RunProgress) -> Vec<(PathBuf, String)> {
    let files = progress.account.claims.iter().filter_map(|path| file_in_book(run_dir, path));
    files.filter_map(|file| Some((file.parent()?.to_owned(), disk::read_small(&file).ok()?))).collect()
}

/// A journal may come from another machine, and must not lead out of the book.
fn file_in_book(run_dir: &RunDir, path: &str) -> Option<PathBuf> {
    disk::refuse_links(&run_dir.folder, path).ok()?;
    Some(run_dir.folder.join(crate::pattern::machine::stays_inside(path).ok()?))
}

/// Plain text of bounded length, or `None` if there is none.
fn excerpt(words: &str, longest: usize) -> Option<String> {
    let lines: Vec<String> = text::plain_lines(&crate::secrets::mask(words.trim())).collect();
    Some(text::shorten(lines.join("\n").trim(), longest)).filter(|words| !words.is_empty())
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
        if let Some(words) = excerpt(words, LONGEST_WORDS) {
            let path = format!("{step_folder}/closing-words.md");
            disk::write(&run_dir.folder, &path, words)?;
            push_within(&mut self.claims, path.clone(), MOST_CLAIMS);
            self.closing_words = Some(path);
        }
        Ok(())
    }

    pub(super) fn set_review(&mut self, review: TaskReview) {
        let note = review.note.as_deref().and_then(|note| excerpt(note, LONGEST_NOTE));
        self.review = Some(TaskReview { note, ..review });
    }

    /// Takes a blocked agent's note for the question, and returns that.
    pub(super) fn ask(&mut self, note: Option<&str>) -> String {
        let question = note.and_then(|note| excerpt(note, LONGEST_NOTE));
        self.question
            .insert(question.unwrap_or("(It wrote no note. Its closing words may say why.)".to_owned()))
            .clone()
    }

    pub(super) fn answer(&mut self, text: &str) {
        let answer = Answer { question: self.question.take(), text: text.to_owned() };
        push_within(&mut self.answers, answer, MOST_ANSWERS);
    }
}

/// Drops the oldest item if there would be more than `most`.
fn push_within<T>(items: &mut Vec<T>, item: T, most: usize) {
    items.push(item);
    items.drain(..items.len().saturating_sub(most));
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
        title_of(intent).map(str::to_owned).filter(|intent| !intent.is_empty())
    };
    let goal = first_line_of_plan(context).or_else(intent).unwrap_or_else(|| describe_pattern(context));
    text::shorten(&text::collapse_whitespace(&goal), LONGEST_GOAL)
}

fn first_line_of_plan(context: &RunContext) -> Option<String> {
    let Value::Path(place) = context.manifest.inputs.get(context.programs.work.plan_source()?)? else {
        return None;
    };
    let file = Some(context.path_of(place)).filter(|path| path.is_file())?;
    let plan = plan_files::words(&file).ok()?;
    let lines = plan.lines().map(|line| line.trim_start_matches('#').trim());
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
