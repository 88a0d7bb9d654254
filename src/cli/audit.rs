use super::context::{self, CaseArgs};
use super::verify::GateArgs;
use super::{Exit, output};
use crate::finding::{Code, Result, fail};
use crate::git;
use crate::report::text::{self as render, BOLD, GREEN};
use crate::text::{self, printable};
use crate::verify::{self, Options, audit};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    case: CaseArgs,
    #[command(flatten)]
    gate: GateArgs,
    /// Approve without being asked
    #[arg(long, short)]
    yes: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    context::refuse_executor("audit a mission")?;
    let repo = context::repo()?;
    let case = args.case.open(&repo)?;
    let (name, email) = repo.author()?.unwrap_or_default();
    if !case.planners.lists(&name, &email) {
        return fail(
            Code::InvalidArgument,
            format!("only a Planner audits, and <{email}> is not one"),
            "ask a Planner",
        );
    }
    case.require_committed("audited")?;
    let mut mandates = case.chosen_mandates()?;
    let report = verify::verify(&case, &Options { gate: args.gate.options(), ..Options::default() })?;
    mandates.retain(|mandate| {
        report.missions.iter().any(|mission| mission.id == mandate.id() && mission.gate.is_some())
    });
    if !report.lacks_at_most_an_audit() || mandates.is_empty() {
        output::out(&render::report(&report));
        say!("There is nothing to approve until there is work that passes every other check.");
        return Ok(1);
    }

    let section = |title: &str, lines: &mut dyn Iterator<Item = &str>| {
        say!("{BOLD}{title}{BOLD:#}");
        output::out(&lines.map(|line| printable(line) + "\n").chain(["\n".to_owned()]).collect::<String>());
    };
    section(
        &format!("The change since {}", report.base.label),
        &mut text::decode(&repo.patch(case.merge_base, case.head)?).lines(),
    );
    section("The evidence", &mut audit::new_evidence(&case, &case.at_merge_base)?.iter().map(String::as_str));
    for run in report.missions.iter().filter_map(|mission| mission.gate.as_ref()) {
        section(
            &format!("The gate's output, just now ({})", run.log_path),
            &mut run.excerpt.iter().map(String::as_str),
        );
    }
    let outcomes = report.outcomes(&report.missions);
    output::out(&render::findings(
        outcomes.iter().flat_map(|outcome| &outcome.findings).filter(|finding| !finding.is_error()),
    ));

    let ids = text::list(mandates.iter().map(|mandate| mandate.id().to_string()));
    if !args.yes
        && !["y", "yes"].contains(&&*output::ask(&format!("Approve {ids} as shown? [y/N]"))?.to_lowercase())
    {
        say!("Nothing was approved.");
        return Ok(1);
    }
    say!(
        "{GREEN}Audited{GREEN:#} {ids} in {}. Any further change needs a new audit.",
        git::short(audit::approve(&case, &mandates)?)
    );
    Ok(0)
}
