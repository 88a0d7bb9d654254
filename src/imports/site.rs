//! A place in a file that imports something.

use std::borrow::Cow;
use std::ops::Range;

use crate::finding::Result;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Specifier<'s> {
    Literal(Cow<'s, str>),
    Computed,
    /// Only a parser can tell what this is.
    Unreadable,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Site<'s> {
    /// What a finding underlines: the specifier, quotes included.
    pub span: Range<usize>,
    pub specifier: Specifier<'s>,
}

pub type Wanted<'a> = dyn Fn(&Specifier) -> Result<bool> + 'a;
