//! Where a command runs, and whether it is green. Verify, `trace record` and runs all use [`run`].

pub mod adapter;
mod checkout;
mod copy;
mod dependencies;
mod held_out;
mod hidden;
mod injected;
mod lease;
mod lines;
mod loan;
mod moves;
mod needs;
mod output;
mod passes;
mod python;
mod reach;
pub mod results;
mod row;
mod runner;
mod scripts;

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

pub use checkout::Checkout;
pub use dependencies::is_replaceable;
pub use held_out::{HeldOutRun, run_held_out};
pub use hidden::hidden_among;
pub use lease::clear_abandoned;
pub use output::GateRun;
pub use passes::{Reuse, fingerprint};
pub use python::active_environment;
pub use row::RowGate;
pub use runner::{Runner, Settings};
pub use scripts::scripts_of;

use crate::finding::{Code, Context, Result, fail};
use crate::law::mission::{Adapter, Mission};
use crate::process::{self, Log, Role};
use output::GateOutput;
use results::Names;

#[derive(Debug, Clone, PartialEq)]
pub struct Gate {
    /// Names the log file.
    pub name: String,
    pub command: String,
    pub success_substring: String,
    pub adapter: Adapter,
    pub env: Vec<(&'static str, String)>,
    pub names: Names,
}

impl Gate {
    pub fn of(mission: &Mission) -> Self {
        Self {
            success_substring: mission.gate_success_substring.clone().unwrap_or_default(),
            adapter: mission.gate_adapter,
            ..Self::plain(&mission.msn_id.to_string(), &mission.gate_command)
        }
    }

    /// A command that need only exit with 0.
    pub fn plain(name: &str, command: &str) -> Self {
        Self {
            name: name.to_owned(),
            command: command.to_owned(),
            success_substring: String::new(),
            adapter: Adapter::Generic,
            env: Vec::new(),
            names: Names::AsPrinted,
        }
    }

    /// The same gate, with the tests that pass named in its [`GateRun::tests`] too.
    pub fn naming_all_tests(self) -> Self {
        Self { names: Names::All, ..self }
    }

    /// Whether the two differ in nothing but their names.
    pub fn asks_the_same_as(&self, other: &Gate) -> bool {
        let name = other.name.clone();
        Gate { name, ..self.clone() } == *other
    }
}

/// How long any gate may run: what the caller was told, else the config's `gate_timeout`, else 30 minutes.
pub fn time_limit(given: Option<Duration>, configured: Option<Duration>) -> Duration {
    given.or(configured).unwrap_or(Duration::from_mins(30))
}

fn interrupted<T>(message: String) -> Result<T> {
    fail(Code::Interrupted, message, "run the command again")
}

/// What differs between the callers of [`run`].
pub struct Execution<'a> {
    /// Whatever is there is replaced.
    pub log_file: PathBuf,
    /// What messages call that file.
    pub log_name: String,
    pub time_limit: Duration,
    pub role: Role,
    /// Adds the caller's own variables.
    pub prepare: &'a dyn Fn(&mut Command),
    /// Gets the output as it comes.
    pub watch: &'a mut dyn FnMut(&[u8]),
}

/// Runs a gate at the top of a checkout. The caller decides what an interruption means.
pub fn run(gate: &Gate, checkout: &Checkout, execution: Execution) -> Result<GateRun> {
    let mut shell = process::shell(&lines::stopping_at_first_failure(&gate.command)?, checkout.directory());
    // Python holds back what it prints to a pipe, so a pytest that is ended early would leave no trace.
    shell.env("PYTHONUNBUFFERED", "1");
    (execution.prepare)(&mut shell);
    shell.envs(gate.env.clone());
    checkout.make_ready_for(&gate.command, &mut shell)?;

    let _preloaded_script = match gate.names {
        Names::All => Some(results::ask_for_names(&mut shell)?),
        Names::AsPrinted => None,
    };

    let mut output = GateOutput::new(gate, checkout)?;
    // A rename neither follows a link that the branch has planted, nor minds a gate that runs beside this one.
    let new_file = execution.log_file.with_extension(format!("{:08x}", fastrand::u32(..)));
    let mut log = Log::new(new_file.clone());
    // A gate that prints nothing still gets a log, since its findings point there.
    log.push(b"");
    std::fs::rename(new_file, &execution.log_file).trying_to(format_args!("write {}", execution.log_name))?;
    tracing::debug!(gate = gate.name, directory = %checkout.directory().display(), "running a gate");
    let ending = process::supervise(shell, execution.role, Some(execution.time_limit), |stream, chunk| {
        output.push(stream, chunk);
        log.push(chunk);
        (execution.watch)(chunk);
    });
    let ending = ending.trying_to("run the gate")?;
    log.finish().trying_to(format_args!("write {}", execution.log_name))?;
    output.finish(ending, execution.log_name, checkout)
}
