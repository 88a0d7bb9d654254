//! Finding and judging import sites.

mod against_tsc;
mod entries;
mod go;
mod layers;
mod rules;
