//! The comments and strings of the JVM's languages, which are alike enough for one reader.

use crate::ecosystem::lexing::{Delimiters, Form, NonCode};

pub fn pieces(text: &str) -> Vec<NonCode> {
    const DELIMITERS: Delimiters = Delimiters::new(&[
        Form::comment("//", "\n"),
        Form::comment("/*", "*/"),
        Form::raw_string("\"\"\"", "\"\"\""),
        Form::raw_string("'''", "'''"),
        Form::short_string("\""),
        Form::short_string("'"),
    ]);
    DELIMITERS.pieces(text)
}
