//! Rust.

pub mod tokens;
