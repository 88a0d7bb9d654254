use super::context::{self, CaseArgs};
use super::platform::Job;
use super::reports::ReportArgs;
use super::{Exit, output};
use crate::finding::Result;
use crate::git::{self, Repo};
use crate::law::config::TimeLimit;
use crate::verify::{self, Base, ChangeContext, Options, Plan, Report, gate};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    case: CaseArgs,
    /// Verify every open mission that the commits since the base name or touch, whatever is pinned
    #[arg(long, conflicts_with = "mission")]
    changed_missions: bool,
    /// Ignore the pin and $GANTRY_MISSION, as happens anyway on GitHub Actions and GitLab CI
    #[arg(long)]
    ci: bool,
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
    /// After a pass, write each mission's run record, and add a receipt to the ledger
    #[arg(long, conflicts_with_all = ["no_gate", "pre_push", "head"])]
    record: bool,
    /// First fetch the org policy and the dependencies' ledgers; otherwise verify stays offline
    #[arg(long)]
    fetch: bool,
    #[command(flatten)]
    _peer: PeerArgs,
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    reports: ReportArgs,
}

/// OpenGantry's flags that change nothing here, so that its scripts keep running.
#[derive(clap::Args)]
struct PeerArgs {
    #[arg(long, hide = true)]
    fuzzy_trace: bool,
    #[arg(long, hide = true)]
    require_interrogation: bool,
    #[arg(long, hide = true)]
    skip_stale_evidence: bool,
    #[arg(long, hide = true)]
    non_interactive: bool,
    #[arg(long, hide = true)]
    audience: Option<String>,
}

#[derive(clap::Args, Default)]
pub struct GateArgs {
    /// How long the gate may run, such as 90s or 1h [default: the config's gate_timeout, or 30m]
    #[arg(long, value_name = "TIME")]
    gate_timeout: Option<TimeLimit>,
    /// A command to run just before the gate, such as "npm ci"
    #[arg(long, value_name = "COMMAND")]
    setup: Option<String>,
}

impl GateArgs {
    pub fn options(&self) -> gate::Options {
        gate::Options {
            timeout: self.gate_timeout.map(|limit| limit.0),
            setup: self.setup.clone().filter(|setup| !setup.trim().is_empty()),
            mark: None,
            live: output::live(),
        }
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let reports = args.reports.prepare()?;
    let verdict = context::repo().and_then(|repo| judge(&repo, &args));
    reports.deliver(&verdict)?;
    Ok(u8::from(!verdict?.passed()))
}

fn judge(repo: &Repo, args: &Args) -> Result<Report> {
    let mut request = args.case.request(repo)?;
    request.head = args.head.as_ref().map(|revision| context::commit(repo, revision)).transpose()?;
    // An Executor in a job is at work on something else than the event that started it.
    let job = if context::is_executor() { None } else { Job::of(repo)? };
    if args.changed_missions || ((args.ci || job.is_some()) && args.case.mission.is_none()) {
        request.mission = None;
    }
    let mut options = Options {
        no_gate: args.no_gate,
        work_in_progress: args.pre_push,
        strict_trace: args.strict_trace,
        advisory: context::is_executor(),
        is_server: false,
        record: args.record,
        gate: args.gate.options(),
    };
    let mut note = None;
    if let Some(job) = job.filter(|_| request.base.is_none()) {
        let (plan, is_trusted) = job.plan(repo, request.clone())?;
        options.work_in_progress &= !is_trusted;
        match plan {
            Plan::Judge(planned) => request = planned,
            Plan::Pass(reason) => {
                let id = request.head.map_or_else(|| repo.head(), Ok)?;
                request.base = Some(Base { id, label: git::short(id) });
                note = Some(format!("{} is not judged: {reason}", git::short(id)));
            }
        }
    }
    let case =
        if args.fetch { verify::open_fetched(repo, request) } else { ChangeContext::open(repo, request) };
    let mut report = verify::verify(&case?, &options)?;
    report.warnings.extend(note);
    Ok(report)
}
