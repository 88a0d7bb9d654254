//! The mission that a checkout defaults to.

use super::{disk, layout};
use crate::finding::Result;
use crate::git::Repo;
use crate::text;

pub fn read(repo: &Repo) -> Option<String> {
    let pin = std::fs::read(repo.root().ok()?.join(layout::PIN)).ok()?;
    Some(text::decode(&pin).trim().to_owned()).filter(|pin| !pin.is_empty())
}

pub fn write(repo: &Repo, mission_path: &str) -> Result<()> {
    disk::write(repo.root()?, layout::PIN, format!("{mission_path}\n"))
}
