//! Where a command runs, and whether it is green. Verify, `trace record` and runs all use [`run`].

pub mod adapter;
mod checkout;
mod definition;
mod dependencies;
mod execution;
mod generated;
mod held_out;
mod hidden;
mod lease;
mod lines;
mod needs;
pub mod origin;
mod output;
mod plan;
mod reach;
pub mod reading;
mod rewritten;
mod row;
mod settings;
mod sides;
mod store;
mod withheld;

pub use checkout::Checkout;
pub use definition::{Gate, time_limit};
pub use execution::{Execution, run};
pub use generated::paths as generated_files;
pub use held_out::{HeldOutRun, run_held_out};
pub use hidden::newly_ignored;
pub use lease::clear_abandoned;
pub use output::GateRun;
pub use plan::{GatePlan, PlannedCommand, is_named_like_a_check};
pub use row::RowGate;
pub use settings::GateSettings;
pub use sides::{SideRun, SideRunner};
pub use store::{Reuse, Store, fingerprint};
pub use withheld::Withheld;
