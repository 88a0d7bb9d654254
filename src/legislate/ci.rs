//! The CI job that `gantry init --ci` writes: a file from `ci/`, with this repository's settings.

use super::gitlab_entry::GitlabEntry;
use crate::ecosystem::usual;
use crate::finding::Result;
use crate::git::Snapshot;
use crate::law::document::quoted;
use crate::law::layout;

pub const JOB_TOKEN_LIMITS: &str = "A run pushes with its job's GITHUB_TOKEN, which starts no checks, may not change a workflow, and opens a pull request only if the repository's settings allow that";
pub const JOB_TOKEN_CURE: &str =
    "To lift these limits, store a token of your own as the secret GANTRY_PUSH_TOKEN";

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Platform {
    Github,
    Gitlab,
}

pub struct CiJob {
    pub platform: Platform,
    /// The git repository to build Gantry from. `None` leaves that to a variable on the platform.
    pub source: Option<String>,
    pub rev: String,
    /// The URL of a release's archive, and its SHA-256 checksum. With one, the job builds nothing.
    pub archive: Option<(String, String)>,
    /// Also the job that carries out missions.
    pub with_runs: bool,
}

impl CiJob {
    /// Paths, and their content.
    pub fn files(&self, files: &Snapshot) -> Result<Vec<(String, String)>> {
        let (image, setup) = usual::toolchain(files)?;
        let default =
            files.repo.default_branch()?.map(|branch| branch.name).or(files.repo.current_branch()?);
        let entry = files.read_text(layout::GITLAB_ENTRY)?.unwrap_or_default();
        let has_submodules = files.entry(".gitmodules")?.is_some();
        let uses_lfs = files.read_text(layout::ATTRIBUTES)?.is_some_and(|rules| rules.contains("filter=lfs"));
        let settings = [
            ("stage", GitlabEntry::parse(&entry).stage_in_place_of_test().map(quoted)),
            ("submodules", has_submodules.then(|| "recursive".to_owned())),
            ("lfs", uses_lfs.then(|| "true".to_owned())),
            ("GANTRY_SOURCE", self.source.as_deref().map(quoted)),
            ("GANTRY_REV", Some(quoted(&self.rev))),
            ("GANTRY_ARCHIVE", self.archive.as_ref().map(|(url, _)| quoted(url))),
            ("GANTRY_SHA256", self.archive.as_ref().map(|(_, checksum)| quoted(checksum))),
            ("GANTRY_IMAGE", image.map(quoted)),
            ("GANTRY_SETUP", setup.as_deref().map(quoted)),
            ("branches", default.map(|name| format!("[{}]", quoted(&name)))),
        ];
        let fill = |line: &str| {
            let key = line.split(':').next().unwrap_or(line);
            // A pattern of branches is not about the default one, and the stage `.post` is there in every project.
            let is_fixed = line.contains("**") || line.ends_with(".post");
            match settings.iter().find(|(name, _)| *name == key.trim()) {
                Some((_, Some(value))) if !is_fixed => format!("{key}: {value}\n"),
                _ => format!("{line}\n"),
            }
        };
        let jobs =
            self.templates().iter().map(|(path, text)| (path.to_string(), text.lines().map(fill).collect()));
        let entry = (self.platform == Platform::Gitlab)
            .then(|| (layout::GITLAB_ENTRY.to_owned(), GitlabEntry::new_file(&self.paths())));
        Ok(jobs.chain(entry).collect())
    }

    fn templates(&self) -> &'static [(&'static str, &'static str)] {
        let both = match self.platform {
            Platform::Github => &[
                (layout::GITHUB_JOB, include_str!("../../ci/github/workflow.yml")),
                (layout::GITHUB_RUN_JOB, include_str!("../../ci/github/run.yml")),
            ],
            Platform::Gitlab => &[
                (layout::GITLAB_JOB, include_str!("../../ci/gitlab/gantry.yml")),
                (layout::GITLAB_RUN_JOB, include_str!("../../ci/gitlab/gantry-run.yml")),
            ],
        };
        if self.with_runs { both } else { &both[..1] }
    }

    fn paths(&self) -> Vec<&'static str> {
        self.templates().iter().map(|(path, _)| *path).collect()
    }

    /// What the user has yet to add to the project's own files, as paragraphs.
    pub fn advice(&self, files: &Snapshot) -> Result<Vec<String>> {
        Ok(match self.platform {
            Platform::Github if self.with_runs => vec![format!("{JOB_TOKEN_LIMITS}. {JOB_TOKEN_CURE}.")],
            Platform::Github => Vec::new(),
            Platform::Gitlab => {
                GitlabEntry::parse(&files.read_text(layout::GITLAB_ENTRY)?.unwrap_or_default())
                    .advice(&self.paths())
            }
        })
    }
}
