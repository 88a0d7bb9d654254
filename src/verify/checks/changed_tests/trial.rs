//! The runs that a decision can ask for.

use std::rc::Rc;

use super::observed::Observed;

/// Whose code, and whose tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// The new code with the base's tests.
    OldTests,
    /// The change as it is, in the same kind of checkout as the other sides. If this is red, they show nothing.
    Subject,
    /// The base's code and tests. Here and in `OldTests`, the tests that a Planner brought are the base's.
    Base,
    /// `Base`, with those edits of the change that a Planner has allowed.
    BaseAsAllowed,
    /// The base without the tests that a Planner brought.
    Origin,
    /// The base's code with the change's tests.
    NewTests,
}

impl Side {
    /// A word for the name of a log file.
    pub fn slug(self) -> &'static str {
        match self {
            Side::OldTests => "old-tests",
            Side::Subject => "subject",
            Side::Base => "base",
            Side::BaseAsAllowed => "base-as-allowed",
            Side::Origin => "origin",
            Side::NewTests => "new-tests",
        }
    }
}

/// Gives the result of the gate on a side, at the attempt with this number, counted from 0. Asking for the
/// same attempt again costs nothing.
pub type Trials<'a, E> = dyn Fn(Side, usize) -> Result<Rc<Observed>, E> + 'a;
