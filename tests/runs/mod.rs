//! Patterns, and the engine that runs them.

mod agents;
mod branches;
mod bundled;
mod kill;
mod language;
mod library;
mod limits;
mod loader;
mod merging;
mod mission;
mod plan;
mod resume;
mod stops;
mod travel;
