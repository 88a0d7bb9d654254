//! The repository itself: its docs, its layers and its stored formats.

mod compatibility;
mod layers;
mod references;
mod tutorials;
