//! Reads a command line with the wrappers of every ecosystem.

use super::all::ALL;
use crate::shell::{self, SimpleCommand};

/// Like [`shell::commands`]. In `npx jest` and `uv run pytest`, the program is the test runner.
pub fn commands(script: &str) -> Vec<SimpleCommand> {
    shell::commands(script, &Vec::from_iter(ALL.iter().flat_map(|it| it.commands.wrappers)))
}
