//! Finds import sites, works out where they lead, and holds them to a scope.
//!
//! Each language is a folder that implements [`Language`]. Everything else here is the same for all of them.

mod cache;
mod go;
mod grammar;
pub mod js;
mod language;
mod members;
mod memo;
mod names;
pub mod python;
mod rules;
pub mod rust;
mod scan;
mod source;

pub use cache::{Cache, Memory, Sweep};
pub use language::{Depth, Language, Resolution, Site, Specifier};
pub use names::{ban_on, is_in_module};
pub use rules::{Rules, Violation, is_restricted};
pub use scan::{Found, Import, Scanner};
pub use source::{
    is_resolver_setting, is_unscanned_source, language_of, may_be_scanned, resolver_settings, to_scan,
};

/// In the order in which they are asked whether a file is theirs.
const LANGUAGES: &[&dyn Language] = &[&js::JavaScript, &python::Python, &go::Go, &rust::Rust];
