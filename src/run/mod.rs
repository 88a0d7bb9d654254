//! Pattern runs: the driver performs what the machine asks for, and writes it in the book.
//!
//! One journal line is the only commit point. Whatever happens between two lines can be done again
//! from the first of them, and a fresh run goes through the same code as a resumed one.

pub mod book;
mod briefing;
pub mod config;
pub mod control;
mod driver;
pub mod event;
mod governance;
pub mod harness;
mod inputs;
mod landing;
mod limits;
mod outputs;
mod plan;
mod proof;
mod recovery;
pub mod start;
mod step;
mod tasks;
pub mod travel;

use std::path::PathBuf;

pub use driver::drive;
pub use limits::Limits;

use crate::verify::Request;
use harness::Choice;

/// What the operator says when starting or resuming. None of it is part of the language.
pub struct Settings {
    pub harness: Option<Choice>,
    pub limits: Limits,
    pub ignore_position: bool,
    /// The remote that the book and the branch go to.
    pub push: Option<String>,
    pub push_transcripts: bool,
    /// With no mission and no base.
    pub request: Request,
    /// Where programs are looked for. Steps get this as PATH.
    pub search_path: Vec<PathBuf>,
}
