//! The operator's answers match their digest, and none is a placeholder.

use super::Input;
use crate::finding::Result;
use crate::law::sealed;
use crate::verify::{Check, Outcome};

pub fn check(input: &Input) -> Result<Option<Outcome>> {
    let Some((mission, _)) = input.mission else { return Ok(None) };
    Ok(Some(Outcome::of(Check::Interrogation, sealed::interrogation_problems(&mission.actual))))
}
