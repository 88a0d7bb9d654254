//! Mixed files, which hold test parts beside code or dependencies.

mod file;
pub mod keyed;
pub mod nested;
pub mod xml;

pub use file::{BothSides, InlineTests, MixedFile};
