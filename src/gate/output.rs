//! What a gate's output and ending amount to.

use std::time::{Duration, Instant};

use anstream::adapter::StripBytes;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::plan::GatePlan;
use super::reading::Reading;
use super::{Checkout, Gate, adapter};
use crate::finding::{Code, Finding, Result};
use crate::process::{Ending, Excerpt, Needle, Stream};
use crate::results::{self, ResultGap, TestReport};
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
    /// The files of expected output that the gate has overwritten.
    pub rewritten: Vec<String>,
    /// The gate did not run now. This is an earlier result on the same files.
    pub is_reused: bool,
    /// It was asked to name every test, and failed because of that.
    pub(super) refused_to_name_tests: bool,
    /// What the sandbox seems to have kept it from writing, and how to allow that.
    pub refused_write: Option<String>,
    /// The base's gate has the same failures, and exits with 0 all the same.
    failures_are_tolerated: bool,
    printed_substring: bool,
    /// What the adapter made of the output, if the gate failed.
    diagnostics: Vec<Finding>,
    /// One for each failing test, if the gate failed.
    test_failures: Vec<Finding>,
}

/// What the store keeps of a run.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredRun {
    /// That of the set-up, if the run ended there.
    command: String,
    exit_code: i32,
    duration: Duration,
    excerpt: Vec<String>,
    log_path: String,
    output_sha256: String,
    tests: TestReport,
    rewritten: Vec<String>,
    failures_are_tolerated: bool,
    printed_substring: bool,
}

impl GateRun {
    pub(super) fn reused(gate: &Gate, stored: StoredRun) -> Self {
        Self {
            gate: Gate { command: stored.command, ..gate.clone() },
            ending: Ending::Exited(stored.exit_code),
            duration: stored.duration,
            excerpt: stored.excerpt,
            log_path: stored.log_path,
            output_sha256: stored.output_sha256,
            tests: stored.tests,
            rewritten: stored.rewritten,
            is_reused: true,
            refused_to_name_tests: false,
            refused_write: None,
            failures_are_tolerated: stored.failures_are_tolerated,
            printed_substring: stored.printed_substring,
            diagnostics: Vec::new(),
            test_failures: Vec::new(),
        }
    }

    /// `None` if it was killed or ran out of time, which says more about the machine than about the files.
    pub(super) fn to_store(&self) -> Option<StoredRun> {
        let Ending::Exited(exit_code) = self.ending else { return None };
        let Self { gate, duration, excerpt, log_path, output_sha256, tests, rewritten, .. } = self.clone();
        Some(StoredRun {
            command: gate.command,
            exit_code,
            duration,
            excerpt,
            log_path,
            output_sha256,
            tests,
            rewritten,
            failures_are_tolerated: self.failures_are_tolerated,
            printed_substring: self.printed_substring,
        })
    }

    pub(super) fn of(self, gate: &Gate) -> Self {
        Self { gate: gate.clone(), ..self }
    }

    pub fn passed(&self) -> bool {
        self.tests_passed() && self.printed_substring
    }

    /// Like [`GateRun::passed`], whether or not it printed the success substring. What the runners report outweighs
    /// an exit code of 0.
    pub fn tests_passed(&self) -> bool {
        self.ending == Ending::Exited(0) && self.tests.gap.is_none() && !self.hides_failures()
    }

    /// Whether it exited with 0 although tests failed, as behind `| tee` or `|| true`.
    pub fn hides_failures(&self) -> bool {
        self.ending == Ending::Exited(0) && self.tests.has_unwanted_failures() && !self.failures_are_tolerated
    }

    /// Lets hidden failures pass if `other`, the report of a gate that exited with 0, has them all.
    pub fn tolerating(self, other: &TestReport) -> Self {
        Self {
            failures_are_tolerated: self.failures_are_tolerated || self.tests.fails_only_as(other),
            ..self
        }
    }

    /// Lets hidden failures pass if the base's gate puts up with them too. `at_base` runs that, if it is needed.
    pub fn tolerating_those_of<E>(
        self,
        at_base: impl FnOnce() -> std::result::Result<GateRun, E>,
    ) -> std::result::Result<Self, E> {
        if !self.hides_failures() || self.tests.gap.is_some() || !self.printed_substring {
            return Ok(self);
        }
        let base = at_base()?;
        Ok(if base.ending == Ending::Exited(0) { self.tolerating(&base.tests) } else { self })
    }

    /// What a pass does not show.
    pub fn unchecked(&self) -> Option<String> {
        let failed = Some(self.tests.counts().red())
            .filter(|_| self.passed() && self.tests.has_unwanted_failures())?;
        let names = Vec::from_iter(
            self.tests
                .red_tests()
                .take(3)
                .map(|test| format!("`{}`", text::shorten(test.printed_name(), 80))),
        );
        let failed = text::count(failed, "test");
        Some(if names.is_empty() {
            format!(
                "{failed} failed, and the gate puts up with that, as it does with as many at the base; it does not say which"
            )
        } else {
            format!(
                "{failed} failed ({}), and the gate puts up with that, as it does at the base",
                names.join(", ")
            )
        })
    }

    pub fn findings(&self) -> Vec<Finding> {
        const LINES_SHOWN: usize = 20;
        if self.passed() {
            return Vec::new();
        }
        let what = match (self.ending, &self.tests.gap) {
            (Ending::Exited(0), Some(gap)) => {
                format!("exited with 0, but {gap}, so some tests may not have run")
            }
            (_, None) if self.hides_failures() => {
                format!("exited with 0, but {} failed", text::count(self.tests.counts().red(), "test"))
            }
            (Ending::Exited(0), None) => {
                format!("exited with 0, but did not print `{}`", self.gate.success_substring)
            }
            (ending, _) => ending.to_string(),
        };
        let message = format!("the gate `{}` {what}", text::shorten(self.gate.command.trim(), 200));
        let cure = match self.tests.gap {
            Some(ResultGap::Replayed(_)) => {
                "let the task runner see Gantry's environment, or turn its cache off in the gate"
            }
            _ => "mend what it reports",
        };
        let cure = self.refused_write.as_deref().unwrap_or(cure);
        let hint = format!("{cure}; its whole output is in {}", self.log_path);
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
    tests: Reading<'g>,
}

impl<'g> GateOutput<'g> {
    pub fn new(gate: &'g Gate, tests: Reading<'g>) -> Self {
        let searches = [(); 2].map(|()| (StripBytes::new(), Needle::new(&gate.success_substring)));
        Self {
            gate,
            started: Instant::now(),
            searches,
            excerpt: Excerpt::default(),
            hasher: Sha256::new(),
            stdout: Vec::new(),
            tests,
        }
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

    pub fn finish(
        self,
        ending: Ending,
        log_path: String,
        plan: &GatePlan,
        checkout: &Checkout,
    ) -> Result<GateRun> {
        let (request_words, start) = (self.tests.request_words.clone(), self.tests.started);
        let mut run = GateRun {
            gate: self.gate.clone(),
            ending,
            duration: self.started.elapsed(),
            excerpt: self.excerpt.lines(),
            log_path,
            output_sha256: hex::encode(self.hasher.finalize()),
            rewritten: super::rewritten::expectations(plan, checkout, start)?,
            is_reused: false,
            refused_to_name_tests: false,
            refused_write: None,
            failures_are_tolerated: false,
            tests: self.tests.finish(ending, checkout)?,
            printed_substring: self.searches.iter().any(|(_, needle)| needle.found),
            diagnostics: Vec::new(),
            test_failures: Vec::new(),
        };
        if !run.passed() {
            // A program that refuses an option names it. This only decides whether the gate runs once more.
            let names_request = |line: &String| request_words.iter().any(|word| line.contains(word));
            run.refused_to_name_tests = matches!(ending, Ending::Exited(1..))
                && run.tests.counts().failed == 0
                && run.excerpt.iter().any(names_request);
            let stdout = text::decode(&self.stdout);
            run.diagnostics =
                adapter::findings(run.gate.adapter, &stdout, checkout.directory(), checkout.files())?;
            run.test_failures = results::findings(&run.tests, checkout.files())?;
        }
        Ok(run)
    }
}
