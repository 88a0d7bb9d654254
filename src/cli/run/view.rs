//! Showing a run: live on a terminal, plain lines elsewhere, or JSON.

use std::io::IsTerminal;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::cli::output;
use crate::finding::{Finding, Result};
use crate::git::Repo;
use crate::pattern::machine::RunPath;
use crate::pattern::syntax::StepKind;
use crate::process::Excerpt;
use crate::report::text::{BOLD, DIM, GREEN, RED, YELLOW};
use crate::run::brief;
use crate::run::directory::{self, RunDir, RunProgress};
use crate::run::event::{RunEvent, RunStatus, Watcher};
use crate::run::pull_request::{Action, Outcome};
use crate::run::summary::{self, Summary};
use crate::text::{self, count, printable};

const LAST_LINES: usize = 5;

pub struct View {
    run_dir: RunDir,
    as_json: bool,
    is_live: bool,
    /// The step at hand, on a terminal.
    bar: Option<ProgressBar>,
    /// What that step has printed.
    output: Excerpt,
    /// The log of the last step, if it failed.
    log: Option<String>,
}

/// A run that could not start still prints one event a line.
pub fn refusal(error: &Finding, as_json: bool) {
    if as_json {
        let (code, Finding { message, hint, .. }) = (error.code.name(), error);
        output::json_line(
            &serde_json::json!({"event": "error", "code": code, "message": message, "hint": hint}),
        );
    }
}

/// Each line is marked, so that none of an agent's can pass for Gantry's.
fn quote(title: &str, words: &str) {
    say!("\n{BOLD}{title}{BOLD:#}");
    words.lines().for_each(|line| say!("  {DIM}>{DIM:#} {}", printable(line)));
}

impl View {
    pub fn new(run_dir: &RunDir, as_json: bool) -> Self {
        let is_live = !as_json
            && std::io::stdout().is_terminal()
            && !indicatif::ProgressDrawTarget::stderr().is_hidden();
        Self { run_dir: run_dir.clone(), as_json, is_live, bar: None, output: Excerpt::default(), log: None }
    }

    fn last_lines(&self) -> Vec<String> {
        let end = String::from_utf8_lossy(&self.output.end(4 << 10)).into_owned();
        let lines = text::plain_lines(&end).rev().filter(|line| !line.trim().is_empty()).take(LAST_LINES);
        let mut lines = Vec::from_iter(lines.map(|line| printable(&text::shorten(&line, 160))));
        lines.reverse();
        lines
    }

    pub fn show_pull_request(&self, outcome: &Outcome) {
        if self.as_json {
            let mut json = serde_json::json!(outcome);
            (json["event"], json["run"]) = ("pull_request".into(), self.run_dir.name.clone().into());
            return output::json_line(&json);
        }
        let request = if outcome.draft { "draft pull request" } else { "pull request" };
        let (branch, target) = (&outcome.branch, printable(&outcome.target));
        let place = outcome
            .url
            .as_ref()
            .map(|url| format!(": {BOLD}{}{BOLD:#}", printable(url)))
            .unwrap_or(".".to_owned());
        if outcome.changed_since {
            output::warn(&format!(
                "{branch} has changed since the run verified it; run `gantry verify` on it"
            ));
        }
        match outcome.action {
            Action::Opened => say!("Opened a {request} to {target}{place}"),
            Action::Updated => say!("The {request} is up to date{place}"),
            Action::Closed => {
                say!("Nothing was pushed, since the run's pull request is merged or closed{place}")
            }
            Action::Pushed => say!(
                "Pushed {branch}. Neither gh nor glab serves this remote, so open a {request} to {target} yourself{place}"
            ),
        }
    }

    fn show_opinion(&self, progress: &RunProgress) -> Result<()> {
        let Some(opinion) = Summary::new(&self.run_dir, &self.run_dir.manifest()?, progress).review() else {
            output::warn("the agent gave no opinion");
            return Ok(());
        };
        quote("The second opinion", &opinion);
        say!(
            "\nThis is advice, and decides nothing. The brief shows it for as long as the files are the same."
        );
        Ok(())
    }

    /// The last words: what there is to read, and the command that continues.
    pub fn conclude(&self, project: &Repo, progress: &RunProgress, resume: &str) -> Result<()> {
        if self.as_json {
            return Ok(());
        }
        if progress.status == RunStatus::Complete && self.run_dir.manifest()?.reviews.is_some() {
            return self.show_opinion(progress);
        }
        if progress.status == RunStatus::Complete || summary::awaits_audit(progress) {
            match brief::at_end(project, &self.run_dir, progress) {
                Ok(Some(page)) => output::out(&format!("\n{}", page.for_terminal())),
                Ok(None) => {}
                // The work is done, so this must not change how the run ends.
                Err(error) => output::warn(&format!("there is no brief of the work: {}", error.message)),
            }
        }
        if let Some(question) = summary::question(progress) {
            quote("The agent asks", question);
        }
        // A harness's command may have several lines, and must still work when it is pasted.
        let resume = text::printable_lines(resume);
        let (manifest, tally, name) = (self.run_dir.manifest()?, &progress.tally, &self.run_dir.name);
        let usage =
            if tally.usage == Default::default() { String::new() } else { format!(", {}", tally.usage) };
        let failed = if tally.tasks_failed > 0 {
            format!(" and {RED}{} failed{RED:#}", tally.tasks_failed)
        } else {
            String::new()
        };
        say!(
            "\nRun {BOLD}{name}{BOLD:#} is {}: {}, {} finished{failed}{usage}",
            summary::state(progress),
            count(tally.steps as usize, "step"),
            count(tally.tasks_done as usize, "task")
        );
        let work_tree = self.run_dir.checkout(&manifest);
        let branch = if manifest.merge { manifest.start_branch.clone() } else { manifest.branch(name) };
        let written = progress.last_written.as_ref().map(|place| match place {
            RunPath::Tree(path) => work_tree.join(path),
            RunPath::State(path) => self.run_dir.folder.join(directory::STATE).join(path),
        });
        let paths = [
            ("last written", written),
            ("step's output", self.log.as_ref().map(|log| self.run_dir.folder.join(log))),
            ("work tree", Some(work_tree)),
        ];
        if progress.status == RunStatus::Complete {
            say!("The work is on {}.", printable(branch.as_deref().unwrap_or("the detached HEAD")));
            return Ok(());
        }
        // These paths help to find out what went wrong, and nothing has in a run that waits.
        if summary::awaits_audit(progress) {
            say!("After the audit, continue with: {BOLD}{resume}{BOLD:#}");
            return Ok(());
        }
        for (label, path) in paths.into_iter().filter_map(|(label, path)| Some((label, path?))) {
            say!("  {DIM}{label:13}{DIM:#}  {}", printable(&path.to_string_lossy()));
        }
        if progress.status != RunStatus::Aborted {
            say!("Continue with: {BOLD}{resume}{BOLD:#}");
        }
        if let Some(advice) = summary::advice_on_tests(&manifest, progress) {
            say!("  {}", printable(&advice));
        }
        Ok(())
    }
}

impl Watcher for View {
    fn event(&mut self, event: &RunEvent) {
        if self.as_json {
            let mut json = serde_json::json!(event);
            json["run"] = self.run_dir.name.clone().into();
            return output::json_line(&json);
        }
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
        let line = printable(&event.to_string());
        match event {
            RunEvent::Started { .. } => say!(
                "Run {BOLD}{}{BOLD:#} {line}; its progress and logs are in {}/{}",
                self.run_dir.name,
                directory::RUNS,
                self.run_dir.name
            ),
            RunEvent::StepStarted { .. } if self.is_live => {
                self.output = Excerpt::default();
                let style = ProgressStyle::with_template("{spinner} {prefix} {elapsed_precise}{msg}")
                    .expect("a fixed template");
                self.bar
                    .insert(ProgressBar::new_spinner().with_style(style).with_prefix(line))
                    .enable_steady_tick(Duration::from_millis(100));
            }
            RunEvent::StepStarted { kind, .. } => {
                self.output = Excerpt::default();
                // Commands are mostly over at once, and would double the log.
                if *kind != StepKind::Command {
                    say!("{DIM}{line}{DIM:#}");
                }
            }
            RunEvent::StepFinished { reason: Some(_), log, .. } => {
                say!("{RED}✗{RED:#} {line}");
                self.last_lines().iter().for_each(|line| say!("  {DIM}| {line}{DIM:#}"));
                self.log.clone_from(log);
            }
            RunEvent::TaskFinished { failure: Some(_), .. } => say!("{RED}✗{RED:#} {line}"),
            RunEvent::StepFinished { .. } | RunEvent::TaskFinished { .. } => say!("{GREEN}✓{GREEN:#} {line}"),
            // The question is shown whole at the end.
            RunEvent::Ended { status: RunStatus::Complete, .. } | RunEvent::Asked { .. } => {}
            RunEvent::Ended { stop: Some(stop), .. } if stop.awaits_audit() => say!("{line}"),
            RunEvent::Ended { .. } => say!("{YELLOW}{line}{YELLOW:#}"),
            RunEvent::Kept { .. }
            | RunEvent::Hook { .. }
            | RunEvent::Note { .. }
            | RunEvent::Answered { .. } => {
                say!("{YELLOW}!{YELLOW:#} {line}")
            }
        }
    }

    fn output(&mut self, chunk: &[u8]) {
        self.output.push(chunk);
        if let Some(bar) = &self.bar {
            let width = console::Term::stderr().size().1.into();
            let row = |line| format!("\n{}", console::truncate_str(&format!("  | {line}"), width, "…"));
            bar.set_message(self.last_lines().iter().map(row).collect::<String>());
        }
    }
}
