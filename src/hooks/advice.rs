//! What to add to a project's files where a manager owns the hooks.

use std::path::Path;

use super::install::HookSlot;
use super::lefthook;
use super::manager::{Manager, PRE_COMMIT_CONFIG, husky_script};
use crate::text::shell_word;

impl Manager {
    /// What to do, so that `slots` call Gantry.
    pub fn advice(self, slots: &[&HookSlot]) -> String {
        let named =
            slots[0].husky_folder.as_ref().and_then(|folder| folder.strip_prefix(slots[0].root()).ok());
        let husky_start = match named.filter(|folder| *folder != Path::new(".husky")) {
            Some(folder) => format!("npx husky {}", shell_word(&folder.to_string_lossy())),
            None => "npx husky".to_owned(),
        };
        let (name, start) = match self {
            Self::Husky => ("husky", husky_start.as_str()),
            Self::Lefthook => ("lefthook", "lefthook install"),
            Self::PreCommit => {
                ("pre-commit", "pre-commit install -t pre-push -t pre-merge-commit -t pre-commit")
            }
            Self::Tracked => return self.additions(slots),
        };
        let unset = Vec::from_iter(slots.iter().copied().filter(|slot| !self.is_set_to_call(slot)));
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
                let from_top = |path: &Path| {
                    path.strip_prefix(slots[0].root()).unwrap_or(path).to_string_lossy().into_owned()
                };
                let lines = each(&|slot| {
                    let file = from_top(&husky_script(slot));
                    let (file, call) = (shell_word(&file), slot.hook.call());
                    format!(
                        "  touch {file} && chmod +x {file} && printf '%s\\n' '{call}' \"$(cat {file})\" > {file}\n"
                    )
                });
                let first = husky_script(slots[0]);
                let missing = first.parent().filter(|folder| !folder.exists());
                let folder = missing
                    .map(|it| format!("  mkdir -p {}\n", shell_word(&from_top(it))))
                    .unwrap_or_default();
                format!("Put Gantry first in its scripts, from the top of the repository:\n\n{folder}{lines}")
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
                let config = settings.additions(&file, &Vec::from_iter(slots.iter().map(|slot| slot.hook)));
                format!(
                    "Write these scripts:\n\n{scripts}\nIt runs only the scripts that its config lists.\n{config}"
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
