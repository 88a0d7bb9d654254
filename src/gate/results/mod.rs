//! Reads each test's result from the test runners that a gate starts.

mod report;

pub use report::{Counts, Names, RunnerRun, Status, TestReport, TestResult, TestRunner};
