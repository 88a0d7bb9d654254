//! The Planner's side: setting a repository up, writing missions, and stamping them.

pub mod answers;
pub mod ci;
mod companions;
pub mod draft;
mod gaps;
pub mod gitlab_entry;
pub mod init;
pub mod interrogation;
mod mentions;
pub mod order;
pub mod people;
mod prohibitions;
mod project_files;
pub mod proposal;
mod reach;
pub mod renumber;
pub mod reseal;
pub mod routing;
pub mod stamp;
pub mod survey;
pub mod team;
mod topics;
mod tree;
