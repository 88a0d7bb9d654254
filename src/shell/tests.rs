use proptest::prelude::*;

use super::{SimpleCommand, commands};
use crate::text::shell_word;

fn find(script: &str, program: &str) -> SimpleCommand {
    let found = commands(script, &[]).into_iter().find(|command| command.program == program);
    found.unwrap_or_else(|| panic!("`{script}` does not run {program}: {:#?}", commands(script, &[])))
}

#[test]
fn a_program_is_found_wherever_a_script_runs_it() {
    for script in [
        "check 'a b' c",
        "A=1 check a\\ b \"c\" # check d",
        "true && (cd x; check \"a b\" \\\r\n  c) 2>&1 | tee log",
        "check 'a b' >log c",
        "if true; then check 'a b' c; fi",
        "for n in 1 2; do check 'a b' c; done",
        "run() { check 'a b' c; }",
        "echo \"$(check 'a b' c)\"",
        "result=`check 'a b' c`",
        "cat <<END && check 'a b' c\ncheck d\nEND",
        "program=check name='a b'\n$program \"$name\" c",
        "env -u A B=1 timeout -s KILL 60 nice -n 5 check 'a b' c",
        "bash -euo pipefail -c \"check 'a b' c\"",
        "for a\ndo\n  case \",$a,$b,\" in\n  *,--,) c=yes ;;\n  esac\ndone\ncheck 'a b' c",
        "\"${PROGRAM:-check}\" 'a b' c",
        "for word in 'a b'; do check \"$word\" c; done",
        "for f in *.js(N); do echo $f; done; check 'a b' c",
        "eval \"check 'a b'\" c",
    ] {
        assert_eq!(find(script, "check").arguments, ["a b", "c"], "{script}");
    }
}

#[test]
fn an_expansion_that_cannot_be_known_stays_as_it_is_written() {
    let command = find(r#"sh "$(dirname "$0")/a.sh" "x $HOME/b" ${C%d}"#, "sh");
    assert_eq!(command.arguments, [r#"$(dirname "$0")/a.sh"#, "x $HOME/b", "${C%d}"]);
}

#[test]
fn a_change_of_folder_ends_with_its_subshell() {
    let script = "cd a && (cd b && inner); env -C c wrapped; outer";
    assert_eq!(find(script, "inner").folders, ["a", "b"]);
    assert_eq!(find(script, "wrapped").folders, ["a", "c"]);
    assert_eq!(find(script, "outer").folders, ["a"]);
}

#[test]
fn a_pipe_and_a_redirection_belong_to_the_last_command_before_them() {
    let script = "lint && check 2>&1 >out | head -1 | tee log";
    let (lint, check) = (find(script, "lint"), find(script, "check"));
    assert_eq!((lint.flow.piped_into.len(), lint.writes.len()), (0, 0));
    assert_eq!(
        (check.flow.piped_into, check.writes),
        (vec!["head".into(), "tee".into()], vec!["out".into()])
    );
    assert_eq!(find("{ lint && check; } | head", "lint").flow.piped_into, ["head"]);
}

#[test]
fn what_becomes_of_a_failure_is_known() {
    let script = "first || second; ! third; if ! fourth; then exit 1; fi; if fifth; then exit 1; fi";
    assert!(find(script, "first").flow.failure_is_caught && !find(script, "first").flow.is_conditional);
    assert!(find(script, "second").flow.may_be_a_retry && find(script, "second").flow.is_conditional);
    assert!(find(script, "third").flow.must_fail);
    assert!(find(script, "fifth").flow.must_fail);
    assert!(!find(script, "fourth").flow.must_fail);
}

#[test]
fn an_unknown_option_of_a_wrapper_makes_the_program_doubtful() {
    assert!(!find("timeout -k 5 2m check", "check").follows_unknown_option);
    assert!(find("env --new value check", "value").follows_unknown_option);
}

#[test]
fn very_deep_scripts_are_read_without_a_panic() {
    assert_eq!(commands(&("a && ".repeat(5000) + "a"), &[]).len(), 5001);
    find(&("( ".repeat(2000) + "a" + &" )".repeat(2000)), "a");
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn quoted_words_come_back_as_they_were(words in prop::collection::vec("[aé ;&|'\"\\\\#$()`<>\n*]{1,8}", 1..4)) {
        let script = Vec::from_iter(words.iter().map(|word| shell_word(word))).join(" ");
        let found = commands(&format!("echo {script}"), &[]);
        prop_assert_eq!(Vec::from_iter(found.iter().map(|command| &command.arguments)), [&words]);
    }

    #[test]
    fn any_text_is_read_without_a_panic(script in "(sh -c |env -|a=|<<E|\\$'|[aé ;&|'\"\\\\#$(){}`<>!\n\\[]){0,24}") {
        for command in commands(&script, &[]) {
            prop_assert!(command.words().all(|word| word.len() <= 4 * script.len() + 4));
        }
    }
}
