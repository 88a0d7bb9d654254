//! The scripts inside files that are mostly markup: Vue, Svelte, Astro and MDX.

pub mod component;
pub mod mdx;
mod skim;
#[cfg(test)]
mod tests;

use std::ops::Range;

use super::script::Dialect;

pub enum Part {
    Script(Range<usize>, Dialect),
    /// The value of a `src` attribute.
    External(Range<usize>),
}
