//! The usual gate, and what must be installed for it.

use std::path::Path;

use super::package_json;
use crate::ecosystem::description::{
    GateEnvironment, LacksSomething, Need, ProjectKind, Proposals, UsualGate,
};
use crate::finding::{Code, Result};
use crate::git::Snapshot;
use crate::law::document;
use crate::loan;
use crate::shell::SimpleCommand;

const IMAGE: &str = "node:22-bookworm";

const fn kind(markers: &'static str, gate: &'static str, ci_setup: &'static str) -> ProjectKind {
    ProjectKind { markers, gate, image: IMAGE, ci_setup }
}

const KINDS: &[ProjectKind] = &[
    kind("pnpm-lock.yaml", "pnpm test", "corepack enable && pnpm install --frozen-lockfile"),
    kind("yarn.lock", "yarn test", "corepack enable && yarn install --frozen-lockfile"),
    kind("package-lock.json", "npm test", "npm ci"),
    kind(package_json::NAME, "npm test", "npm install --no-package-lock"),
    ProjectKind { markers: "tsconfig.json", gate: "", image: "", ci_setup: "" },
];

pub const PROPOSALS: Proposals = Proposals { kinds: KINDS, adjust, install };

fn adjust(proposal: &mut UsualGate, files: &Snapshot) -> Result<()> {
    document::require_within_limit(files, package_json::NAME, Code::ParseError)?;
    let package = package_json::in_folder(files, "")?;
    if package["scripts"]["test"].as_str().is_none_or(|script| script.contains("no test specified")) {
        proposal.gate = files.entry("tsconfig.json")?.map(|_| "npx tsc --noEmit".to_owned());
        proposal.is_last_resort = true;
    }
    Ok(())
}

fn install(files: &Snapshot, _: &str, _: LacksSomething) -> Result<Option<String>> {
    let package = package_json::in_folder(files, "")?;
    let needs_packages =
        ["dependencies", "devDependencies", "workspaces"].iter().any(|key| !package[key].is_null())
            || files.entry("pnpm-workspace.yaml")?.is_some();
    if needs_packages && !files.repo.root()?.join("node_modules").exists() {
        for kind in KINDS {
            if files.entry(kind.markers)?.is_some() {
                // The user's machine has its package manager already.
                return Ok(Some(kind.ci_setup.trim_start_matches("corepack enable && ").to_owned()));
            }
        }
    }
    Ok(None)
}

pub fn needs(command: &SimpleCommand, around: &GateEnvironment) -> Need {
    let package = || package_json::on_disk(&around.root.join(package_json::NAME));
    let lacks_packages = || {
        !around.root.ancestors().any(|folder: &Path| folder.join("node_modules").is_dir())
            && loan::variable(around.shell, "NODE_PATH").is_none_or(|path| path.is_empty())
    };
    if command.wrappers == ["npx"] && lacks_packages() {
        let name = if command.program == "tsc" { "typescript" } else { &command.program };
        let package = package();
        if ["dependencies", "devDependencies"].iter().any(|key| package[key][name].is_string()) {
            return Need::Unmet(format!("package.json lists `{name}`, and there is no node_modules"));
        }
    }
    let script = command.operands().find(|word| !matches!(*word, "run" | "run-script")).unwrap_or_default();
    if !matches!(command.name(), "npm" | "pnpm" | "yarn") {
        return Need::NoneSeen;
    }
    let package = package();
    let Some(text) = package["scripts"][script].as_str() else { return Need::NoneSeen };
    let may_install = package["scripts"][format!("pre{script}")].is_string()
        || text.split_whitespace().any(|word| matches!(word, "install" | "ci"));
    let needs_packages = package["dependencies"].as_object().is_some_and(|all| !all.is_empty())
        || !package["workspaces"].is_null()
        || around.root.join("pnpm-workspace.yaml").exists();
    // Yarn's Plug'n'Play has no node_modules.
    if may_install || around.root.join(".pnp.cjs").exists() {
        Need::Unknown
    } else if needs_packages && lacks_packages() {
        Need::Unmet("the project has dependencies, and there is no node_modules".to_owned())
    } else {
        Need::NoneSeen
    }
}
