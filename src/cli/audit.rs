use super::context::{self, CaseArgs};
use super::verify::{GateArgs, StandingArgs};
use super::{Exit, audit_emergency, environment, output};
use crate::authority::{Request, WithoutLaw, audits};
use crate::background::DiffLength;
use crate::evidence::emergency_audit::Pending;
use crate::evidence::{audit, renewal};
use crate::finding::Result;
use crate::gate::Reuse;
use crate::git::Repo;
use crate::report::brief::{Audience, Brief};
use crate::report::text::{self as render, GREEN};
use crate::verify::occasion::fetch;
use crate::verify::{ChangeContext, Network, Options};
use crate::{ecosystem, git, run, text};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    case: CaseArgs,
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    standing: StandingArgs,
    /// Audit an emergency commit, which has a `Break-Glass:` trailer, instead of a mission [default: all that wait for an audit]
    #[arg(long, value_name = "REV", num_args = 0..=1, default_missing_value = "", conflicts_with = "mission")]
    break_glass: Option<String>,
    /// Use the network as `gantry verify --fetch` does, and so run the mission's held-out tests too
    #[arg(long, conflicts_with = "break_glass")]
    fetch: bool,
    /// Approve without being asked
    #[arg(long, short)]
    pub yes: bool,
}

enum Subject<'r> {
    Work(Box<ChangeContext<'r>>),
    /// `None` if none waits.
    Emergencies(Option<Pending<'r>>),
}

impl Args {
    fn request(&self, repo: &Repo) -> Result<Request> {
        Ok(Request { without_law: WithoutLaw::Judge, ..self.case.request(repo)? })
    }

    fn open<'r>(&self, repo: &'r Repo) -> Result<ChangeContext<'r>> {
        ChangeContext::open(repo, self.request(repo)?)
    }

    fn subject<'r>(&self, repo: &'r Repo) -> Result<Subject<'r>> {
        if let Some(revision) = &self.break_glass {
            return Ok(Subject::Emergencies(audit_emergency::pending(repo, revision)?));
        }
        let change = self.open(repo)?;
        let authority = &change.authority;
        if authority.is_governed
            && authority.request.mission.is_none()
            && !authority.has_open_mission()?
            && let Some(pending) = audit_emergency::pending(repo, "")?
        {
            return Ok(Subject::Emergencies(Some(pending)));
        }
        Ok(Subject::Work(Box::new(change)))
    }

    /// The question for a person whose agent wants to run the command.
    pub fn terms(&self) -> Result<String> {
        let repo = context::repo()?;
        Ok(match self.subject(&repo)? {
            Subject::Emergencies(pending) => {
                let all = pending.iter().flat_map(|pending| &pending.emergencies);
                format!(
                    "approve these break-glass commits? {}",
                    Vec::from_iter(all.map(ToString::to_string)).join("; ")
                )
            }
            Subject::Work(change) => {
                let missions = audit::missions_to_audit(&change)?;
                let titles = missions
                    .iter()
                    .map(|it| format!("\n  {} {}", it.id(), it.approved.intent().unwrap_or_default()));
                let work = change.work()?;
                audit::require_committed_work(&change.authority)?;
                let old_tests =
                    work.iter().filter(|it| it.old.is_some() && ecosystem::role(&it.path).is_some());
                let tests = match text::list(old_tests.map(|change| &change.path)) {
                    paths if paths.is_empty() => paths,
                    paths => format!(
                        "\n  That accepts its edits of tests and their settings, even those that weaken one: {paths}"
                    ),
                };
                format!(
                    "approve this work as it is now?{}\n  changes {} (version {}){tests}\nTo read it first, say no, and run `gantry \
                    audit` in your own terminal.",
                    titles.collect::<String>(),
                    if work.is_empty() {
                        "nothing".to_owned()
                    } else {
                        text::list(work.iter().map(|change| &change.path))
                    },
                    &audits::digest_of_change(work)[..12],
                )
            }
        })
    }
}

pub fn run(args: Args) -> Result<Exit> {
    environment::refuse_executor("audit a mission")?;
    let repo = context::repo()?;
    let confirm = |names: &str| Ok(args.yes || output::confirm(&format!("Approve {names} as shown?"))?);
    if args.fetch {
        fetch::everything(&repo, &args.request(&repo)?)?.iter().for_each(|failure| output::warn(failure));
    }
    let change = match args.subject(&repo)? {
        Subject::Work(change) => *change,
        Subject::Emergencies(Some(pending)) => return audit_emergency::run(&repo, &pending, confirm),
        Subject::Emergencies(None) => {
            say!("No break-glass commit waits for an audit.");
            return Ok(0);
        }
    };
    let options = |reuse| Options {
        gate: args.gate.settings(reuse),
        standing_gate: args.standing.gate(),
        reader: environment::reader(),
        network: if args.fetch { Network::Fetch } else { Network::Offline },
        ..Options::default()
    };
    let (change, mut report) = run::audit::while_gates_run(&repo, || {
        let report = audit::judge(&change, &options(Reuse::Comparisons))?;
        if !renewal::renew(&change, &report, &args.gate.settings(Reuse::All))? {
            return Ok((change, report));
        }
        let change = args.open(&repo)?;
        let report = audit::judge(&change, &options(Reuse::All))?;
        Ok((change, report))
    })?;
    let auditable = audit::auditable(&change, &report)?;
    let Some(auditable) = auditable else {
        output::out(&render::report(&report));
        say!("There is nothing to approve until there is work that passes every other check.");
        return Ok(1);
    };

    let background = run::brief::background(&change, &mut report, DiffLength::Whole);
    let page = Brief::of(&report, &background, Audience::Auditor).into_page(&background.agents);
    say!("{}", page.for_terminal());

    let name = auditable.name();
    if !confirm(&name)? {
        say!("Nothing was approved.");
        return Ok(1);
    }
    let commit = auditable.approve()?;
    run::audit::share_commits(&repo)?;
    say!("{GREEN}Audited{GREEN:#} {name} in {}. Any further change needs a new audit.", git::short(commit));
    Ok(0)
}
