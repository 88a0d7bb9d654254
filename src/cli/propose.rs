//! Proposing a contract, and having it approved.

use super::order::IntentArgs;
use super::{Exit, context, environment, output};
use crate::finding::{Code, Context, Result, fail};
use crate::git::Snapshot;
use crate::law::Law;
use crate::legislate::draft;
use crate::legislate::order::Order;
use crate::legislate::proposal::{self, Proposal};
use crate::legislate::routing;
use crate::report::text as render;
use crate::text::printable;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    intent: IntentArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn propose(args: &Args) -> Result<Exit> {
    let repo = context::repo()?;
    let (files, _) = repo.work_tree()?;
    let proposal = proposal::propose(&files, &Law::read(&files)?, &args.intent.order(&repo)?)?;
    if args.json {
        output::json(&proposal.to_json());
    } else {
        show(&proposal);
    }
    Ok(0)
}

/// Standard output is a contract file.
fn show(proposal: &Proposal) {
    output::err(&render::findings(&proposal.warnings));
    say!("# skill {}: {}", printable(&proposal.skill_key), printable(&proposal.skill_reason));
    say!("# gate: {}", printable(proposal.gate.as_deref().unwrap_or("none was found")));
    output::out(&proposal.block());
}

pub fn preflight(args: &Args) -> Result<Exit> {
    let repo = context::repo()?;
    let (files, _) = repo.work_tree()?;
    let order = args.intent.order(&repo)?;
    let guess = routing::preflight(&files, &Law::read(&files)?, &order.intent_line()?, &order.paths)?;
    if args.json {
        output::json(&guess);
        return Ok(0);
    }
    say!(
        "Skill {} (confidence {}): {}",
        printable(&guess.skill_key.unwrap_or_default()),
        guess.skill_confidence,
        printable(&guess.rationale.join("; "))
    );
    for candidate in &guess.tmvc_root_candidates {
        say!("  {:.2}  {}", candidate.score, printable(&candidate.path));
    }
    say!("This is only advice. Next: gantry contract propose, with `--skill-key` and `--path`");
    Ok(0)
}

/// Puts a proposal's skill, gate, contract and allowances into `order`. False if the Planner quits.
pub fn settle(files: &Snapshot, law: &Law, order: &mut Order, yes: bool) -> Result<bool> {
    let proposal = proposal::propose(files, law, order)?;
    show(&proposal);
    let mut block = proposal.block();
    let mut terms = Some(proposal.terms());
    let mut is_approved = yes;
    while !is_approved {
        let answer = output::ask("\n[a]pprove, [e]dit or [q]uit?").map_err(|mut error| {
            error.hint = match environment::agent_mark() {
                Some(_) => "add `--commit`, which asks the person".to_owned(),
                None => "pass `--yes` to approve the proposal without being asked".to_owned(),
            };
            error
        })?;
        match answer.to_lowercase().as_str() {
            "a" | "approve" | "y" | "yes" => is_approved = terms.is_some(),
            "q" | "quit" | "n" | "no" => return Ok(false),
            "e" | "edit" => {
                block = edit(&block)?;
                output::out(&block);
                terms = draft::parse_contract("the contract", &block)
                    .inspect_err(|error| output::err(&render::finding(error)))
                    .ok();
            }
            _ => {}
        }
    }
    if let Some(terms) = terms {
        proposal.give_to(order, terms);
    }
    Ok(true)
}

fn edit(text: &str) -> Result<String> {
    let file = tempfile::Builder::new().suffix(".yaml").tempfile().trying_to("make a temporary file")?;
    std::fs::write(file.path(), text).trying_to("write a temporary file")?;
    let editor = environment::variable("VISUAL")
        .or_else(|| environment::variable("EDITOR"))
        .unwrap_or("vi".to_owned());
    let mut command = crate::process::command(crate::os::SHELL, &context::current_dir()?);
    if !command
        .args(["-c", &format!("{editor} \"$0\"")])
        .arg(file.path())
        .status()
        .trying_to("start the editor")?
        .success()
    {
        return fail(
            Code::InvalidArgument,
            format!("the editor `{editor}` failed, so nothing was written"),
            "set EDITOR, then run the command again",
        );
    }
    context::read_file(file.path())
}
