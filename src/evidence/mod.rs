//! The only code that writes log entries, run records, audits and receipts.

pub mod audit;
pub mod emergency_audit;
pub mod recording;
pub mod renewal;
pub mod renumbering;
pub mod run_record;
mod sign_off;
