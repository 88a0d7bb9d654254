//! Writing and stamping missions.

mod bad_input;
mod ineffective_rules;
mod interrogation;
mod limits;
mod mcp;
mod proposals;
mod writing;
