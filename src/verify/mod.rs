//! "May this change land?"
//!
//! [`judge`] chooses the base for an [`Occasion`]. The module `authority` says what is approved there. The
//! pipeline then runs the checks, which only read.

mod change;
mod checks;
mod gates;
mod head_start;
pub mod import_scan;
mod inherited;
mod layers;
pub mod occasion;
mod options;
mod pipeline;
pub mod preview;
mod report;
mod standing_gate;
pub mod widening;
mod work_branch;

pub use change::ChangeContext;
pub use checks::changed_tests;
pub use checks::dependencies::problem as dependency_problem;
pub use checks::policy::problems as policy_problems;
pub use checks::review::no_work;
pub use checks::trace::stacked_child;
pub use gates::Gates;
pub use head_start::Checks;
pub use occasion::{Occasion, judge};
pub use options::{AnchorRule, Caller, CommittedSecrets, GateMode, Network, Options, Purpose, StandingGate};
pub use pipeline::{Approved, Guard, approval, guard, objections, path_findings, standing, verify};
pub use report::{Check, CheckStatus, Detail, MissionReport, Outcome, Phase, Report, Standing};
pub use standing_gate::{ChosenGate, of_project as gates_of_project};
