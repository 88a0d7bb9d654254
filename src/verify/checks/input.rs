//! What every check is given.

use crate::authority::{ActiveMission, Authority, PathRules};
use crate::verify::{ChangeContext, Gates, MissionReport, Options, Report};

#[derive(Clone, Copy)]
pub struct Input<'a, 'r> {
    pub change: &'a ChangeContext<'r>,
    pub authority: &'a Authority<'r>,
    pub options: &'a Options,
    pub rules: &'a PathRules<'a>,
    /// The missions that the work is done under.
    pub open: &'a [&'a ActiveMission],
    /// The missions that the change names, and that allow nothing any more.
    pub closed: &'a [&'a ActiveMission],
    /// The mission to check, and what is known of it so far. `None` for the change as a whole.
    pub mission: Option<(&'a ActiveMission, &'a MissionReport)>,
    /// What the earlier checks have found.
    pub report: &'a Report,
    pub gates: &'a Gates<'a, 'r>,
}
