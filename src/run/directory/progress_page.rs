//! PROGRESS.md, which is derived from the end of the journal.

use std::collections::VecDeque;

use super::{RunDir, RunManifest, RunProgress};
use crate::run::event::{RunEvent, RunStatus};
use crate::run::summary::{self, Summary};
use crate::text::{count, markdown_code, markdown_text};

pub const FILE: &str = "PROGRESS.md";
/// The page has a bounded length, so that rewriting it does not get slower as a run goes on.
pub const MOST_LINES: usize = 200;
const CLOSING_WORDS: &str = "\n## The agent's closing words\n";

#[derive(Default)]
pub struct ProgressPage {
    /// A line for each of the newest events.
    lines: VecDeque<String>,
}

impl ProgressPage {
    pub fn push(&mut self, time: &str, events: &[RunEvent]) {
        self.lines
            .extend(events.iter().map(|event| format!("- {time} {}\n", markdown_text(&event.to_string()))));
        self.lines.drain(..self.lines.len().saturating_sub(MOST_LINES));
    }

    pub fn render(&self, run_dir: &RunDir, manifest: &RunManifest, progress: &RunProgress) -> String {
        let summary = Summary::new(run_dir, manifest, progress);
        let name = &run_dir.name;
        let mut page = format!("# Run {}: {}\n\n", markdown_text(name), summary::state(progress));
        let (waiting, halted) = match &progress.stop {
            Some(stop) if summary::awaits_audit(progress) => (Some(markdown_text(&stop.note)), None),
            stop => (None, stop.as_ref().map(|stop| markdown_text(&stop.to_string()))),
        };
        let can_continue = progress.status.is_halted();
        let resume = can_continue.then(|| summary::resume_command(name, manifest, progress, None));
        page += &list(&[
            ("Goal", Some(markdown_text(&summary.goal))),
            ("Now", summary.task().as_deref().map(markdown_text)),
            ("Changed", summary.changed_files(markdown_code)),
            ("Cost", summary.cost.clone()),
            ("Waiting", waiting),
            ("Halted", halted),
            ("Continue with", resume.as_deref().map(markdown_code)),
        ]);
        page += &quotation("\n## The question\n", summary::question(progress));
        page += &quotation(CLOSING_WORDS, summary.last_words.closing_words.as_deref());
        page += &quotation("\n## The reviewer's note\n", summary.review().as_deref());

        let tally = &progress.tally;
        let done = format!(
            "{}, {} by agents; {} finished, {} failed",
            count(tally.steps as usize, "step"),
            tally.agent_steps,
            count(tally.tasks_done as usize, "task"),
            tally.tasks_failed
        );
        page += "\n## Steps\n\n";
        page += &list(&[
            ("Pattern", Some(markdown_code(&manifest.pattern))),
            ("Plan", manifest.plan.as_deref().map(markdown_code)),
            ("Mission", manifest.mission.as_deref().map(markdown_code)),
            ("Branch", manifest.branch(name).as_deref().map(markdown_code)),
            (
                "Position",
                (progress.status == RunStatus::Running).then(|| markdown_text(&progress.at.to_string())),
            ),
            ("Done", Some(done)),
        ]);
        page += "\n## Ledger\n\n";
        if self.lines.len() == MOST_LINES {
            page += "Earlier lines are in `journal.jsonl`.\n\n";
        }
        page.extend(self.lines.iter().map(String::as_str));
        page
    }
}

fn list(facts: &[(&str, Option<String>)]) -> String {
    facts.iter().filter_map(|(label, fact)| Some(format!("- {label}: {}\n", fact.as_ref()?))).collect()
}

/// Every line is quoted and escaped, so an agent's words cannot pass for a part of the page.
fn quotation(heading: &str, words: Option<&str>) -> String {
    let Some(words) = words else { return String::new() };
    let lines: Vec<String> = words.lines().map(|line| format!("> {}\n", markdown_text(line))).collect();
    format!("{heading}\n{}", lines.join(">\n"))
}

/// A page, or a handover, without the section that holds the agent's closing words.
pub(in crate::run) fn without_closing_words(page: &str) -> String {
    let Some((before, section)) = page.split_once(CLOSING_WORDS) else { return page.to_owned() };
    format!("{before}{}", section.find("\n## ").map_or("", |next| &section[next..]))
}
