use serde_json::json;

use super::context::{self, CaseArgs};
use super::verify::GateArgs;
use super::{Exit, output};
use crate::evidence::recording;
use crate::finding::Result;
use crate::gate::Reuse;
use crate::report::json::FindingJson;
use crate::report::text::{self as render, BOLD, GREEN, RED};
use crate::text::{self, printable};
use crate::verify::Approved;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the gate, add its output to the evidence log, and quote that in the mission's `trace_rows`. Run it again after any further edit
    Record(Args),
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    case: CaseArgs,
    /// Fill in only the row with this `dod_id` (definition of done), adding it if need be; repeat for more [default: all rows]
    #[arg(long, value_name = "ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    dod: Vec<String>,
    #[command(flatten)]
    gate: GateArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Command::Record(args): Command) -> Result<Exit> {
    let repo = context::repo()?;
    let change = args.case.open(&repo)?;
    let missions = recording::missions_to_record(&change.authority)?;
    let mut approved = Vec::new();
    let mut findings = Vec::new();
    for mission in &missions {
        match Approved::check(&change, mission)? {
            Ok(mission) => approved.push(mission),
            Err(mut objections) => {
                objections.retain(|objection| !findings.contains(objection));
                findings.extend(objections);
            }
        }
    }

    let mut lines = Vec::new();
    let mut entries = Vec::new();
    if findings.is_empty() {
        for approved in &approved {
            let recorded =
                recording::record(&change.authority, approved, &args.dod, &args.gate.settings(Reuse::All))?;
            let (id, entry, passed) =
                (approved.mission().id(), recorded.entry.as_str(), recorded.run.passed());
            let (style, word) = if passed { (GREEN, "passed") } else { (RED, "failed") };
            let seconds = recorded.run.duration.as_secs_f64();
            let rows = match &recorded.rows[..] {
                [] => String::new(),
                rows => format!(", for row {}", printable(&text::list(rows))),
            };
            lines.push(format!(
                "{id}: the gate {style}{word}{style:#} in {seconds:.1}s; recorded as {entry} in {}{rows}",
                recorded.log.path()
            ));
            entries.push(json!({"msn_id": id, "anchor": entry, "passed": passed, "dod_ids": recorded.rows}));
            for row in &recorded.criteria {
                let (style, word) = if row.passed { (GREEN, "passed") } else { (RED, "failed") };
                let (name, entry) = (printable(&row.dod_id), row.entry.as_str());
                lines.push(format!(
                    "{id}: the command of row {name} {style}{word}{style:#}; recorded as {entry}"
                ));
                entries.push(
                    json!({"msn_id": id, "anchor": entry, "passed": row.passed, "dod_ids": [row.dod_id]}),
                );
            }
            findings.extend(recorded.findings());
        }
    } else {
        lines.push(format!(
            "{RED}Nothing was run or recorded{RED:#}: Gantry runs a gate only as a Planner approved it."
        ));
    }

    let ok = findings.is_empty();
    if args.json {
        let findings: Vec<_> = findings.iter().map(|finding| FindingJson::new(finding, "trace")).collect();
        output::json(&json!({"ok": ok, "recorded": entries, "findings": findings}));
    } else {
        output::out(&render::findings(&findings));
        lines.iter().for_each(|line| say!("{line}"));
        if ok {
            let id = missions[0].id();
            say!(
                "\nNext: commit the work, the log and the mission with the trailer \"Mission: {id}\", and run {BOLD}gantry verify{BOLD:#}"
            );
        }
    }
    Ok(u8::from(!ok))
}
