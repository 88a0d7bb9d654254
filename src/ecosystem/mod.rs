//! All that Gantry knows of each language and its tools. Each folder fills in one [`Ecosystem`], and the files
//! beside them ask all of those the same question.

mod all;
mod commands;
pub mod description;
mod dotnet;
mod general;
pub mod go;
pub mod grammar;
mod installing;
pub mod js;
mod jvm;
pub mod lexing;
pub mod mixed;
pub mod outline;
pub mod patterns;
mod php;
pub mod programs;
pub mod python;
mod roles;
mod ruby;
pub mod rust;
mod source_text;
#[cfg(test)]
mod tests;
pub mod usual;

pub use all::{
    ALL, holds_own_version, holds_versions, installed_folders, is_checking_tool, is_installed_folder,
    is_lock_file, manifest_at, of_source, runners, setup_in_place_of_a_loan,
};
pub use commands::commands;
pub use description::Ecosystem;
pub use roles::{
    FileRole, decides_what_runs, declaration_in, is_in_source_folder, is_needed_to_build, is_plain_test,
    is_test_data, role,
};
pub use source_text::{LARGEST_TEXT, text_of};
