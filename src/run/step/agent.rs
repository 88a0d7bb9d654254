//! The agent step: a harness gets a prompt, and its events say how the session went.

use std::fs::File;
use std::process::Command;
use std::time::{Duration, Instant};

use super::StepResult;
use super::briefing::{Briefing, FilledPrompt};
use super::supervisor::{self, Supervisor};
use crate::finding::Context;
use crate::law::disk;
use crate::pattern::syntax::StopClass;
use crate::process::Stream;
use crate::run::context::RunContext;
use crate::run::harness::{AgentSession, Harness};
use crate::run::interrupt::{Halt, Interruptible};
use crate::run::journal::Journal;

pub struct AgentStep<'a> {
    context: &'a RunContext<'a>,
    harness: Harness,
    shell: Command,
    prompt: String,
    timeout: Duration,
}

impl<'a> AgentStep<'a> {
    /// Chooses the harness, and adds Gantry's instructions to the prompt.
    pub fn new(
        context: &'a RunContext<'a>,
        briefing: &Briefing,
        prompt: FilledPrompt,
        timeout: Duration,
    ) -> Result<Self, Halt> {
        let choice = context.settings.harness.as_ref().or(context.manifest.harness.as_ref());
        let harness =
            Harness::choose(&context.config, choice, prompt.id.as_deref(), &context.settings.search_path)
                .map_err(|note| Halt::Blocked(StopClass::Step, note))?;
        let mut shell = briefing.shell(&harness.command);
        shell.env("GANTRY_PROMPT_ID", prompt.id.unwrap_or_default());

        let mut instructions = briefing.instructions();
        if let Some(advice) = &harness.advice {
            instructions += &format!("\n{advice}\n");
        }
        let prompt = if instructions.is_empty() {
            prompt.text
        } else {
            format!("{}\n{instructions}", prompt.text.trim_end())
        };
        Ok(Self { context, harness, shell, prompt, timeout })
    }

    pub fn run(self, supervisor: &mut Supervisor, journal: &mut Journal) -> Interruptible<StepResult> {
        let Self { context, harness, mut shell, prompt, timeout } = self;
        let folder = &context.run_dir.folder;
        let prompt_file = format!("{}/prompt.md", journal.step_folder());
        disk::write(folder, &prompt_file, prompt)?;
        // The prompt comes from a file and not a pipe, so that an agent which never reads cannot block Gantry.
        shell
            .stdin(File::open(folder.join(&prompt_file)).trying_to("read the prompt")?)
            .env("GANTRY_PROMPT_FILE", folder.join(&prompt_file));

        let mut session = AgentSession::new(&harness);
        let started = Instant::now();
        let ending = supervisor.run_with_own_display(journal, shell, timeout, |stream, chunk, watcher| {
            if stream == Stream::Out && harness.prints_events() {
                session.push(chunk, |line| watcher.output(line));
            } else {
                supervisor::show(watcher, chunk);
            }
        });
        // The last event may lack its newline.
        session.push(b"\n", |_| {});
        // A session that was interrupted has cost money too, so its usage is counted first.
        let usage = session.usage();
        if let Some(usage) = usage {
            journal.progress_mut().tally.usage += usage;
            let json = serde_json::to_string(&usage).trying_to("encode the usage")?;
            disk::write(folder, &format!("{}/usage.json", journal.step_folder()), json)?;
        }
        let failure = session.failure(ending?.failure());
        journal.progress_mut().tally.agent_steps += 1;
        supervisor.count_agent(failure.as_deref(), started.elapsed(), usage);
        Ok(StepResult { failure, refusal: session.refusal, usage })
    }
}
