//! One file a check, all with one signature. A check writes nothing but the logs of the commands it runs.

mod action_versions;
mod audit;
pub mod changed_tests;
mod commit_classes;
mod committed_secrets;
mod criteria;
pub mod dependencies;
mod duplicates;
pub mod evidence;
mod gate;
mod holdout;
mod imports;
mod input;
mod interrogation;
pub mod law;
mod layers;
pub mod policy;
pub mod review;
mod run_record;
mod scope;
mod seal;
mod sign_offs;
mod stamp;
mod suppressions;
pub mod trace;

pub use input::Input;

use super::Outcome;
use crate::finding::Result;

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
pub const EVIDENCE: &[CheckFunction] = &[dependencies::check, trace::check, sign_offs::check];
/// These hold for every change, and need no mission. They run the branch's code, so they come late, and look at what
/// the others have found.
pub const STANDING: &[CheckFunction] =
    &[gate::check, changed_tests::check, suppressions::check, review::check, committed_secrets::check];
/// What the commits hold besides the change.
pub const COMMITS: &[CheckFunction] = &[committed_secrets::check];
/// What else a mission or a policy has run, once its gate has passed.
pub const COMMANDS: &[CheckFunction] = &[criteria::check, policy::check_gates, holdout::check, audit::check];
