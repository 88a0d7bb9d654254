//! The decisions, from results that are written down and never run. Each test is named after its situation.

mod decisions;
mod proofs;
mod runs;
