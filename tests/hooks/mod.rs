//! Git's hooks and the CI jobs.

pub mod ci;
mod managers;
mod merge;
mod push;
