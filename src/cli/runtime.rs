use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;

use super::context::{self, CaseArgs};
use super::{Exit, output};
use crate::authority::ActiveMission;
use crate::finding::{Context, Result};
use crate::process::{Ending, Stream};
use crate::report::json::FindingJson;
use crate::report::text as render;
use crate::text::{count, printable, shell_word};
use crate::verify::ChangeContext;
use crate::worker::{self, Worker};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the variables that give an agent its mission and a git author of its own; use it as `eval "$(gantry runtime env)"`
    Env(EnvArgs),
    /// Run a worker, such as a coding agent, with those variables, and then check the paths and imports that it changed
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

fn mission(change: &ChangeContext) -> Result<ActiveMission> {
    let (mission, objections) = worker::mission(change)?;
    for objection in objections {
        output::warn(&format!("verify will refuse this work: {}", objection.message_with_code()));
    }
    Ok(mission)
}

fn env(args: &EnvArgs) -> Result<Exit> {
    let repo = context::repo()?;
    let change = args.case.open(&repo)?;
    let variables = worker::environment(&change.authority, &mission(&change)?)?;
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
    let change = args.case.open(&repo)?;
    let mission = mission(&change)?;
    let directory = match &args.cwd {
        Some(cwd) => cwd.canonicalize().trying_to(format_args!("enter {}", cwd.display()))?,
        None => repo.root()?.to_owned(),
    };
    let time_limit = args.timeout_ms.map(|ms| Duration::from_millis(ms.get()));
    let worker = Worker { command: &args.command, directory: &directory, time_limit };
    let result = worker::exec(&change, &mission, &worker, |stream, chunk| match stream {
        _ if args.no_stream => {}
        Stream::Out if !args.json => output::raw_out(chunk),
        _ => output::raw_err(chunk),
    })?;
    if let Some(problem) = &result.log_problem {
        output::warn(problem);
    }

    if args.json {
        output::json(&json!({
            "status": result.status,
            "exit_code": result.exit,
            "msn_id": mission.id(),
            "worker_exit_code": if let Ending::Exited(code) = result.ending { Some(code) } else { None },
            "duration_ms": result.duration.as_millis() as u64,
            "anchor": result.entry.as_ref().map(|entry| entry.as_str()),
            "changed_paths": result.changed,
            "findings": result.findings.iter().map(|f| FindingJson::new(f, "contract")).collect::<Vec<_>>(),
        }));
    } else {
        output::err(&render::findings(&result.findings));
        let changed = count(result.changed.len(), "path");
        output::err(&format!("{}: the worker {}, and changed {changed}\n", result.status, result.ending));
    }
    Ok(result.exit)
}
