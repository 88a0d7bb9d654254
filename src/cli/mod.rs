//! The command line: one file a command. Only this module prints, or reads settings from the
//! environment.

#[macro_use]
mod output;

mod audit;
mod context;
mod contract;
mod demo;
mod deps;
mod doctor;
mod hook;
mod init;
mod interrogate;
mod legislate;
mod mcp;
mod mission;
mod order;
mod platform;
mod policy;
mod propose;
mod reports;
mod runtime;
mod trace;
mod verify;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::finding::{Code, Finding, Result};
use crate::report;

/// 0 is yes and 1 is no. "Could not tell" is an error, which exits with 2.
type Exit = u8;

#[derive(Parser)]
#[command(name = "gantry", version, max_term_width = 100)]
#[command(about = "Hand work to coding agents, and prove that the change kept to its mission")]
#[command(
    after_help = "New here? Run `gantry demo`.\nExit codes: 0 passed, 1 a check failed, 2 could not judge."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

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
    /// Verify in git's hooks
    #[command(subcommand)]
    Hook(hook::Command),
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
    /// Walk through a mission in a throw-away repository
    Demo(demo::Args),
}

fn run(command: Command) -> Result<Exit> {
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
        Command::Demo(args) => demo::run(args),
        Command::Schema { format } => {
            output::json(&report::schema::of(format));
            Ok(0)
        }
    }
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let error = match Cli::try_parse() {
        Ok(cli) => match run(cli.command) {
            Ok(exit) => return exit.into(),
            Err(error) => {
                output::err(&report::text::finding(&error));
                *error
            }
        },
        Err(usage) => {
            let _ = usage.print();
            if !usage.use_stderr() {
                return ExitCode::SUCCESS;
            }
            let message = usage.to_string();
            let message = message.lines().next().unwrap_or_default().trim_start_matches("error: ");
            Finding::new(Code::InvalidArgument, message, "see `gantry --help`")
        }
    };
    output::error_as_json(&error);
    ExitCode::from(if error.code == Code::Interrupted { 130 } else { 2 })
}
