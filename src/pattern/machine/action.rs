//! What the machine asks of the driver, and what it is told in return.

use super::{Boundary, RunPath, Stop, Task};
use crate::pattern::syntax::{Producer, Step, StopClass};

pub enum Action<'c> {
    Restore(Boundary),
    Produce(&'c Step, &'c Producer),
    ObservePlan,
    /// An absent output may have been written since, by a hook or by the operator.
    Reread {
        place: RunPath,
        values: &'c [String],
    },
    List {
        list: u64,
        directory: RunPath,
    },
    OpenTask {
        list: u64,
        index: usize,
        directory: RunPath,
    },
    /// A failed task's changes are set aside, back to where it began.
    CloseTask {
        task: Task,
        failure: Option<String>,
        began: Boundary,
    },
    /// A stop has entered this hook. The driver only records that, and gives no reply.
    Hooked(&'c str),
    /// The position is left where resuming will go on.
    Stop(Stop),
    Finish,
}

#[derive(Debug, Clone)]
pub enum ActionResult {
    /// To `Restore` and `CloseTask`.
    Done,
    /// Each output's name, place and value.
    Produced {
        failure: Option<String>,
        outputs: Vec<(String, RunPath, Option<String>)>,
    },
    /// A digest of the difference from the accepted plan, if there is one.
    Plan(Option<String>),
    Value(Option<String>),
    /// The number of tasks, or why there is no list.
    Listed(Result<usize, (StopClass, String)>),
    /// `None` if the file has gone.
    Opened(Result<Option<Task>, String>),
}
