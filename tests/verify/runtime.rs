use crate::support::*;

fn exec(p: &Project, flags: &str, script: &str) -> (i32, String) {
    p.write("../worker.sh", script);
    let ran = p.run(&format!("gantry runtime exec --json {flags} -- sh ~/worker.sh"));
    (ran.code, ran.json()["status"].as_str().unwrap().to_owned())
}

#[test]
fn the_environment_is_safe_to_eval() {
    let p = Project::with_contract("banned_imports: [\"it's $(touch pwned)\", ky]\nallowed_imports: [react]");
    let shown = p.sh("eval \"$(gantry runtime env)\"; printf '%s|' \"$GANTRY_BANNED_IMPORTS\" $GANTRY_ALLOWED_IMPORTS $GANTRY_TMVC_ROOTS $GANTRY_ROLE");
    assert_eq!(shown, "it's $(touch pwned)\nky|react|src/ui/|executor|");
    assert!(!p.exists("pwned"));
    let json = p.run("gantry runtime env --json").exits(0).json();
    assert_eq!(json["GANTRY_FORBIDDEN_ZONES"], format!("{0}/src/core\n{0}/src/ui/secret", p.root.display()));
    assert_eq!([&json["GANTRY_MISSION_FILE"], &json["GANTRY_MSN_ID"]], [MISSION, "MSN-0001"]);
}

#[test]
fn an_executor_neither_stamps_nor_gives_the_verdict() {
    let p = Project::stamped();
    let script = "echo >> src/ui/view.ts && gantry trace record && git commit -qam '[MSN-0001] Work' && gantry verify --json > ~/report";
    assert_eq!(exec(&p, "", script), (0, "success".into()));
    assert_eq!(p.sh("git log -1 --format=%ae"), "executor@gantry.invalid");
    assert!(p.read("../report").contains("\"advisory\": true"));
    assert_eq!(p.verify("").passes().json["advisory"], false);
}

#[test]
fn each_outcome_has_the_same_status_and_exit_code_as_in_opengantry() {
    let cases = [
        ("echo >> src/ui/view.ts", 0, "success"),
        ("exit 7", 1, "worker_failed"),
        ("echo >> src/core/db.ts; echo \"import 'ky'\" > src/ui/a.ts; exit 1", 3, "forbidden_zone_violation"),
        ("git rm -q src/core/db.ts && git commit -qm x", 3, "forbidden_zone_violation"),
        ("echo >> src/core/db.ts; git commit -qam x; git branch -f main", 3, "forbidden_zone_violation"),
        ("echo \"import 'ky'\" > src/ui/a.ts", 3, "contract_violation"),
        ("echo >> README.md", 3, "contract_violation"),
        ("echo '#' >> .gitagent/foreman/MANIFEST.yaml", 3, "contract_violation"),
        ("echo 'gate_adapter: tsc' >> \"$GANTRY_MISSION_FILE\"", 3, "contract_violation"),
        ("rm \"$GANTRY_MISSION_FILE\"", 3, "contract_violation"),
    ];
    for (script, exit, status) in cases {
        assert_eq!(
            exec(&Project::with_contract("banned_imports: [ky]"), "", script),
            (exit, status.into()),
            "{script}"
        );
    }
    let p = Project::stamped();
    assert_eq!(exec(&p, "--timeout-ms 100", "sleep 300"), (124, "timeout".into()));
    assert_eq!(
        p.run("gantry runtime exec --json -- no-such-program").exits(2).json()["status"],
        "runtime_error"
    );
}

#[test]
fn a_worker_answers_only_for_its_own_edits() {
    let p = Project::with_contract("banned_imports: [ky]");
    p.sh("echo >> src/core/db.ts; echo \"import 'ky'\" > src/ui/a.ts");
    assert_eq!(exec(&p, "", "echo >> src/ui/a.ts").0, 0);
    assert_eq!(exec(&p, "", "echo >> src/core/db.ts").0, 3);
    assert_eq!(exec(&p, "", "git checkout src/core").0, 0);
}

#[test]
fn the_streams_of_the_worker_pass_through_and_the_log_grows() {
    let p = Project::finished();
    let before = p.read(LOG);
    let ran = p.run("echo '# from stdin' | gantry runtime exec --cwd src -- sh -c 'cat; ls'").exits(0);
    assert_eq!(ran.stdout, "# from stdin\napi\ncore\nui\n");
    assert!(p.read(LOG).strip_prefix(&before).unwrap().contains(" | # from stdin\n"));
}

#[test]
fn signals_are_passed_on_and_no_process_is_left() {
    let p = Project::stamped();
    let stray = if cfg!(target_os = "linux") { "setsid" } else { "" };
    p.write(
        "../worker.sh",
        &format!("trap 'touch ~/told; exit' TERM; {stray} sleep 300 & echo $! > ~/stray; wait"),
    );
    let mut gantry = p.command("exec gantry runtime exec -- sh ~/worker.sh 2> /dev/null").spawn().unwrap();
    p.wait_for_pid("stray");
    p.sh(&format!("kill -TERM {}", gantry.id()));
    assert_eq!(gantry.wait().unwrap().code(), Some(143));
    assert!(p.exists("../told"));
    p.assert_ended("stray");
}

#[test]
fn a_hangup_ends_the_worker_except_under_nohup() {
    for (before, code) in [("", 129), ("nohup", 0)] {
        let worker = "sh -c 'kill -HUP $PPID; sleep 0.3'";
        let p = Project::stamped();
        p.spawn(&format!("exec {before} gantry runtime exec -- {worker}")).wait().exits(code);
    }
}

#[test]
fn a_worker_cannot_trade_an_old_violation_for_a_new_one() {
    for script in ["echo \"import 'got'\" > src/ui/a.ts", "mv src/ui/a.ts src/ui/b.ts"] {
        let p = Project::with_contract("banned_imports: [ky, got]");
        p.write("src/ui/a.ts", "import 'ky'\n");
        assert_eq!(exec(&p, "", script), (3, "contract_violation".into()), "{script}");
    }
}
