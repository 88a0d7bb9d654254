use serde_json::json;

use super::context::{self, QueryArgs};
use super::{Exit, output};
use crate::finding::Result;
use crate::report::text::{self as render, GREEN};
use crate::text::printable;
use crate::verify::dependency_problem;
use crate::verify::occasion::fetch;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Fetch the ledger, which lists the missions that have passed, from each repository in the mission's `depends_on`
    Fetch(QueryArgs),
    /// Check in the fetched ledgers that each mission which this one depends on has passed
    Check(QueryArgs),
}

pub fn run(command: Command) -> Result<Exit> {
    let (Command::Fetch(args) | Command::Check(args)) = &command;
    let repo = context::repo()?;
    let authority = args.case.open(&repo)?.authority;
    let mut rows = Vec::new();
    for mission in authority.chosen_missions()? {
        for dependency in &mission.approved.mission.depends_on {
            let (problem, word) = match command {
                Command::Fetch(_) => {
                    (fetch::dependency(&repo, dependency).err().map(|error| *error), "fetched")
                }
                Command::Check(_) => (dependency_problem(&authority, &mission, dependency)?, "verified"),
            };
            match &problem {
                _ if args.json => {}
                Some(problem) => output::out(&render::finding(problem)),
                None => {
                    say!("{GREEN}{word}{GREEN:#} {} in {}", dependency.msn_id, printable(&dependency.repo))
                }
            }
            rows.push(json!({
                "repo": dependency.repo,
                "msn_id": dependency.msn_id,
                "ok": problem.is_none(),
                "code": problem.as_ref().map(|problem| problem.code.name()),
                "message": problem.map(|problem| problem.message),
            }));
        }
    }
    let ok = rows.iter().all(|row| row["ok"] == true);
    if args.json {
        output::json(&json!({"ok": ok, "dependencies": rows}));
    } else if rows.is_empty() {
        say!("The mission depends on nothing.");
    }
    Ok(u8::from(!ok))
}
