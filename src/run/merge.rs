//! Everything between a run and the branch that it started from: commit the work, merge in what that
//! branch has gained, verify, and move that branch forward.

use std::collections::BTreeMap;

use super::context::{RunContext, StepInput};
use super::directory::{Id, Stage};
use super::event::RunEvent;
use super::governance::Governance;
use super::interrupt::{Halt, Interrupt, Interruptible};
use super::journal::Journal;
use super::refusal;
use super::step::{self, StepRunner};
use super::verification::{TipVerdict, TipVerifier};
use super::work_tree::{NewCommit, WorkTree};
use super::{ResumeFrom, conflicts, leaks};
use crate::file_path::{file_name, is_under};
use crate::finding::{Code, Finding, Result};
use crate::git::{Lock, Oid, Repo};
use crate::law::layout;
use crate::pattern::library::{Library, Origin};
use crate::pattern::machine::{RunPath, RunPosition, Value};
use crate::pattern::syntax::{Program, StopClass};
use crate::{gate, pattern, text};

/// All that it must remember is in the journal, so one is made for each action.
pub(super) struct Lander<'p, 'a> {
    context: &'a RunContext<'a>,
    journal: &'p mut Journal<'a>,
    work_tree: &'p mut WorkTree<'a>,
    governance: &'p mut Governance<'a>,
}

#[derive(PartialEq)]
pub(super) enum LandingState {
    Unfinished,
    Complete,
}

fn blocked(note: String) -> Interrupt {
    Halt::Blocked(StopClass::Merge, note).into()
}

/// What keeps a landing from going round for ever. Each process starts afresh, so resuming tries again.
#[derive(Default)]
pub(super) struct Attempts {
    merges: usize,
    verifier: TipVerifier,
    /// While this is held, no other run lands on the starting branch, so the work is merged and checked only once.
    turn: Option<Lock>,
}

impl Attempts {
    pub fn wait_for_turn(
        &mut self,
        context: &RunContext,
        journal: &mut Journal,
        steps: &StepRunner,
    ) -> Interruptible<()> {
        let Some(branch) = context.manifest.start_branch.as_ref().filter(|_| context.manifest.merge) else {
            return Ok(());
        };
        let name = format!("landing-{}", &text::sha256(branch)[..12]);
        let mut message = Some(format!("waiting for another run to land on {branch}"));
        while self.turn.is_none() {
            self.turn = context.project.try_lock(&name)?;
            if self.turn.is_none() {
                if let Some(message) = message.take() {
                    journal.watcher().event(&RunEvent::Note { message });
                }
                steps.halt_if_requested()?;
                std::thread::sleep(std::time::Duration::from_millis(50));
            }
        }
        Ok(())
    }

    fn count_merge(&mut self, branch: &str) -> Interruptible<()> {
        const MOST_MERGES: usize = 5;
        self.merges += 1;
        if self.merges > MOST_MERGES {
            return Err(blocked(format!(
                "{branch} has moved {MOST_MERGES} times while the work was being checked, and both branches are intact; resume when it is quieter"
            )));
        }
        Ok(())
    }
}

/// Only the engine runs this pattern, so it is not among those that a user can name.
pub(super) fn repair_program() -> Result<Program> {
    let library = Library::default();
    let mut sources = library.gather("merge")?;
    // It includes the same files as the merge pattern.
    sources.files[0] =
        library.read(&Origin::Bundled("repair", include_str!("../../patterns/engine/repair.toml")))?;
    Ok(pattern::load(sources).program.expect("the bundled pattern is valid"))
}

impl<'p, 'a> Lander<'p, 'a> {
    pub fn new(
        context: &'a RunContext<'a>,
        journal: &'p mut Journal<'a>,
        work_tree: &'p mut WorkTree<'a>,
        governance: &'p mut Governance<'a>,
    ) -> Self {
        Self { context, journal, work_tree, governance }
    }

    /// Called when the machine has come to the end of the run's pattern, or of one that landing began.
    pub fn finish_pattern(&mut self) -> Interruptible<()> {
        match self.journal.progress().stage.clone() {
            Stage::Merge { theirs, conflicts } => self.commit_resolution(theirs.0, &conflicts)?,
            Stage::Work => self.drop_outdated_closing_gate()?,
            Stage::Land | Stage::Repair => {}
        }
        self.journal.progress_mut().stage = Stage::Land;
        Ok(())
    }

    /// A pattern that goes on to change files after its last gate does not mean that gate to hold of them.
    fn drop_outdated_closing_gate(&mut self) -> Result<()> {
        let progress = self.journal.progress_mut();
        if let Some(closing) = &progress.landing.closing_gate
            && closing.files != gate::fingerprint(&self.work_tree.files(progress)?)?
        {
            progress.landing.closing_gate = None;
        }
        Ok(())
    }

    /// Does only the next thing that is left to do, so that each has a checkpoint before it.
    pub fn advance(&mut self, steps: &StepRunner, attempts: &mut Attempts) -> Interruptible<LandingState> {
        let leaks = leaks::in_work(self.work_tree.repo(), self.context.run_dir, self.journal.progress())?;
        if !leaks.is_empty() {
            attempts.turn = None;
            return self.stop_or_repair(&leaks).map(|()| LandingState::Unfinished);
        }
        if self.context.manifest.in_place {
            // Here a commit is on the operator's branch as soon as it is made.
            refusal::stop_if_unlawful(self.context, self.journal, self.work_tree, self.governance)?;
        }
        if self.commit(&self.work_subject(), None)?.is_some() {
            return Ok(LandingState::Unfinished);
        }
        let project = self.context.project;
        let progress = self.journal.progress();
        let tip = progress.tip.0;
        let is_empty = progress.tip == progress.merged;
        // A run with no commits of its own must still be judged if it has a mission, whose evidence is
        // due, or if all of its work is in a nested repository or a submodule.
        let has_nothing_to_land = is_empty
            && self.governance.mission().is_none()
            && step::work_in_inner_repositories(self.context, progress, self.work_tree)?.is_empty();
        let target = self.merge_target()?;
        if has_nothing_to_land && target.is_none() {
            return Ok(LandingState::Complete);
        }
        if let Some(target) = target {
            if (has_nothing_to_land || !is_empty) && project.contains(target, tip)? {
                return Ok(LandingState::Complete);
            }
            if !project.contains(tip, target)? {
                attempts.count_merge(self.start_branch())?;
                self.merge_start_branch(target)?;
                return Ok(LandingState::Unfinished);
            }
        }
        if progress.verified != Some(Id(tip)) {
            let verdict = attempts.verifier.judge(
                self.context,
                self.journal,
                self.work_tree,
                self.governance,
                steps,
            )?;
            if let TipVerdict::Refused(findings) = verdict {
                attempts.turn = None;
                self.stop_or_repair(&findings)?;
            }
            return Ok(LandingState::Unfinished);
        }
        match target {
            Some(target) => self.fast_forward_start_branch(target, tip, attempts),
            None => Ok(LandingState::Complete),
        }
    }

    /// A refusal stops the run, since the pattern has ended and its budget of attempts with it. If the
    /// operator resumes with the work unchanged, an agent gets one attempt at the findings.
    fn stop_or_repair(&mut self, findings: &[Finding]) -> Interruptible<()> {
        let context = self.context;
        let advice = self.governance.advice(findings);
        let progress = self.journal.progress_mut();
        let needs_operator =
            advice.is_some() || findings.iter().any(|finding| finding.code == Code::LogIgnored);
        let can_repair = progress.tally.agent_steps > 0 && !needs_operator;
        if can_repair && progress.landing.refused.take() == Some(progress.tip) {
            refusal::write_findings(context, findings)?;
            self.enter_repair();
            return Ok(());
        }
        progress.landing.refused = Some(progress.tip);
        let next_step = if can_repair {
            format!("resume, and an agent gets them, or first mend the work in {}", context.root.display())
        } else {
            advice.unwrap_or(format!("mend that, and resume; the work is in {}", context.root.display()))
        };
        Err(refusal::refuse(context, findings, &next_step)?.into())
    }

    /// An answer to work that is finished asks for a change, which only an agent can make.
    pub fn pass_on_answer(&mut self) -> Result<()> {
        let progress = self.journal.progress();
        // Work that was refused goes to that agent anyway, with the findings.
        if progress.stage == Stage::Land && progress.landing.refused != Some(progress.tip) {
            let findings = b"Nothing is wrong by Gantry's checks. The person in charge has asked for a change, which is below.";
            self.context.write_step_input(StepInput::Findings, findings)?;
            self.enter_repair();
        }
        Ok(())
    }

    fn enter_repair(&mut self) {
        self.enter(&self.context.programs.repair, BTreeMap::new());
        self.journal.progress_mut().stage = Stage::Repair;
    }

    /// On starting or resuming, takes account of what the starting branch has gained meanwhile.
    pub fn catch_up(&mut self) -> Result<()> {
        self.drop_outdated_merge()?;
        let progress = self.journal.progress();
        if let Some(theirs) = progress.stage.merging() {
            return self.read_mission_from(theirs);
        }
        self.read_mission_from(progress.merged.0)?;
        if self.context.manifest.mission.is_some() {
            self.merge_new_law()?;
        }
        Ok(())
    }

    fn start_branch(&self) -> &'a str {
        self.context.manifest.start_branch.as_deref().unwrap_or_default()
    }

    fn work_subject(&self) -> String {
        let manifest = &self.context.manifest;
        match &manifest.plan {
            Some(plan) => format!("Run {} on {}", manifest.pattern, file_name(plan)),
            None => format!("Run {}", manifest.pattern),
        }
    }

    fn merge_subject(&self) -> String {
        format!("Merge {} into run {}", self.start_branch(), self.context.run_dir.name)
    }

    fn commit(&mut self, subject: &str, merges: Option<Oid>) -> Result<Option<Oid>> {
        self.work_tree.commit(self.journal, &NewCommit { subject, merges, governance: self.governance })
    }

    /// What the starting branch brings may need other packages or another build, so `setup` is due again.
    fn commit_merge(&mut self, theirs: Oid) -> Result<()> {
        self.commit(&self.merge_subject(), Some(theirs))?;
        if self.context.config.setup.is_some() {
            self.journal.progress_mut().is_set_up = false;
        }
        Ok(())
    }

    fn read_mission_from(&mut self, start: Oid) -> Result<()> {
        self.governance.follow_start_branch(self.work_tree.repo(), self.journal.progress_mut(), start)
    }

    /// The tip of the starting branch, or `None` if the work is to stay on the run's branch.
    fn merge_target(&self) -> Interruptible<Option<Oid>> {
        if !self.context.manifest.merge {
            return Ok(None);
        }
        match self.context.start_branch_tip()? {
            None => Err(blocked(format!(
                "the branch {}, which the run started from, is gone",
                self.start_branch()
            ))),
            tip => Ok(tip),
        }
    }

    fn fast_forward_start_branch(
        &mut self,
        from: Oid,
        to: Oid,
        attempts: &mut Attempts,
    ) -> Interruptible<LandingState> {
        let run_dir = self.context.run_dir;
        let branch = self.start_branch();
        let confine = |git: &mut _, checkout: &Repo| {
            let own = [checkout.root()?, checkout.common_dir()];
            self.context.sandbox.as_ref().map(|sandbox| sandbox.around_gate(git, &own)).transpose()
        };
        match run_dir.open_repo(&run_dir.project)?.fast_forward(branch, (from, to), confine) {
            Ok(hooks) => {
                if let Some((Some(mut confinement), output)) = hooks {
                    confinement.watch(&output);
                    confinement.refusal().into_iter().for_each(|refusal| self.journal.note(refusal));
                }
                Ok(LandingState::Complete)
            }
            // Someone has just moved the branch, so the next round merges it again.
            Err(_) if self.context.start_branch_tip()? != Some(from) => {
                attempts.count_merge(branch)?;
                Ok(LandingState::Unfinished)
            }
            Err(error) => Err(blocked(format!(
                "{branch} could not be moved forward, and both branches are intact: {}",
                error.message
            ))),
        }
    }

    fn merge_start_branch(&mut self, target: Oid) -> Result<()> {
        let conflicts = self.work_tree.begin_merge(self.journal, target)?;
        if conflicts.is_empty() {
            self.commit_merge(target)?;
        } else {
            self.journal.note(format!(
                "{} has moved, and conflicts in {}",
                self.start_branch(),
                text::list(&conflicts)
            ));
            self.enter_merge_pattern(&conflicts);
            self.journal.progress_mut().stage = Stage::Merge { theirs: Id(target), conflicts };
        }
        self.read_mission_from(target)
    }

    fn enter_merge_pattern(&mut self, conflicts: &[String]) {
        let inputs = BTreeMap::from([("conflicts".to_owned(), Value::Text(conflicts.join("\n")))]);
        self.enter(&self.context.programs.merge, inputs);
    }

    fn enter(&mut self, program: &Program, inputs: BTreeMap<String, Value>) {
        let progress = self.journal.progress_mut();
        let RunPosition { boundary, counter, .. } = progress.position.clone();
        progress.position = RunPosition::new(program, &inputs, &boundary, boundary.clone(), counter);
    }

    fn commit_resolution(&mut self, theirs: Oid, paths: &[String]) -> Interruptible<()> {
        if let Some(path) = paths.iter().find(|path| conflicts::has_markers(&self.context.root.join(path))) {
            self.enter_merge_pattern(paths);
            return Err(blocked(format!("{path} still has conflict markers")));
        }
        let undone =
            conflicts::undone_by_resolution(self.work_tree.repo(), self.journal.progress(), theirs, paths)?;
        if !undone.is_empty() {
            self.abandon_merge()?;
            return Err(blocked(format!(
                "the merge was aborted, which would undo the changes to {}; resuming begins it again",
                text::list(undone)
            )));
        }
        refusal::stop_if_leaking(self.context, self.journal, self.work_tree)?;
        self.commit_merge(theirs)?;
        Ok(())
    }

    /// A merge that was left halfway starts again if either branch has moved since.
    fn drop_outdated_merge(&mut self) -> Result<()> {
        let progress = self.journal.progress();
        let Some(theirs) = progress.stage.merging() else { return Ok(()) };
        if self.context.settings.resume_from == ResumeFrom::EntryPattern
            || self.context.start_branch_tip()? != Some(theirs)
            || self.context.project.contains(progress.tip.0, theirs)?
        {
            self.abandon_merge()?;
        }
        Ok(())
    }

    fn abandon_merge(&mut self) -> Result<()> {
        self.journal.progress_mut().stage = Stage::Land;
        self.work_tree.abandon_merge(self.journal)
    }

    /// Merges the starting branch early if its law has changed, so that a new stamp takes effect.
    fn merge_new_law(&mut self) -> Result<()> {
        let Some(target) = self.context.start_branch_tip()? else { return Ok(()) };
        let project = self.context.project;
        let progress = self.journal.progress();
        if self.context.manifest.in_place {
            // A Planner's commits are on the run's own branch already. If the mission cannot be read
            // there, the one from the starting commit stays in force.
            let _ = self.governance.read_mission(self.work_tree.repo(), progress, progress.tip.0);
            return Ok(());
        }
        let changes = project.snapshot(target)?.changes_since(&project.snapshot(progress.merged.0)?)?;
        let has_new_law = changes.iter().any(|change| layout::is_law(&change.path));
        if !has_new_law || project.contains(progress.tip.0, target)? {
            return Ok(());
        }
        let subject = self.merge_subject();
        let commit = NewCommit { subject: &subject, merges: Some(target), governance: self.governance };
        if self.work_tree.merge_under_uncommitted_work(self.journal, target, &commit)?.is_none() {
            self.journal.note("the starting branch has new law, and conflicts with the run's work; merge it in the run's work tree, then resume");
            return Ok(());
        }
        self.journal.note("took in new law from the starting branch");
        // What the starting branch has done to the plan is no agent's edit.
        let is_theirs = |place: &RunPath| matches!(place, RunPath::Tree(plan) if changes.iter().any(|change| is_under(&change.path, plan)));
        self.journal.progress_mut().plan.retain(|(place, _)| !is_theirs(place));
        self.read_mission_from(target)
    }
}
