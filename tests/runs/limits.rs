//! The operator's limits end in a pause that says why.

use crate::support::runs::*;
use crate::support::*;

fn endless(agent: &str) -> Project {
    let p = Project::with_pattern(
        "[patterns.main]\nsteps = [{ name = 'work', type = 'agent', prompt = 'execute' }, { if = { work = 'failed' }, then = 'main', else = 'main' }]",
    );
    p.agent(agent);
    p
}

#[test]
fn agent_steps_and_time() {
    let p = endless("work:4) echo half > half; sleep 600 ;;");
    p.go("--max-agent-steps 2").pauses("work work").says("--max-agent-steps 2");
    p.run("gantry resume --max-agent-steps 1").exits(130).says("gantry resume r --max-agent-steps 1");
    p.resume("--max-time 1s").pauses("").says("--max-time");
    assert_eq!((&p.status()["status"], &p.status()["agent_steps"]), (&"paused".into(), &3.into()));
}

#[test]
fn cost_is_added_up_and_shown() {
    let p = endless(r#"*) echo '{"in": 1000000, "out": 100000}' ;;"#);
    let harness = "harness = 'own'\n[harnesses.own]\ncommand = 'sh ~/agent.sh'\nevents = [{ input_tokens = ['/in'], output_tokens = ['/out'] }]\n";
    p.write(".gantry/config.toml", harness);
    p.run("gantry --pattern ../p.toml --name r --json --max-cost 4").pauses("work").says("reports no cost");
    p.append(".gantry/config.toml", "input_price = 1\noutput_price = 5.0");
    p.resume("--max-cost '$4'").pauses("work work work").says("--max-cost 4");
    let usage = "4000000 tokens in, 400000 out, $4.50";
    p.run("gantry status").says(usage);
    assert!(p.read(&format!("{BOOK}/PROGRESS.md")).replace('\\', "").contains(usage));
}

#[test]
fn agents_that_keep_failing_at_once_are_waited_for_and_then_given_a_rest() {
    let ran = endless("work:3) ;; *) exit 1 ;;")
        .go("")
        .pauses("work! work! work work! work! work! work! work!")
        .says("usage limit");
    let waits = Vec::from_iter(
        ran.events("note")
            .iter()
            .map(|note| note["message"].as_str().unwrap().rsplit(' ').next().unwrap().to_owned()),
    );
    assert_eq!(waits, ["1ms", "1ms", "2ms", "4ms"]);
}
