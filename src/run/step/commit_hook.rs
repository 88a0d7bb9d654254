//! Has the repository's pre-commit hook judge the work.

use super::hook_checkout::HookCheckout;
use super::{StepRunner, briefing};
use crate::finding::{Code, Finding};
use crate::gate::{self, Gate};
use crate::os;
use crate::pattern::syntax::StepKind;
use crate::process::Ending;
use crate::run::governance::Governance;
use crate::run::interrupt::{Halt, Interruptible};
use crate::run::journal::Journal;
use crate::run::work_tree::WorkTree;

const HOOK: &str = "pre-commit";

/// What becomes of the edits that the hook makes, such as a formatter's.
#[derive(PartialEq)]
pub enum HookEdits {
    /// They are copied to the work tree.
    Kept,
    Dropped,
}

impl StepRunner<'_> {
    /// Runs the repository's pre-commit hook, with all that the run would land staged.
    pub fn run_commit_hook(
        &self,
        journal: &mut Journal,
        work_tree: &WorkTree,
        governance: &Governance,
        edits: HookEdits,
    ) -> Interruptible<Vec<Finding>> {
        let context = self.context;
        // A hook that the repository tracks is taken from the operator's checkout, not from the agent's.
        let hook = context.project.hooks_folder()?.join(HOOK);
        if !hook.metadata().is_ok_and(|meta| meta.is_file() && os::anyone_may_execute(&meta)) {
            return Ok(Vec::new());
        }
        let repo = work_tree.repo();
        let progress = journal.progress();
        let (base, work) = (progress.compared_with(), progress.boundary()?);
        let files = repo.snapshot(work)?;
        let fingerprint = Some(gate::fingerprint(&files)?);
        if progress.landing.hook_passed == fingerprint
            || files.changes_since(&repo.snapshot(base)?)?.is_empty()
        {
            return Ok(Vec::new());
        }

        let place = match HookCheckout::new(context.project, &hook, repo, base, work) {
            Err(error) if error.code == Code::Interrupted => return Err(Halt::Pause(error.message).into()),
            place => place?,
        };
        let mut shell = briefing::run_shell(context, governance.mission(), "");
        // In a variable, the path needs no quoting, and findings show the same command each time.
        shell.env("GANTRY_COMMIT_HOOK", &place.hook).env("GIT_EDITOR", ":");
        let command = Gate::plain(HOOK, "\"$GANTRY_COMMIT_HOOK\"");
        let timeout = self.timeout(StepKind::Gate, governance);
        let run = self.supervisor.run_gate(journal, HOOK, &command, &place.checkout, &shell, timeout)?;
        if edits == HookEdits::Kept {
            place.carry_edits_back()?;
        }
        if run.ending == Ending::Exited(0) {
            journal.progress_mut().landing.hook_passed = fingerprint;
            return Ok(Vec::new());
        }
        let message = format!("the repository's pre-commit hook refuses the work: it {}", run.ending);
        let as_refusal =
            |finding| Finding { code: Code::CommitHookRefused, message: message.clone(), ..finding };
        Ok(run.findings().into_iter().map(as_refusal).collect())
    }
}
