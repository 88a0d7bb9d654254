//! Writing and stamping missions.

mod bad_input;
mod interrogation;
mod mcp;
mod proposals;
mod writing;
