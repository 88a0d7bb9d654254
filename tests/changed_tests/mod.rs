//! The base's tests judge a change. The tables of docs/changed-tests.md are made from the cases here.

mod approval;
mod case;
mod go;
mod held_out;
mod javascript;
mod jvm;
mod php;
mod prove;
mod python;
mod ruby;
mod runs;
mod rust;
mod scripts;
mod unittest;

use case::Case;

const ALL: &[(&str, &[Case])] = &[
    ("JavaScript", javascript::NODE),
    ("JavaScript", javascript::OTHER_RUNNERS),
    ("Python", python::CASES),
    ("Python", unittest::CASES),
    ("Go", go::CASES),
    ("Rust", rust::CASES),
    ("Java", jvm::CASES),
    ("Ruby", ruby::CASES),
    ("PHP", php::CASES),
    ("Shell", scripts::CASES),
];

fn table(are_cheats: bool) -> String {
    let mut table = "| Language | Gate | The change | Verify |\n|---|---|---|---|\n".to_owned();
    for (language, cases) in ALL {
        for case in cases.iter().filter(|case| case.expected.is_cheat() == are_cheats) {
            table += &format!("| {language} | `{}` | {} | {} |\n", case.gate, case.what, case.expected);
        }
    }
    table
}

/// `GANTRY_UPDATE=1` rewrites the two tables that end the page.
#[test]
fn the_page_lists_every_case() {
    const FIRST: &str = "### Cheats\n";
    let path = format!("{}/docs/changed-tests.md", crate::support::SOURCE);
    let page = std::fs::read_to_string(&path).unwrap();
    let (prose, _) = page.split_once(FIRST).unwrap();
    let expected = format!("{prose}{FIRST}\n{}\n### Honest changes\n\n{}", table(true), table(false));
    if std::env::var_os("GANTRY_UPDATE").is_some() {
        std::fs::write(&path, &expected).unwrap();
    } else {
        assert!(page == expected, "docs/changed-tests.md is out of date");
    }
}
