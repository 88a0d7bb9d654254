//! The pattern language. Three stages: `library` reads files, `parse` and `check` turn them into a
//! program or into every error at once, and `machine` says what a run does next. Only the first does I/O.

mod check;
pub mod graph;
pub mod library;
pub mod machine;
mod parse;
mod problems;
pub mod prompt;
pub mod sources;
pub mod syntax;
pub mod template;

use crate::finding::Finding;
use problems::PatternProblems;
use sources::Sources;
pub use syntax::LANGUAGE;
use syntax::Program;

pub struct Loaded {
    /// `None` if any finding is an error.
    pub program: Option<Program>,
    pub findings: Vec<Finding>,
}

pub fn load(sources: Sources) -> Loaded {
    let problems = PatternProblems::default();
    let program = parse::program(sources, &problems);
    if !problems.is_fatal() {
        check::all(&program, &problems);
    }
    let findings = problems.into_findings(&program.sources);
    Loaded { program: (!findings.iter().any(Finding::is_error)).then_some(program), findings }
}
