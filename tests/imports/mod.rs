//! Finding and judging import sites.

mod against_tsc;
mod rules;
