//! The Planner's side: setting a repository up, writing missions, and stamping them.

pub mod answers;
pub mod ci;
pub mod draft;
mod gaps;
pub mod init;
pub mod proposal;
pub mod reseal;
pub mod routing;
pub mod stamp;
pub mod survey;
