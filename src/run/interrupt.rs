//! The ways in which an action can end a run before it is complete.

use crate::finding::Error;
use crate::pattern::machine::Stop;
use crate::pattern::syntax::StopClass;

/// An orderly end, which the journal records.
pub(super) enum Halt {
    /// The run pauses for this reason, and can be resumed.
    Pause(String),
    /// The run stops at the current step. No `if` or hook of the pattern may handle this.
    Blocked(StopClass, String),
    Stop(Box<Stop>),
    Abort,
}

pub(super) enum Interrupt {
    Halt(Halt),
    /// Gantry itself could not go on, for example because the disk is full.
    Error(Error),
}

pub(super) type Interruptible<T> = Result<T, Interrupt>;

impl From<Halt> for Interrupt {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
}

impl From<Error> for Interrupt {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}
