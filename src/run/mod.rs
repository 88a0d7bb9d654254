//! Pattern runs: the driver asks the machine for the next action, and hands it to one of its parts.
//!
//! The parts are the [`journal`], the [`work_tree`], the [`step`] runner, the mission's [`governance`]
//! and the lander in [`merge`]. Each keeps its own state private, and reads the facts that never
//! change from the [`context`].
//!
//! One journal line is the only commit point. Whatever happens between two lines can be done again
//! from the first of them, and a fresh run goes through the same code as a resumed one.

pub mod account;
pub mod admission;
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
mod leaks;
mod limits;
mod masked_book;
mod merge;
mod plan;
pub mod pull_request;
mod recovery;
mod refusal;
pub mod remote;
pub mod sandbox;
mod second_opinion;
mod settings;
pub mod start;
mod step;
pub mod summary;
mod tasks;
pub mod unmasking;
mod verification;
mod wait;
mod work_tree;

pub use driver::drive;
pub use limits::RunLimits;
pub use settings::{ResumeFrom, RunSettings};
pub use work_tree::audit;
