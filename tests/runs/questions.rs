//! An agent may stop and ask, and a person may answer.

use crate::support::runs::*;
use crate::support::*;

fn project(arms: &str) -> Project {
    let p = Project::for_runs().with_file("plan.md", "# Add a thing\n");
    p.agent(&format!("{arms}\n{COOPERATIVE}"));
    p
}

/// An arm that knows no output's name, and does as its prompt says.
fn asks(step: &str) -> String {
    format!(
        r#"{step}:1) set -- $(sed -n 's/.*Write .blocked. to \([a-z_]*\)\. In \([a-z_]*\),.*/\1 \2/p' ~/"$GANTRY_STEP.prompt")
        echo blocked > "$(printenv $1)"; printf 'Which rate?\n::error::The test wants 7.\n' > "$(printenv $2)"; echo Private words ;;"#
    )
}

#[test]
fn each_working_agent_can_ask_and_the_next_gets_the_answer() {
    let red = "execute:1) echo BROKEN > src/bad.ts ;; troubleshoot:2) rm src/bad.ts ;;";
    for (pattern, inputs, step, arms, before) in [
        ("build", "plan.md", "split", "", ""),
        ("milestone", "plan.md", "split", "", ""),
        ("sprint", "plan.md", "execute", "", ""),
        ("sprint", "plan.md", "troubleshoot", red, "execute verify!"),
        ("sprint", "plan.md", "review", "", "execute verify"),
        ("until", "'test -e goal'", "close_gap", "close_gap:2) touch goal ;;", "check_goal! count_cycles"),
    ] {
        let p = project(&format!("{} {arms}", asks(step)));
        let ran = p.go_with(pattern, inputs).stops("authored", &format!("{before} {step} write_handover"));
        let question = "Which rate?\n::error::The test wants 7.";
        assert_eq!(ran.events("asked")[0]["question"], question);
        assert!(p.prompt(step).contains("can be wrong"), "{step}");
        assert_eq!(
            (&p.status()["waiting_for"], &p.status()["question"]),
            (&"answer".into(), &question.into())
        );
        let status =
            p.run("gantry status").says("waiting for an answer").says("resume r --answer '<your answer>'");
        assert!(status.stdout.lines().all(|line| !line.trim_start().starts_with("::")));
        assert_eq!(p.sh(&format!("cat {BOOK}/state/*/handover.md")).matches("Which rate?").count(), 1);
        assert!(p.read(&format!("{BOOK}/PROGRESS.md")).contains("> Which rate?"));

        let ran = p.resume("--answer '--Use 19. {{TASK}} ``` $(touch ran)'").exits(0);
        assert_eq!(ran.events("step_finished")[0]["step"], step);
        for told in [step, if pattern == "until" { step } else { "review" }] {
            let prompt = p.prompt(told);
            assert!(
                prompt.contains("Which rate?")
                    && prompt.contains("````text\n--Use 19. {{TASK}} ``` $(touch ran)\n````"),
                "{prompt}"
            );
        }
        assert!(p.read(&format!("{BOOK}/PROGRESS.md")).contains("Use 19."));
        assert!(p.status()["question"].is_null() && !p.exists("ran"));
    }
}

#[test]
fn the_agents_of_a_merge_and_of_a_last_repair_can_ask_too() {
    let conflict = "execute:1) echo Ours >> README.md; cd ~/project; echo Theirs >> README.md; git commit -qam Theirs ;;";
    let p = project(&format!("{conflict} {} resolve:2) echo Both > README.md ;;", asks("resolve")));
    p.go_with("sprint", "plan.md")
        .stops("merge", "execute verify review verify_review resolve write_handover");
    assert_eq!(p.status()["waiting_for"], "answer");
    p.resume("--answer Both").completes("resolve verify_merge");

    let p = project(&format!(
        "work:1) echo BROKEN > src/bad.ts ;; {} repair:2) rm src/bad.ts; touch good ;;",
        asks("repair")
    ));
    p.pattern("[patterns.main]\nsteps = [{ name = 'work', type = 'agent', prompt = 'execute' }]");
    p.go("").stops("gate", "work");
    p.resume("").stops("authored", "repair write_handover");
    p.resume("--answer 'Remove it'").completes("repair");
    assert!(p.prompt("repair").contains("Remove it") && p.exists("good"));
}

#[test]
fn a_question_about_a_test_comes_with_the_way_to_allow_its_change() {
    let arms = "execute:1) echo blocked > $sprint_work_verdict; echo 'Is `src/ui/view.test.ts:7` in tests/ wrong?' > $sprint_work_note ;;";
    let p = project(arms);
    p.run(&format!("gantry --pattern sprint plan.md {AS_AGENT}"))
        .says("`--may-change-tests src/ui/view.test.ts`");
    let p = Project::stamped();
    p.agent(arms);
    p.go_with("mission", "--mission MSN-0001").exits(1);
    p.run("gantry status").says("--may-change-tests src/ui/view.test.ts --commit`");
}

#[test]
fn an_answer_needs_words_and_a_run_that_can_go_on() {
    let p = project(&asks("execute"));
    p.go_with("sprint", "plan.md --answer Yes").exits(2).says("nothing to answer");
    p.run(&format!("gantry --pattern sprint plan.md --name r {AS_AGENT}")).exits(1).says("> Which rate?");
    for (answer, refusal) in [
        ("' '", "between the quotes"),
        ("'<your answer>'", "between the quotes"),
        ("$(seq 2000 | tr -d '\\n')", "limit"),
    ] {
        p.resume(&format!("--answer {answer}")).exits(2).says(refusal);
    }
    p.resume("").exits(0);
    assert!(!p.prompt("execute").contains("Which rate?"));
    p.resume("--answer Late").exits(2).says("is complete");
}

#[test]
fn a_question_is_answered_in_another_clone_which_gets_none_of_the_agents_output() {
    let p = project(&asks("execute"));
    p.publish();
    p.go_with("sprint", "plan.md --push origin").exits(1);
    assert!(p.sh(&format!("cat {BOOK}/state/*/handover.md")).contains("Private words"));
    let pushed = p.sh("git -C ../remote.git log -p -m refs/gantry/r/book");
    assert!(pushed.contains("+## The question") && !pushed.contains("Private words"), "{pushed}");
    p.sh("git clone -q ../remote.git ../elsewhere");
    p.at("../elsewhere").resume("--answer 'Use 19'").completes("execute verify review verify_review");
    assert!(p.prompt("execute").contains("Which rate?") && p.prompt("execute").contains("Use 19"));
}

#[test]
fn a_resealed_intent_replaces_the_task_and_the_reviewer_still_sees_the_earlier_work() {
    let p = Project::stamped();
    let first = r#"execute:1) echo '// Early' >> src/ui/view.ts; echo blocked > "$sprint_work_verdict" ;;"#;
    p.agent(&format!(
        "{first} review:*) cp $diff ~/diff; echo complete > $sprint_review_verdict ;;\n{COOPERATIVE}"
    ));
    p.go_with("mission", "--mission MSN-0001").stops("authored", "write_task execute write_handover");
    p.replace(MISSION, "intent: work", "intent: Paint it blue");
    p.sh("gantry legislate --reseal MSN-0001 --commit");
    p.resume("").completes("write_task execute verify review verify_review");
    assert!(p.prompt("execute").contains("# Paint it blue") && !p.prompt("execute").contains("# work"));
    assert!(p.read("../diff").contains("+// Early"));
    assert_eq!(
        (p.sh("git log -1 --format=%s HEAD~"), &p.status()["goal"]),
        ("[MSN-0001] Paint it blue".into(), &"Paint it blue".into())
    );
    p.verify("").passes();
}

#[test]
fn a_plan_that_a_planner_changes_with_the_mission_is_split_again_and_blamed_on_no_agent() {
    for (pattern, steps) in [("build", "split check_roster measure_roster"), ("sprint", "")] {
        let p = Project::governed().with_file("plan.md", "# Old\n");
        p.sh("gantry legislate work --skill-key ui --commit");
        p.agent(&format!("{}\n{COOPERATIVE}", asks("execute")));
        p.go_with(pattern, "plan.md --mission MSN-0001").exits(1);
        p.sh("echo '# New' > plan.md; git commit -qam Plan");
        p.replace(MISSION, "intent: work", "intent: New");
        p.sh("gantry legislate --reseal MSN-0001 --commit");
        p.resume("").completes(&format!("{steps} execute verify review verify_review"));
        assert!(p.prompt("execute").contains("follow the mission") && p.status()["goal"] == "New");
    }
}

#[test]
fn an_answer_to_work_that_waits_for_an_audit_reaches_an_agent() {
    let p = Project::governed().start("--skill-key api");
    p.agent(&format!("execute:*|repair:*) echo // $GANTRY_STEP >> src/api/server.ts ;;\n{COOPERATIVE}"));
    p.go_with("mission", "--mission MSN-0001").exits(1);
    p.resume("--answer 'Rename it'").stops("merge", "repair").says("gantry audit");
    assert!(
        p.prompt("repair").contains("Rename it")
            && p.sh("git show gantry/r:src/api/server.ts").ends_with("// repair")
    );
}

#[test]
fn three_agent_steps_that_change_nothing_pause_the_run() {
    let round = "check_goal! count_cycles close_gap ";
    let p = project("close_gap:5) touch step ;; close_gap:9) touch goal ;;");
    let goal = "'date +%N > log; test -e goal'";
    p.go_with("until", goal)
        .pauses(&format!("{}check_goal! count_cycles", round.repeat(3)))
        .says("changed no file");
    p.resume("--answer 'Try harder'")
        .pauses(&format!("close_gap {}check_goal! count_cycles", round.repeat(4)));
    assert!(p.prompt("close_gap").contains("Try harder"));
    p.resume("").completes("close_gap check_goal");

    // Another result of the gate is news, and so is another output. Other words for the same verdict are not.
    project("").go_with("until", "'echo >> ~/n; exit $((6 - $(wc -l < ~/n)))'").exits(0);
    let p = project("draft:*) echo $turn > $text; [ $turn != 6 ] ;;");
    p.pattern(
        "[patterns.main]\nsteps = [{ name = 'draft', type = 'agent', prompt = 'execute', outputs = [{ name = 'text', path = 'state/draft' }] },
        { if = { draft = 'done' }, then = 'main', else = 'nothing' }]",
    );
    p.go("").completes("draft draft draft draft draft draft!");
    let refuses =
        "execute:*) ;; review:*) echo retry > $sprint_review_verdict; echo $turn > $sprint_review_note ;;";
    project(refuses).go_with("sprint", "plan.md").exits(130);
    // A list of tasks comes to its end by itself.
    project("execute:*) ;;").with_tasks("a b c d").go_with("sprint", "tasks").exits(0);
}

#[test]
fn the_rules_and_the_hooks_briefing_offer_the_way_out() {
    let p = Project::stamped();
    assert!(p.read(".gitagent/planner/RULES.md").contains("A test can be wrong, and so can a task."));
    p.run(r#"echo '{"hook_event_name": "SessionStart"}' | gantry hook agent claude"#)
        .says("A test can be wrong");
}
