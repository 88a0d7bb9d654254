//! What npm, pnpm, Yarn and Bun install, and where they keep it.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::{PACKAGES_FOLDER, injected, package_json};
use crate::ecosystem::description::{Installed, InstalledFolder, SharedCache};
use crate::ecosystem::installing;
use crate::finding::Result;
use crate::git::Snapshot;
use crate::loan::Loan;
use crate::loan::copy::CopyRules;
use crate::text::Words;

const CACHES: Words =
    "node_modules/.cache node_modules/.vite node_modules/.vite-temp node_modules/.vitest node_modules/.tmp";
const NOTES: Words =
    ".package-lock.json .modules.yaml lock.yaml .pnpm-workspace-state.json .pnpm-workspace-state-v1.json
    .package-map.json .yarn-integrity .yarn-state.yml install-state.gz .pnp.cjs";

pub const INSTALLED: Installed = Installed {
    folders: &[InstalledFolder {
        layout: CopyRules { caches: CACHES, with_paths: ".bin node_modules", ..CopyRules::PLAIN },
        ..InstalledFolder::new(PACKAGES_FOLDER, "../package.json")
    }],
    is_cache: |path| CACHES.split_whitespace().chain([".pnpm-store", "_cacache"]).any(|cache| path.ends_with(cache)),
    notes: NOTES,
    reinstall,
        shared_caches: &[
            SharedCache { programs: "npm npx", places: "$npm_config_cache/ $NPM_CONFIG_CACHE/ ~/.npm/ ${XDG_CACHE_HOME:-~/.cache}/node-gyp/" },
            SharedCache { programs: "corepack", places: "$COREPACK_HOME/ ${XDG_CACHE_HOME:-~/.cache}/node/corepack/" },
            SharedCache { programs: "pnpm", places: "$PNPM_HOME/store/ ${XDG_DATA_HOME:-~/.local/share}/pnpm/store/
                $PNPM_HOME/.tools/ ${XDG_DATA_HOME:-~/.local/share}/pnpm/.tools/
                ${XDG_CACHE_HOME:-~/.cache}/pnpm/ ${XDG_STATE_HOME:-~/.local/state}/pnpm/" },
            SharedCache { programs: "yarn", places: "$YARN_CACHE_FOLDER/ ${XDG_CACHE_HOME:-~/.cache}/yarn/
                $YARN_GLOBAL_FOLDER/ ~/.yarn/berry/ $XDG_DATA_HOME/yarn/berry/" },
            SharedCache { programs: "bun", places: "${BUN_INSTALL:-~/.bun}/install/cache/" },
            SharedCache { programs: "deno", places: "$DENO_DIR/ ${XDG_CACHE_HOME:-~/.cache}/deno/" },
            SharedCache { programs: "", places: "${XDG_CACHE_HOME:-~/.cache}/ms-playwright ${XDG_CACHE_HOME:-~/.cache}/Cypress ${XDG_CACHE_HOME:-~/.cache}/puppeteer ${XDG_CACHE_HOME:-~/.cache}/prisma
                ${XDG_CACHE_HOME:-~/.cache}/typescript" },
        ],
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
