//! "Is this commit green?" Nothing lands until the answer for exactly that commit is yes.
//!
//! In order: no work lies in an inner repository, the pre-commit hook accepts it, verify passes if the
//! repository is governed, and the gates pass. Under a mission, the evidence is recorded on the way.

use super::context::RunContext;
use super::directory::RunProgress;
use super::event::AWAITING_AUDIT;
use super::governance::{self, Governance};
use super::interrupt::{Halt, Interrupt, Interruptible};
use super::journal::Journal;
use super::step::{self, HookEdits, StepRunner};
use super::work_tree::{LastGates, NewCommit, WorkTree};
use crate::evidence::recording;
use crate::finding::{Code, Finding, Result, planner_only};
use crate::gate::origin::Origin;
use crate::gate::{self, Checkout, Gate, Reuse};
use crate::git::Oid;
use crate::law::mission::MissionId;
use crate::pattern::syntax::StopClass;
use crate::text;
use crate::verify::changed_tests::may_be_honest;
use crate::verify::{
    self, Approved, ChangeContext, Check, CommittedSecrets, Gates, Options, Report, StandingGate,
};

/// What one process remembers between the actions of a landing.
#[derive(Default)]
pub(super) struct TipVerifier {
    /// The tip as the last recording of evidence left it.
    recorded: Option<Oid>,
}

pub(super) enum TipVerdict {
    /// The tip is verified, or has gained its evidence and is to be judged again.
    Advanced,
    Refused(Vec<Finding>),
}

enum Proof {
    Recorded,
    Refused(Vec<Finding>),
    NeedsAudit(MissionId),
    Passed,
}

impl TipVerifier {
    /// Judges the tip, which holds all of the work, and marks it as verified if it passes.
    pub fn judge(
        &mut self,
        context: &RunContext,
        journal: &mut Journal,
        work_tree: &mut WorkTree,
        governance: &Governance,
        steps: &StepRunner,
    ) -> Interruptible<TipVerdict> {
        let was_just_recorded = self.recorded == Some(journal.progress().tip.0);
        let gates = work_tree.prepare_last_gates(journal.progress())?;
        work_tree.watch(Origin::Gate)?;
        let proof =
            Trial { context, governance, steps, was_just_recorded, gates: &gates }.run(journal, work_tree);
        work_tree.finish_last_gates(journal, &gates)?;
        let proof = match proof {
            Err(Interrupt::Error(error)) if error.code == Code::Interrupted => {
                Err(Halt::Pause(error.message).into())
            }
            proof => proof,
        };
        if matches!(proof, Err(Interrupt::Halt(_))) {
            work_tree.undo_last_gates(journal)?;
        }
        match proof? {
            Proof::Recorded => {
                work_tree.capture(journal, "Evidence")?;
                journal.progress_mut().is_recorded = true;
                let commit = NewCommit { subject: "Record the evidence", merges: None, governance };
                work_tree.commit(journal, &commit)?;
                self.recorded = Some(journal.progress().tip.0);
                return Ok(TipVerdict::Advanced);
            }
            Proof::Refused(findings) => {
                work_tree.undo_last_gates(journal)?;
                return Ok(TipVerdict::Refused(findings));
            }
            Proof::NeedsAudit(id) if context.manifest.merge => {
                work_tree.undo_last_gates(journal)?;
                return Err(wait_for_audit(context, id).into());
            }
            Proof::NeedsAudit(_) => {
                journal.note("the work passes a full verify; a human must audit it before it is merged")
            }
            Proof::Passed if governance.executor().is_some() => journal.note("the work passes a full verify"),
            Proof::Passed => {}
        }
        let progress = journal.progress_mut();
        progress.verified = Some(progress.tip);
        // The gate may have left files behind, which are no part of what passed.
        work_tree.undo_last_gates(journal)?;
        Ok(TipVerdict::Advanced)
    }
}

fn wait_for_audit(context: &RunContext, id: MissionId) -> Halt {
    let place = text::shell_word(&context.root.to_string_lossy());
    let audit = planner_only(format_args!("(cd {place} && gantry audit --mission {id})"));
    let note = format!(
        "{AWAITING_AUDIT} needs an audit: a Planner runs {audit}, and then resumes run {}",
        context.run_dir.name
    );
    Halt::Blocked(StopClass::Merge, note)
}

/// One judgement of the tip.
struct Trial<'t, 'a> {
    context: &'t RunContext<'a>,
    governance: &'t Governance<'a>,
    steps: &'t StepRunner<'a>,
    was_just_recorded: bool,
    gates: &'t LastGates,
}

impl Trial<'_, '_> {
    fn run(&self, journal: &mut Journal, work_tree: &mut WorkTree) -> Interruptible<Proof> {
        let mut findings = step::work_in_inner_repositories(self.context, journal.progress(), work_tree)?;
        if findings.is_empty() {
            findings = self.edited_in_shared_caches(journal.progress(), work_tree)?;
        }
        if findings.is_empty() {
            findings = self.governance.objections(work_tree.repo(), journal.progress())?;
        }
        if findings.is_empty() {
            // The commit is what is judged, whatever the hook makes of its files.
            findings = self.steps.run_commit_hook(journal, work_tree, self.governance, HookEdits::Dropped)?;
        }
        if findings.is_empty() {
            findings = self.run_own_gates(journal, work_tree)?;
        }
        let proof =
            if findings.is_empty() { self.verify(journal, work_tree)? } else { Proof::Refused(findings) };
        Ok(match proof {
            Proof::Refused(mut findings) => {
                if findings.iter().any(|finding| finding.code == Code::GateFailed) {
                    findings
                        .extend(step::hidden_files_warning(&self.missing(journal.progress(), work_tree)?));
                }
                Proof::Refused(findings)
            }
            proof => proof,
        })
    }

    /// No checkout can do without such an edit, since all of them share the cache.
    fn edited_in_shared_caches(&self, progress: &RunProgress, work_tree: &WorkTree) -> Result<Vec<Finding>> {
        let Some(start) = self.context.run_dir.started() else { return Ok(Vec::new()) };
        let files = work_tree.repo().snapshot(progress.tip.0)?;
        let mut findings = Vec::new();
        for ecosystem in crate::ecosystem::ALL {
            for folder in (ecosystem.installed.edited_in_cache)(&files, start)? {
                let message = format!(
                    "the package in {} was edited during the run, and no commit holds that",
                    folder.display()
                );
                let hint = "remove that folder and what was built from it, so that the package is unpacked again; to change a package, copy it into the project";
                findings.push(Finding::new(Code::GateFailed, message, hint));
            }
        }
        Ok(findings)
    }

    /// The untracked files that the gates do without.
    fn missing(&self, progress: &RunProgress, work_tree: &WorkTree) -> Result<Vec<std::path::PathBuf>> {
        let repo = work_tree.repo();
        let mut paths = gate::newly_ignored(repo, &repo.snapshot(progress.merged.0)?)?;
        paths.extend(self.gates.missing.iter().cloned());
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    /// The gates that verify does not know of: the project's where there is no mission, and the one that
    /// the pattern ended on.
    fn run_own_gates(&self, journal: &mut Journal, work_tree: &WorkTree) -> Interruptible<Vec<Finding>> {
        journal.progress_mut().landing.is_unjudged_by_gate = false;
        let progress = journal.progress();
        let has_work = progress.tip != progress.merged;
        let project_gate = self.context.config.gate.clone().filter(|_| self.governance.mission().is_none());
        let closing_gate = progress.landing.closing_gate.clone();
        if !has_work || self.was_just_recorded || (project_gate.is_none() && closing_gate.is_none()) {
            return Ok(Vec::new());
        }
        let (repo, tip) = (work_tree.repo(), progress.tip.0);
        let (before, files) = (repo.snapshot(progress.merged.0)?, repo.snapshot(tip)?);
        let hides_nothing =
            !self.gates.differ_from_last_step && gate::newly_ignored(repo, &before)?.is_empty();
        let mut commands = Vec::new();
        if let Some(command) = project_gate {
            let pass = self.steps.pass_of(&Gate::plain("gate", &command), &files)?;
            if pass.is_none() || !hides_nothing {
                commands.push(command);
            }
        }
        if let Some(closing) = closing_gate {
            let has_seen_these_files = hides_nothing && closing.files == gate::fingerprint(&files)?;
            if !has_seen_these_files {
                commands.push(closing.command);
            }
        }
        if commands.is_empty() {
            return Ok(Vec::new());
        }
        let checkout = Checkout::of_commit(&files, tip, &before, &self.gates.withheld)?;
        let gates = commands.iter().map(|command| Gate::plain("gate", command));
        self.steps.run_last_gates(journal, self.governance, gates, &checkout, self.gates.setup.as_deref())
    }

    /// A full verify of the tip, after recording the mission's evidence if there is none that holds.
    fn verify(&self, journal: &mut Journal, work_tree: &mut WorkTree) -> Result<Proof> {
        // A gate that has just run may have left files behind.
        work_tree.undo_last_gates(journal)?;
        let progress = journal.progress_mut();
        let tip = Some(progress.tip.0);
        let change = self.governance.change(work_tree.repo(), progress, tip, None)?;
        if self.governance.mission().is_some()
            && let Some(finding) = verify::no_work(&change, &change.authority.sole_mission()?)?
        {
            return Ok(Proof::Refused(vec![finding]));
        }
        // The gates run afresh once for each set of files, however often the tip is judged.
        let files = gate::fingerprint(&change.authority.subject)?;
        let state = Some(text::sha256(format!("{files} {:?}", self.context.config.setup)));
        let gate = gate::GateSettings {
            mark: Some(self.context.run_dir.mark()),
            timeout: self.context.config.timeouts.gate,
            reuse: match self.context.settings.reuse {
                _ if progress.landing.gates_passed == state => Reuse::All,
                Reuse::Never => Reuse::Never,
                Reuse::Comparisons | Reuse::All => Reuse::Comparisons,
            },
            temporary_setup: self.gates.setup.clone(),
            withheld: self.gates.withheld.clone(),
            sandbox: self.context.sandbox.clone(),
            ..gate::GateSettings::default()
        };
        if self.governance.mission().is_some() {
            let dry = verify::verify(&change, &Options::default().without_gates())?;
            let outcomes = dry.outcomes(&dry.missions);
            let lacks_evidence =
                outcomes.iter().any(|outcome| outcome.check == Check::Trace && outcome.failed());
            if lacks_evidence && self.was_just_recorded {
                return Ok(Proof::Refused(why_evidence_is_lost(&change, &dry)?));
            }
            // The config may make stale evidence a mere warning, but a run can just as well renew it.
            let is_stale = dry.findings().iter().any(|finding| finding.code == Code::TraceStale);
            // Whatever an agent wrote in the rows, the evidence that lands is Gantry's own.
            if lacks_evidence || (is_stale && !self.was_just_recorded) || !progress.is_recorded {
                return self.record(&change, &gate, progress, state);
            }
        }
        let options = Options {
            gate,
            standing_gate: StandingGate::LeftToCaller,
            // Such a commit is the operator's, and no agent can rewrite it. Their push refuses it.
            committed_secrets: CommittedSecrets::Warn,
            ..Options::default()
        };
        let mut report = verify::verify(&change, &options)?;
        let findings = report.findings();
        // An audit would clear silenced tests too, but a run does not ask a Planner to approve those.
        let is_for_a_planner =
            |finding: &Finding| finding.code == Code::AuditRequired || may_be_honest(finding);
        if findings.iter().any(|finding| finding.is_error() && !is_for_a_planner(finding)) {
            return Ok(Proof::Refused(findings));
        }
        progress.landing.gates_passed = state;
        super::brief::keep(self.context, progress, &change, &mut report)?;
        // The run's own mission comes first. One that it is stacked on holds it up only by failing.
        let failing = report.missions.iter().find(|mission| mission.outcomes.iter().any(|one| one.failed()));
        let own = report.missions.first().filter(|mission| mission.needs_audit() || !report.passed());
        Ok(match failing.or(own) {
            Some(mission) => Proof::NeedsAudit(mission.id),
            None => Proof::Passed,
        })
    }

    /// A gate step's pass will do as evidence. The verify that follows then runs the gate on the commit.
    fn record(
        &self,
        change: &ChangeContext,
        settings: &gate::GateSettings,
        progress: &mut RunProgress,
        state: Option<String>,
    ) -> Result<Proof> {
        let authority = &change.authority;
        let mission = authority.sole_mission()?;
        let approved = match Approved::check(change, &mission)? {
            Ok(approved) => approved,
            Err(objections) => return Ok(Proof::Refused(objections)),
        };
        let gate = Gate::of(&mission.approved.mission);
        let gates = Gates::new(authority, settings);
        let run = match self.steps.pass_of(&gate, &authority.subject)? {
            Some(pass) => pass,
            None => {
                let run = gates.run(&gate)?;
                if !run.passed() {
                    return Ok(Proof::Refused(run.findings()));
                }
                progress.landing.gates_passed = state;
                run
            }
        };
        let unmet = recording::write(authority, &approved, &[], run, &gates)?.findings();
        Ok(if unmet.is_empty() { Proof::Recorded } else { Proof::Refused(unmet) })
    }
}

/// The evidence was recorded and committed, and still does not hold. Recording it again would not help.
fn why_evidence_is_lost(change: &ChangeContext, report: &Report) -> Result<Vec<Finding>> {
    let lost = governance::lost_log(&change.authority, change.authority.sole_mission()?.id())?;
    Ok(lost.into_iter().chain(report.findings()).collect())
}
