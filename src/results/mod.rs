//! Each test's result, and what the readers of test runners have in common. The readers themselves belong to
//! their ecosystems.

pub mod assemble;
mod failures;
pub mod files;
pub mod junit;
mod name_request;
mod namesakes;
pub mod record;
mod report;
pub mod retries;
mod runner;
pub mod syntax;

pub use failures::findings;
pub use name_request::NameRequest;
pub use report::{Counts, Names, ResultGap, RunnerRun, TestReport, TestResult, TestStatus};
pub use runner::{OutputReader, Promise, TestRunner};
