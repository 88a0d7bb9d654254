//! The facts about a run that do not change while one process drives it.

use std::path::PathBuf;

use super::config::RunConfig;
use super::directory::{RunDir, RunManifest, STATE, STEP_INPUTS, Stage};
use super::{RunSettings, pull_request};
use crate::finding::{Context, Result};
use crate::git::{Oid, Repo};
use crate::pattern::machine::RunPath;
use crate::pattern::syntax::Program;
use crate::{files, text};

/// The parts of the driver share this by reference, so none of them can change it.
pub(super) struct RunContext<'a> {
    /// The operator's checkout.
    pub project: &'a Repo,
    pub settings: &'a RunSettings,
    pub config: RunConfig,
    pub run_dir: &'a RunDir,
    pub manifest: RunManifest,
    pub programs: Programs,
    /// The top of the work tree that steps run in.
    pub root: PathBuf,
    /// `None` if it is turned off.
    pub sandbox: Option<crate::sandbox::Sandbox>,
}

/// The patterns that the run froze when it started.
pub(super) struct Programs {
    pub work: Program,
    /// Resolves conflicts with the starting branch.
    pub merge: Program,
    /// Mends work that was refused as it was about to land. It is built in, and not frozen.
    pub repair: Program,
}

impl Programs {
    /// The program that the position points into during `stage`.
    pub fn of(&self, stage: &Stage) -> &Program {
        match stage {
            Stage::Work | Stage::Land => &self.work,
            Stage::Merge { .. } => &self.merge,
            Stage::Repair => &self.repair,
        }
    }
}

/// A file that Gantry writes for steps. It lies under `state/`, where an agent's sandbox lets it read.
#[derive(Clone, Copy)]
pub(super) enum StepInput {
    Diff,
    PlanDiff,
    Findings,
    /// What the last green gate found about the tests, and let pass.
    Warnings,
    /// What a reviewing agent is told of Gantry's findings.
    Brief,
}

impl StepInput {
    pub fn path_in_book(self) -> String {
        format!("{STATE}/{STEP_INPUTS}/{}", self.file_name())
    }

    pub fn file_name(self) -> &'static str {
        match self {
            Self::Diff => "diff.patch",
            Self::PlanDiff => "plan.patch",
            Self::Findings => "findings.txt",
            Self::Warnings => "warnings.txt",
            Self::Brief => "brief.txt",
        }
    }
}

impl RunContext<'_> {
    pub fn path_of(&self, place: &RunPath) -> PathBuf {
        self.base_of(place).join(place.path()).components().collect()
    }

    /// The folder that the place's path counts from.
    pub fn base_of(&self, place: &RunPath) -> PathBuf {
        match place {
            RunPath::Tree(_) => self.root.clone(),
            RunPath::State(_) => self.run_dir.folder.join(STATE),
        }
    }

    pub fn step_input_path(&self, input: StepInput) -> PathBuf {
        self.run_dir.folder.join(input.path_in_book())
    }

    pub fn read_step_input(&self, input: StepInput) -> String {
        text::decode(&files::read(&self.step_input_path(input)).unwrap_or_default()).trim().to_owned()
    }

    pub fn write_step_input(&self, input: StepInput, content: &[u8]) -> Result<()> {
        let path = self.step_input_path(input);
        files::remove(&path)
            .and_then(|()| std::fs::create_dir_all(self.path_of(&RunPath::State(STEP_INPUTS.to_owned()))))
            .and_then(|()| std::fs::write(&path, content))
            .trying_to(format_args!("write {}", path.display()))
    }

    /// Whether the project's gate is one that neither the run's config nor a step has asked for. It judges the finished work
    /// all the same, unless it was red before.
    pub fn gate_is_extra(&self) -> bool {
        self.config.gate_origin.is_some()
            && !self.programs.work.reachable_steps().any(|step| step.runs_usual_gate(false))
    }

    /// Where the branch that the run started from is now. For a pull request, that is without others' commits.
    pub fn start_branch_tip(&self) -> Result<Option<Oid>> {
        let Some(branch) = &self.manifest.start_branch else { return Ok(None) };
        let tip = match self.project.resolve(&format!("refs/heads/{branch}"))? {
            // A clone made for a job may have only the remote's copy.
            None if !self.manifest.merge => self.project.resolve(&format!("refs/remotes/origin/{branch}"))?,
            tip => tip,
        };
        let (Some(head), Some(target)) = (tip, &self.manifest.pull_request) else { return Ok(tip) };
        let work = pull_request::Work {
            head,
            branch: Some(branch),
            mission: pull_request::mission_of(self.project, &self.manifest, head),
        };
        pull_request::own_part(self.project, &work, target, self.settings)
    }
}
