//! What npm, pnpm, Yarn and Bun install, and where they keep it.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::{PACKAGES_FOLDER, injected, package_json};
use crate::ecosystem::description::{Installed, InstalledFolder, SharedCache};
use crate::ecosystem::installing;
use crate::files;
use crate::finding::Result;
use crate::git::Snapshot;
use crate::loan::Loan;
use crate::loan::copy::{CopyRules, names_in};
use crate::text::Words;

const CACHES: Words =
    "node_modules/.cache node_modules/.vite node_modules/.vite-temp node_modules/.vitest node_modules/.tmp";
const NOTES: Words =
    ".package-lock.json .modules.yaml lock.yaml .pnpm-workspace-state.json .pnpm-workspace-state-v1.json
    .package-map.json .yarn-integrity .yarn-state.yml install-state.gz .pnp.cjs";

pub const INSTALLED: Installed = Installed {
    folders: &[InstalledFolder {
        layout: CopyRules { caches: CACHES, with_paths: ".bin node_modules", ..CopyRules::PLAIN },
        records: ".package-lock.json .pnpm/lock.yaml .yarn-integrity .yarn-state.yml */package.json",
        ..InstalledFolder::new(PACKAGES_FOLDER, "../package.json")
    }],
    is_cache: |path| {
        CACHES.split_whitespace().chain([".pnpm-store", "_cacache"]).any(|cache| path.ends_with(cache))
    },
    notes: NOTES,
    reinstall,
    registry_settings: ".npmrc .yarnrc .yarnrc.yml bunfig.toml",
    registries: "registry.npmjs.org registry.npmjs.com registry.yarnpkg.com npm.jsr.io",
    shared_caches: &[
        SharedCache {
            programs: "npm npx",
            places: "$npm_config_cache/ $NPM_CONFIG_CACHE/ ~/.npm/ ${XDG_CACHE_HOME:-~/.cache}/node-gyp/",
        },
        SharedCache {
            programs: "corepack",
            places: "$COREPACK_HOME/ ${XDG_CACHE_HOME:-~/.cache}/node/corepack/",
        },
        SharedCache {
            programs: "pnpm",
            places: "$PNPM_HOME/.tools/ ${XDG_DATA_HOME:-~/.local/share}/pnpm/.tools/
                ${XDG_CACHE_HOME:-~/.cache}/pnpm/ ${XDG_STATE_HOME:-~/.local/state}/pnpm/",
        },
        SharedCache {
            programs: "yarn",
            places: "$YARN_CACHE_FOLDER/ /usr/local/share/.cache/yarn/ ${XDG_CACHE_HOME:-~/.cache}/yarn/
                $YARN_GLOBAL_FOLDER/ ~/.yarn/berry/ $XDG_DATA_HOME/yarn/berry/",
        },
        SharedCache { programs: "bun", places: "${BUN_INSTALL:-~/.bun}/install/cache/" },
        SharedCache { programs: "deno", places: "$DENO_DIR/ ${XDG_CACHE_HOME:-~/.cache}/deno/" },
        SharedCache {
            programs: "",
            places: "${XDG_CACHE_HOME:-~/.cache}/ms-playwright ${XDG_CACHE_HOME:-~/.cache}/Cypress
                ${XDG_CACHE_HOME:-~/.cache}/puppeteer ${XDG_CACHE_HOME:-~/.cache}/prisma
                ${XDG_CACHE_HOME:-~/.cache}/typescript",
        },
    ],
    sandbox_folders: pnpm_store,
    // Plug'n'Play finds each package by its way from the project, which is another from a checkout.
    in_place_of_a_loan: |root| root.join(".pnp.cjs").is_file().then_some("yarn install --immutable"),
    program_folders: "node_modules/.bin",
    path_variables: "NODE_PATH INIT_CWD",
    lend,
    refresh: injected::refresh,
    confine: |shell, _, _| _ = shell.env_remove("NODE_COMPILE_CACHE"),
    ..Installed::NONE
};

/// pnpm would link its store's files into the checkout, and an edit there would then change the user's packages too.
fn lend(loan: &mut Loan, files: &Snapshot, _: &Command, _: &Path) -> Result<()> {
    let mut prefixes = vec!["pnpm"];
    // Before version 11 it reads npm's variables. npm warns of those that it does not know.
    if files.entry("pnpm-lock.yaml")?.is_some() {
        prefixes.push("npm");
    }
    let variable =
        |prefix| (format!("{prefix}_config_package_import_method"), PathBuf::from("clone-or-copy"));
    loan.variables.extend(prefixes.into_iter().map(variable));
    Ok(())
}

/// pnpm tries whether it may write beside its store, where the user's programs lie, and takes another store if not.
/// So it is told which to use: the one that the project's packages came from.
fn pnpm_store(project: &Path) -> Vec<(&'static str, PathBuf)> {
    let mut folders = vec![project.to_owned()];
    folders.extend(names_in(project).iter().map(|name| project.join(name)));
    folders.retain(|folder| folder.join("pnpm-lock.yaml").is_file());
    let used = folders.iter().find_map(|folder| {
        let notes = files::read(&folder.join("node_modules/.modules.yaml")).ok()?;
        let versioned =
            PathBuf::from(serde_yaml::from_slice::<serde_yaml::Value>(&notes).ok()?["storeDir"].as_str()?);
        versioned.join("files").is_dir().then(|| versioned.parent().map(Path::to_owned))?
    });
    let usual = installing::folder("XDG_DATA_HOME", ".local/share").join("pnpm");
    let store =
        used.unwrap_or_else(|| installing::folder("PNPM_HOME", &usual.to_string_lossy()).join("store"));
    match (folders.is_empty(), which::which("pnpm")) {
        (true, Err(_)) => Vec::new(),
        (true, Ok(_)) => vec![("pnpm_config_store_dir", store)],
        (false, _) => vec![("pnpm_config_store_dir", store.clone()), ("npm_config_store_dir", store)],
    }
}

fn reinstall(files: &Snapshot, changed: &[&Path], must_repair: bool) -> Result<Vec<String>> {
    const INSTALLERS: [(&str, &str); 6] = [
        // Without a terminal, pnpm replaces what is there only in CI.
        ("pnpm-lock.yaml", "CI=true pnpm install --frozen-lockfile"),
        ("yarn.lock", "yarn install --frozen-lockfile"),
        ("bun.lock", "bun install --frozen-lockfile"),
        ("bun.lockb", "bun install --frozen-lockfile"),
        ("package-lock.json", "npm ci --no-audit --no-fund --prefer-offline"),
        (package_json::NAME, "npm install --no-package-lock --no-audit --no-fund"),
    ];
    let mut projects = installing::projects(changed, PACKAGES_FOLDER, NOTES, must_repair);
    // Bun keeps no note, so a package's own manifest counts too.
    projects.extend(installing::projects(changed, PACKAGES_FOLDER, package_json::NAME, false));
    projects.extend(installing::projects(changed, ".pnp.cjs", NOTES, false));
    installing::commands(files, projects, &INSTALLERS)
}
