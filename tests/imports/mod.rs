//! Finding and judging import sites.

mod against_python;
mod against_tsc;
mod entries;
mod go;
mod layers;
mod python;
mod rules;
