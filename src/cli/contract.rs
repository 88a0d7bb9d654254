use serde_json::{Value, json};

use super::context::{self, QueryArgs};
use super::{Exit, environment, output, propose};
use crate::finding::{Code, Finding, Result};
use crate::git::Repo;
use crate::imports::Violation;
use crate::law::catalog::Catalog;
use crate::law::mission::Mission;
use crate::law::scope::Scope;
use crate::law::{document, sealed};
use crate::report::text::{self as render, BOLD, DIM, GREEN, RED};
use crate::text::{count, printable};
use crate::verify::import_scan::OldBans;
use crate::verify::{ChangeContext, Checks, import_scan};
use crate::worker;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Suggest which paths and imports a mission should be allowed, with a reason for each; writes nothing
    Propose(propose::Args),
    /// Guess from a description of the work which skill and folders it concerns; writes nothing
    Preflight(propose::Args),
    /// Print a mission's contract, which is the part of it that narrows its skill
    Show(QueryArgs),
    /// Show all the limits of a mission, and check the imports in the files that it may edit; changes nothing
    Check(QueryArgs),
}

pub fn run(command: Command) -> Result<Exit> {
    match command {
        Command::Propose(args) => propose::propose(&args),
        Command::Preflight(args) => propose::preflight(&args),
        Command::Show(args) => show(&context::repo()?, &args),
        Command::Check(args) => check(&context::repo()?, &args),
    }
}

fn show(repo: &Repo, args: &QueryArgs) -> Result<Exit> {
    let file = match args.case.choice(repo)? {
        Some(choice) => choice.load(&Catalog::default(), &repo.work_tree()?.0)?,
        None => args.case.open(repo)?.authority.sole_mission()?.actual,
    };
    if let Some(problem) = sealed::contract_digest_problem(&file) {
        return problem.stop();
    }
    let (contract, digest) = (&file.mission.contract, file.mission.contract_digest());
    if args.json {
        output::json(
            &json!({"ok": true, "mission": file.path, "msn_id": file.id(), "contract": contract, "contract_sha256": digest, "allow_paths": file.mission.allow_paths, "allow_imports": file.mission.allow_imports}),
        );
    } else if contract.is_some() {
        let block = document::to_yaml(&json!({"contract": contract, "contract_sha256": digest}));
        output::out(&format!("# {}\n{block}", file.id()));
    } else {
        say!(
            "# {} has no contract, so its skill's scope applies. `gantry contract check` shows it.",
            file.id()
        );
    }
    let allowed = [&file.mission.allow_paths[..], &file.mission.allow_imports].concat();
    if !args.json && !allowed.is_empty() {
        say!("# Besides that, a Planner has allowed: {}", printable(&allowed.join(", ")));
    }
    Ok(0)
}

/// The limits that a mission works under.
pub fn describe(mission: &Mission, scope: &Scope) {
    for (label, value) in limits(mission, scope) {
        say!("  {DIM}{label:10}{DIM:#}  {value}");
    }
}

/// Each line of [`describe`], with its label.
pub fn limits(mission: &Mission, scope: &Scope) -> Vec<(&'static str, String)> {
    let limits = &scope.limits;
    let tier = scope.tier.map(|tier| format!(" ({tier})")).unwrap_or_default();
    let rows = [
        ("skill", format!("{}{tier}", mission.skill_key)),
        (
            "may edit",
            if limits.tmvc_roots.is_empty() { "anywhere".to_owned() } else { limits.tmvc_roots.join(", ") },
        ),
        ("forbidden", limits.forbidden_zones.join(", ")),
        (
            "may import",
            if limits.allowed_imports.is_empty() && !mission.allow_imports.is_empty() {
                format!("any package, such as {}", mission.allow_imports.join(", "))
            } else {
                limits.allowed_imports.join(", ")
            },
        ),
        ("banned", limits.banned_imports.join(", ")),
        ("gate", mission.gate_command.clone()),
        ("must print", mission.gate_success_substring.clone().unwrap_or_default()),
        ("may change", mission.may_change_tests.join(", ")),
        (
            "prove",
            if mission.prove { "the tests must fail on the base's code".to_owned() } else { String::new() },
        ),
    ];
    let rows = rows.into_iter().filter(|(_, value)| !value.is_empty());
    let mut lines = Vec::from_iter(rows.map(|(label, value)| (label, printable(&value))));
    for (index, line) in worker::criteria(mission).lines().enumerate() {
        lines.push((if index == 0 { "done when" } else { "" }, line.to_owned()));
    }
    lines
}

fn check(repo: &Repo, args: &QueryArgs) -> Result<Exit> {
    let change =
        ChangeContext::open_for(Checks::Imports, repo, args.case.request(repo)?, environment::cache())?;
    change.authority.law.require_policy()?;
    let mission = change.authority.sole_mission()?;
    let scope = &mission.scope;
    let scan = import_scan::scan(&change, scope)?;
    let mut about_contract = mission.contract_problems();
    about_contract.extend(scope.problems.iter().cloned());
    let about_imports = scan.findings(scope, OldBans::Refuse);
    let all = || about_contract.iter().chain(&about_imports);
    let errors = all().filter(|finding| finding.is_error()).count();

    if args.json {
        let sites = scan.violations.iter().map(|(violation, _)| Some(violation));
        let paired =
            (about_contract.iter().map(|finding| (finding, None))).chain(about_imports.iter().zip(sites));
        let of_severity = |is_error: bool| -> Vec<Value> {
            (paired.clone().filter(|(finding, _)| finding.is_error() == is_error))
                .map(violation_json)
                .collect()
        };
        let limits = &scope.limits;
        output::json(&json!({
            "ok": errors == 0,
            "mission": mission.path(),
            "msn_id": mission.id(),
            "intent": mission.approved.whole_intent(),
            "criteria": mission.approved.mission.criteria(),
            "contract_sha256": mission.approved.mission.contract_digest(),
            "scope": {
                "tmvc_roots": limits.tmvc_roots,
                "forbidden_zones": limits.forbidden_zones,
                "allowed_imports": limits.allowed_imports,
                "banned_imports": limits.banned_imports,
                "allow_dynamic_specifiers": limits.allow_dynamic_specifiers,
                "strict_relative_imports": limits.strict_relative_imports,
                "has_contract": scope.has_contract,
            },
            "violations": of_severity(true),
            "warnings": of_severity(false),
            "files_scanned": scan.files,
            "unchecked": scan.unchecked,
        }));
    } else {
        output::out(&render::findings(all()));
        let intent = mission.approved.whole_intent().unwrap_or(mission.path());
        let lines = Vec::from_iter(intent.lines().map(printable));
        say!("{BOLD}{}{BOLD:#} {}", mission.id(), lines.join("\n  | "));
        describe(&mission.approved.mission, scope);
        for note in &scan.unchecked {
            say!("{DIM}unchecked: {}{DIM:#}", printable(note));
        }
        let files = count(scan.files, "file");
        match errors {
            0 if !scan.is_restricted => say!("{GREEN}OK{GREEN:#}: nothing limits this mission's imports"),
            0 => say!("{GREEN}OK{GREEN:#}: no violations in {files}"),
            _ => say!("{RED}FAILED{RED:#}: {} in {files}", count(errors, "violation")),
        }
    }
    Ok(u8::from(errors > 0))
}

fn violation_json((finding, site): (&Finding, Option<&Violation>)) -> Value {
    let at = finding.location.clone().unwrap_or_default();
    let kind = match finding.code {
        Code::ImportBanned => "banned",
        Code::ImportUnlisted => "unlisted",
        Code::ImportDynamic => "dynamic",
        Code::ContractTampered => "tampered",
        _ => "scope_escape",
    };
    json!({
        "kind": kind,
        "file": at.path,
        "line": at.line,
        "column": at.column,
        "specifier": site.map_or("", |site| &site.specifier),
        "detail": finding.message,
        "code": finding.code.name(),
    })
}
