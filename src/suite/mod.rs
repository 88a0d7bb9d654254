//! Test files: everything that decides what a gate checks. Some are whole files, and some are parts of a
//! file that also holds code or dependencies. This module reads snapshots, and runs nothing.

mod causes;
mod hiding;
pub mod suppressions;
mod test_files;
#[cfg(test)]
mod tests;

pub use causes::{Cause, CauseKind};
pub use test_files::{Alteration, Suite, Touched};
