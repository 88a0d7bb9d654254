//! Finding and judging import sites.

mod against_python;
mod against_tsc;
mod cache;
mod entries;
mod go;
mod javascript_forms;
mod javascript_names;
mod javascript_tools;
mod layers;
mod python;
mod rules;
mod rust;
mod wrapped_literals;
