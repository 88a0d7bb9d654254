use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::json;

use super::context::{self, CaseArgs};
use super::{Exit, output};
use crate::finding::{Code, Context, Finding, Result};
use crate::law::evidence::{Binding, Entry, EntryId};
use crate::process::{self, Ending, Excerpt, Role, Stream};
use crate::report::json::FindingJson;
use crate::report::text as render;
use crate::text::{count, printable, shell_word};
use crate::verify::worker::{self, WorkerBaseline};
use crate::verify::{self, ActiveMission, ChangeContext};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the mission's GANTRY_* variables, for `eval "$(gantry runtime env)"`
    Env(EnvArgs),
    /// Run a worker with those variables, then judge what it changed
    #[command(
        after_help = "The worker's output is recorded, so it goes through a pipe. For a full-screen agent, use `runtime env`.\nExit codes: 0 success, 1 worker_failed, 2 runtime_error, \
        3 forbidden_zone_violation or contract_violation, 124 timeout."
    )]
    Exec(ExecArgs),
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Shell,
    Text,
}

#[derive(clap::Args)]
pub struct EnvArgs {
    #[command(flatten)]
    case: CaseArgs,
    /// `export` lines, or plain NAME=value lines
    #[arg(long, default_value = "shell")]
    format: Format,
    /// Print JSON
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

#[derive(clap::Args)]
pub struct ExecArgs {
    #[command(flatten)]
    case: CaseArgs,
    /// Where the worker runs [default: the top of the repository]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// End the worker after this many milliseconds
    #[arg(long, value_name = "MS")]
    timeout_ms: Option<std::num::NonZeroU64>,
    /// Do not show the worker's output
    #[arg(long)]
    no_stream: bool,
    /// The log is always appended to. OpenGantry needs this flag for that.
    #[arg(long, hide = true)]
    append: bool,
    /// Print the result as JSON, and the worker's output on standard error
    #[arg(long)]
    json: bool,
    /// The worker and its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn run(command: Command) -> Result<Exit> {
    match command {
        Command::Env(args) => env(&args),
        Command::Exec(args) => exec(&args).inspect_err(|error| {
            if args.json {
                let findings = [FindingJson::new(error, "init")];
                output::json(&json!({"status": "runtime_error", "exit_code": 2, "message": error.message, "findings": findings}));
            }
        }),
    }
}

/// A worker may be sent to mend a broken mission, so what verify would refuse only warns here.
fn mandate(case: &ChangeContext) -> Result<ActiveMission> {
    case.law.require_policy()?;
    let mandate = case.sole_mandate()?;
    for objection in verify::objections(case, &mandate)? {
        if objection.code == Code::UnknownSkill {
            return objection.stop();
        }
        output::warn(&format!(
            "verify will refuse this work: {} ({})",
            objection.message,
            objection.code.name()
        ));
    }
    Ok(mandate)
}

fn env(args: &EnvArgs) -> Result<Exit> {
    let repo = context::repo()?;
    let case = args.case.open(&repo)?;
    let variables = worker::environment(&case, &mandate(&case)?)?;
    if args.json {
        output::json(&variables.into_iter().collect::<indexmap::IndexMap<_, _>>());
        return Ok(0);
    }
    for (name, value) in variables {
        let line = match args.format {
            Format::Shell => format!("export {name}={}\n", shell_word(&value)),
            Format::Text => format!("{name}={}\n", printable(&value)),
        };
        output::raw_out(line.as_bytes());
    }
    Ok(0)
}

fn exec(args: &ExecArgs) -> Result<Exit> {
    let repo = context::repo()?;
    let case = args.case.open(&repo)?;
    let mandate = mandate(&case)?;
    let shift = WorkerBaseline::begin(&case, &mandate)?;

    let directory = match &args.cwd {
        Some(cwd) => cwd.canonicalize().trying_to(format_args!("enter {}", cwd.display()))?,
        None => repo.root()?.to_owned(),
    };
    let words: Vec<String> = args.command.iter().map(|word| shell_word(&word.to_string_lossy())).collect();
    let mut command = process::command(&args.command[0], &directory);
    command.args(&args.command[1..]).envs(worker::environment(&case, &mandate)?);
    let timeout = args.timeout_ms.map(|ms| Duration::from_millis(ms.get()));
    let (mut excerpt, started) = (Excerpt::default(), Instant::now());
    let ending = process::supervise(command, Role::Worker, timeout, |stream, chunk| {
        excerpt.push(chunk);
        match stream {
            _ if args.no_stream => {}
            Stream::Out if !args.json => output::raw_out(chunk),
            _ => output::raw_err(chunk),
        }
    })
    .trying_to(format_args!("start {}", words[0]))?;
    let duration = started.elapsed();

    let judgement = shift.end();
    let (status, exit) = match &judgement {
        Ok(judgement) => status(ending, &judgement.findings),
        Err(_) => ("runtime_error", 2),
    };
    let binding =
        judgement.as_ref().ok().map(|judged| Binding { passed: exit == 0, ..judged.binding.clone() });
    let entry = EntryId::random();
    // One more entry would only leave the work tree dirty.
    let is_needless = exit == 0 && judgement.as_ref().is_ok_and(|judged| judged.is_wrapped_up);
    let record = Entry {
        id: &entry,
        headline: &format!("{} worker {ending}: {status}", mandate.id()),
        command: &words.join(" "),
        output: &excerpt.lines(),
        binding: binding.as_ref(),
    };
    let logged = if is_needless { Ok(()) } else { record.append_to_log(repo.root()?) };
    let judgement = judgement?;
    match logged {
        // A worker that spoilt the log must not hide its other violations by that.
        Err(error) if exit != 0 => output::warn(&error.message),
        logged => logged?,
    }

    if args.json {
        output::json(&json!({
            "status": status,
            "exit_code": exit,
            "msn_id": mandate.id(),
            "worker_exit_code": if let Ending::Exited(code) = ending { Some(code) } else { None },
            "duration_ms": duration.as_millis() as u64,
            "anchor": (!is_needless).then_some(entry.as_str()),
            "changed_paths": judgement.changed,
            "findings": judgement.findings.iter().map(|f| FindingJson::new(f, "contract")).collect::<Vec<_>>(),
        }));
    } else {
        output::err(&render::findings(&judgement.findings));
        let changed = count(judgement.changed.len(), "path");
        output::err(&format!("{status}: the worker {ending}, and changed {changed}\n"));
    }
    Ok(exit)
}

/// OpenGantry's statuses and exit codes, in its order of precedence.
fn status(ending: Ending, findings: &[Finding]) -> (&'static str, Exit) {
    match ending {
        _ if findings.iter().any(|finding| finding.code == Code::ForbiddenZone) => {
            ("forbidden_zone_violation", 3)
        }
        _ if !findings.is_empty() => ("contract_violation", 3),
        Ending::TimedOut(_) => ("timeout", 124),
        Ending::Interrupted(signal) => ("worker_failed", 128 + signal as u8),
        Ending::Exited(0) => ("success", 0),
        _ => ("worker_failed", 1),
    }
}
