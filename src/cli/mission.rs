use serde_json::json;

use super::{Exit, context, output, validate};
use crate::finding::{Context, Result};
use crate::git::Repo;
use crate::law::catalog::{self, Catalog};
use crate::law::mission::MissionFile;
use crate::law::{layout, pin};
use crate::text::{self, printable};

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
    match std::fs::remove_file(repo.root()?.join(layout::PIN)) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => say!("No mission was pinned."),
        result => result.trying_to("remove the pin").map(|()| say!("Unpinned."))?,
    }
    Ok(0)
}

fn handed_off(repo: &Repo, since: &str) -> Result<Exit> {
    let head = repo.head()?;
    // What came along with a merge of the default branch was handed off there.
    let current = repo.current_branch()?;
    let default = repo
        .default_branch()?
        .filter(|default| Some(&default.name) != current.as_ref())
        .map(|default| default.id);
    let earlier = repo.resolve(since)?.into_iter().chain(default).map(|commit| repo.snapshot(commit));
    let (files, earlier) = (repo.snapshot(head)?, earlier.collect::<Result<Vec<_>>>()?);
    for (path, id) in Catalog::default().list(&files)? {
        let versions = earlier.iter().map(|snapshot| snapshot.entry(&path)).collect::<Result<Vec<_>>>()?;
        if let Some(id) = id
            && !versions.contains(&files.entry(&path)?)
            && !catalog::is_complete(&files, &path)?
        {
            say!("{id}");
        }
    }
    Ok(0)
}

fn list(repo: &Repo, as_json: bool) -> Result<Exit> {
    let (files, head) = repo.work_tree()?;
    let committed = head.map_or(Ok(repo.empty_snapshot()), |head| repo.snapshot(head))?;
    let landed = match repo.default_branch()? {
        Some(default) if default.remote.is_some() || !default.is_checked_out => repo.snapshot(default.id)?,
        _ => repo.empty_snapshot(),
    };
    let pin = pin::read(repo);
    let mut rows = Vec::new();
    for (path, id) in Catalog::default().list(&files)? {
        let file = catalog::read_if_valid(&files, &path)?;
        let state = match &file {
            None => "invalid",
            Some(_) if committed.entry(&path)?.is_none() => "draft",
            Some(_) if !catalog::is_complete(&files, &path)? => "open",
            Some(_) if catalog::is_complete(&landed, &path)? => "closed",
            Some(_) => "recorded",
        };
        let skill = file.as_ref().map(|file| &*file.mission.skill_key);
        let intent = file.as_ref().and_then(MissionFile::intent);
        let pinned = pin.as_ref() == Some(&path);
        if as_json {
            rows.push(json!({"msn_id": id, "path": path, "state": state, "skill_key": skill, "intent": intent, "pinned": pinned}));
        } else {
            let id = id.map_or("?".to_owned(), |id| id.to_string());
            let about = text::shorten(intent.unwrap_or(&path), 80);
            let line = format!(
                "{} {id:8}  {state:8}  {:10}  {about}",
                if pinned { "*" } else { " " },
                skill.unwrap_or("-")
            );
            rows.push(printable(&line).into());
        }
    }
    match &rows[..] {
        _ if as_json => output::json(&json!({"missions": rows})),
        [] => say!("There are no missions. `gantry legislate \"<what the work is>\"` writes one."),
        lines => lines.iter().filter_map(|line| line.as_str()).for_each(|line| say!("{line}")),
    }
    Ok(0)
}
