//! One file a check, all with one signature. A check writes nothing but the logs of the commands it runs.

mod action_versions;
pub mod audit;
pub mod changed_tests;
mod criteria;
pub mod dependencies;
mod duplicates;
pub mod evidence;
mod gate;
mod holdout;
pub mod imports;
mod interrogation;
pub mod law;
mod layers;
pub mod policy;
pub mod run_record;
mod scope;
pub mod seal;
mod sign_offs;
pub mod stamp;
mod suppressions;
pub mod trace;

use super::{ActiveMission, Authority, ChangeContext, MissionReport, Options, Outcome, Report, Rules};
use crate::finding::Result;
use crate::gate::{Gate, GateRun};
use crate::git::Snapshot;

/// It is called once for the change as a whole, and then once for each open mission. It returns `None`
/// where it does not apply.
pub type CheckFunction = fn(&Input) -> Result<Option<Outcome>>;

/// Whether Planners approved the rules that the change is judged by.
pub const LAW: &[CheckFunction] =
    &[law::check_effect, law::check, evidence::check, duplicates::check, policy::check];
/// Whether a Planner approved a mission as it stands.
pub const APPROVAL: &[CheckFunction] =
    &[stamp::check, seal::check, interrogation::check, scope::check_contract];
pub const PATHS: &[CheckFunction] = &[scope::check];
pub const IMPORTS: &[CheckFunction] = &[imports::check, layers::check];
pub const EVIDENCE: &[CheckFunction] =
    &[dependencies::check, trace::check, sign_offs::check, suppressions::check];
/// These run the branch's code, so they come last, and look at what the others have found.
pub const COMMANDS: &[CheckFunction] =
    &[gate::check, changed_tests::check, criteria::check, policy::check_gates, holdout::check, audit::check];

#[derive(Clone, Copy)]
pub struct Input<'a, 'r> {
    pub change: &'a ChangeContext<'r>,
    pub authority: &'a Authority<'r>,
    pub options: &'a Options,
    pub rules: &'a Rules<'a>,
    /// The missions that the work is done under.
    pub open: &'a [&'a ActiveMission],
    /// The missions that the change names, and that allow nothing any more.
    pub closed: &'a [&'a ActiveMission],
    /// The mission to check, and what is known of it so far. `None` for the change as a whole.
    pub mission: Option<(&'a ActiveMission, &'a MissionReport)>,
    /// What the earlier checks have found.
    pub report: &'a Report,
    /// Runs a command on the subject.
    pub run: &'a dyn Fn(&Gate) -> Result<GateRun>,
    /// Runs a command on other files, in a checkout of their own.
    pub run_on: &'a dyn Fn(&Snapshot<'r>, &Gate) -> Result<GateRun>,
}
