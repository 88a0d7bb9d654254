//! The agent step: a harness gets a prompt, and its events say how the session went.

use std::fs::File;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use super::StepResult;
use super::briefing::{Briefing, FilledPrompt};
use super::supervisor::Supervisor;
use crate::finding::Context;
use crate::law::disk;
use crate::pattern::syntax::StopClass;
use crate::process::Stream;
use crate::run::context::RunContext;
use crate::run::directory::TaskReview;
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
    /// `None` unless the step is a review.
    review: Option<ReviewFiles>,
}

/// Where a reviewing agent writes its verdict and its note.
struct ReviewFiles {
    task: Option<String>,
    /// The file, and the values that it may hold.
    verdict: Option<(PathBuf, Vec<String>)>,
    note: Option<PathBuf>,
}

impl ReviewFiles {
    /// A step is a review if its name or its prompt's id has the word `review`.
    fn of(briefing: &Briefing, prompt_id: Option<&str>) -> Option<Self> {
        let progress = briefing.progress();
        let names = prompt_id.into_iter().chain([progress.at.step.as_str()]);
        names.flat_map(|name| name.split(['-', '_'])).find(|word| *word == "review")?;
        let (verdicts, records): (Vec<_>, Vec<_>) =
            briefing.targets().iter().partition(|target| !target.output.values.is_empty());
        Some(Self {
            task: progress.position.scope().0.task.as_ref().map(|task| task.title.clone()),
            verdict: verdicts.first().map(|target| (target.path.clone(), target.output.values.clone())),
            note: records.first().map(|target| target.path.clone()),
        })
    }

    fn read(self) -> TaskReview {
        // The note is pushed with the journal, so a link must not bring another file into it.
        let note = self.note.filter(|path| !path.is_symlink());
        TaskReview {
            task: self.task,
            verdict: self.verdict.and_then(|(path, values)| super::read_value(&path, &values).ok()?),
            note: note.and_then(|path| disk::read_small(&path).ok()),
        }
    }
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
        // Unless the config names a harness, the run keeps the one that it first found on PATH.
        let first_found = briefing.progress().account.harness.clone().map(HarnessChoice::Name);
        let choice = choice.or(first_found.as_ref().filter(|_| context.config.harness.is_none()));
        let review = ReviewFiles::of(briefing, prompt.id.as_deref());
        let harness = context
            .config
            .choose_harness(choice, prompt.id.as_deref(), &context.settings.search_path)
            .map_err(|note| Halt::Blocked(StopClass::Step, note))?;
        let mut shell = briefing.shell(&harness.command);
        shell.env("GANTRY_PROMPT_ID", prompt.id.unwrap_or_default());
        let sandbox = sandbox::around_agent(&mut shell, context, &harness)
            .map_err(|error| Halt::Blocked(StopClass::Step, error.message))?;

        let mut instructions = briefing.instructions();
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
        Ok(Self { context, harness, shell, sandbox, prompt, timeout, review })
    }

    pub fn with_variables(mut self, variables: Vec<(&str, &str)>) -> Self {
        self.shell.envs(variables);
        self
    }

    pub fn run(self, supervisor: &mut Supervisor, journal: &mut Journal) -> Interruptible<StepResult> {
        let Self { context, harness, mut shell, mut sandbox, prompt, timeout, review } = self;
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
        let account = &mut journal.progress_mut().account;
        match review {
            Some(files) => account.set_review(files.read()),
            None => account.set_closing_words(context.run_dir, &step_folder, &session.closing_words())?,
        }
        supervisor.count_agent(failure.as_deref(), started.elapsed(), usage);
        Ok(StepResult { failure, refusal: session.refusal, usage })
    }
}
