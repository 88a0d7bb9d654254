//! The command line: one file a command. Only this module prints, or reads settings from the
//! environment.

#[macro_use]
mod output;

mod audit;
mod audit_emergency;
mod context;
mod contract;
mod criteria;
mod debug_log;
mod demo;
mod deps;
mod doctor;
mod history;
mod hook;
mod init;
mod interrogate;
mod legislate;
mod mcp;
mod mission;
mod order;
mod pattern;
mod platform;
mod policy;
mod propose;
mod report_file;
mod reports;
mod run;
mod runtime;
mod shorthand;
mod trace;
mod validate;
mod verify;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::finding::{Code, Context, Finding, Result};
use crate::imports::js::script::isolate;
use crate::report;

/// 0 is yes and 1 is no. "Could not tell" is an error, which exits with 2.
type Exit = u8;
const COULD_NOT_JUDGE: Exit = 2;
const INTERRUPTED: Exit = 130;

#[derive(Parser)]
#[command(name = "gantry", version, max_term_width = 100)]
#[command(about = "Hand work to coding agents, and prove that the change kept to its mission")]
#[command(
    after_help = "New here? Run `gantry demo`.\nExit codes: 0 passed, 1 a check failed, 2 could not judge."
)]
#[command(
    override_usage = "gantry <COMMAND>\n       gantry <PLAN> [OPTIONS]\n       gantry --pattern <NAME|FILE> [INPUT]... [OPTIONS]"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const RUN_EXITS: &str = "Exit codes: 0 complete, 1 stopped, 2 could not start, 130 paused or interrupted.";

#[derive(Subcommand)]
enum Command {
    /// Put this repository under Gantry
    Init(init::Args),
    /// Ask, one question a call, what an intent leaves open; exits with 2 until it is clear
    Interrogate(interrogate::Args),
    /// Write a mission, or reseal one after editing it
    Legislate(legislate::Args),
    /// List, validate and pin missions
    #[command(subcommand)]
    Mission(mission::Command),
    /// Propose, show and check a mission's scope
    #[command(subcommand)]
    Contract(contract::Command),
    /// Give a worker its mission's environment
    #[command(subcommand)]
    Runtime(runtime::Command),
    /// Record evidence
    #[command(subcommand)]
    Trace(trace::Command),
    /// Prove that the change kept to its mission
    Verify(verify::Args),
    /// Verify in git's hooks, and inside coding agents
    #[command(subcommand)]
    Hook(hook::Command),
    /// Drive agents through a pattern; the word `run` may be left out
    #[command(after_help = RUN_EXITS)]
    Run(run::StartArgs),
    /// Go on with a run that was stopped, paused or killed
    #[command(after_help = RUN_EXITS)]
    Resume(run::ResumeArgs),
    /// Show all runs, or one
    Status(run::status::Args),
    /// Have a run pause once its step has ended
    Pause(run::status::Address),
    /// End a run for good; its work is kept
    Abort(run::status::Address),
    /// Check, list, show, fork and draw patterns
    #[command(subcommand)]
    Pattern(pattern::Command),
    /// Show a Planner the change, the evidence and the gate's output, and record their approval
    Audit(audit::Args),
    /// Fetch the organisation's policy
    #[command(subcommand)]
    Policy(policy::Command),
    /// Fetch and check the missions of other repositories that this one depends on
    #[command(subcommand)]
    Deps(deps::Command),
    /// Serve an IDE's agent over MCP
    #[command(subcommand)]
    Mcp(mcp::Command),
    /// Check the set-up: law, Planner, signing, hooks and CI
    Doctor(doctor::Args),
    /// OpenGantry 3's spelling of `mission pin`.
    #[command(hide = true)]
    Pin { mission: String },
    /// OpenGantry 3's spelling of `mission unpin`.
    #[command(hide = true)]
    Unpin,
    /// Print the JSON Schema of a file format
    Schema { format: report::schema::Format },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    Man { folder: PathBuf },
    /// Walk through a mission in a throw-away repository
    Demo(demo::Args),
}

fn dispatch(command: Command) -> Result<Exit> {
    match command {
        Command::Init(args) => init::run(args),
        Command::Legislate(args) => legislate::run(args),
        Command::Mission(command) => mission::run(command),
        Command::Contract(command) => contract::run(command),
        Command::Runtime(command) => runtime::run(command),
        Command::Trace(command) => trace::run(command),
        Command::Verify(args) => verify::run(args),
        Command::Hook(command) => hook::run(command),
        Command::Interrogate(args) => interrogate::run(args),
        Command::Audit(args) => audit::run(args),
        Command::Policy(command) => policy::run(command),
        Command::Deps(command) => deps::run(command),
        Command::Mcp(command) => mcp::run(command),
        Command::Doctor(args) => doctor::run(args),
        Command::Pin { mission } => mission::run(mission::Command::Pin { mission }),
        Command::Unpin => mission::run(mission::Command::Unpin),
        Command::Run(args) => run::start(args),
        Command::Resume(args) => run::resume(args),
        Command::Status(args) => run::status::status(args),
        Command::Pause(run) => run::status::pause(run),
        Command::Abort(run) => run::status::abort(run),
        Command::Pattern(command) => pattern::run(command),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "gantry", &mut script);
            output::raw_out(&script);
            Ok(0)
        }
        Command::Man { folder } => {
            write_man_pages(&folder).trying_to(format_args!("write to {}", folder.display()))?;
            Ok(0)
        }
        Command::Demo(args) => demo::run(args),
        Command::Schema { format } => {
            output::json(&report::schema::of(format));
            Ok(0)
        }
    }
}

/// The pages are made elsewhere first, so that each one in `folder` is whole.
fn write_man_pages(folder: &Path) -> std::io::Result<()> {
    let pages = tempfile::tempdir()?;
    clap_mangen::generate_to(Cli::command(), &pages)?;
    for page in std::fs::read_dir(&pages)? {
        let page = page?;
        crate::atomic::write(&folder.join(page.file_name()), &std::fs::read(page.path())?)?;
    }
    Ok(())
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    // Only Gantry calls Gantry in this way, so help and completions do not know of it.
    if std::env::args_os().nth(1).is_some_and(|first| first == isolate::FLAG) {
        return isolate::serve(std::io::stdin(), std::io::stdout()).map_or(2, |()| 0).into();
    }
    debug_log::start();
    let exit = parse_and_run().unwrap_or_else(|error| {
        output::err(&report::text::finding(&error));
        output::error_as_json(&error);
        if error.code == Code::Interrupted { INTERRUPTED } else { COULD_NOT_JUDGE }
    });
    if let Err(error) = output::finish() {
        output::err(&report::text::finding(&error));
        // A terminal that hangs up both interrupts a run and takes its output away.
        if exit != INTERRUPTED {
            return COULD_NOT_JUDGE.into();
        }
    }
    exit.into()
}

fn parse_and_run() -> Result<Exit> {
    let arguments = shorthand::expand(&Cli::command(), std::env::args_os().collect())?;
    match Cli::try_parse_from(arguments) {
        Ok(cli) => dispatch(cli.command),
        Err(help) if !help.use_stderr() => {
            output::note_result(help.print());
            Ok(0)
        }
        Err(usage) => {
            let _ = usage.print();
            let message = usage.to_string();
            let message = message.lines().next().unwrap_or_default().trim_start_matches("error: ");
            output::error_as_json(&Finding::new(Code::InvalidArgument, message, "see `gantry --help`"));
            Ok(COULD_NOT_JUDGE)
        }
    }
}
