//! An Executor at work outside a run: what it is told, and how its work is judged and logged.

mod baseline;
mod environment;
mod exec;
mod purpose;

pub use environment::{EXECUTOR_ROLE, ROLE_VARIABLE, environment, identity};
pub use exec::{Worker, exec};
pub use purpose::{WAY_OUT, criteria, intent, purpose, way_to_finish};

use crate::authority::ActiveMission;
use crate::finding::{Code, Finding, Result};
use crate::verify::{self, ChangeContext};

/// The mission to work under, and what verify has against it. A worker may be sent to mend a broken
/// mission, so those objections stop nothing.
pub fn mission(change: &ChangeContext) -> Result<(ActiveMission, Vec<Finding>)> {
    change.authority.law.require_policy()?;
    let mission = change.authority.sole_mission()?;
    let objections = verify::objections(change, &mission)?;
    match objections.iter().find(|objection| objection.code == Code::UnknownSkill) {
        Some(unknown) => unknown.clone().stop(),
        None => Ok((mission, objections)),
    }
}
