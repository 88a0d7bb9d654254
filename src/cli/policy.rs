use serde_json::json;

use super::{Exit, context, output};
use crate::finding::{Code, Result, fail};
use crate::law::policy::Pointer;
use crate::report::text::GREEN;
use crate::text::printable;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Fetch the pinned org policy, so that verify can stay offline; pin it if it is not pinned yet
    Pull(Args),
}

#[derive(clap::Args)]
pub struct Args {
    /// Move the pin to what the source has now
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
    let trusted = repo.default_branch()?.map(|branch| repo.snapshot(branch.id)).transpose()?;
    let files = match (repo.root(), &trusted) {
        (Err(_), Some(trusted)) => trusted.clone(),
        _ => repo.work_tree()?.0,
    };
    // Verify goes by the base's pin, which this branch may not have seen yet.
    let on_base =
        trusted.and_then(|files| Pointer::read(&files).ok()?).filter(|pointer| pointer.pinned().is_some());
    let own = Pointer::read(&files)?;
    if own.is_none() && on_base.is_none() && args.url.is_none() {
        return fail(
            Code::InvalidArgument,
            "this repository points at no org policy",
            "a Planner runs `gantry policy pull --url <git URL>`",
        );
    }
    let mut pointer = own.or(on_base.clone()).unwrap_or_default();
    let pins = args.update || args.url.is_some() || args.revision.is_some() || pointer.pinned().is_none();
    if pins {
        context::refuse_executor("pin the org policy")?;
        pointer.pinned_commit = None;
        pointer.source.url = args.url.or(pointer.source.url);
        pointer.source.revision = args.revision.or(pointer.source.revision);
    }
    let bundle = pointer.pull(&repo)?;
    // A bare repository only fills its cache, for a pin that is about to be pushed.
    let written = (pins && repo.root().is_ok()).then(|| pointer.write(&files)).transpose()?;
    if let Some(mut other) = on_base.filter(|other| !pins && other.load(&repo).is_err()) {
        other.pull(&repo)?;
    }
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
    written.inspect(|path| say!("\nNext, a Planner commits {path}, in a commit that holds nothing but law."));
    Ok(0)
}
