//! The commands of one verdict. They share a checkout of the subject, which is made when the first runs.

use std::cell::RefCell;

use crate::authority::Authority;
use crate::finding::Result;
use crate::gate::{Checkout, Gate, GateRun, GateRunner, GateSettings};
use crate::git::Snapshot;

pub struct Gates<'a, 'r> {
    authority: &'a Authority<'r>,
    settings: &'a GateSettings,
    runner: RefCell<Option<GateRunner<'a, 'r>>>,
}

impl<'a, 'r> Gates<'a, 'r> {
    pub fn new(authority: &'a Authority<'r>, settings: &'a GateSettings) -> Self {
        Self { authority, settings, runner: RefCell::default() }
    }

    pub fn run(&self, gate: &Gate) -> Result<GateRun> {
        let Authority { subject, at_merge_base, law, .. } = self.authority;
        if let Some(pass) = self.settings.earlier_pass(subject, gate)? {
            return Ok(pass);
        }
        let mut slot = self.runner.borrow_mut();
        let runner = match &mut *slot {
            Some(runner) => runner,
            None => slot.insert(GateRunner::new(self.checkout()?, at_merge_base, self.settings, &law.config)),
        };
        runner.run(gate, |run| run.tolerating_those_of(|| self.run_on(at_merge_base, &gate.at_base())))
    }

    /// Each call gets a new checkout, so that nothing which one run leaves behind can help the next.
    pub fn run_on(&self, files: &Snapshot<'r>, gate: &Gate) -> Result<GateRun> {
        let Authority { head, at_merge_base, law, .. } = self.authority;
        let checkout =
            Checkout::temporary(files, *head, &self.settings.withheld)?.with_env_files(at_merge_base)?;
        GateRunner::new(checkout, at_merge_base, self.settings, &law.config).run(gate, Ok)
    }

    fn checkout(&self) -> Result<Checkout<'r>> {
        let Authority { subject, head, at_merge_base, request, .. } = self.authority;
        match request.head {
            Some(_) => Checkout::of_commit(subject, *head, at_merge_base, &self.settings.withheld),
            None => Checkout::of_work_tree(subject, *head, at_merge_base),
        }
    }
}
