//! "May this change land?"
//!
//! [`judge`] chooses the base for an [`Occasion`]. [`Authority`] says what is approved there, and its rules
//! classify each path. The pipeline then runs the checks, which only read.

mod authority;
pub mod background;
mod change;
pub mod checks;
mod classify;
pub mod emergencies;
mod exemptions;
mod freshness;
mod gates;
mod head_start;
pub mod history;
mod inherited;
mod layers;
pub mod occasion;
mod options;
mod pipeline;
pub mod preview;
mod report;
pub mod roots_digest;
mod stack;
mod standpoint;
pub mod widening;
mod work_branch;

pub use authority::{ActiveMission, Authority, Base, Choice, Request, Source};
pub use change::ChangeContext;
pub use classify::{PathClass, Rules, governed_paths};
pub use gates::Gates;
pub use head_start::Checks;
pub use occasion::{Occasion, judge};
pub use options::{AnchorRule, Caller, GateMode, Network, Options, Purpose};
pub use pipeline::{Approved, Guard, approval, guard, objections, path_findings, verify};
pub use report::{Check, Detail, MissionReport, Outcome, Phase, Report, Standing, Status};
pub use standpoint::Standpoint;
