//! The commands of one verdict. None runs twice, and they share a checkout, which is made when the first runs.

use std::cell::{Cell, RefCell};

use crate::authority::Authority;
use crate::finding::Result;
use crate::gate::{Checkout, Gate, GateRun, GateSettings, SideRun, SideRunner};

pub struct Gates<'a, 'r> {
    authority: &'a Authority<'r>,
    settings: &'a GateSettings,
    /// It holds the subject. The result is that of its set-up, if that has failed.
    ready: RefCell<Option<(Checkout<'r>, Option<GateRun>)>>,
    done: RefCell<Vec<GateRun>>,
    pub sides: SideRunner<'r>,
    /// The subject's checkout is now that of `sides`.
    has_handed_over: Cell<bool>,
}

impl<'a, 'r> Gates<'a, 'r> {
    pub fn new(authority: &'a Authority<'r>, settings: &'a GateSettings) -> Self {
        let sides =
            SideRunner::new(authority.head, &authority.at_merge_base, &settings.withheld, settings.store());
        let (ready, done, has_handed_over) = Default::default();
        Self { authority, settings, ready, done, sides, has_handed_over }
    }

    /// Runs a command on the subject. If the set-up fails, that is the result of every command.
    pub fn run(&self, gate: &Gate) -> Result<GateRun> {
        let Authority { subject, at_merge_base, law, .. } = self.authority;
        let done = self.done.borrow().iter().find(|run| gate.asks_the_same_as(&run.gate)).cloned();
        if let Some(run) =
            done.map_or_else(|| self.settings.store().pass(subject, gate), |run| Ok(Some(run)))?
        {
            return Ok(run);
        }
        let (checkout, failed_setup) = self.ready.take().map_or_else(|| self.prepare(), Ok)?;
        let run = match &failed_setup {
            Some(failed) => failed.clone(),
            None => {
                let run = self.settings.execute(gate, &checkout, &law.config)?.tolerating_those_of(|| {
                    self.sides.run(&SideRun::at_base(at_merge_base, &gate.at_base()), &|side, checkout| {
                        self.execute(side, checkout)
                    })
                })?;
                if let Err(error) = self.settings.store().note(&run, &checkout, at_merge_base) {
                    tracing::debug!(error.message, "the gate's result is not stored");
                }
                self.done.borrow_mut().push(run.clone());
                run
            }
        };
        self.ready.replace(Some((checkout, failed_setup)));
        Ok(run)
    }

    /// Runs a gate on other files.
    pub fn run_side(&self, side: &SideRun<'_, 'r>) -> Result<GateRun> {
        if let Some((checkout, _)) = self.ready.borrow_mut().take_if(|(checkout, _)| checkout.can_switch()) {
            self.sides.adopt(checkout);
            self.has_handed_over.set(true);
        }
        self.sides.run(side, &|side, checkout| self.execute(side, checkout))
    }

    fn execute(&self, side: &SideRun, checkout: &Checkout) -> Result<GateRun> {
        let config = &self.authority.law.config;
        self.settings.progress.inspect(|show| show(side.about));
        // These runs name every test, and some are meant to fail. Shown live, they would bury the gate's own output.
        let settings = GateSettings { live: None, ..self.settings.clone() };
        match settings.set_up(checkout, config)? {
            Some(failed) => Ok(failed),
            None => settings.execute(side.gate, checkout, config),
        }
    }

    fn prepare(&self) -> Result<(Checkout<'r>, Option<GateRun>)> {
        let Authority { subject, head, at_merge_base, request, law, .. } = self.authority;
        let checkout = match request.head {
            _ if self.has_handed_over.take() => self.sides.release(subject)?,
            Some(_) => Checkout::of_commit(subject, *head, at_merge_base, &self.settings.withheld)?,
            None => Checkout::of_work_tree(subject, *head, at_merge_base)?,
        };
        let failed_setup = self.settings.set_up(&checkout, &law.config)?;
        Ok((checkout, failed_setup))
    }
}
