//! The Planner's side: setting a repository up, writing missions, and stamping them.

pub mod ci;
pub mod draft;
pub mod init;
pub mod reseal;
pub mod stamp;
pub mod survey;
