//! The summary that tape, AVA and Mocha's `tap` reporter print. Only its failures are read.

use crate::results::record::{Listing, RunnerLog};
use crate::results::{Counts, OutputReader, TestRunner};

pub const RUNNER: TestRunner =
    TestRunner { name: "TAP", readers: || vec![Box::<TapSummary>::default()], ..TestRunner::PLAIN };

#[derive(Default)]
struct TapSummary {
    /// `None` outside a summary, and in that of `node --test`, which has a line for suites.
    counts: Option<Counts>,
}

impl OutputReader for TapSummary {
    fn line(&mut self, line: &str, record: &mut RunnerLog) {
        let entry = line.strip_prefix("# ").and_then(|rest| rest.split_once(' '));
        let entry =
            entry.and_then(|(word, number)| Some((word, number.trim().parse::<u32>().ok()? as usize)));
        self.counts = match (entry, self.counts) {
            (Some(("tests", _)), _) => Some(Counts::default()),
            (Some(("pass", passed)), Some(counts)) => Some(Counts { passed, ..counts }),
            (Some(("skip", skipped)), Some(counts)) => Some(Counts { skipped, ..counts }),
            (Some(("fail", failed @ 1..)), Some(counts)) => {
                record.run().listing = Listing::Partial;
                record.summary(Some(Counts { failed, ..counts }));
                None
            }
            _ => None,
        };
    }
}
