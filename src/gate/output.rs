//! What a gate's output and ending amount to.

use std::time::{Duration, Instant};

use anstream::adapter::StripBytes;
use sha2::{Digest, Sha256};

use super::results::TestReport;
use super::{Checkout, Gate, adapter};
use crate::finding::{Code, Finding, Result};
use crate::process::{Ending, Excerpt, Needle, Stream};
use crate::text;

#[derive(Debug, Clone)]
pub struct GateRun {
    pub gate: Gate,
    pub ending: Ending,
    pub duration: Duration,
    pub excerpt: Vec<String>,
    /// From the top of the repository.
    pub log_path: String,
    pub output_sha256: String,
    pub tests: TestReport,
    /// The gate did not run now. This is an earlier pass on the same files.
    pub is_reused: bool,
    printed_substring: bool,
    /// What the adapter made of the output, if the gate failed.
    diagnostics: Vec<Finding>,
}

impl GateRun {
    pub(super) fn reused(gate: &Gate, pass: super::passes::Pass) -> Self {
        let super::passes::Pass { duration, excerpt, log_path, output_sha256, tests } = pass;
        Self {
            gate: gate.clone(),
            ending: Ending::Exited(0),
            duration,
            excerpt,
            log_path,
            output_sha256,
            tests,
            is_reused: true,
            printed_substring: true,
            diagnostics: Vec::new(),
        }
    }

    pub fn passed(&self) -> bool {
        self.ending == Ending::Exited(0) && self.printed_substring
    }

    pub fn findings(&self) -> Vec<Finding> {
        const LINES_SHOWN: usize = 20;
        if self.passed() {
            return Vec::new();
        }
        let what = match self.ending {
            Ending::Exited(0) => {
                format!("exited with 0, but did not print `{}`", self.gate.success_substring)
            }
            ending => ending.to_string(),
        };
        let message = format!("the gate `{}` {what}", text::shorten(self.gate.command.trim(), 200));
        let hint = format!("mend what it reports; its whole output is in {}", self.log_path);
        if self.diagnostics.iter().any(Finding::is_error) && matches!(self.ending, Ending::Exited(1..)) {
            return (self.diagnostics.iter().cloned())
                .map(|finding| Finding { hint: hint.clone(), ..finding })
                .collect();
        }
        let tail = self.excerpt[self.excerpt.len().saturating_sub(LINES_SHOWN)..].to_vec();
        let failure = Finding::new(Code::GateFailed, message, &hint).with_detail(tail);
        let rest = self.diagnostics.iter().cloned().map(|finding| Finding { hint: hint.clone(), ..finding });
        [failure].into_iter().chain(rest).collect()
    }
}

/// Follows a gate's output as it comes, in bounded memory.
pub struct GateOutput<'g> {
    gate: &'g Gate,
    started: Instant,
    /// One search for each stream, each behind a filter that takes out colour codes.
    searches: [(StripBytes, Needle<'g>); 2],
    excerpt: Excerpt,
    hasher: Sha256,
    stdout: Vec<u8>,
}

impl<'g> GateOutput<'g> {
    pub fn new(gate: &'g Gate) -> Self {
        let searches = [(); 2].map(|()| (StripBytes::new(), Needle::new(&gate.success_substring)));
        Self {
            gate,
            started: Instant::now(),
            searches,
            excerpt: Excerpt::default(),
            hasher: Sha256::new(),
            stdout: Vec::new(),
        }
    }

    pub fn push(&mut self, stream: Stream, chunk: &[u8]) {
        let (filter, needle) = &mut self.searches[stream as usize];
        if !needle.found {
            needle.push(&filter.strip_next(chunk).collect::<Vec<_>>().concat());
        }
        self.excerpt.push(chunk);
        self.hasher.update(chunk);
        if stream == Stream::Out
            && !self.gate.adapter.is_generic()
            && self.stdout.len() < adapter::LONGEST_OUTPUT
        {
            self.stdout.extend_from_slice(chunk);
        }
    }

    pub fn finish(self, ending: Ending, log_path: String, checkout: &Checkout) -> Result<GateRun> {
        let mut run = GateRun {
            gate: self.gate.clone(),
            ending,
            duration: self.started.elapsed(),
            excerpt: self.excerpt.lines(),
            log_path,
            output_sha256: hex::encode(self.hasher.finalize()),
            tests: TestReport::default(),
            is_reused: false,
            printed_substring: self.searches.iter().any(|(_, needle)| needle.found),
            diagnostics: Vec::new(),
        };
        if !run.passed() {
            let stdout = text::decode(&self.stdout);
            run.diagnostics =
                adapter::findings(run.gate.adapter, &stdout, checkout.directory(), checkout.files())?;
        }
        Ok(run)
    }
}
