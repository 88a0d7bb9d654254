use crate::support::*;

#[test]
fn init_proposes_from_the_layout_and_never_overwrites() {
    let p = Project::ungoverned("");
    p.write("package.json", r#"{"scripts": {"test": "node --test"}}"#);
    p.write("tests/a.test.ts", "");
    p.write(".gitattributes", "*.png binary");
    p.write(LOG, "mine\n");
    p.run("gantry init").exits(0).says("Skill ui may edit src/ui/, tests/").says("The gate is npm test");
    assert_eq!(p.read(LOG), "mine\n");
    assert!(p.read(ALLOWLIST).contains("planner@example.com"));
    assert_eq!(
        p.sh("git check-attr merge -- EXECUTOR_LOG.md a.png"),
        "EXECUTOR_LOG.md: merge: union\na.png: merge: unset"
    );
    p.commit(PLANNER, "Adopt");
    p.run("gantry init --yes --skill other=docs").exits(0).says("change nothing");
    assert_eq!(p.sh("git status --porcelain"), "");
}

#[test]
fn init_says_what_it_lacks() {
    let p = Project::ungoverned("");
    p.run("gantry init --skill ui").exits(2).says("ui=src/ui");
    p.at("..").run("gantry init").exits(2).says("git init");
    p.run("rm ~/.gitconfig && gantry init").exits(2).says("user.email");
    assert!(!p.exists(".gitagent"));
}

#[test]
fn init_names_the_lines_that_keep_git_from_ignoring_its_files() {
    for (rule, ignored) in [("*.md", LOG), (".*\n!.gitignore", MANIFEST)] {
        let p = Project::ungoverned("");
        p.write(".gitignore", &format!("{rule}\n"));
        let refused = p.run("gantry init --yes").exits(2).says(ignored);
        assert!(!p.exists(".gitagent"));
        let lines = Vec::from_iter(refused.stderr.split('`').filter(|part| part.starts_with("!/")));
        p.write(".gitignore", &format!("{rule}\n{}\n", lines.join("\n")));
        p.commit(PLANNER, "Add the exceptions");
        p.sh(
            "gantry init --yes --gate-command 'sh gate.sh' && gantry legislate work --skill-key ui --commit",
        );
        assert_eq!(p.sh("git status --porcelain --ignored"), "");
    }
}

#[test]
fn the_printed_stamp_command_works_whatever_the_intent_holds() {
    let p = Project::governed();
    p.write("../intent", "Don't $(touch pwned) `x`: \"é\"\ngate_command: 'true' #\u{1b}");
    p.sh("git switch -qc work && echo staged >> README.md && git add README.md");
    let printed = p.at("src").sh("gantry legislate --skill-key ui --gate-success-substring 1.0 < ~/intent");
    p.at("src").sh(printed.lines().last().unwrap());
    assert_eq!(p.sh("git status --porcelain"), "M  README.md");
    assert!(p.sh("git log -1 --format=%s").starts_with("[MSN-0001] Legislate: Don't $(touch pwned) `x`"));
    let text = p.read(".gitagent/missions/MSN-0001.don-t-touch-pwned-x.yaml");
    assert!(text.contains("\ngate_command: sh gate.sh\n") && text.contains("substring: '1.0'"), "{text}");
    p.verify("--head HEAD").passes_as("legislated");
}

#[test]
fn a_contract_is_sealed_with_the_same_digest_as_in_opengantry() {
    let block = "tmvc_roots: [src/features/auth]\nforbidden_zones: [src/core/]\nallowed_imports: []\nbanned_imports: [node:child_process]";
    for contract in [block.to_owned(), format!("\u{feff}contract:\r\n  {}", block.replace('\n', "\r\n  "))] {
        let p = Project::governed().start_with_contract("free", &contract);
        let shown = p.run("gantry contract show --json").exits(0).json();
        assert_eq!(
            shown["contract_sha256"],
            "3e83e149aef27319c7000298454e74aa9442f5ad6a167a463adf48b7606b2441"
        );
        p.run("gantry contract show").exits(0).says("  - src/features/auth/\n");
    }
}

#[test]
fn ids_are_never_reused_by_accident() {
    let p = Project::stamped();
    p.run("gantry legislate again --skill-key ui --msn MSN-0001").exits(2).says("GXT_MISSION_DUPLICATE");
    p.run("gantry legislate work --skill-key ui --msn MSN-0001 --allow-duplicate")
        .exits(2)
        .says("exists already");
    p.run("git switch -q main && gantry legislate 日本 --skill-key ui")
        .exits(0)
        .says("MSN-0002.mission.yaml");
    p.sh("gantry legislate x --skill-key ui --msn MSN-0007 --out .gitagent/missions/team/any.yml");
    p.run("gantry legislate x --skill-key ui --msn MSN-0007").exits(2).says("team/any.yml");
    p.run("gantry legislate x --skill-key ui").exits(0).says("MSN-0008");
}

#[test]
fn a_refused_mission_leaves_no_file() {
    let p = Project::governed();
    p.write("../typo.yaml", "banned_import: [ky]\n");
    let refusals = [
        ("gantry legislate '' --skill-key ui", "intent is empty"),
        ("gantry legislate x --skill-key nope", "ui, api, free"),
        ("gantry legislate x --skill-key ui --msn 1", "MSN-0001"),
        ("gantry legislate x --skill-key ui --gate-command ' '", "needs a gate"),
        ("gantry legislate x --skill-key ui --out .gitagent/missions/../x.yaml", "not a .yaml file under"),
        ("gantry legislate x --skill-key ui --contract-file ../typo.yaml", "banned_import"),
        ("gantry legislate x --skill-key ui --contract-file ../absent.yaml", "absent.yaml"),
        ("gantry legislate 'build the guide'", "--skill-key"),
        ("GANTRY_ROLE=executor gantry legislate x --skill-key ui --commit", "an Executor may not"),
        ("GIT_AUTHOR_EMAIL=agent@example.com gantry legislate x --skill-key ui --commit", "not a Planner"),
    ];
    for (command, reason) in refusals {
        p.run(command).exits(2).says(reason);
        assert_eq!(p.sh("git status --porcelain"), "", "{command}");
    }
}

#[test]
fn legislating_at_the_same_time_never_takes_one_id_twice() {
    let p = Project::governed();
    p.sh("git worktree add -q ../linked");
    p.sh("for n in 1 2 3; do
        gantry legislate draft $n --skill-key ui &
        gantry legislate stamp $n --skill-key ui --commit &
        (cd ../linked && gantry legislate linked $n --skill-key ui) &
    done; wait");
    let ids = p.sh("cat .gitagent/missions/*.yaml ../linked/.gitagent/missions/*.yaml | grep ^msn_id | sort");
    assert_eq!(Vec::from_iter(ids.lines()), Vec::from_iter((1..=9).map(|n| format!("msn_id: MSN-000{n}"))));
    assert_eq!(p.sh("git log --format=%s | grep -c Legislate"), "3");
}
