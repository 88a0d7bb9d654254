//! Git's hooks: putting the shims in place, and reading what git tells them. `agent` has those of coding agents.

mod advice;
pub mod agent;
pub mod commit;
pub mod install;
mod lefthook;
pub mod manager;
mod search;
pub mod updates;

use std::path::Path;

use crate::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Hook {
    pub name: &'static str,
    shim: &'static str,
}

/// A shim is the files in `hooks/` that define its functions, and then the file with the hook's name.
macro_rules! hook {
    ($name:literal $(, $functions:literal)*) => {
        Hook {
            name: $name,
            shim: concat!(
                "#!/bin/sh\n",
                "# Written by `gantry hook install`. `gantry hook uninstall` removes it, and restores any earlier hook.\n\n",
                $(include_str!(concat!("../../hooks/", $functions)), "\n",)*
                include_str!(concat!("../../hooks/", $name)),
            ),
        }
    };
}

/// `pre-commit` is there for an agent's commit of law, and for the merges that git finishes without `pre-merge-commit`.
const CLIENT: &[Hook] = &[
    hook!("pre-push", "find-gantry.sh"),
    hook!("pre-merge-commit", "find-gantry.sh", "merge.sh"),
    hook!("pre-commit", "find-gantry.sh", "merge.sh"),
];
const SERVER: &[Hook] = &[hook!("pre-receive")];

impl Hook {
    /// The line that calls Gantry at the top of another script, and leaves it its standard input.
    /// It has no single quote in it.
    pub fn call(self) -> String {
        let keeping_input = |call: String| {
            format!(r#"refs=$(mktemp) && cat >"$refs" && {call} && exec <"$refs" && rm "$refs" || exit"#)
        };
        let define = search::definition();
        match self.name {
            "pre-receive" => keeping_input(r#"gantry hook pre-receive "$@" <"$refs""#.to_owned()),
            "pre-push" => {
                format!(
                    "{define}; {}",
                    keeping_input(search::required(r#"gantry hook pre-push "$@" <"$refs""#))
                )
            }
            name => format!("{define}; {} || exit", search::optional(&format!("gantry hook {name}"))),
        }
    }

    /// Whether a script or a manager's config calls Gantry for this hook.
    fn is_called_in(self, text: &str) -> bool {
        let names = match self.name {
            "pre-merge-commit" => ["pre-merge"; 2],
            "pre-commit" => ["pre-commit", "pre-merge"],
            name => [name; 2],
        };
        let calls = |line: &str| {
            names.iter().any(|name| {
                line.contains(&format!("gantry hook {name}")) || line.contains(&format!("id: gantry-{name}"))
            })
        };
        text.lines().filter(|line| !line.trim_start().starts_with('#')).any(calls)
    }
}

/// The command line that starts Gantry with these arguments, for a person to copy.
pub fn gantry_command(arguments: &[String]) -> String {
    // The person is to see what they approve.
    let words =
        arguments.iter().filter(|it| !matches!(it.as_str(), "-y" | "--yes")).map(|it| text::shell_word(it));
    Vec::from_iter(["gantry".to_owned()].into_iter().chain(words)).join(" ")
}

/// The text of a file, or none if it cannot be read.
fn read(path: &Path) -> String {
    text::decode(&crate::files::read(path).unwrap_or_default()).into_owned()
}
