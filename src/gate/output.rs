//! What a gate's output and ending amount to.

use std::time::{Duration, Instant};

use anstream::adapter::StripBytes;
use sha2::{Digest, Sha256};

use super::results::{self, Reading, TestReport};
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
    /// One for each failing test, if the gate failed.
    test_failures: Vec<Finding>,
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
            test_failures: Vec::new(),
        }
    }

    pub fn passed(&self) -> bool {
        self.ending == Ending::Exited(0) && self.printed_substring && self.tests.unfinished().is_none()
    }

    pub fn findings(&self) -> Vec<Finding> {
        const LINES_SHOWN: usize = 20;
        if self.passed() {
            return Vec::new();
        }
        let what = match (self.ending, self.tests.unfinished()) {
            (Ending::Exited(0), Some(runner)) => {
                format!(
                    "exited with 0, but {runner} ended before its summary, so some tests may not have run"
                )
            }
            (Ending::Exited(0), None) => {
                format!("exited with 0, but did not print `{}`", self.gate.success_substring)
            }
            (ending, _) => ending.to_string(),
        };
        let message = format!("the gate `{}` {what}", text::shorten(self.gate.command.trim(), 200));
        let hint = format!("mend what it reports; its whole output is in {}", self.log_path);
        let reported = (self.diagnostics.iter().chain(&self.test_failures).cloned())
            .map(|finding| Finding { hint: hint.clone(), ..finding });
        if self.diagnostics.iter().any(Finding::is_error) && matches!(self.ending, Ending::Exited(1..)) {
            return reported.collect();
        }
        let tail = self.excerpt[self.excerpt.len().saturating_sub(LINES_SHOWN)..].to_vec();
        let failure = Finding::new(Code::GateFailed, message, &hint).with_detail(tail);
        [failure].into_iter().chain(reported).collect()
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
    tests: Reading,
}

impl<'g> GateOutput<'g> {
    pub fn new(gate: &'g Gate, checkout: &Checkout) -> Result<Self> {
        let searches = [(); 2].map(|()| (StripBytes::new(), Needle::new(&gate.success_substring)));
        Ok(Self {
            gate,
            started: Instant::now(),
            searches,
            excerpt: Excerpt::default(),
            hasher: Sha256::new(),
            stdout: Vec::new(),
            tests: Reading::start(gate, checkout)?,
        })
    }

    pub fn push(&mut self, stream: Stream, chunk: &[u8]) {
        let (filter, needle) = &mut self.searches[stream as usize];
        if !needle.found {
            needle.push(&filter.strip_next(chunk).collect::<Vec<_>>().concat());
        }
        self.excerpt.push(chunk);
        self.hasher.update(chunk);
        self.tests.push(stream, chunk);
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
            is_reused: false,
            tests: self.tests.finish(ending, checkout)?,
            printed_substring: self.searches.iter().any(|(_, needle)| needle.found),
            diagnostics: Vec::new(),
            test_failures: Vec::new(),
        };
        if !run.passed() {
            let stdout = text::decode(&self.stdout);
            run.diagnostics =
                adapter::findings(run.gate.adapter, &stdout, checkout.directory(), checkout.files())?;
            run.test_failures = results::findings(&run.tests, checkout.files())?;
        }
        Ok(run)
    }
}
