//! Runs a gate on other files than those that are judged, in order to compare. All such runs of a verdict share one
//! checkout, and one that the store has is not made again.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use super::generated::{GeneratedFiles, Place};
use super::store::{Slot, Store};
use super::{Checkout, Gate, GateRun, Withheld};
use crate::files;
use crate::finding::{Context, Result};
use crate::git::{Oid, Snapshot};

/// One run to make.
pub struct SideRun<'a, 'r> {
    pub files: &'a Snapshot<'r>,
    pub gate: &'a Gate,
    /// Whose tests run on whose code, for a person who is waiting.
    pub about: &'a str,
    /// Counted from 0. A result stands in only for the attempt of its own number.
    pub attempt: usize,
    /// The run does without the generated files that were written since then.
    pub without_builds_since: Option<SystemTime>,
}

impl<'a, 'r> SideRun<'a, 'r> {
    /// The run that shows which failures the base's gate puts up with.
    pub fn at_base(files: &'a Snapshot<'r>, gate: &'a Gate) -> Self {
        Self { files, gate, about: "the gate on the base", attempt: 0, without_builds_since: None }
    }
}

/// Prepares a checkout, and runs the gate there. If the set-up fails, that is the result.
pub type Execute<'a> = dyn Fn(&SideRun, &Checkout) -> Result<GateRun> + 'a;

pub struct SideRunner<'r> {
    head: Oid,
    /// What the change started from.
    before: Snapshot<'r>,
    withheld: Arc<Withheld>,
    /// The ignored files that the checkout gets no copy of.
    left_out: Vec<PathBuf>,
    store: Store,
    generated: OnceCell<GeneratedFiles>,
    checkout: RefCell<Option<Checkout<'r>>>,
    /// The generated files that the checkout has now.
    copied: RefCell<BTreeSet<PathBuf>>,
    /// The runs that are still to be stored.
    made: RefCell<Vec<(Slot, GateRun)>>,
}

impl<'r> SideRunner<'r> {
    pub fn new(head: Oid, before: &Snapshot<'r>, withheld: &Arc<Withheld>, store: Store) -> Self {
        Self {
            head,
            before: before.clone(),
            withheld: withheld.clone(),
            left_out: [&withheld.paths[..], &withheld.made_anew[..]].concat(),
            store,
            generated: OnceCell::new(),
            checkout: RefCell::default(),
            copied: RefCell::default(),
            made: RefCell::default(),
        }
    }

    pub fn leaving_out(mut self, ignored: &[PathBuf]) -> Self {
        self.left_out.extend_from_slice(ignored);
        self
    }

    pub fn generated(&self) -> Result<&GeneratedFiles> {
        if self.generated.get().is_none() {
            let _ = self.generated.set(GeneratedFiles::find(&self.before, &self.left_out)?);
        }
        Ok(self.generated.get_or_init(GeneratedFiles::default))
    }

    pub fn run(&self, side: &SideRun<'_, 'r>, execute: &Execute) -> Result<GateRun> {
        let slot = self.store.slot_of_side(side)?;
        if let Some((_, run)) = self.made.borrow().iter().find(|(other, _)| *other == slot) {
            return Ok(run.clone());
        }
        if let Some((run, led_to_an_error)) = self.store.comparison(&slot, side.gate) {
            // This verdict may find no error.
            self.made.borrow_mut().extend(led_to_an_error.then(|| (slot, run.clone())));
            return Ok(run);
        }
        let is_wanted =
            |place: &Place| side.without_builds_since.is_none_or(|time| !place.may_be_built_since(time));
        let checkout = self.checkout_of(side.files, is_wanted)?;
        let run = execute(side, &checkout);
        self.checkout.replace(Some(checkout));
        let run = run?;
        self.made.borrow_mut().push((slot, run.clone()));
        Ok(run)
    }

    /// Stores the runs, once they have led to a verdict. Those that have not may owe their results to a fault of the
    /// machine, which the user is about to mend.
    pub fn keep_results(&self, is_failure: bool) {
        self.made.borrow().iter().for_each(|(slot, run)| slot.write(run, is_failure));
    }

    /// Takes over the temporary checkout in which the gate itself has run.
    pub fn adopt(&self, checkout: Checkout<'r>) {
        self.checkout.replace(Some(checkout));
        self.copied.take();
    }

    /// Gives the checkout away, with `files` in it and no generated ones.
    pub fn release(&self, files: &Snapshot<'r>) -> Result<Checkout<'r>> {
        self.checkout_of(files, |_| false)
    }

    fn checkout_of(&self, files: &Snapshot<'r>, is_wanted: impl Fn(&Place) -> bool) -> Result<Checkout<'r>> {
        let mut copied = self.copied.borrow_mut();
        let checkout = match self.checkout.take() {
            Some(checkout) => checkout.switch_to(files, self.head, &copied)?,
            None => Checkout::temporary(files, self.head, &self.withheld)?,
        };
        let (top, leaving_out) = (checkout.directory(), "leave out an ignored file");
        for place in &self.generated()?.places {
            let is_tracked = files.entry(&place.path.to_string_lossy())?.is_some();
            if !is_wanted(place) && copied.remove(&place.path) && !is_tracked {
                files::make_way(top, &place.path).trying_to(leaving_out)?;
            } else if is_wanted(place) && place.copy(files.repo.root()?, top)? {
                copied.insert(place.path.clone());
                let mut inside = self.left_out.iter().filter(|path| path.starts_with(&place.path));
                inside.try_for_each(|path| files::make_way(top, path)).trying_to(leaving_out)?;
            }
        }
        Ok(checkout)
    }
}
