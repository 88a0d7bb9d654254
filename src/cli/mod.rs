//! The command line: one file a command. Only this module prints, or reads settings from the
//! environment.

#[macro_use]
mod output;

mod approving;
mod audit;
mod audit_emergency;
mod context;
mod contract;
mod criteria;
mod debug_log;
mod demo;
mod deps;
mod doctor;
mod environment;
mod exit;
mod history;
mod hook;
mod init;
mod interrogate;
mod legislate;
mod mcp;
mod mission;
mod order;
mod pattern;
mod people;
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
use exit::{COULD_NOT_JUDGE, Exit, INTERRUPTED};

#[derive(Parser)]
#[command(name = "gantry", version, max_term_width = 100)]
#[command(about = "Hand work to coding agents, and prove that the change kept to its mission")]
#[command(after_help = INTRODUCTION)]
#[command(
    override_usage = "gantry <COMMAND>\n       gantry <PLAN> [OPTIONS]\n       gantry --pattern <NAME|FILE> [INPUT]... [OPTIONS]"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const INTRODUCTION: &str = "\
A mission is a file that says which paths a piece of work may change, and which command, called its gate, \
must pass. A Planner, who is a person, approves it with a commit, called its stamp. An agent then does the \
work. The usual order is:

  gantry init                                           once for each repository
  gantry legislate --from-intent \"<the work>\" --commit  a Planner writes and stamps a mission
  gantry audit                                          after the work, to check it, read it and approve it
  gantry verify                                         at any time, and in CI, to check the change

New here? Run `gantry demo`.
Exit codes: 0 passed, 1 a check failed, 2 could not judge.";

const LEGISLATE_EXAMPLES: &str = "\
--commit approves the mission, which only a person may do. In an agent's shell it works only if the agent's \
hook has just asked the person.

Examples:
  gantry legislate --from-intent \"Fix the total in cart.py\" --commit
  gantry legislate \"Add a dark theme\" --skill-key ui --gate-command \"npm test\" --commit
  gantry legislate --reseal MSN-0001 --allow conf/theme.ini --reason \"The colours are set there\" --commit
  gantry legislate --add-planner bob@example.com --commit";

const VERIFY_NOTES: &str = "\
Verify compares your files, committed or not, with the base, which is usually the default branch. It \
checks that a Planner approved the mission, that the changed paths and imports keep to it, that the evidence \
is up to date, and that the gate passes. If tests were changed, it also runs the base's tests on the new code.

Exit codes: 0 passed, 1 a check failed, 2 could not judge.";

const AUDIT_NOTES: &str = "\
The approval is a commit, and any later change to the work needs a new one. Evidence that is missing is \
recorded and committed first. Only a Planner runs this command. An agent must not approve its own work.";

const RUN_NOTES: &str = "\
A pattern is a TOML file that says in which order agents, gates and commands run. `gantry pattern list` \
shows the patterns and their inputs. Agents get a shell and are not asked before they use it, \
so they and the gates work in a sandbox that limits where they can write.

Examples:
  gantry plan.md
  gantry --pattern mission --mission MSN-0001
  gantry --pattern until \"npm run lint\" 5";

const RUN_EXITS: &str = "Exit codes: 0 complete, 1 stopped, 2 could not start, 130 paused or interrupted.";

#[derive(Subcommand)]
enum Command {
    /// Set Gantry up in this repository, with you as its first Planner
    Init(init::Args),
    /// Print the next question that `legislate` would ask about a mission; exits with 2 until all are answered
    Interrogate(interrogate::Args),
    /// Write a mission, or approve an edit to one
    #[command(after_help = LEGISLATE_EXAMPLES)]
    Legislate(Box<legislate::Args>),
    /// List, show and validate missions, or choose a default one
    #[command(subcommand)]
    Mission(mission::Command),
    /// Propose, show or check what a mission may edit and import
    #[command(subcommand)]
    Contract(contract::Command),
    /// Start an agent with its mission in the environment, and a git author of its own
    #[command(subcommand)]
    Runtime(runtime::Command),
    /// Run a mission's gate, and record the result as evidence
    #[command(subcommand)]
    Trace(trace::Command),
    /// Check that a change keeps to its mission
    #[command(after_help = VERIFY_NOTES)]
    Verify(verify::Args),
    /// Install the hooks by which git and coding agents call Gantry
    #[command(subcommand)]
    Hook(hook::Command),
    /// Have a coding agent carry out a plan or a mission; the word `run` may be left out
    #[command(after_help = format!("{RUN_NOTES}\n\n{RUN_EXITS}"))]
    Run(run::StartArgs),
    /// Go on with a run that was stopped, paused or killed
    #[command(after_help = RUN_EXITS)]
    Resume(run::ResumeArgs),
    /// Show how far each run has come
    Status(run::status::Args),
    /// Have a run pause once its step has ended
    Pause(run::status::Address),
    /// End a run for good; its work is kept
    Abort(run::status::Address),
    /// Check, list, copy and draw patterns, which are the programs that runs follow
    #[command(subcommand)]
    Pattern(pattern::Command),
    /// Review finished work and approve it, as a Planner
    #[command(after_help = AUDIT_NOTES)]
    Audit(audit::Args),
    /// Fetch the rules that your organisation sets for all of its repositories
    #[command(subcommand)]
    Policy(policy::Command),
    /// Fetch and check the missions of other repositories that this one depends on
    #[command(subcommand)]
    Deps(deps::Command),
    /// Offer Gantry's commands to an agent as MCP (Model Context Protocol) tools
    #[command(subcommand)]
    Mcp(mcp::Command),
    /// Check Gantry's settings, Planners, hooks and CI jobs, and say how to mend what is wrong
    Doctor(doctor::Args),
    /// Print the JSON Schema of a file format
    Schema {
        /// The kind of file
        format: report::schema::SchemaKind,
    },
    /// Print a shell's completion script
    Completions {
        /// The shell to write it for
        shell: clap_complete::Shell,
    },
    /// Write the man pages into a folder
    Man {
        /// Where to write them
        folder: PathBuf,
    },
    /// Watch Gantry catch a test cheat and a banned import, in a throw-away repository
    Demo(demo::Args),
}

fn dispatch(command: Command) -> Result<Exit> {
    match command {
        Command::Init(args) => init::run(args),
        Command::Legislate(args) => legislate::run(*args),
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
        crate::atomic::write(&folder.join(page.file_name()), &crate::files::read(&page.path())?)?;
    }
    Ok(())
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    // Only Gantry calls Gantry in this way, so help and completions do not know of it.
    if std::env::args_os().nth(1).is_some_and(|first| first == isolate::FLAG) {
        return isolate::serve(std::io::stdin(), std::io::stdout()).map_or(2, |()| 0).into();
    }
    environment::learn_secrets();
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
        Ok(mut cli) => approving::admit(&mut cli.command).and_then(|()| dispatch(cli.command)),
        Err(help) if !help.use_stderr() => {
            output::note_result(help.print());
            Ok(0)
        }
        Err(usage) => {
            let _ = usage.print();
            output::error_as_json(&usage_error(&usage));
            Ok(COULD_NOT_JUDGE)
        }
    }
}

fn usage_error(usage: &clap::Error) -> Finding {
    let message = usage.to_string();
    let message = crate::text::collapse_whitespace(message.split("\n\n").next().unwrap_or_default());
    let message = message.trim_start_matches("error: ");
    Finding::new(Code::InvalidArgument, message, "see `gantry --help`")
}
