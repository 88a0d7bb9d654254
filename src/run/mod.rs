//! Pattern runs: the driver asks the machine for the next action, and hands it to one of its parts.
//!
//! The parts are the [`journal`], the [`work_tree`], the [`step`] runner, the mission's [`governance`]
//! and the lander in [`merge`]. Each keeps its own state private, and reads the facts that never
//! change from the [`context`].
//!
//! One journal line is the only commit point. Whatever happens between two lines can be done again
//! from the first of them, and a fresh run goes through the same code as a resumed one.

pub mod account;
pub mod brief;
pub mod config;
mod conflicts;
mod context;
pub mod control;
pub mod directory;
mod driver;
pub mod event;
mod front_matter;
mod governance;
pub mod harness;
mod inputs;
mod interrupt;
mod journal;
mod leftovers;
mod limits;
mod merge;
mod plan;
mod recovery;
pub mod remote;
mod sandbox;
pub mod start;
mod step;
pub mod summary;
mod tasks;
mod verification;
mod wait;
mod work_tree;

use std::path::PathBuf;

pub use driver::drive;
pub use limits::RunLimits;

use harness::HarnessChoice;

/// What the operator says when starting or resuming. None of it is part of the language.
pub struct Settings {
    pub harness: Option<HarnessChoice>,
    pub limits: RunLimits,
    pub resume_from: ResumeFrom,
    /// The remote that the run directory and the branch go to.
    pub push: Option<String>,
    pub push_transcripts: bool,
    /// Test files that the work may change, besides those in the run's manifest.
    pub may_change_tests: Vec<String>,
    /// The template of each request to the verifier. The mission and the base are filled in for each check.
    pub request: governance::Request,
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
