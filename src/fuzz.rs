//! What must hold of Gantry's own parsers on any input. `fuzz/run.sh` searches for exceptions, and
//! `cargo test` tries the seeds, which include each that it has found.

use crate::ecosystem::js::diagnostics;
use crate::finding::Finding;
use crate::gate::reading;
use crate::hooks::updates::{self, PushSide};
use crate::imports::Language;
use crate::imports::js::{JavaScript, script};
use crate::imports::python::Python;
use crate::law::mission::{Adapter, MissionFile, TraceRow};
use crate::law::{markdown, mission_edit};
use crate::pattern::sources::{SourceFile, Sources};
use crate::pattern::{self, graph, template};
use crate::run::directory::journal_file::JournalLine;

/// The first line names the parser.
pub fn check(input: &str) {
    let Some((parser, text)) = input.split_once('\n') else { return };
    match parser {
        "ts" => imports(text, script::Dialect::TypeScript),
        "tsx" => imports(text, script::Dialect::Tsx),
        "js" => imports(text, script::Dialect::JavaScript),
        "py" => python(text),
        "vue" | "svelte" | "astro" | "mdx" => drop(JavaScript.suspects(text, parser)),
        "rs" => crate::imports::rust::check(text),
        "md" | "yaml" => mission(&format!("a.{parser}"), text),
        "toml" => pattern(text),
        "text" => assert_eq!(template::fill(text, |_| None), text),
        "hook" => {
            let lines = text.lines().filter(|line| !line.trim().is_empty()).count();
            for side in [PushSide::Sending, PushSide::Receiving] {
                assert!(updates::parse(text, side).map_or(true, |updates| updates.len() == lines));
            }
        }
        "tsc" => drop(diagnostics::diagnostics(Adapter::Tsc, text)),
        "eslint" => drop(diagnostics::diagnostics(Adapter::Eslint, text)),
        "tests" => test_results(text),
        "journal" => journal(text),
        _ => {}
    }
}

fn show(finding: &Finding) {
    assert!(!crate::report::text::finding(finding).is_empty());
}

/// The short cuts lose no site that a full parse finds.
fn imports(source: &str, dialect: script::Dialect) {
    let full = script::parse::sites(source, dialect);
    let found =
        script::sites(source, dialect, &|_| Ok(true), || Ok(full.clone())).expect("nothing here can fail");
    for site in full.unwrap_or_default() {
        assert!(found.iter().any(|other| other.specifier == site.specifier), "{site:?} is not in {found:?}");
    }
}

/// Every site lies in the source, and code before a file changes nothing in how the file is read.
fn python(source: &str) {
    let specifiers = |text: String| {
        let sites = crate::imports::python::sites(&text);
        assert!(sites.iter().all(|site| text.get(site.span.clone()).is_some()), "{sites:?}");
        Vec::from_iter(sites.iter().map(|site| format!("{:?}", site.specifier)))
    };
    specifiers(source.to_owned());
    let attributes = Python.attributes(source, &|_| true, &|_| Ok(true)).expect("nothing here can fail");
    assert!(attributes.iter().all(|site| source.get(site.span.clone()).is_some()), "{attributes:?}");
    assert_eq!(
        specifiers(format!("pass\n{source}")),
        specifiers(format!("f'{{é:#x}} import a' # \\\n{source}"))
    );
}

/// Recording evidence changes the rows, and nothing else.
fn mission(path: &str, text: &str) {
    let _ = markdown::id(text);
    let Ok(file) = MissionFile::parse(path, text.to_owned()).inspect_err(|error| show(error)) else { return };
    mission_edit::row_locations(&file);
    let mut wanted = file.mission.clone();
    for row in &mut wanted.trace_rows {
        *row = TraceRow { trace_quote: "a | \"b\": #c".to_owned(), ..row.without_evidence() };
    }
    if let Ok(edited) = mission_edit::rewrite(&file, &wanted) {
        assert!(MissionFile::parse(path, edited).is_ok_and(|edited| edited.mission == wanted));
    }
}

fn pattern(text: &str) {
    let files = vec![SourceFile { text: text.to_owned(), ..SourceFile::default() }];
    let loaded =
        pattern::load(Sources { files, prompts: [("review".to_owned(), "{{TASK}}".to_owned())].into() });
    loaded.findings.iter().for_each(show);
    loaded.program.as_ref().map(graph::mermaid);
}

/// How the output is cut into chunks changes nothing, and no two tests share an id.
fn test_results(output: &str) {
    let read = |chunk_size| reading::read("cargo test", output.as_bytes(), chunk_size, &["src/cart.test.js"]);
    let report = read(usize::MAX);
    assert_eq!(report, read(7));
    let ids: std::collections::HashSet<&str> = report.tests.iter().map(|test| test.id.as_str()).collect();
    assert_eq!(ids.len(), report.tests.len());
}

/// A line that can be read can be written, and read again.
fn journal(line: &str) {
    let Ok(record) = serde_json::from_str::<JournalLine>(line) else { return };
    record.events.iter().for_each(|event| drop(event.to_string()));
    let written = serde_json::to_string(&record).expect("it was JSON");
    assert!(serde_json::from_str::<JournalLine>(&written).is_ok());
}

#[cfg(test)]
#[test]
fn the_seeds_and_small_changes_to_them_pass() {
    let seeds = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/fuzz/seeds")).unwrap();
    for seed in seeds.map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap()) {
        check(&seed);
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let [a, b] = [(); 2].map(|()| seed.floor_char_boundary(random.usize(..=seed.len())));
            check(&[&seed[..a], &seed[b..]].concat());
        }
    }
}
