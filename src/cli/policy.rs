use serde_json::json;

use super::{Exit, context, environment, output};
use crate::finding::Result;
use crate::law::policy::pull::{Pull, PullOptions, Pulled};
use crate::report::text::GREEN;
use crate::text::printable;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Fetch the version of the policy that this repository names, so that verify needs no network. If it names none yet, take the newest
    Pull(Args),
}

#[derive(clap::Args)]
pub struct Args {
    /// Move to the newest version of the policy; for a Planner
    #[arg(long)]
    update: bool,
    /// Point this repository at the policy in this git repository
    #[arg(long, value_name = "URL")]
    url: Option<String>,
    /// The branch or tag to follow there [default: its HEAD]
    #[arg(long = "ref", value_name = "REF")]
    revision: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Command::Pull(args): Command) -> Result<Exit> {
    let repo = context::repo()?;
    let pull =
        Pull::plan(&repo, PullOptions { update: args.update, url: args.url, revision: args.revision })?;
    if pull.moves_pin() {
        environment::refuse_executor("pin the org policy")?;
    }
    let Pulled { pointer, bundle, written } = pull.run()?;
    if args.json {
        output::json(
            &json!({"ok": true, "policy_id": bundle.policy_id, "version": bundle.version, "pinned_commit": pointer.pinned_commit, "bundle_sha256": pointer.bundle_sha256}),
        );
        return Ok(0);
    }
    say!(
        "{GREEN}Pulled{GREEN:#} {}",
        printable(&format!("{}/{} {}", bundle.org_id, bundle.policy_id, bundle.version))
    );
    if let Some(path) = written {
        say!("\nNext, a Planner commits {path}, in a commit that holds nothing else.");
    }
    Ok(0)
}
