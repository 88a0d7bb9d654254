use super::*;

const CLAUDE: &str = ".claude/settings.json";
const OWN: &str = "{\r\n\t\"model\": \"a\",\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [\r\n\t\t\t{\r\n\t\t\t\t\"hooks\": [\r\n\t\t\t\t\t{\r\n\t\t\t\t\t\t\"command\": \"say done\"\r\n\t\t\t\t\t}\r\n\t\t\t\t]\r\n\t\t\t}\r\n\t\t]\r\n\t}\r\n}\r\n";

#[test]
fn each_program_is_installed_shown_and_removed() {
    let p = Project::governed();
    for program in ["claude", "codex", "gemini", "cursor", "copilot", "opencode"] {
        p.run(&format!("gantry hook status --agent {program}")).exits(1).says("missing");
        p.run(&format!("gantry hook install --agent {program}")).exits(0).says("a Planner commits");
        assert_eq!(p.run("gantry hook status --json").json()["agents"][0]["name"], program);
        p.run("gantry doctor").says(&format!("{program}: the hooks in"));
        p.run(&format!("GANTRY_ROLE=executor gantry hook uninstall --agent {program}")).exits(2);
        p.run(&format!("gantry hook uninstall --agent {program}")).exits(0).says("removed");
        assert_eq!(p.sh("git status --porcelain"), "");
    }
}

#[test]
fn the_users_settings_are_kept() {
    let p = Project::governed().with_file(CLAUDE, OWN);
    p.sh("gantry hook install --agent claude");
    let installed = p.read(CLAUDE);
    assert_has(&installed, "say done");
    p.replace(CLAUDE, "3600", "1");
    p.run("gantry hook status --agent claude").says("outdated");
    p.sh("gantry hook install --agent claude");
    assert_eq!(p.read(CLAUDE).len(), installed.len());
    p.sh("gantry hook uninstall --agent claude");
    assert_eq!(p.read(CLAUDE), OWN);

    for broken in ["{ // mine\n}", "[]", r#"{"hooks": {"Stop": 1}}"#] {
        p.write(CLAUDE, broken);
        p.run("gantry hook install --agent claude").exits(2).says("was left as it is");
        assert_eq!(p.read(CLAUDE), broken);
    }
}

#[test]
fn a_teammate_without_gantry_is_not_blocked() {
    let p = Project::governed();
    p.sh("gantry hook install --agent copilot");
    let settings: Value = serde_json::from_str(&p.read(".github/hooks/gantry.json")).unwrap();
    let command = settings["hooks"]["preToolUse"][0]["bash"].as_str().unwrap();
    let ran = p.run(&format!("PATH=/nowhere; {command}")).exits(0);
    assert_eq!((&*ran.stdout, &*ran.stderr), ("", ""));
}

#[test]
fn the_entries_are_short_and_their_script_is_law() {
    let p = Project::governed().with_file(".gitignore", ".claude/*\n!.claude/settings.json\n");
    p.run("gantry hook install --agent claude").exits(0).says("git add -f .claude/gantry");
    assert!(p.read(CLAUDE).lines().all(|line| line.len() < 160));
    p.sh("git add -f .claude && git commit -qm Hooks");
    let p = p.start("--skill-key free");
    assert_has(write(&p, ".claude/gantry", ""), "GXT_LAW_TAMPERED");
    p.run("rm .claude/gantry && gantry hook status --agent claude").exits(1).says("incomplete");
}

#[test]
fn entries_that_look_only_on_path_are_still_gantrys() {
    let command = "command -v gantry >/dev/null && gantry hook agent claude || true";
    let earlier = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}});
    let p = Project::governed().with_file(CLAUDE, &earlier.to_string());
    p.run("gantry hook status --agent claude").exits(0).says("outdated");
    p.run("gantry hook install --agent claude").says("installed");
    assert!(!p.read(CLAUDE).contains("command -v"));
    p.sh("git checkout .claude && gantry hook uninstall --agent claude");
    assert!(!p.exists(CLAUDE));
}

#[test]
fn gantrys_entries_are_law_and_the_rest_is_the_users() {
    let p = Project::governed().with_file(CLAUDE, OWN).start("--skill-key free");
    p.sh("gantry hook install --agent claude,opencode");
    p.verify("--pre-push").fails("LAW_TAMPERED").in_files(&[CLAUDE, ".opencode/plugins/gantry.js"]);
    p.commit(PLANNER, "Add hooks");
    p.verify("--pre-push").passes_as("legislated");

    let installed = p.read(CLAUDE);
    let edits = [
        ("another hook changed", installed.replace("say done", "say more"), true),
        ("only reformatted", serde_json::from_str::<Value>(&installed).unwrap().to_string(), true),
        ("a tool no longer hooked", installed.replace("NotebookEdit|", ""), false),
        (
            "all hooks turned off",
            installed.replace("\"model\"", "\"disableAllHooks\": true, \"model\""),
            false,
        ),
        ("no longer JSON", installed.replace("\"model\"", "model"), false),
        ("Gantry's hooks removed", OWN.replace("say done", "say more"), false),
    ];
    for (case, text, is_allowed) in edits {
        assert_eq!(write(&p, CLAUDE, &text).is_empty(), is_allowed, "{case}");
        p.write(CLAUDE, &text);
        let verdict = p.verify("--pre-push");
        if is_allowed {
            assert_eq!(verdict.json["status"], "passed", "{}", verdict.json);
        } else {
            verdict.fails("LAW_TAMPERED");
        }
    }
}

#[test]
fn no_hint_discards_the_users_own_settings() {
    let assert_keeps_the_file = |verdict: Verdict| {
        for finding in verdict.findings("error") {
            let hint = finding["resolution_hint"].as_str().unwrap();
            assert!(!hint.contains("rm -") && !hint.contains("git checkout"), "{hint}");
        }
    };
    let p = Project::governed().start("--skill-key api");
    for (program, path) in [
        ("claude", CLAUDE),
        ("codex", ".codex/hooks.json"),
        ("gemini", ".gemini/settings.json"),
        ("cursor", ".cursor/hooks.json"),
    ] {
        p.write(path, OWN);
        p.sh(&format!("gantry hook install --agent {program}"));
        let uninstall = format!("gantry hook uninstall --agent {program}");
        assert_keeps_the_file(p.verify("--pre-push").says(&uninstall).says("the user's own settings"));
        p.sh(&uninstall);
        assert!(p.read(path).contains("say done"));
        p.sh(&format!("rm {path}"));
    }

    p.write(CLAUDE, OWN);
    p.sh("gantry hook install --agent claude");
    p.commit(PLANNER, "Add hooks");
    p.replace(CLAUDE, "NotebookEdit|", "");
    assert_keeps_the_file(p.verify("--pre-push").says("keep the rest of the file"));
}
