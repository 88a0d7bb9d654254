//! The CI job that `gantry init --ci` writes: a file from `ci/`, with this repository's settings.

use super::survey;
use crate::finding::Result;
use crate::git::Snapshot;
use crate::law::document::quoted;
use crate::law::layout;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Platform {
    Github,
    Gitlab,
}

pub struct Job {
    pub platform: Platform,
    /// The git repository to build Gantry from. `None` leaves that to a variable on the platform.
    pub source: Option<String>,
    pub rev: String,
}

impl Job {
    /// Paths, and their content.
    pub fn files(&self, files: &Snapshot) -> Result<Vec<(String, String)>> {
        let (image, setup) = survey::toolchain(files)?;
        let default =
            files.repo.default_branch()?.map(|branch| branch.name).or(files.repo.current_branch()?);
        let settings = [
            ("GANTRY_SOURCE", self.source.as_deref().map(quoted)),
            ("GANTRY_REV", Some(quoted(&self.rev))),
            ("GANTRY_IMAGE", image.map(quoted)),
            ("GANTRY_SETUP", setup.map(quoted)),
            ("branches", default.map(|name| format!("[{}]", quoted(&name)))),
        ];
        let fill = |line: &str| {
            let key = line.split(':').next().unwrap_or(line);
            match settings.iter().find(|(name, _)| *name == key.trim()) {
                Some((_, Some(value))) => format!("{key}: {value}\n"),
                _ => format!("{line}\n"),
            }
        };
        let filled = |template: &str| template.lines().map(fill).collect();
        Ok(match self.platform {
            Platform::Github => {
                vec![(layout::GITHUB_JOB.to_owned(), filled(include_str!("../../ci/github/workflow.yml")))]
            }
            Platform::Gitlab => vec![
                (layout::GITLAB_JOB.to_owned(), filled(include_str!("../../ci/gitlab/gantry.yml"))),
                (layout::GITLAB_ENTRY.to_owned(), format!("include:\n  - local: {}\n", layout::GITLAB_JOB)),
            ],
        })
    }
}
