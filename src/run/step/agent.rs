//! The agent step: a harness gets a prompt, and its events say how the session went.

use std::fs::File;
use std::process::Command;
use std::time::{Duration, Instant};

use super::briefing::{Briefing, FilledPrompt};
use super::supervisor::Supervisor;
use super::verdict::VerdictFiles;
use super::{StepResult, instructions};
use crate::finding::Context;
use crate::law::disk;
use crate::pattern::syntax::{StopClass, is_review};
use crate::process::Stream;
use crate::run::context::RunContext;
use crate::run::directory::TaskReview;
use crate::run::event::RunEvent;
use crate::run::harness::{AgentSession, Harness, HarnessChoice};
use crate::run::interrupt::{Halt, Interruptible};
use crate::run::journal::Journal;
use crate::run::sandbox;
use crate::sandbox::Confinement;

pub struct AgentStep<'a> {
    context: &'a RunContext<'a>,
    harness: Harness,
    shell: Command,
    sandbox: Option<Confinement>,
    prompt: String,
    timeout: Duration,
    files: VerdictFiles,
    is_review: bool,
}

impl<'a> AgentStep<'a> {
    /// Chooses the harness, and adds Gantry's instructions to the prompt.
    pub fn new(
        context: &'a RunContext<'a>,
        briefing: &Briefing,
        prompt: FilledPrompt,
        is_reviewer: bool,
        timeout: Duration,
    ) -> Result<Self, Halt> {
        let choice = context.settings.harness.as_ref().or(context.manifest.harness.as_ref());
        // Unless the config names a harness, the run keeps the one that it first found on PATH.
        let first_found = briefing.progress().account.harness.clone().map(HarnessChoice::Name);
        let choice = choice.or(first_found.as_ref().filter(|_| context.config.harness.is_none()));
        let is_review = is_review(&briefing.progress().at.step, prompt.id.as_deref());
        let files = VerdictFiles::among(briefing.targets());
        let harness = context
            .config
            .choose_harness(choice, prompt.id.as_deref(), &context.settings.search_path)
            .map_err(|note| Halt::Blocked(StopClass::Step, note))?;
        let mut shell = briefing.shell(&harness.command);
        shell.env("GANTRY_PROMPT_ID", prompt.id.unwrap_or_default());
        let sandbox = sandbox::around_agent(&mut shell, context, &harness)
            .map_err(|error| Halt::Blocked(StopClass::Step, error.message))?;

        let mut instructions = instructions::of(context, briefing, &files, is_reviewer);
        if sandbox.is_some() {
            instructions += sandbox::INSTRUCTIONS;
        }
        if let Some(advice) = &harness.advice {
            instructions += &format!("\n{advice}\n");
        }
        let prompt = if instructions.is_empty() {
            prompt.text
        } else {
            format!("{}\n{instructions}", prompt.text.trim_end())
        };
        Ok(Self { context, harness, shell, sandbox, prompt, timeout, files, is_review })
    }

    pub fn with_variables(mut self, variables: Vec<(&str, &str)>) -> Self {
        self.shell.envs(variables);
        self
    }

    pub fn run(self, supervisor: &mut Supervisor, journal: &mut Journal) -> Interruptible<StepResult> {
        let Self { context, harness, mut shell, mut sandbox, prompt, timeout, files, is_review } = self;
        let folder = &context.run_dir.folder;
        let prompt_file = format!("{}/prompt.md", journal.step_folder());
        disk::write(folder, &prompt_file, prompt)?;
        // The prompt comes from a file and not a pipe, so that an agent which never reads cannot block Gantry.
        shell
            .stdin(File::open(folder.join(&prompt_file)).trying_to("read the prompt")?)
            .env("GANTRY_PROMPT_FILE", folder.join(&prompt_file));

        let set_here = shell.get_envs().filter_map(|(name, value)| value.and(name.to_str()));
        let set_here = Vec::from_iter(set_here).join(" ");
        shell.env("GANTRY_VARIABLES", set_here);

        let mut session = AgentSession::new(&harness);
        let started = Instant::now();
        let ending = supervisor.run_with_own_display(journal, shell, timeout, |stream, chunk, watcher| {
            sandbox.iter_mut().for_each(|sandbox| sandbox.watch(chunk));
            if stream == Stream::Out {
                session.push(chunk, |line| watcher.output(format!("{line}\n").as_bytes()));
            }
            if stream == Stream::Err || !harness.prints_events() {
                watcher.output(chunk);
            }
        });
        if let Some(refusal) = sandbox.and_then(Confinement::refusal) {
            journal.note(refusal);
        }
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
        let step_folder = journal.step_folder();
        let progress = journal.progress_mut();
        let (account, words) = (&mut progress.account, session.closing_words());
        if is_review {
            let task = progress.position.scope().0.task.as_ref().map(|task| task.title.clone());
            // A second opinion is all that such a run is for, wherever the agent has put it.
            let note = files.note().or(context.manifest.reviews.is_some().then_some(words));
            account.set_review(TaskReview { task, verdict: files.verdict(), note });
        } else {
            account.set_closing_words(context.run_dir, &step_folder, &words)?;
        }
        account.question = None;
        if failure.is_none() && files.is_blocked() {
            let question = account.ask(files.note().as_deref());
            journal.record(RunEvent::Asked { question });
        }
        supervisor.count_agent(failure.as_deref(), started.elapsed(), usage);
        Ok(StepResult { failure, refusal: session.refusal, usage })
    }
}
