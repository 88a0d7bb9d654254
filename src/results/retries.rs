//! Forgets the failures that a later try made good. This is for a gate that exited with 0. In any other, a
//! failure counts anyway.

use std::collections::HashSet;

use super::record::RunnerLog;
use super::report::TestStatus;

/// Each try of a test stands in JUnit files under the same name. The files are in the order in which they were written.
pub fn within_reports(reports: &mut [RunnerLog]) {
    let mut passed_later = HashSet::new();
    for run in reports.iter_mut().flat_map(|report| &mut report.runs).rev() {
        run.cases.reverse();
        run.cases.retain(|case| match case.status {
            TestStatus::Passed => {
                passed_later.insert(case.key());
                true
            }
            status => status != TestStatus::Failed || !passed_later.contains(&case.key()),
        });
        run.cases.reverse();
    }
}

/// For a gate that starts a runner again when it has failed, as `pytest || pytest --last-failed` does. The
/// second run need not name what passes, so it is enough that it fails nothing and passes as many as had failed.
pub fn between_runs(record: &mut RunnerLog) {
    let [earlier @ .., last] = &mut record.runs[..] else { return };
    let again = last.tally();
    if !last.reached_summary || again.failed + again.not_loaded > 0 {
        return;
    }
    let named_again: HashSet<_> = last.cases.iter().map(|case| case.key()).collect();
    let mut forgave_all = true;
    for run in earlier {
        let mut counts = run.tally();
        if counts.failed > again.passed || counts.not_loaded > 0 {
            forgave_all = false;
        } else if counts.failed > 0 {
            counts.failed = 0;
            run.counts = Some(counts);
            run.cases.retain(|case| case.status != TestStatus::Failed && !named_again.contains(&case.key()));
        }
    }
    if forgave_all {
        record.explanations.clear();
    }
}
