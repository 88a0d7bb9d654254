//! All that Gantry knows of each language and its tools.

pub mod go;
pub mod python;
pub mod rust;
