//! What to add to a project's files where a manager owns the hooks.

use std::path::Path;

use super::install::HookSlot;
use super::lefthook;
use super::manager::{Manager, PRE_COMMIT_CONFIG, husky_script};
use crate::text::shell_word;

impl Manager {
    /// What to do, so that `slots` call Gantry.
    pub fn advice(self, slots: &[&HookSlot]) -> String {
        let (name, start) = match self {
            Self::Husky => ("husky", "npx husky"),
            Self::Lefthook => ("lefthook", "lefthook install"),
            Self::PreCommit => {
                ("pre-commit", "pre-commit install -t pre-push -t pre-merge-commit -t pre-commit")
            }
            Self::Tracked => return self.additions(slots),
        };
        let unset = Vec::from_iter(
            slots.iter().copied().filter(|slot| !self.is_set_to_call(slot.hook, &slot.path, slot.root())),
        );
        if unset.is_empty() {
            return format!(
                "{name} manages the hooks here. It is set to call Gantry, but is not installed in this work tree. Run `{start}`.\n"
            );
        }
        let is_installed = slots.iter().all(|slot| self.runs(&slot.path));
        let last_step = if is_installed { String::new() } else { format!("\nThen run `{start}`.\n") };
        format!("{name} manages the hooks here. {}{last_step}", self.additions(&unset))
    }

    /// What to add to the project's files.
    fn additions(self, slots: &[&HookSlot]) -> String {
        let each =
            |line: &dyn Fn(&HookSlot) -> String| slots.iter().map(|slot| line(slot)).collect::<String>();
        match self {
            Self::Husky => {
                let script_of = |slot: &HookSlot| husky_script(slot.hook, &slot.path, slot.root());
                let lines = each(&|slot| {
                    let script = script_of(slot);
                    let file = script.strip_prefix(slot.root()).unwrap_or(&script).to_string_lossy();
                    let (file, call) = (shell_word(&file), slot.hook.call());
                    format!(
                        "  touch {file} && chmod +x {file} && printf '%s\\n' '{call}' \"$(cat {file})\" > {file}\n"
                    )
                });
                let has_folder = script_of(slots[0]).parent().is_some_and(Path::exists);
                let folder = if has_folder { "" } else { "  mkdir .husky\n" };
                format!("Put Gantry first in its scripts:\n\n{folder}{lines}")
            }
            // Lefthook skips a `commands` entry when it finds no files to pass, and runs a script always.
            Self::Lefthook => {
                let settings = lefthook::Config::read(slots[0].root());
                let file = lefthook::config_name(slots[0].root()).unwrap_or("lefthook.yml".to_owned());
                let scripts = each(&|slot| {
                    let folder = shell_word(&format!("{}/{}", settings.scripts_folder(), slot.hook.name));
                    format!(
                        "  mkdir -p {folder} && echo '{}' > {folder}/gantry.sh && chmod +x {folder}/gantry.sh\n",
                        slot.hook.call()
                    )
                });
                let config = each(&|slot| {
                    let stdin = if slot.hook.name == "pre-push" { ", use_stdin: true" } else { "" };
                    format!("  {}:\n    scripts:\n      gantry.sh: {{runner: sh{stdin}}}\n", slot.hook.name)
                });
                format!(
                    "Write these scripts:\n\n{scripts}\nIt runs only the scripts that its config lists, so add them to {file}:\n\n{config}"
                )
            }
            Self::PreCommit => {
                let hooks = include_str!("../../.pre-commit-hooks.yaml")
                    .lines()
                    .filter(|line| !line.contains("description:"));
                let hooks: String = hooks.map(|line| format!("      {line}\n")).collect();
                format!(
                    "Add this under `repos:` in {PRE_COMMIT_CONFIG}:\n\n  - repo: local\n    hooks:\n{hooks}"
                )
            }
            Self::Tracked => {
                let lines = each(&|slot| format!("  {}:\n    {}\n", slot.path.display(), slot.hook.call()));
                format!(
                    "Git tracks these hooks, so Gantry leaves them alone. Add a line at the top of each:\n\n{lines}"
                )
            }
        }
    }
}
