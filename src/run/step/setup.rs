//! The config's `setup` command, which prepares a run's own work tree.

use super::briefing;
use super::supervisor::{self, Supervisor};
use crate::pattern::machine::Stop;
use crate::pattern::syntax::{StepKind, StopClass};
use crate::run::config;
use crate::run::context::RunContext;
use crate::run::event::Event;
use crate::run::governance::Governance;
use crate::run::interrupt::{Halt, Interruptible};
use crate::run::journal::Journal;
use crate::run::work_tree::WorkTree;

/// Runs `setup` once in each new work tree. The operator's own checkout is theirs to prepare.
pub fn run(
    context: &RunContext,
    supervisor: &Supervisor,
    journal: &mut Journal,
    work_tree: &mut WorkTree,
    governance: &Governance,
) -> Interruptible<()> {
    let is_needed = !journal.progress().is_set_up && !context.manifest.in_place;
    if is_needed && let Some(script) = &context.config.setup {
        journal.progress_mut().at.step = "setup".to_owned();
        let at = journal.progress().at.clone();
        journal.watcher().event(&Event::StepStarted { at: at.clone(), kind: StepKind::Command });
        let shell = briefing::run_shell(context, governance.mission(), script);
        let timeout = context.config.timeouts.of(StepKind::Command, None);
        if let Some(failure) = supervisor.run(journal, shell, timeout, |_, _| {})?.failure() {
            let log = context.run_dir.folder.join(supervisor::log_file(journal));
            let note =
                format!("`setup` of {} failed: {failure}; its output is in {}", config::PATH, log.display());
            return Err(Halt::Stop(Box::new(Stop { class: Some(StopClass::Step), note, at })).into());
        }
        work_tree.capture(journal, "After setup")?;
    }
    journal.progress_mut().is_set_up = true;
    Ok(())
}
