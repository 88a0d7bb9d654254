//! Python.

pub mod lexer;
