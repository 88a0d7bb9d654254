//! What a gate lacks, as far as that can be seen without running it.
//!
//! Its steps are read only up to the first that may not run, or that might install something. In doubt, nothing
//! is missing.

use std::path::Path;
use std::process::Command;

use super::plan::{GatePlan, PlannedCommand};
use crate::ecosystem::description::{Chance, GateEnvironment, Need};
use crate::ecosystem::{self, ALL};
use crate::loan::find_program;
use crate::text::{Words, has_word};

/// Words after which anything may be installed, or found somewhere else.
const UNPREDICTABLE: Words = "install i ci add sync venv enable setup bootstrap build make sh bash just";
/// The shell's own words, none of which is looked for on PATH.
const SHELL_WORDS: Words =
    ". : [ [[ alias builtin cd command declare eval exec exit export for hash local read readonly
    set source time trap type ulimit umask unset wait";

/// `shell` has the folder and the variables that the gate would get.
pub fn missing(plan: &GatePlan, shell: &Command, root: &Path) -> Option<String> {
    for step in &plan.steps {
        match need_of(step, shell, root) {
            Need::NoneSeen => {}
            Need::Unknown => return None,
            Need::Unmet(lack) => return Some(lack),
        }
    }
    None
}

fn need_of(step: &PlannedCommand, shell: &Command, root: &Path) -> Need {
    let command = &step.command;
    let (variables, words): (Vec<&str>, Vec<&str>) = command.words().partition(|word| word.contains('='));
    let is_plain = step.chance == Chance::Certain
        && step.folder.is_empty()
        && !command.flow.failure_is_caught
        && !command.flow.must_fail
        && !variables.iter().any(|word| word.contains("PATH="));
    let name = match words.first() {
        None if is_plain => return Need::NoneSeen,
        Some(name) if is_plain && !has_word(SHELL_WORDS, name) && !name.contains(['$', '~', '*', '`']) => {
            *name
        }
        _ => return Need::Unknown,
    };
    let folders = ALL.iter().flat_map(|it| it.installed.program_folders.split_whitespace());
    let mut of_packages =
        folders.map(|folder| root.join(folder).join(name)).filter(|_| !step.file.is_empty());
    let Some(program) = find_program(shell, name).or_else(|| of_packages.find(|path| path.exists())) else {
        // Any other path may be a script that the agent is to write.
        let is_installed = !name.contains('/')
            || name.starts_with('/')
            || name.split('/').any(ecosystem::is_installed_folder);
        return if is_installed {
            Need::Unmet(format!("the program `{name}` is not installed"))
        } else {
            Need::Unknown
        };
    };
    let around = GateEnvironment { shell, root, program };
    let need = ALL
        .iter()
        .map(|it| (it.commands.needs)(command, &around))
        .find(|need| !matches!(need, Need::NoneSeen));
    let may_install = name.contains('/') || words.iter().any(|word| has_word(UNPREDICTABLE, word));
    need.unwrap_or(if may_install { Need::Unknown } else { Need::NoneSeen })
}
