//! Git's hooks: putting the shims in place, and reading what git tells them. `agent` has those of coding agents.

pub mod agent;
pub mod install;
mod lefthook;
pub mod manager;
pub mod updates;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Hook {
    pub name: &'static str,
    shim: &'static str,
}

macro_rules! hook {
    ($name:literal) => {
        Hook { name: $name, shim: include_str!(concat!("../../hooks/", $name)) }
    };
}

/// `pre-commit` is there for the merges that git finishes without `pre-merge-commit`.
const CLIENT: &[Hook] = &[hook!("pre-push"), hook!("pre-merge-commit"), hook!("pre-commit")];
const SERVER: &[Hook] = &[hook!("pre-receive")];

impl Hook {
    /// The line that calls Gantry at the top of another script, and leaves it its standard input.
    pub fn call(self) -> String {
        match self.name {
            name @ ("pre-push" | "pre-receive") => {
                format!(
                    r#"refs=$(mktemp) && cat >"$refs" && gantry hook {name} "$@" <"$refs" && exec <"$refs" && rm "$refs" || exit"#
                )
            }
            name => format!("gantry hook {name} || exit"),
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
