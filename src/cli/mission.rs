use serde_json::json;

use super::{Exit, context, output, validate};
use crate::finding::{Context, Result};
use crate::git::Repo;
use crate::law::catalog::Catalog;
use crate::law::mission::MissionFile;
use crate::law::progress::{self, Listed};
use crate::law::{disk, layout, pin};
use crate::text::{self, printable};
use crate::verify::emergencies::{self, Emergency};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a mission the default of every command in this checkout
    Pin {
        #[arg(value_name = "FILE|MSN-ID")]
        mission: String,
    },
    /// Clear the pin
    Unpin,
    /// List the missions, and how far each has come
    List {
        /// Print only the ids of open missions that have changed since REV, a push's old tip; if there is no such commit, since the default branch
        #[arg(long, value_name = "REV", conflicts_with = "json")]
        handed_off: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Check missions against the schema, their digests and the manifest
    Validate {
        /// [default: all]
        #[arg(value_name = "FILE|MSN-ID")]
        missions: Vec<String>,
        /// The same, as a flag
        #[arg(long, alias = "file", value_name = "FILE|MSN-ID")]
        mission: Vec<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

pub fn run(command: Command) -> Result<Exit> {
    match command {
        Command::Pin { mission } => pin(&context::repo()?, &mission),
        Command::Unpin => unpin(&context::repo()?),
        Command::List { handed_off: Some(since), .. } => handed_off(&context::repo()?, &since),
        Command::List { json, .. } => list(&context::repo()?, json),
        Command::Validate { missions, mission, json } => validate::run(&[missions, mission].concat(), json),
    }
}

fn pin(repo: &Repo, name: &str) -> Result<Exit> {
    let file = Catalog::default().load(&repo.work_tree()?.0, &context::mission_name(repo, name)?)?;
    pin::write(repo, &file.path)?;
    say!("Pinned {}: {}", file.id(), printable(&file.path));
    Ok(0)
}

fn unpin(repo: &Repo) -> Result<Exit> {
    disk::refuse_links(repo.root()?, layout::MISSIONS)?;
    match std::fs::remove_file(repo.root()?.join(layout::PIN)) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => say!("No mission was pinned."),
        result => result.trying_to("remove the pin").map(|()| say!("Unpinned."))?,
    }
    Ok(0)
}

fn handed_off(repo: &Repo, since: &str) -> Result<Exit> {
    for id in progress::handed_off(repo, since)? {
        say!("{id}");
    }
    Ok(0)
}

fn list(repo: &Repo, as_json: bool) -> Result<Exit> {
    let missions = progress::list(repo)?;
    let mut rows = Vec::new();
    for Listed { path, id, file, state, is_pinned } in &missions {
        let skill = file.as_ref().map(|file| &*file.mission.skill_key);
        let intent = file.as_ref().and_then(MissionFile::intent);
        if as_json {
            rows.push(json!({"msn_id": id, "path": path, "state": state, "skill_key": skill, "intent": intent, "pinned": is_pinned}));
        } else {
            let mark = if *is_pinned { "*" } else { " " };
            let id = id.map_or("?".to_owned(), |id| id.to_string());
            let about = text::shorten(intent.unwrap_or(path), 80);
            say!("{}", printable(&format!("{mark} {id:8}  {state:8}  {:10}  {about}", skill.unwrap_or("-"))));
        }
    }
    let emergencies = emergencies::unaudited(repo, context::plain_request()?.planner_emails.as_deref())?;
    if as_json {
        let break_glass = Vec::from_iter(emergencies.iter().map(|Emergency { commit, reason, .. }| {
            json!({"commit": commit.id.to_string(), "author": commit.author_email, "subject": commit.subject, "reason": reason})
        }));
        output::json(&json!({"missions": rows, "break_glass": break_glass}));
        return Ok(0);
    }
    if missions.is_empty() {
        say!("There are no missions. `gantry legislate \"<what the work is>\"` writes one.");
    }
    if !emergencies.is_empty() {
        say!("\nThese break-glass commits wait for a Planner to run `gantry audit --break-glass`:");
    }
    for emergency in &emergencies {
        say!("! {}", printable(&emergency.to_string()));
    }
    Ok(0)
}
