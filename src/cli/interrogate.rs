use super::order::OrderArgs;
use super::{Exit, context, output};
use crate::finding::Result;
use crate::git::Snapshot;
use crate::law::Law;
use crate::legislate::answers::Answer;
use crate::legislate::interrogation::{Interrogation, Open};
use crate::legislate::order::Order;
use crate::report::text::{BOLD, DIM, GREEN};
use crate::text::{count, printable};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    order: OrderArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let repo = context::repo()?;
    let (files, _) = repo.work_tree()?;
    let order = args.order.order(&repo)?;
    let interrogation = Interrogation::of(&files, &Law::read(&files)?, &order)?;
    if args.json {
        let mut json = interrogation.to_json();
        order.id.inspect(|id| json["msn_id"] = id.to_string().into());
        output::json(&json);
    } else if let Some(next) = interrogation.open.first() {
        output::out(&question(next));
        say!(
            "\nhalt: {} open. Add the answer to the list that `--answers <file>` reads:\n  {}",
            count(interrogation.open.len(), "finding"),
            next.example()
        );
    } else {
        say!(
            "{GREEN}clear{GREEN:#}: {}, and nothing is open. Next: `gantry legislate`, with the same arguments",
            count(interrogation.rows.len(), "answer")
        );
    }
    Ok(if interrogation.open.is_empty() { 0 } else { 2 })
}

fn question(Open { gap, refusal, .. }: &Open) -> String {
    let refusal =
        refusal.as_ref().map(|(_, reason)| crate::report::text::warning(reason)).unwrap_or_default();
    let about = format!("{} {} ({})", gap.finding_id, gap.kind, gap.risk_tier);
    format!(
        "{refusal}{DIM}{about}{DIM:#}\n{BOLD}{}{BOLD:#}\n{DIM}Expected: {}{DIM:#}\n",
        printable(&gap.question),
        gap.hypothesis
    )
}

/// Asks the person at the terminal until nothing is open.
pub fn converse(files: &Snapshot, law: &Law, order: &mut Order) -> Result<()> {
    while let Some(next) = Interrogation::of(files, law, order)?.open.first() {
        output::err(&format!("\n{}", question(next)));
        let operator_answer = Some(output::ask(">")?);
        let cited = if next.needs_adr { output::ask("Which ADRs support that?")? } else { String::new() };
        let adr_refs = cited.split([' ', ',']).filter(|id| !id.is_empty()).map(str::to_owned).collect();
        order.answers.push(Answer {
            finding_id: next.gap.finding_id.clone(),
            kind: None,
            operator_answer,
            adr_refs,
        });
    }
    Ok(())
}
