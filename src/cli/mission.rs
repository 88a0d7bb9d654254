use super::history::{self, FilterArgs};
use super::{Exit, context, validate};
use crate::finding::{Context, Result};
use crate::git::Repo;
use crate::law::catalog::Catalog;
use crate::law::mission::MissionId;
use crate::law::{disk, layout, pin, progress};
use crate::text::printable;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a mission the default of every command in this checkout
    Pin {
        /// The mission's file or id
        #[arg(value_name = "FILE|MSN-ID")]
        mission: String,
    },
    /// Stop using the pinned mission as the default
    Unpin,
    /// List the missions of all branches: how far each has come, who approved it, and where it landed
    List {
        /// For a CI job that starts agents: print only the ids of the open missions that were added or changed since REV, or since the default branch if there is no such commit
        #[arg(long, value_name = "REV", conflicts_with_all = ["json", "FilterArgs"])]
        handed_off: Option<String>,
        #[command(flatten)]
        filter: FilterArgs,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show what a mission is for, who approved and audited it, and what was merged
    Show {
        /// The mission's file or id
        #[arg(value_name = "FILE|MSN-ID")]
        mission: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Give a mission a new id when two have the same one, and keep its approval and evidence; for a Planner
    Renumber {
        /// The mission's file or id. If several have that id, the one that is new on this branch
        #[arg(value_name = "FILE|MSN-ID")]
        mission: String,
        /// The new id [default: the next free one]
        #[arg(long, value_name = "MSN-ID")]
        to: Option<MissionId>,
        /// The branch that this one will be merged into [default: the default branch, or the nearest of the config's trusted_branches]
        #[arg(long, value_name = "REV")]
        base: Option<String>,
    },
    /// Check that mission files are well formed, match their own hashes, and keep within their skills
    Validate {
        /// The missions' files or ids [default: all]
        #[arg(value_name = "FILE|MSN-ID")]
        missions: Vec<String>,
        /// Another way to name a mission; repeat for more
        #[arg(long, value_name = "FILE|MSN-ID")]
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
        Command::List { filter, json, .. } => history::list(&context::repo()?, filter, json),
        Command::Show { mission, json } => history::show(&context::repo()?, &mission, json),
        Command::Renumber { mission, to, base } => history::renumber(&context::repo()?, &mission, to, base),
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
