//! PROGRESS.md, which is derived from the end of the journal.

use std::collections::VecDeque;

use super::{Progress, RunManifest, RunStatus};
use crate::run::event::Event;
use crate::text::{count, markdown_code, markdown_text};

pub const FILE: &str = "PROGRESS.md";
/// The page has a bounded length, so that rewriting it does not get slower as a run goes on.
pub const MOST_LINES: usize = 200;

#[derive(Default)]
pub struct ProgressPage {
    /// A line for each of the newest events.
    lines: VecDeque<String>,
}

impl ProgressPage {
    pub fn push(&mut self, time: &str, events: &[Event]) {
        self.lines
            .extend(events.iter().map(|event| format!("- {time} {}\n", markdown_text(&event.to_string()))));
        self.lines.drain(..self.lines.len().saturating_sub(MOST_LINES));
    }

    pub fn render(&self, name: &str, manifest: &RunManifest, progress: &Progress) -> String {
        let tally = &progress.tally;
        let mut page = format!("# Run {}: {}\n\n", markdown_text(name), progress.status);
        let facts = [
            ("Pattern", Some(markdown_code(&manifest.pattern))),
            ("Plan", manifest.plan.as_deref().map(markdown_code)),
            ("Mission", manifest.mission.as_deref().map(markdown_code)),
            ("Branch", manifest.branch(name).as_deref().map(markdown_code)),
            (
                "Position",
                (progress.status == RunStatus::Running).then(|| markdown_text(&progress.at.to_string())),
            ),
            ("Halted", progress.stop.as_ref().map(|stop| markdown_text(&stop.to_string()))),
            (
                "Continue with",
                matches!(progress.status, RunStatus::Paused | RunStatus::Stopped)
                    .then(|| markdown_code(&format!("gantry resume {name}"))),
            ),
            (
                "Done",
                Some(format!(
                    "{}, {} by agents; {} finished, {} failed",
                    count(tally.steps as usize, "step"),
                    tally.agent_steps,
                    count(tally.tasks_done as usize, "task"),
                    tally.tasks_failed
                )),
            ),
            ("Usage", (tally.usage != Default::default()).then(|| tally.usage.to_string())),
        ];
        for (label, fact) in facts {
            if let Some(fact) = fact {
                page += &format!("- {label}: {fact}\n");
            }
        }
        page += "\n## Ledger\n\n";
        if self.lines.len() == MOST_LINES {
            page += "Earlier lines are in `journal.jsonl`.\n\n";
        }
        page.extend(self.lines.iter().map(String::as_str));
        page
    }
}
