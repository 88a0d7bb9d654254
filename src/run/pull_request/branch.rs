//! The branch of a run's pull request, here and on the remote.

use super::{mission_of, route};
use crate::authority::{Base, MissionChoice, MissionSource, Request, WithoutLaw};
use crate::finding::{Code, Finding, Result, fail};
use crate::git::{Identity, Oid, Repo};
use crate::law::mission::MissionId;
use crate::law::naming::{self, RUN_TRAILER};
use crate::law::{Law, commit_subject};
use crate::run::directory::{RunDir, RunManifest, RunProgress, own_branch};
use crate::run::event::RunStatus;
use crate::run::{RunSettings, leaks, remote};
use crate::verify::{self, ChangeContext, Options, Purpose};

/// Marks the one commit that the next push replaces.
const UNFINISHED: &str = "Gantry-Unfinished: true";

pub struct RunBranch<'a> {
    project: &'a Repo,
    run_dir: &'a RunDir,
    run: &'a str,
    progress: &'a RunProgress,
    settings: &'a RunSettings,
    pub mission: Option<(MissionId, &'a str)>,
    pub remote: String,
    pub name: String,
}

impl<'a> RunBranch<'a> {
    pub fn new(
        project: &'a Repo,
        run_dir: &'a RunDir,
        manifest: &'a RunManifest,
        progress: &'a RunProgress,
        settings: &'a RunSettings,
    ) -> Result<Self> {
        let (mission, remote) =
            (mission_of(project, manifest, progress.merged.0), route::remote(project, settings)?);
        Ok(Self {
            project,
            run_dir,
            run: &run_dir.name,
            progress,
            settings,
            mission,
            remote,
            name: own_branch(&run_dir.name),
        })
    }

    /// The run's tip, or what a person has committed on top of that, such as an audit.
    pub fn local_tip(&self) -> Result<Oid> {
        let tip = self.progress.tip.0;
        match self.project.resolve(&format!("refs/heads/{}", self.name))? {
            Some(later) if self.project.contains(later, tip)? => Ok(later),
            _ => Ok(tip),
        }
    }

    /// A commit's message for `text`, in the team's style.
    pub fn message(&self, text: &str) -> Result<String> {
        let files = self.project.snapshot(self.progress.merged.0)?;
        let style = Law::read_if_present(&files)?.and_then(|law| law.config.commit_subject);
        Ok(commit_subject::shape(style.as_ref(), &naming::subject(self.mission.map(|(id, _)| id), text)))
    }

    /// While the run is stopped, one more commit holds what it has not committed yet, so that a person can see it, and so
    /// that there is a commit at all. That one is not on the run's own branch.
    pub fn commit_to_propose(&self) -> Result<Oid> {
        let (project, progress) = (self.project, self.progress);
        let (tip, is_complete) = (project.commit(self.local_tip()?)?, progress.status == RunStatus::Complete);
        let is_secret = |error: &Finding| matches!(error.code, Code::SecretAdded | Code::SecretCommitted);
        if let Some(secret) = self.objections(tip.id)?.into_iter().find(is_secret) {
            return secret.stop();
        }
        if is_complete {
            return Ok(tip.id);
        }
        let commit_of = |tree, subject: &str| {
            let message = self.message(&format!("{subject}\n\n{RUN_TRAILER} {}\n{UNFINISHED}", self.run))?;
            project.commit_as(&Identity::GANTRY, tree, &[tip.id], &message, false)
        };
        // A secret or an edit of a workflow, for example, stays on this machine.
        if progress.stage.merging().is_none() && leaks::in_work(project, self.run_dir, progress)?.is_empty() {
            let commit = commit_of(project.commit(progress.boundary()?)?.tree, "Unfinished work")?;
            if self.objections(commit).is_ok_and(|errors| errors.is_empty()) {
                return Ok(commit);
            }
        }
        commit_of(tip.tree, "Leave out unfinished work that may not be pushed")
    }

    /// What a push hook would have against `head`.
    fn objections(&self, head: Oid) -> Result<Vec<Finding>> {
        let request = Request {
            mission: self
                .mission
                .map(|(_, path)| MissionChoice { name: path.to_owned(), source: MissionSource::Flag }),
            base: Some(Base::at(self.progress.base.unwrap_or(self.progress.merged).0)),
            head: Some(head),
            without_law: WithoutLaw::Judge,
            ..self.settings.request.clone()
        };
        let options = Options { purpose: Purpose::HandOff, ..Options::default() }.without_gates();
        Ok(verify::verify(&ChangeContext::open(self.project, request)?, &options)?.errors())
    }

    /// Where the branch is on the remote.
    pub fn fetch(&self) -> Result<Option<Oid>> {
        self.project.fetch_own_branch(&self.remote, &self.name)
    }

    /// Refuses unless `ours` can take the place of `theirs` with the loss of nothing but a commit of unfinished work.
    pub fn check_can_replace(&self, theirs: Option<Oid>, ours: Oid) -> Result<()> {
        let Some(theirs) = theirs.map(|id| self.project.commit(id)).transpose()? else { return Ok(()) };
        let is_unfinished = theirs.body.lines().any(|line| line == UNFINISHED)
            && theirs.committer_email == Identity::GANTRY.email;
        if self
            .project
            .contains(ours, *theirs.parents.first().filter(|_| is_unfinished).unwrap_or(&theirs.id))?
        {
            return Ok(());
        }
        let Self { remote, name, .. } = self;
        let take = match self.project.contains(theirs.id, ours)? {
            true => format!("`git branch --force {name} {remote}/{name}`"),
            false => format!("a merge into {name}"),
        };
        let hint =
            format!("unless another clone has gone on with the run, take them with {take}, and resume again");
        fail(Code::InvalidArgument, format!("{remote}/{name} has commits that run {} lacks", self.run), hint)
    }

    /// Returns where the remote's branch is afterwards.
    pub fn push(&self, commit: Oid) -> Result<Oid> {
        let (theirs, refname) = (self.fetch()?, format!("refs/heads/{}", self.name));
        // Someone may have added an audit or a suggestion to the finished work.
        if let Some(theirs) = theirs
            && self.project.contains(theirs, commit)?
        {
            return Ok(theirs);
        }
        self.check_can_replace(theirs, commit)?;
        let replaces = theirs.map(|theirs| (theirs, refname.clone()));
        remote::push_with_retries(self.project, &self.remote, &[(commit, refname)], replaces.as_ref())?;
        Ok(commit)
    }
}
