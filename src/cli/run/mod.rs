//! Starting and resuming runs.

pub mod status;
mod view;

use super::context::{self, CaseArgs};
use super::{Exit, environment, output, pattern};
use crate::finding::{Code, Context, Result, fail};
use crate::git::Repo;
use crate::law::config::TimeLimit;
use crate::run::account::LONGEST_ANSWER;
use crate::run::directory::{self, RunDir, RunLock};
use crate::run::event::RunStatus;
use crate::run::harness::HarnessChoice;
use crate::run::sandbox::SandboxChoice;
use crate::run::start::{self, StartRequest};
use crate::run::{
    self, ResumeFrom, RunLimits, RunSettings, admission, control, pull_request, remote, summary,
};
use view::View;

#[derive(clap::Args)]
pub struct StartArgs {
    /// The pattern's inputs, in order or as name=value. The default pattern takes the plan, which is a file or folder that describes the work
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<String>,
    /// A pattern's name or file [default: build]
    #[arg(long, value_name = "NAME|FILE")]
    pub pattern: Option<String>,
    /// What to call the run [default: after the plan]
    #[arg(long, value_name = "RUN")]
    name: Option<String>,
    /// Hold the work to this approved mission [default: $GANTRY_MISSION, or the pinned mission]
    #[arg(long, value_name = "FILE|MSN-ID")]
    mission: Option<String>,
    /// Work in this checkout, which must be clean, and commit on its branch [default: in a separate checkout and branch]
    #[arg(long)]
    in_place: bool,
    /// Leave the work on the branch gantry/<run>, instead of merging it at the end
    #[arg(long)]
    no_merge: bool,
    /// The pattern that resolves a conflict at the end
    #[arg(long, value_name = "NAME|FILE", default_value = "merge")]
    merge_pattern: String,
    #[command(flatten)]
    drive: DriveArgs,
}

#[derive(clap::Args)]
pub struct ResumeArgs {
    /// The run's name, its plan, or the plan's directory [default: the one unfinished run]
    address: Option<String>,
    /// Start the pattern again from its first step, and keep the work done so far
    #[arg(long)]
    ignore_position_checkpoint: bool,
    /// After a kill, go on from the commits and files as they are, without undoing the unfinished step
    #[arg(long)]
    keep_changes: bool,
    /// Put a run that has no mission under this one, which a Planner has stamped on its starting branch
    #[arg(long, value_name = "FILE|MSN-ID")]
    mission: Option<String>,
    /// An input that was masked when the run was pushed; repeat for more
    #[arg(long, value_name = "NAME=VALUE")]
    input: Vec<String>,
    #[command(flatten)]
    drive: DriveArgs,
}

#[derive(clap::Args)]
struct DriveArgs {
    /// The agent to run: claude, codex, gemini, opencode, or one that .gantry/config.toml defines [default: the config's, or the first on PATH]
    #[arg(long, value_name = "NAME")]
    harness: Option<String>,
    /// A shell command to run as the agent, with the prompt on standard input
    #[arg(long, value_name = "SHELL", conflicts_with = "harness")]
    harness_command: Option<String>,
    /// For a run that has halted: your answer to its agent's question, or anything else that its agents should know
    #[arg(long, value_name = "TEXT", value_parser = answer, allow_hyphen_values = true)]
    answer: Option<String>,
    /// Pause after this long, such as 90m, also in the middle of a step
    #[arg(long, value_name = "TIME")]
    max_time: Option<TimeLimit>,
    /// Start no agent step once this many dollars are spent
    #[arg(long, value_name = "USD", value_parser = dollars)]
    max_cost: Option<f64>,
    /// Pause after this many agent steps
    #[arg(long, value_name = "N")]
    max_agent_steps: Option<u64>,
    /// Push the run's state to this remote as it goes, and its branch at the end. If the remote has a run of this --name, go on with that one
    #[arg(long, value_name = "REMOTE")]
    push: Option<String>,
    /// Do not merge: push the run's branch, and open or update a pull request with gh or glab. It is a draft while the run is stopped
    #[arg(long)]
    pr: bool,
    /// Push prompts and agents' output too
    #[arg(long, requires = "push")]
    push_transcripts: bool,
    /// Without a mission: a test file or folder whose old version the work need not pass; repeat for more
    #[arg(long, value_name = "PATH", value_parser = context::path_pattern)]
    may_change_tests: Vec<String>,
    /// Run agents and their code with all of your rights; GANTRY_NO_SANDBOX=1 does the same
    #[arg(long)]
    no_sandbox: bool,
    /// Print one JSON event a line
    #[arg(long)]
    json: bool,
}

fn dollars(text: &str) -> std::result::Result<f64, &'static str> {
    text.trim_start_matches('$')
        .parse()
        .ok()
        .filter(|amount: &f64| amount.is_finite() && *amount >= 0.0)
        .ok_or("write an amount such as 2.50")
}

fn answer(text: &str) -> std::result::Result<String, String> {
    match text.trim() {
        "" | summary::ANSWER_PLACEHOLDER => Err("write your answer between the quotes".to_owned()),
        text if text.chars().count() > LONGEST_ANSWER => {
            Err(format!("the limit is {LONGEST_ANSWER} characters; put the rest in a file, and name that"))
        }
        text => Ok(crate::text::with_unix_line_ends(text)),
    }
}

impl DriveArgs {
    fn settings(&self, resume_from: ResumeFrom) -> Result<RunSettings> {
        let mut search_path: Vec<_> =
            std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
        // Last, so that commands find gantry without its folder shadowing anything.
        search_path
            .extend(std::env::current_exe().trying_to("find the gantry binary")?.parent().map(Into::into));
        Ok(RunSettings {
            harness: self
                .harness_command
                .clone()
                .map(HarnessChoice::Command)
                .or(self.harness.clone().map(HarnessChoice::Name)),
            limits: RunLimits {
                time: self.max_time.map(|limit| limit.0),
                cost: self.max_cost,
                agent_steps: self.max_agent_steps,
            },
            resume_from,
            answer: self.answer.clone(),
            reuse: environment::reuse(crate::gate::Reuse::All),
            sandbox: if self.no_sandbox { SandboxChoice::Off } else { environment::sandbox() },
            push: self.push.clone(),
            push_transcripts: self.push_transcripts,
            pull_request: self.pr,
            pushes_as_job: (self.push.is_some() || self.pr)
                && environment::variable("GANTRY_PUSHES_AS_JOB").is_some_and(|it| it == "true"),
            may_change_tests: self.may_change_tests.clone(),
            request: context::plain_request()?,
            search_path,
        })
    }

    /// Limits and the remote are for one process, so the command that continues repeats them.
    fn to_repeat(&self) -> String {
        let flags = [
            ("max-time", self.max_time.map(|limit| format!("{}s", limit.0.as_secs_f64()))),
            ("max-cost", self.max_cost.map(|cost| cost.to_string())),
            ("max-agent-steps", self.max_agent_steps.map(|steps| steps.to_string())),
            (
                "push",
                self.push.as_deref().filter(|remote| !remote.contains('@')).map(crate::text::shell_word),
            ),
        ];
        let tests = self
            .may_change_tests
            .iter()
            .map(|path| ("may-change-tests", Some(crate::text::shell_word(path))));
        flags
            .into_iter()
            .chain(tests)
            .filter_map(|(flag, value)| Some(format!(" --{flag} {}", value?)))
            .chain(self.no_sandbox.then(|| " --no-sandbox".to_owned()))
            .collect()
    }

    /// `inputs` are those that are given again, for a run that was pushed.
    fn drive(
        &self,
        repo: &Repo,
        (run_dir, lock): (RunDir, RunLock),
        settings: &RunSettings,
        inputs: &[String],
    ) -> Result<Exit> {
        run::unmasking::prepare(repo, &run_dir, &lock, settings, inputs)?;
        pull_request::prepare(repo, &run_dir, &lock, settings)?;
        let mut view = View::new(&run_dir, self.json);
        let progress = run::drive(repo, &run_dir, &lock, settings, &mut view)?;
        let resume = summary::resume_command(
            &run_dir.name,
            &run_dir.manifest()?,
            &progress,
            settings.harness.as_ref(),
        );
        view.conclude(repo, &progress, &(resume + &self.to_repeat()))?;
        if let Some(outcome) = pull_request::publish(repo, &run_dir, &progress, settings)? {
            view.show_pull_request(&outcome);
        }
        Ok(match progress.status {
            RunStatus::Complete => 0,
            RunStatus::Stopped | RunStatus::Aborted => 1,
            RunStatus::Paused | RunStatus::Running => 130,
        })
    }
}

/// The operator's checkout, also from inside a run's work tree.
fn project() -> Result<Repo> {
    let repo = context::repo()?;
    let project = directory::project_of(&repo)?.as_deref().map(Repo::open).unwrap_or(Ok(repo))?;
    project.learn_secrets();
    Ok(project)
}

pub fn start(args: StartArgs) -> Result<Exit> {
    let as_json = args.drive.json;
    start_run(args).inspect_err(|error| view::refusal(error, as_json))
}

pub fn resume(args: ResumeArgs) -> Result<Exit> {
    resume_run(&args).inspect_err(|error| view::refusal(error, args.drive.json))
}

fn start_run(args: StartArgs) -> Result<Exit> {
    let repo = context::repo()?;
    repo.learn_secrets();
    let settings = args.drive.settings(ResumeFrom::Checkpoint)?;
    // A job that is run again must not start again.
    if let Some((name, remote)) = args.name.as_ref().zip(args.drive.push.as_ref()) {
        let local = RunDir::new(repo.root()?, name);
        let locked = if local.exists() {
            Some((local.clone(), local.lock()?))
        } else {
            remote::fetch(&repo, name, Some(remote))?
        };
        if let Some(locked) = locked {
            return args.drive.drive(&repo, locked, &settings, &args.inputs);
        }
    }
    if args.drive.answer.is_some() {
        let hint = "answer a run that has halted with `gantry resume <run> --answer`; for a new one, put it in the plan";
        return fail(Code::InvalidArgument, "this run has not begun, so there is nothing to answer", hint);
    }
    let name = args.pattern.unwrap_or("build".to_owned());
    let (Some(program), Some(merge_program)) = (pattern::load(&name)?, pattern::load(&args.merge_pattern)?)
    else {
        return fail(
            Code::PatternInvalid,
            "the run was not started, since its patterns have errors",
            "correct them; `gantry pattern check` shows the errors without starting a run",
        );
    };
    if program.only_reviews() && !args.drive.json {
        say!("Verifying the branch, for the reviewer's brief …");
    }
    let case = CaseArgs { mission: args.mission, ..CaseArgs::default() };
    let request = StartRequest {
        pattern: name,
        program,
        merge_program,
        inputs: args.inputs,
        here: context::current_dir()?,
        name: args.name,
        mission: case.choice(&repo)?,
        in_place: args.in_place,
        merge: !args.no_merge,
    };
    let (run_dir, lock, warnings) = start::start(&repo, &request, &settings)?;
    warnings.iter().for_each(|warning| output::warn(warning));
    args.drive.drive(&repo, (run_dir, lock), &settings, &[])
}

fn resume_run(args: &ResumeArgs) -> Result<Exit> {
    let repo = project()?;
    let locked =
        match (control::find(repo.root()?, &context::current_dir()?, args.address.as_deref()), &args.address)
        {
            (Ok(run_dir), _) => (run_dir.clone(), run_dir.manifest().and_then(|_| run_dir.lock())?),
            (Err(error), Some(name)) if !std::path::Path::new(name).exists() => {
                let origin = repo.config("remote.origin.url")?.map(|_| "origin");
                remote::fetch(&repo, name, args.drive.push.as_deref().or(origin))?.ok_or(error)?
            }
            (Err(error), _) => return Err(error),
        };
    if args.keep_changes {
        control::keep_changes(&locked.0, &locked.1)?;
    }
    let resume_from =
        if args.ignore_position_checkpoint { ResumeFrom::EntryPattern } else { ResumeFrom::Checkpoint };
    let settings = args.drive.settings(resume_from)?;
    let case = CaseArgs { mission: args.mission.clone(), ..CaseArgs::default() };
    if args.mission.is_some()
        && let Some(choice) = case.choice(&repo)?
    {
        admission::adopt(&repo, &locked.0, &locked.1, &choice, &settings)?;
    }
    args.drive.drive(&repo, locked, &settings, &args.input)
}
