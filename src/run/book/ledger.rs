//! PROGRESS.md, which is derived from the end of the journal.

use std::collections::VecDeque;
use std::fmt::Write;

use super::{Pin, Progress, Status};
use crate::run::event::Event;
use crate::text::{count, markdown_code, markdown_text};

pub const FILE: &str = "PROGRESS.md";
/// Rewriting it must not get slower as a run goes on.
pub const MOST_LINES: usize = 200;

#[derive(Default)]
pub struct Ledger(VecDeque<String>);

impl Ledger {
    pub fn push(&mut self, time: &str, events: &[Event]) {
        self.0.extend(events.iter().map(|event| format!("- {time} {}\n", markdown_text(&event.to_string()))));
        self.0.drain(..self.0.len().saturating_sub(MOST_LINES));
    }

    pub fn render(&self, name: &str, pin: &Pin, progress: &Progress) -> String {
        let tally = &progress.tally;
        let mut page = format!("# Run {}: {}\n\n", markdown_text(name), progress.status);
        let facts = [
            ("Pattern", Some(markdown_code(&pin.pattern))),
            ("Plan", pin.plan.as_deref().map(markdown_code)),
            ("Mission", pin.mission.as_deref().map(markdown_code)),
            ("Branch", pin.branch(name).as_deref().map(markdown_code)),
            (
                "Position",
                (progress.status == Status::Running).then(|| markdown_text(&progress.at.to_string())),
            ),
            ("Halted", progress.stop.as_ref().map(|stop| markdown_text(&stop.to_string()))),
            (
                "Continue with",
                matches!(progress.status, Status::Paused | Status::Stopped)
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
            let _ = fact.map(|fact| writeln!(page, "- {label}: {fact}"));
        }
        page += "\n## Ledger\n\n";
        if self.0.len() == MOST_LINES {
            page += "Earlier lines are in `journal.jsonl`.\n\n";
        }
        page.extend(self.0.iter().map(String::as_str));
        page
    }
}
