//! Patterns, and the engine that runs them.

mod agents;
mod branches;
mod bundled;
mod checkouts;
mod commit_hook;
mod ecosystems;
mod harness;
mod in_place;
mod jobs;
mod kill;
mod landing;
mod language;
mod library;
mod limits;
mod loader;
mod merging;
mod mission;
mod plan;
mod progress;
mod real_agents;
mod remote;
mod resume;
mod sandbox;
mod stops;
mod submodules;
mod uncommitted;
