use super::context::{self, CaseArgs};
use super::platform;
use super::reports::{ReportArgs, Reports};
use super::{Exit, environment, output};
use crate::authority::WithoutLaw;
use crate::background::Background;
use crate::finding::Result;
use crate::gate::Reuse;
use crate::git::Repo;
use crate::history;
use crate::imports::Cache;
use crate::law::config::TimeLimit;
use crate::report::text::DIM;
use crate::verify::{
    self, AnchorRule, CommittedSecrets, GateMode, Network, Occasion, Options, Purpose, Report, StandingGate,
};
use crate::{evidence, gate, run};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    case: CaseArgs,
    /// Verify every open mission that the branch's commits name or edit, even if another is pinned
    #[arg(long, conflicts_with = "mission")]
    changed_missions: bool,
    /// Ignore the pinned mission and $GANTRY_MISSION, as happens anyway on GitHub Actions and GitLab CI
    #[arg(long)]
    ci: bool,
    /// Judge this commit instead of the work tree
    #[arg(long, value_name = "REV")]
    head: Option<String>,
    /// Judge as for a push to a work branch: paths and imports must hold, but the gate may fail and the evidence may be missing or out of date
    #[arg(long)]
    pre_push: bool,
    /// Run neither the gate nor any other command, and only check the files and the history
    #[arg(long)]
    no_gate: bool,
    /// Fail, instead of warning, if a trace row gives the wrong line number for its quote from the log
    #[arg(long)]
    strict_trace: bool,
    /// After a pass, record it in .gitagent/runs/, and in the git ref refs/gxt/ledger for repositories that depend on this one
    #[arg(long, conflicts_with_all = ["no_gate", "pre_push", "head"])]
    record: bool,
    /// Use the network to fetch the organisation's policy, the ledgers of `depends_on` and any held-out tests; otherwise verify stays offline
    #[arg(long)]
    fetch: bool,
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    standing: StandingArgs,
    #[command(flatten)]
    reports: ReportArgs,
}

#[derive(clap::Args)]
pub struct StandingArgs {
    /// The gate of a change that has no mission, such as "npm test" [default: from the config or the manifest, else from the base's files]
    #[arg(long, value_name = "COMMAND", value_parser = parse_command, conflicts_with = "mission")]
    gate_command: Option<String>,
}

fn parse_command(text: &str) -> std::result::Result<String, &'static str> {
    if text.trim().is_empty() { Err("give the command that runs the tests") } else { Ok(text.to_owned()) }
}

impl StandingArgs {
    pub fn gate(&self) -> StandingGate {
        self.gate_command.clone().map_or(StandingGate::Found, StandingGate::Given)
    }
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
    /// `reuse` holds outside CI.
    pub fn settings(&self, reuse: Reuse) -> gate::GateSettings {
        gate::GateSettings {
            timeout: self.gate_timeout.map(|limit| limit.0),
            setup: self.setup.clone().filter(|setup| !setup.trim().is_empty()),
            live: output::live(),
            progress: Some(|about| output::err(&format!("{DIM}comparing tests: running {about}{DIM:#}\n"))),
            reuse: environment::reuse(reuse),
            ..gate::GateSettings::default()
        }
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let reports = args.reports.prepare()?;
    let (verdict, background) = match context::repo().and_then(|repo| judge(&repo, &args, &reports)) {
        Ok((report, background)) => (Ok(report), background),
        Err(error) => (Err(error), Background::default()),
    };
    reports.deliver(&verdict, &background)?;
    Ok(verdict?.exit_code())
}

fn judge(repo: &Repo, args: &Args, reports: &Reports) -> Result<(Report, Background)> {
    let mut request = args.case.request(repo)?;
    request.head = args.head.as_ref().map(|revision| context::commit(repo, revision)).transpose()?;
    // An Executor in a job is at work on something else than the event that started it.
    let job = if environment::is_executor() { None } else { platform::job(repo)? };
    if args.changed_missions || ((args.ci || job.is_some()) && args.case.mission.is_none()) {
        request.mission = None;
    }
    // The hooks and jobs that are installed for missions pass one of these.
    if !(args.ci || args.changed_missions || args.pre_push || args.record) {
        request.without_law = WithoutLaw::Judge;
    }
    let occasion = job.map_or(Occasion::Local, Occasion::Job);
    let mut verdict = verify::judge(repo, occasion, request, &args.options())?;
    history::explain_landed(&verdict.change.authority, &mut verdict.report)?;
    if args.record {
        evidence::run_record::record(&verdict.change.authority, &mut verdict.report)?;
    }
    let background = reports
        .length_of_diff()
        .map(|length| run::brief::background(&verdict.change, &mut verdict.report, length));
    Ok((verdict.report, background.unwrap_or_default()))
}

impl Args {
    fn options(&self) -> Options {
        Options {
            gates: if self.no_gate { GateMode::Skip } else { GateMode::Run },
            purpose: if self.record {
                Purpose::Record
            } else if self.pre_push {
                Purpose::HandOff
            } else {
                Purpose::Land
            },
            anchors: if self.strict_trace { AnchorRule::Refuse } else { AnchorRule::Warn },
            caller: environment::caller(),
            reader: environment::reader(),
            network: if self.fetch { Network::Fetch } else { Network::Offline },
            // A run record and a receipt are claims that others rely on.
            cache: if self.ci || self.record { Cache::Off } else { environment::cache() },
            gate: self.gate.settings(if self.ci || self.record { Reuse::Never } else { Reuse::Comparisons }),
            standing_gate: self.standing.gate(),
            committed_secrets: if self.ci { CommittedSecrets::Warn } else { CommittedSecrets::Refuse },
        }
    }
}
