use super::context::{self, CaseArgs};
use super::{Exit, output};
use crate::finding::{Code, Result, fail};
use crate::law::config::TimeLimit;
use crate::report;
use crate::verify::{self, Case, Options, gate};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    case: CaseArgs,
    /// Verify every open mission that the commits since the base name or touch, whatever is pinned
    #[arg(long, conflicts_with = "mission")]
    changed_missions: bool,
    /// Judge this commit instead of the work tree
    #[arg(long, value_name = "REV")]
    head: Option<String>,
    /// Let a stamped mission whose evidence is still to come pass as a hand-off
    #[arg(long)]
    pre_push: bool,
    /// Run only the static checks
    #[arg(long)]
    no_gate: bool,
    /// Refuse a row whose line number is wrong, even if its quote is easy to find
    #[arg(long)]
    strict_trace: bool,
    #[command(flatten)]
    gate: GateArgs,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args, Default)]
pub struct GateArgs {
    /// How long the gate may run, such as 90s or 1h [default: the config's gate_timeout, or 30m]
    #[arg(long, value_name = "TIME")]
    gate_timeout: Option<TimeLimit>,
}

impl GateArgs {
    pub fn options(&self) -> gate::Options {
        gate::Options { timeout: self.gate_timeout.map(|limit| limit.0), live: output::live() }
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let repo = context::repo()?;
    let mut request = args.case.request(&repo)?;
    if args.changed_missions {
        request.mission = None;
    }
    if let Some(revision) = &args.head {
        request.head = repo.resolve(revision)?;
        if request.head.is_none() {
            let message = format!("`{revision}` is not a commit in this repository");
            return fail(Code::InvalidArgument, message, "check the name that `--head` gives");
        }
    }
    let options = Options {
        no_gate: args.no_gate,
        work_in_progress: args.pre_push,
        strict_trace: args.strict_trace,
        advisory: context::is_executor(),
        gate: args.gate.options(),
    };
    let report = verify::verify(&Case::open(&repo, request)?, &options)?;
    if args.json {
        output::json(&report::json::Envelope::of(&report));
    } else {
        output::out(&report::text::report(&report));
    }
    Ok(u8::from(!report.passed()))
}
