//! Prepares a run's own work tree: what it borrows, and the config's `setup`.

use super::supervisor::{self, Supervisor};
use super::{briefing, prospects};
use crate::finding::{Context, Error};
use crate::gate::Checkout;
use crate::gate::origin::Origin;
use crate::pattern::machine::Stop;
use crate::pattern::syntax::{StepKind, StopClass};
use crate::run::config;
use crate::run::context::RunContext;
use crate::run::event::RunEvent;
use crate::run::governance::Governance;
use crate::run::interrupt::{Halt, Interrupt, Interruptible};
use crate::run::journal::Journal;
use crate::run::work_tree::WorkTree;
use crate::sandbox::Confinement;
use crate::{os, text};

/// Called at each start and resume. The operator's own checkout is theirs to prepare.
pub fn run(
    context: &RunContext,
    supervisor: &Supervisor,
    journal: &mut Journal,
    work_tree: &mut WorkTree,
    governance: &Governance,
) -> Interruptible<()> {
    if !context.manifest.in_place {
        work_tree.watch(Origin::Installed)?;
        let files = work_tree.files(journal.progress())?;
        let checkout = Checkout::borrowing(&files, context.project, &context.run_dir.mark())?;
        let progress = journal.progress();
        let digest = context.config.setup.as_ref().map(text::sha256);
        let is_needed = !progress.is_set_up || progress.setup_digest != digest;
        let script = context.config.setup.as_ref().filter(|_| is_needed);
        let is_allowed = script.map_or(Ok(()), |script| checkout.check_setup(script));
        drop((checkout, files));
        work_tree.stop_watching()?;
        is_allowed.map_err(|error| refusal(journal, &error))?;
        if let Some(script) = script {
            // What `setup` then makes is known to be its own, even under the same name.
            work_tree.remove_gates_files(journal.progress())?;
            let copied = work_tree.copy_before_setup(journal)?;
            work_tree.watch(Origin::Setup)?;
            let result = run_setup(context, supervisor, journal, governance, script);
            work_tree.stop_watching()?;
            work_tree.report_replaced(journal, copied)?;
            result?;
            work_tree.capture(journal, "After setup")?;
        }
        if is_needed && work_tree.has_untracked_files() {
            // No boundary could bring back a package that a loss of power has emptied.
            os::sync_file_system(&context.root).trying_to("sync the work tree")?;
        }
        journal.progress_mut().setup_digest = digest;
    }
    journal.progress_mut().is_set_up = true;
    if journal.progress().tally.agent_steps == 0 && context.manifest.reviews.is_none() {
        prospects::check_gates(context, journal, work_tree, governance)?;
    }
    Ok(())
}

fn run_setup(
    context: &RunContext,
    supervisor: &Supervisor,
    journal: &mut Journal,
    governance: &Governance,
    script: &str,
) -> Interruptible<()> {
    journal.progress_mut().at.step = "setup".to_owned();
    // If it fails halfway, going back to the earlier `setup` must run that one again.
    journal.progress_mut().is_set_up = false;
    let at = journal.progress().at.clone();
    journal.watcher().event(&RunEvent::StepStarted { at, kind: StepKind::Command });
    let mut shell = briefing::run_shell(context, governance.mission(), script);
    // Until an agent has worked, `setup` runs only the user's own code.
    let sandbox = context.sandbox.as_ref().filter(|_| journal.progress().tally.agent_steps > 0);
    let mut confinement = sandbox.map(|sandbox| sandbox.around_gate(&mut shell, &[])).transpose()?;
    let timeout = context.config.timeouts.of(StepKind::Command, None);
    let ending = supervisor.run_with_own_display(journal, shell, timeout, |_, chunk, watcher| {
        confinement.iter_mut().for_each(|confinement| confinement.watch(chunk));
        watcher.output(chunk);
    });
    let Some(mut failure) = ending?.failure() else { return Ok(()) };
    failure.extend(confinement.and_then(Confinement::refusal).map(|refusal| format!("; {refusal}")));
    let log = context.run_dir.folder.join(supervisor::log_file(journal, supervisor::STEP_LOG));
    Err(stop(
        journal,
        format!("`setup` of {} failed: {failure}; its output is in {}", config::PATH, log.display()),
    ))
}

pub fn refusal(journal: &Journal, error: &Error) -> Interrupt {
    stop(journal, format!("{}; {}", error.message, error.hint))
}

pub fn stop(journal: &Journal, note: String) -> Interrupt {
    let mut at = journal.progress().at.clone();
    at.step = "setup".to_owned();
    Halt::Stop(Box::new(Stop { class: Some(StopClass::Step), note, at })).into()
}
