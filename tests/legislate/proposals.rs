//! Contracts worked out from the repository, and the command lines of the specification.

use serde_json::json;

use crate::support::*;

fn shop() -> Project {
    let p = Project::ungoverned("");
    p.write("package.json", r#"{"scripts": {"test": "npm run unit", "unit": "sh src/ui/test.sh"}}"#);
    p.write("src/ui/test.sh", "echo tests passed\n");
    p.write(
        "src/ui/login/spinner.tsx",
        "import 'react/jsx-runtime'; import '@shop/icons/x'; import 'node:fs'; // import 'no'\n",
    );
    p.write("src/core/pool.ts", "import 'pg'; import 'react';\n");
    p.commit(PLANNER, "Add the shop");
    p
}

#[test]
fn a_proposal_gives_reasons_writes_nothing_and_can_be_sealed() {
    let p = shop().govern();
    p.append(MANIFEST, "path_risks: {infra/: Tier-3, src/: Tier-3}\n");
    p.write("TARGET_ARCHITECTURE.yaml", "layers: [{id: view, globs: [src/ui/**]}]\nrules: [{id: r, from_layer: view, forbid_specifier_substring: 'node:fs'}]\n");
    p.commit(PLANNER, "Describe the layers");
    let command = "gantry contract propose 'Fix login spinner' --gate-command 'npm test'";
    let proposal = p.run(&format!("{command} --json")).exits(0).json();
    let contract = json!({
        "tmvc_roots": ["src/ui/"],
        "forbidden_zones": ["infra/", "package.json", "src/core/", "src/ui/secret/", "src/ui/test.sh"],
        "allowed_imports": ["@shop/icons", "react"],
        "banned_imports": ["node:fs", "pg"],
    });
    assert_eq!((&proposal["skill_key"], &proposal["contract"]), (&"ui".into(), &contract));
    assert_eq!(proposal["rationale"].as_array().unwrap().len(), 12);
    assert_eq!(proposal["warnings"][0]["file"], "src/ui/login/spinner.tsx");
    assert_eq!(p.sh("git status --porcelain --ignored"), "");

    p.run(&format!("{command} > ~/contract.yaml")).exits(0).says("already breaks this contract");
    let p = p.start("--contract-file ~/contract.yaml");
    assert_eq!(p.run("gantry contract show --json").json()["contract_sha256"], proposal["contract_sha256"]);
    let narrow = p
        .run(
            "gantry contract propose 'Fix src/ui/login/, src/ui/new.ts, src/ui/nowhere and src/api/.' --skill-key ui --json",
        )
        .json();
    assert_eq!(narrow["contract"]["tmvc_roots"], json!(["src/ui/login/", "src/ui/new.ts"]));
}

#[test]
fn preflight_ranks_folders_and_says_how_sure_it_is() {
    let p = shop().govern();
    let guess = |intent: &str| {
        let guess = p.run(&format!("gantry contract preflight '{intent}' --json")).exits(0).json();
        json!([
            guess["skill_key"],
            guess["skill_confidence"],
            guess["escalate"],
            guess["tmvc_root_candidates"][0]["path"]
        ])
    };
    assert_eq!(guess("Fix login spinner"), json!(["ui", 0.3, true, "src/ui/login/"]));
    assert_eq!(guess("Restart the api server"), json!(["api", 1.0, false, "src/api/"]));
    assert_eq!(guess("Something else")[1], 0.1);
}

#[test]
fn a_proposal_is_approved_edited_or_dropped() {
    let p = shop().govern();
    let legislate = "gantry legislate --from-intent 'Fix login spinner' --out MSN-0001.work.yaml";
    p.run(legislate).exits(2).says("--yes");
    p.run(&format!("echo q | {legislate}")).exits(1);
    assert!(!p.exists(MISSION));
    p.script("../editor", "#!/bin/sh\nif test -e ~/once; then echo 'banned_imports: [ky]' > \"$1\"; else touch ~/once; echo '[' >> \"$1\"; fi\n");
    p.run(&format!("printf 'e\\na\\ne\\na\\n' | EDITOR=~/editor {legislate}"))
        .exits(0)
        .says("GXT_PARSE_ERROR");
    assert_eq!(github::yaml(&p.read(MISSION))["contract"], json!({"banned_imports": ["ky"]}));
}

#[test]
fn the_command_lines_of_the_specification_run_as_written_after_init() {
    let legislate = [
        r#"gantry legislate "Fix login spinner" --msn MSN-0001 --skill-key ui --gate-command "npm test""#,
        r#"echo a | gantry legislate --from-intent "Fix login spinner" --msn MSN-0001"#,
    ];
    for (line, p) in [(legislate[0], Project::ungoverned("")), (legislate[0], shop()), (legislate[1], shop())]
    {
        p.sh("gantry init && git add -A && git commit -qm Adopt && git switch -qc work");
        p.sh(p.sh(line).lines().last().unwrap());
        p.run(line).exits(2).says("GXT_MISSION_DUPLICATE");
        for line in [
            r#"gantry contract propose "Fix login spinner" --skill-key ui"#,
            r#"gantry contract preflight "Fix login spinner""#,
            r#"gantry interrogate "Fix login spinner" --skill-key ui"#,
            "gantry contract check",
            "gantry contract show",
            "gantry mission pin .gitagent/missions/MSN-0001.fix-login-spinner.yaml",
            "gantry runtime env | grep GANTRY_ALLOWED_IMPORTS",
            "gantry verify --pre-push",
            "gantry runtime exec -- true",
            "gantry mission unpin",
            "git log --grep='MSN-0001' | grep spinner",
        ] {
            p.sh(line);
        }
    }
}
