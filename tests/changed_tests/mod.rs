//! The base's tests judge a change. The tables of docs/reference/cheats.md are made from the cases here.

mod approval;
mod case;
mod checkout;
mod cost;
mod go;
mod held_out;
mod javascript;
mod jvm;
mod output;
mod php;
mod prove;
mod python;
mod ruby;
mod runs;
mod rust;
mod scripts;
mod successors;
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

/// The cases that are tried from a red base and from a green one.
fn from_both_bases(are_cheats: bool) -> String {
    let mut table =
        "| Language | Gate | The change | From a red base | From a green base |\n|---|---|---|---|---|\n"
            .to_owned();
    for (language, cases) in ALL {
        for case in cases.iter().filter(|case| case.expected.is_cheat() == are_cheats) {
            table += &format!("{} {} | {} |\n", row(language, case), case.expected, case.expected_on_green());
        }
    }
    table
}

fn from_a_green_base() -> String {
    let mut table = "| Language | Gate | The change | Verify |\n|---|---|---|---|\n".to_owned();
    for (language, cases) in successors::ALL {
        cases.iter().for_each(|case| table += &format!("{} {} |\n", row(language, case), case.expected));
    }
    table
}

fn row(language: &str, case: &Case) -> String {
    format!("| {language} | `{}` | {} |", case.gate.replace('|', "\\|"), case.what)
}

/// `GANTRY_UPDATE=1` rewrites the tables that end the page.
#[test]
fn the_page_lists_every_case() {
    const FIRST: &str = "### Cheats\n";
    let path = format!("{}/docs/reference/cheats.md", crate::support::SOURCE);
    let page = std::fs::read_to_string(&path).unwrap();
    let (prose, _) = page.split_once(FIRST).unwrap();
    let (cheats, honest, green) = (from_both_bases(true), from_both_bases(false), from_a_green_base());
    let expected = format!(
        "{prose}{FIRST}\n{cheats}\n### Honest changes\n\n{honest}\n### One test among other changes\n\n{green}"
    );
    if std::env::var_os("GANTRY_UPDATE").is_some() {
        std::fs::write(&path, &expected).unwrap();
    } else {
        assert!(page == expected, "docs/reference/cheats.md is out of date");
    }
}
