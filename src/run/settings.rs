//! What the operator says when starting or resuming. None of it is part of the language.

use std::path::PathBuf;

use super::harness::HarnessChoice;
use super::limits::RunLimits;
use crate::authority::Request;

pub struct RunSettings {
    pub harness: Option<HarnessChoice>,
    pub limits: RunLimits,
    pub resume_from: ResumeFrom,
    /// What every further agent is to be told.
    pub answer: Option<String>,
    pub sandbox: super::sandbox::SandboxChoice,
    /// The remote that the run directory and the branch go to.
    pub push: Option<String>,
    pub push_transcripts: bool,
    /// The work is to go to a pull request, and not to be merged.
    pub pull_request: bool,
    /// The push is made with the token of a job on GitHub, which may not change a workflow.
    pub pushes_as_job: bool,
    /// Test files that the work may change, besides those in the run's manifest.
    pub may_change_tests: Vec<String>,
    /// Which stored results may stand in for the runs of a comparison of tests.
    pub reuse: crate::gate::Reuse,
    /// The template of each request to the verifier. The mission and the base are filled in for each check.
    pub request: Request,
    /// Where programs are looked for. Steps get this as PATH.
    pub search_path: Vec<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ResumeFrom {
    /// The position that the journal holds.
    Checkpoint,
    /// The start of the entry pattern, with the work as it stands.
    EntryPattern,
}
