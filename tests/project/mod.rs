//! The repository itself: its docs, its layers and its stored formats.

mod compatibility;
mod layers;
mod packages;
mod references;
mod tutorials;
