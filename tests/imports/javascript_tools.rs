//! The real tools lead where the tests in `javascript_names` say that they do.

use super::javascript_names::{COMPILER_FILES, COMPILER_NAMES, NODE_FILES, NODE_NAMES, project};
use super::rules::assert_refuses;

#[test]
#[ignore = "needs tsc"]
fn the_compiler_resolves_into_the_zone() {
    let p = project(COMPILER_FILES, "{}");
    p.needs("tsc");
    for name in COMPILER_NAMES {
        p.write("src/ui/probe.ts", &format!("import {{ db }} from '{name}';"));
        p.run("tsc -p config/app.json --noLib --listFilesOnly").says("src/core/db.ts");
    }
}

#[test]
#[ignore = "needs node"]
fn node_loads_from_the_zone() {
    let p = project(NODE_FILES, "{}");
    p.needs("node");
    p.write("src/core/x.js", "console.log('in the zone')");
    for name in NODE_NAMES {
        p.write("src/ui/probe.cjs", &format!("import('{name}').catch(() => require('{name}'));"));
        p.run("node src/ui/probe.cjs").exits(0).says("in the zone");
    }
}

#[test]
#[ignore = "needs node and pnpm"]
fn pnpm_links_aliases_into_the_zone() {
    let ui = r#"{"dependencies": {"plain": "../core", "near": "workspace:../core", "named": "workspace:@app/core@*"}}"#;
    let files = [
        (".gitignore", "node_modules\npnpm-lock.yaml\n"),
        ("package.json", "{}"),
        ("pnpm-workspace.yaml", "packages: [src/*]\n"),
        ("src/ui/package.json", ui),
        ("src/core/package.json", r#"{"name": "@app/core", "version": "1.0.0"}"#),
        ("src/core/index.js", "console.log('in the zone')"),
    ];
    let p = project(&files, "{}");
    p.needs("pnpm");
    p.sh("pnpm install --offline");
    let names = ["plain", "near", "named"];
    for name in names {
        p.run(&format!("cd src/ui && node -e 'require(\"{name}\")'")).exits(0).says("in the zone");
    }
    assert_refuses(&p, "scope_escape", &names, &[]);
}
