//! Go.

pub mod module_file;
