//! With `enforce_layers`, the change keeps to the rules of TARGET_ARCHITECTURE.yaml, whether or not it has a
//! mission. What the base had already only warns.

use super::Input;
use crate::finding::Result;
use crate::verify::layers::{self, Extent};
use crate::verify::{Check, Detail, Outcome};

pub fn check(input: &Input) -> Result<Option<Outcome>> {
    let layers = match &input.authority.law.layers {
        _ if input.mission.is_some() => return Ok(None),
        None => return Ok(None),
        Some(Err(problem)) => return Ok(Some(Outcome::of(Check::Layers, vec![(**problem).clone()]))),
        Some(Ok(layers)) => layers,
    };
    let review = layers::review(input.change, layers, Extent::EveryLayer)?;
    let unchecked = review.unchecked.clone().into_iter().map(Detail::Unchecked);
    Ok(Some(Outcome::of(Check::Layers, review.findings(input.change)).with(unchecked)))
}
