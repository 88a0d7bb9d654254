//! How a checkout borrows installed packages from another. Each ecosystem says what there is to borrow.

pub mod copy;
mod moves;
mod record;

pub use moves::{Moves, normalise};
pub use record::{Loan, find_program, private_folder, variable};
