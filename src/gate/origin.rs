//! Whose an untracked file is. Lending, hiding and removing all follow from that.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::dependencies;
use crate::ecosystem::ALL;
use crate::{loan, text};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The user's, a command step's, or of a maker that nobody saw.
    #[default]
    Operator,
    /// A package that Gantry has lent, or that `setup` or a gate has installed.
    Installed,
    /// What a step left in a tool's cache.
    Cache,
    Setup,
    Agent,
    Gate,
}

/// What the surroundings of a path say about it. That never says who wrote it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Surroundings {
    /// Package managers install there.
    Packages,
    Cache,
    Plain,
}

impl Origin {
    /// The origin of a file after `maker` has written it. `before` is `None` for a new one.
    pub fn after_write(before: Option<Self>, maker: Self, around: Surroundings) -> Self {
        match (before, maker, around) {
            (_, Self::Operator, _) => Self::Operator,
            (_, Self::Agent, Surroundings::Packages | Surroundings::Plain) => Self::Agent,
            // A gate that adds to the user's file does not make it any less theirs.
            (Some(Self::Operator), ..) => Self::Operator,
            (_, _, Surroundings::Cache) => Self::Cache,
            (Some(before), Self::Gate | Self::Installed, _) => before,
            (_, Self::Gate | Self::Setup, Surroundings::Packages) => Self::Installed,
            (_, maker, _) => maker,
        }
    }

    /// Whether the file would be there again without anyone's doing, so that Gantry may remove it.
    pub fn is_made_again(self) -> bool {
        match self {
            Self::Installed | Self::Cache | Self::Setup | Self::Gate => true,
            Self::Operator | Self::Agent => false,
        }
    }

    /// Whether the gates that decide on a commit must do without the file.
    pub fn is_withheld(self) -> bool {
        match self {
            Self::Agent | Self::Gate => true,
            Self::Operator | Self::Installed | Self::Cache | Self::Setup => false,
        }
    }
}

impl Surroundings {
    pub fn of(root: &Path, path: &Path) -> Self {
        let top_down = Vec::from_iter(path.ancestors().filter(|path| !path.as_os_str().is_empty()));
        top_down.into_iter().rev().fold(Self::Plain, |outer, path| outer.inside(root, path))
    }

    /// Those of `path`, whose folder has these.
    pub fn inside(self, root: &Path, path: &Path) -> Self {
        match self {
            Self::Cache => self,
            _ if ALL.iter().any(|it| (it.installed.is_cache)(path)) => Self::Cache,
            Self::Packages => self,
            // uv tags its environments as caches too.
            _ if dependencies::holds_packages(root, path)
                || root.join(path) == loan::private_folder(root) =>
            {
                Self::Packages
            }
            _ if root.join(path).join("CACHEDIR.TAG").is_file() => Self::Cache,
            Self::Plain => self,
        }
    }
}

/// Whether `path` is a file at the very top of a cache, where tools keep only their own few. An agent that wants a
/// place for a file of its own takes that one, as in `target/report.txt`.
pub fn is_beside_a_cache(root: &Path, path: &Path) -> bool {
    const TOOLS_OWN: &str = "CACHEDIR.TAG README.md missing_stubs";
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_tools_own =
        name.starts_with('.') || name.ends_with(".tsbuildinfo") || text::has_word(TOOLS_OWN, &name);
    let mut folders =
        path.ancestors().skip(1).map(|folder| Surroundings::of(root, folder) == Surroundings::Cache);
    !is_tools_own && folders.next() == Some(true) && folders.next() != Some(true) && root.join(path).is_file()
}

/// The outermost folder around the file `path` that is a cache, or else its own if the file is part of one.
pub fn cache_around(root: &Path, path: &Path) -> Option<PathBuf> {
    let is_cache = |path: &&Path| Surroundings::of(root, path) == Surroundings::Cache;
    let outermost = path.ancestors().take_while(is_cache).last()?;
    let folder = if outermost == path { path.parent()? } else { outermost };
    // A test's fixture may have a tag too. A tool names itself in its own.
    let tag = crate::files::read_at_most(&root.join(folder).join("CACHEDIR.TAG"), 8 << 10).ok();
    let is_a_tools = tag.is_none_or(|tag| text::decode(&tag).contains("created by"));
    (is_a_tools && !folder.as_os_str().is_empty()).then(|| folder.to_owned())
}

pub fn is_installers_note(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    ALL.iter().any(|it| text::has_word(it.installed.notes, &name))
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn no_step_makes_a_file_removable_once_the_operator_has_written_it(
        makers in proptest::collection::vec(proptest::sample::select(vec![Origin::Installed, Origin::Setup, Origin::Gate]), 0..6),
        around in proptest::sample::select(vec![Surroundings::Packages, Surroundings::Cache, Surroundings::Plain]),
        by_agent: bool,
    ) {
        let mut origin = Origin::after_write(Some(Origin::Gate), Origin::Operator, around);
        for maker in makers.into_iter().chain(by_agent.then_some(Origin::Agent)) {
            origin = Origin::after_write(Some(origin), maker, around);
        }
        proptest::prop_assert!(!origin.is_made_again());
    }
}
