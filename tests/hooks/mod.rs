//! Git's hooks and the CI jobs.

pub mod ci;
mod dependabot;
mod environment;
pub mod finding_gantry;
mod gitlab;
mod managers;
mod merge;
mod push;
