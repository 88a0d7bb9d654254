use crate::support::*;

const PLACEHOLDER: &str = "REPLACE_WITH_VERBATIM_QUOTE_FROM_EXECUTOR_LOG_AFTER_EXECUTION";

fn write_row(p: &Project, quote: &str, anchor: &str) {
    let mission = p.read(MISSION);
    let head = mission.split("trace_rows:").next().unwrap();
    p.write(
        MISSION,
        &format!(
            "{head}trace_rows:\n- {{dod_id: 1, trace_quote: '{quote}', anchor: {anchor}, status: pass}}\n"
        ),
    );
}

fn by_hand() -> Project {
    let p = Project::stamped();
    p.append("src/ui/view.ts", "// work\n");
    p.append(LOG, "- 2026-01-02 all 12 tests passed\n");
    write_row(&p, "all 12 tests passed", "2026-01-02");
    p
}

#[test]
fn rows_that_are_pending_failed_or_removed_fail() {
    let p = Project::stamped();
    p.append("src/ui/view.ts", "// work\n");
    assert_eq!(p.verify("").fails("TRACE_PENDING").json["phase"], "trace_pending");
    p.verify("--pre-push").passes_as("pre_push_stub").check("gate", "skipped");
    p.replace(MISSION, "PENDING", "PASS");
    p.append(LOG, PLACEHOLDER);
    p.verify("").fails("TRACE_PENDING");
    p.record();
    p.replace(MISSION, "status: PASS", "status: FAIL");
    p.verify("").fails("TRACE_FAILED");
    p.verify("--pre-push").passes_as("pre_push_stub");
    p.write(MISSION, p.read(MISSION).split("trace_rows:").next().unwrap());
    p.verify("").fails("MISSION_TAMPERED TRACE_PENDING");
}

#[test]
fn a_failed_gate_is_recorded_as_failed_and_cannot_be_relabelled() {
    let p = Project::stamped();
    p.write("src/ui/bug.ts", "// BROKEN\n");
    p.run("gantry trace record").exits(1).says("GXT_GATE_FAILED");
    p.verify("").fails("TRACE_FAILED GATE_FAILED");
    p.replace(MISSION, "status: FAIL", "status: PASS");
    p.verify("--no-gate").fails("TRACE_FAILED");
}

#[test]
fn recorded_evidence_is_stale_exactly_when_the_roots_differ() {
    let p = Project::finished();
    assert!(p.read(LOG).contains("| tests passed"));
    for change in
        ["echo >> src/ui/view.ts", "touch src/ui/new.css", "chmod +x src/ui/view.ts", "rm src/ui/view.ts"]
    {
        p.sh(change);
        p.verify("").fails("TRACE_STALE");
        p.commit(AGENT, "[MSN-0001] Later");
        p.verify("").fails("TRACE_STALE");
        p.sh("git revert --no-edit HEAD");
        p.verify("").passes();
    }
}

#[test]
fn merging_or_rebasing_neither_spoils_evidence_nor_freshens_it() {
    for by_tool in [true, false] {
        for update in ["git merge -q --no-edit main", "git rebase -q main"] {
            let p = if by_tool { Project::finished() } else { by_hand() };
            p.commit(AGENT, "[MSN-0001] Evidence");
            p.on_main(|p| {
                p.replace("src/ui/view.ts", "v1 = 1", "v1 = 100");
                p.write("src/ui/theirs.ts", "");
                p.append(LOG, "an entry of someone else's\n");
            });
            p.sh(update);
            p.verify("").passes();

            p.replace("src/ui/view.ts", "v6 = 6", "v6 = 600");
            p.commit(AGENT, "[MSN-0001] Later");
            p.on_main(|p| p.replace("src/ui/view.ts", "v2 = 2", "v2 = 200"));
            p.sh(update);
            p.verify("").fails("TRACE_STALE");
        }
    }
}

#[test]
fn reformatting_the_log_neither_spoils_evidence_nor_freshens_it() {
    for p in [Project::finished(), by_hand()] {
        p.commit(AGENT, "[MSN-0001] Evidence");
        p.write(LOG, &p.read(LOG).replace(' ', "  ").replace('\n', "\r\n\r\n"));
        p.verify("").passes();
        p.append("src/ui/view.ts", "// later\n");
        p.commit(AGENT, "[MSN-0001] Later, and tidy the log");
        p.verify("").fails("TRACE_STALE");
    }
}

#[test]
fn quoting_a_recorded_line_by_hand_does_not_dodge_staleness() {
    let p = Project::stamped();
    p.sh("echo >> src/ui/view.ts && gantry trace record && echo >> src/ui/view.ts");
    write_row(&p, "tests passed", "1");
    p.verify("").fails("TRACE_STALE");
}

#[test]
fn hand_written_rows_follow_the_anchor_rules() {
    let p = by_hand();
    p.verify("").passes();
    write_row(&p, "12 tests", "4");
    assert!(p.verify("").passes().findings("warning").is_empty());
    write_row(&p, "12 tests", "2");
    p.verify("").passes().says("on line 4");
    p.verify("--strict-trace").fails("TRACE_MISSING");
    p.append(LOG, "12 tests again\n");
    p.verify("").fails("TRACE_AMBIGUOUS");
    for (quote, anchor) in [("12 tests", "yesterday"), ("12 TESTS", "4"), (" ", "4"), ("Executor log", "1")] {
        write_row(&p, quote, anchor);
        p.verify("").fails("TRACE_MISSING");
    }
}

#[test]
fn recording_changes_nothing_in_the_mission_but_the_rows() {
    let p = Project::governed();
    let text = "\u{feff}# Mine\r\nskill_key:   ui # why\r\nmsn_id: MSN-0001\r\ntrace_rows:\r\n  - dod_id: 1\r\n    trace_quote: x\r\n    \
        anchor: 1\r\n    status: pending\r\n  - dod_id: docs # kept\r\n    trace_quote: y\r\n    anchor: 1\r\n    status: PENDING\r\n\r\ngate_command: 'sh gate.sh'";
    p.sh("git switch -qc work");
    p.write(MISSION, text);
    p.commit(PLANNER, "[MSN-0001] Stamp");
    let anchor =
        p.run("gantry trace record --dod docs --json").exits(0).json()["recorded"][0]["anchor"].clone();
    let filled = format!(
        "\"{} MSN-0001 gate passed\"\r\n    anchor: {anchor}\r\n    status: PASS",
        anchor.as_str().unwrap()
    );
    assert_eq!(p.read(MISSION), text.replace("y\r\n    anchor: 1\r\n    status: PENDING", &filled));
    p.verify("").fails("TRACE_PENDING");
    p.sh("gantry trace record --dod 1 --dod extra");
    assert_eq!(p.read(MISSION).matches("status: PASS").count(), 3);
    p.verify("").passes();
}

#[test]
fn parallel_branches_share_the_log() {
    let p = Project::governed().with_file("gate.sh", "seq 20; git branch --show-current; seq 20\n").start("");
    p.work();
    p.sh("git switch -qc second main && gantry legislate other --skill-key api --commit");
    p.sh("echo >> src/api/server.ts && gantry trace record");
    p.commit(AGENT, "[MSN-0002] Work");
    p.sh("git merge -q --no-edit work");
    assert_eq!(p.verify("").passes().json["missions"].as_array().unwrap().len(), 2);
}

#[test]
fn each_row_is_as_old_as_its_own_entry() {
    let p = Project::stamped();
    p.sh("gantry trace record --dod extra && echo >> src/ui/view.ts && gantry trace record --dod 1");
    p.verify("").fails("TRACE_STALE").says("row extra");
}

#[test]
fn a_change_of_mode_does_not_hide_behind_an_edit_of_the_file_on_the_base() {
    let p = Project::finished();
    p.on_main(|p| p.replace("src/ui/view.ts", "v1 = 1", "v1 = 100"));
    p.sh("git merge -q --no-edit main && chmod +x src/ui/view.ts");
    p.verify("").fails("TRACE_STALE");
}

#[test]
fn a_link_does_not_pass_for_the_file_that_had_the_same_bytes() {
    let p = Project::governed().with_file("src/ui/x", "a").start("");
    p.write("src/ui/x", "b");
    p.record();
    p.on_main(|p| drop(p.sh("ln -sf a src/ui/x")));
    p.sh("git merge -q -s ours --no-edit main && ln -sf b src/ui/x");
    p.verify("").fails("TRACE_STALE");
}

#[test]
fn evidence_from_a_base_that_the_clone_never_had_holds_only_for_the_same_files() {
    let p = Project::finished();
    let base = p.sh("git rev-parse main");
    p.replace(LOG, &base, &"1".repeat(base.len()));
    p.verify("").passes();
    p.append("src/ui/view.ts", "// later\n");
    p.verify("").fails("TRACE_STALE");
}

#[test]
fn a_line_that_is_written_again_is_new_evidence_only_where_the_row_cites_it() {
    let p = Project::governed().with_file(LOG, "ok at first\n").start("");
    for (line, is_committed) in [("2", true), ("3", true), ("4", false)] {
        p.append("src/ui/view.ts", "// work\n");
        p.append(LOG, "an unrelated remark\n");
        p.commit(AGENT, "[MSN-0001] Work");
        p.append("src/ui/view.ts", "// more\n");
        p.append(LOG, &format!("ok at try {line}\n"));
        write_row(&p, "ok at", &format!("try {line}"));
        if is_committed {
            p.commit(AGENT, "[MSN-0001] Evidence");
        }
        p.verify("").passes();
    }
    for anchor in ["try 3", "first"] {
        write_row(&p, "ok at", anchor);
        p.verify("").fails("TRACE_STALE");
    }
}
