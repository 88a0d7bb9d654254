use serde_json::json;

use super::{Exit, context, environment, output};
use crate::doctor::{self, Health, Line};
use crate::finding::Result;
use crate::report::text::{DIM, GREEN, RED, YELLOW};
use crate::text::printable;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let repo = context::repo()?;
    let lines = doctor::examine(&repo, environment::planner_emails().as_deref())?;
    let ok = lines.iter().all(|line| line.status != Health::Problem);
    if args.json {
        output::json(&json!({"ok": ok, "checks": lines}));
        return Ok(u8::from(!ok));
    }
    for Line { name, status, message, cure } in &lines {
        let (style, mark) = match status {
            Health::Ok => (GREEN, '✓'),
            Health::Warning => (YELLOW, '!'),
            Health::Problem => (RED, '✗'),
        };
        say!("{style}{mark}{style:#} {name:9} {}", printable(message));
        if !cure.is_empty() {
            say!("  {DIM}{:9} {}{DIM:#}", "", printable(cure));
        }
    }
    Ok(u8::from(!ok))
}
