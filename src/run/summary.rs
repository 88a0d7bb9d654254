//! The lines that `gantry status` and PROGRESS.md both begin with.

use super::account::{self, LastWords};
use super::directory::{RunDir, RunManifest, RunProgress};
use super::event::RunStatus;
use super::harness::HarnessChoice;
use crate::ecosystem::{self, FileRole};
use crate::file_path::file_name;
use crate::finding::planner_only;
use crate::git::Repo;
use crate::pattern::machine::TaskInProgress;
use crate::text;

pub struct Summary {
    pub goal: String,
    /// The tasks being worked on, from the outermost in.
    pub tasks: Vec<TaskInProgress>,
    /// How many files have changed, and the first few of them.
    pub files: Option<(usize, Vec<String>)>,
    pub last_words: LastWords,
    pub cost: Option<String>,
}

impl Summary {
    pub fn new(run_dir: &RunDir, manifest: &RunManifest, progress: &RunProgress) -> Self {
        let RunProgress { account, tally, .. } = progress;
        let subject = manifest.plan.as_ref().or(manifest.mission.as_ref()).unwrap_or(&manifest.pattern);
        let cost = if tally.usage != Default::default() {
            Some(tally.usage.to_string())
        } else if tally.agent_steps > 0 {
            Some("not reported by the harness".to_owned())
        } else {
            None
        };
        Self {
            goal: account.goal.clone().unwrap_or_else(|| subject.clone()),
            tasks: progress.position.tasks_in_progress(),
            files: account.files.as_ref().map(|files| (files.count, files.paths.clone())),
            last_words: account::last_words(run_dir, progress),
            cost,
        }
    }

    /// Like [`Summary::new`], and lists the changed files also where the journal has no list of them.
    pub fn read(project: &Repo, run_dir: &RunDir, manifest: &RunManifest, progress: &RunProgress) -> Self {
        let mut progress = progress.clone();
        // The run's commits may have been deleted, and the rest is still worth showing.
        let _ = account::update_files(project, &mut progress);
        Self::new(run_dir, manifest, &progress)
    }

    /// As in "task 2 of 5: Add the route (in part 1 of 3: The API)".
    pub fn task(&self) -> Option<String> {
        let describe = |noun: &str, task: &TaskInProgress| {
            let title = task.title.as_ref().map(|title| format!(": {title}")).unwrap_or_default();
            format!("{noun} {} of {}{title}", task.number, task.count)
        };
        let (innermost, outer) = self.tasks.split_last()?;
        let parts = outer.iter().rev().map(|part| format!(" (in {})", describe("part", part)));
        Some(describe("task", innermost) + &parts.collect::<String>())
    }

    /// As in "2 files: a.rs, b.rs". `show` formats a path.
    pub fn changed_files(&self, show: impl Fn(&str) -> String) -> Option<String> {
        let (count, paths) = self.files.as_ref()?;
        if paths.is_empty() {
            return Some("no files".to_owned());
        }
        let shown: Vec<String> = paths.iter().map(|path| show(path)).collect();
        let more = match count.saturating_sub(paths.len()) {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        Some(format!("{}: {}{more}", text::count(*count, "file"), shown.join(", ")))
    }

    /// The verdict, what it is about, and the note on the lines below.
    pub fn review(&self) -> Option<String> {
        let review = self.last_words.review.as_ref()?;
        let verdict = review.verdict.as_ref().map(|verdict| match &review.task {
            Some(task) => format!("{verdict} ({task})"),
            None => verdict.clone(),
        });
        let parts: Vec<&str> = verdict.as_deref().into_iter().chain(review.note.as_deref()).collect();
        Some(parts.join("\n")).filter(|review| !review.is_empty())
    }
}

pub fn awaits_audit(progress: &RunProgress) -> bool {
    progress.status == RunStatus::Stopped && progress.stop.as_ref().is_some_and(|stop| stop.awaits_audit())
}

/// What an agent has asked, if the run has stopped for that.
pub fn question(progress: &RunProgress) -> Option<&str> {
    progress
        .account
        .question
        .as_deref()
        .filter(|_| progress.status == RunStatus::Stopped && !awaits_audit(progress))
}

/// If the question names a test, the answer may be to change it, and words alone do not allow that.
pub fn advice_on_tests(manifest: &RunManifest, progress: &RunProgress) -> Option<String> {
    let words = question(progress)?.split(|c: char| c.is_whitespace() || "`'\"():,;".contains(c));
    let is_test_file =
        |path: &&str| ecosystem::role(path) == Some(FileRole::Test) && file_name(path).contains('.');
    let test = text::shell_word(words.map(|word| word.trim_end_matches(['.', '?', '!'])).find(is_test_file)?);
    Some(match &manifest.mission {
        Some(mission) => format!(
            "to let it correct a failing test, a Planner first runs {}",
            planner_only(format_args!(
                "gantry legislate --reseal {} --may-change-tests {test} --commit",
                text::shell_word(mission)
            ))
        ),
        None => format!("to let it correct a failing test, also pass `--may-change-tests {test}`"),
    })
}

/// `audit` or `answer`.
pub fn waiting_for(progress: &RunProgress) -> Option<&'static str> {
    awaits_audit(progress).then_some("audit").or(question(progress).map(|_| "answer"))
}

/// What follows "the run is".
pub fn state(progress: &RunProgress) -> String {
    waiting_for(progress).map_or(progress.status.to_string(), |what| format!("waiting for an {what}"))
}

/// The command that continues the run with the harness that it began with, or with `instead`.
///
/// A harness that was given at the start needs no flag, because the manifest holds it.
pub fn resume_command(
    run: &str,
    manifest: &RunManifest,
    progress: &RunProgress,
    instead: Option<&HarnessChoice>,
) -> String {
    let found = progress.account.harness.clone().map(HarnessChoice::Name);
    let flag = match instead.or(found.as_ref()).filter(|&choice| Some(choice) != manifest.harness.as_ref()) {
        Some(HarnessChoice::Name(name)) => format!(" --harness {}", text::shell_word(name)),
        Some(HarnessChoice::Command(command)) => format!(" --harness-command {}", text::shell_word(command)),
        None => String::new(),
    };
    format!("gantry resume {run}{flag}{}", awaited_flag(progress))
}

/// Stands for the answer in the command that is shown, so it must not be taken for one.
pub const ANSWER_PLACEHOLDER: &str = "<your answer>";

/// The flag without which the run would only stop again.
pub fn awaited_flag(progress: &RunProgress) -> String {
    match &progress.stop {
        _ if question(progress).is_some() => format!(" --answer '{ANSWER_PLACEHOLDER}'"),
        Some(stop) if stop.note.contains(super::event::NEEDS_MISSION) => " --mission '<id>'".to_owned(),
        _ => String::new(),
    }
}
