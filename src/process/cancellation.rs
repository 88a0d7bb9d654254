//! Lets one thread end the children of another, as a signal to Gantry would.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

thread_local! {
    static IN_FORCE: RefCell<Option<Cancellation>> = const { RefCell::new(None) };
}

#[derive(Clone, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    pub fn cancel(&self) {
        self.0.store(true, SeqCst);
    }

    /// Once this is cancelled, each child that `work` supervises on this thread is interrupted.
    pub fn apply_to<T>(&self, work: impl FnOnce() -> T) -> T {
        let outer = IN_FORCE.replace(Some(self.clone()));
        let result = work();
        IN_FORCE.set(outer);
        result
    }
}

pub(super) fn is_requested() -> bool {
    IN_FORCE.with_borrow(|cancellation| cancellation.as_ref().is_some_and(|flag| flag.0.load(SeqCst)))
}
