//! Where a command leads: to the scripts of package.json, and to the files that a runner's settings load.

use super::package_json;
use crate::ecosystem::description::{Chance, Lead, ProjectTask};
use crate::ecosystem::patterns;
use crate::ecosystem::source_text::text_of;
use crate::file_path::{file_name, folder_of, folders_from, join, join_normalised};
use crate::finding::Result;
use crate::git::Snapshot;
use crate::shell::SimpleCommand;
use crate::text::{Words, has_word};

pub const RUNNERS: Words = "npm pnpm yarn bun turbo nx lerna run-s run-p npm-run-all concurrently conc";

pub fn follow(command: &SimpleCommand, folder: &str, files: &Snapshot) -> Result<Vec<Lead>> {
    match command.name() {
        "jest" | "vitest" | "mocha" | "tsc" => setup_files(folder, files),
        "bun" if command.operands().next() == Some("test") => Ok(Vec::new()),
        name if has_word(RUNNERS, name) || (name == "node" && command.has_argument("--run")) => {
            scripts(command, folder, files)
        }
        // `node node_modules/frob/bin/cli.js` runs `frob`.
        _ => {
            let installed = command.words().filter_map(|word| word.split_once("node_modules/"));
            let packages =
                installed.filter_map(|(_, path)| path.split('/').find(|name| !name.starts_with(['.', '@'])));
            Ok(packages
                .take(usize::from(command.name() == "node"))
                .map(|name| Lead::Tool(name.to_owned()))
                .collect())
        }
    }
}

fn scripts(command: &SimpleCommand, folder: &str, files: &Snapshot) -> Result<Vec<Lead>> {
    let mut nearest = None;
    for above in folders_from(folder) {
        if files.entry(&join(above, package_json::NAME))?.is_some() {
            nearest = Some(above);
            break;
        }
    }
    let mut leads = Vec::from_iter(nearest.map(|package| Lead::TaskFile(join(package, package_json::NAME))));
    let own = Vec::from_iter(command.arguments.iter().map(String::as_str).take_while(|word| *word != "--"));
    let own = Vec::from_iter(own.into_iter().filter(|word| !matches!(*word, "-s" | "--silent" | "--run")));
    let is_plain = matches!(command.name(), "npm" | "pnpm" | "yarn" | "bun" | "node")
        && !own
            .iter()
            .any(|word| word.starts_with('-') || word.starts_with("workspace") || *word == "recursive");
    if is_plain {
        let words = own.strip_prefix(&["run"]).or(own.strip_prefix(&["run-script"])).unwrap_or(&own);
        let tasks =
            tasks_named(&words[..words.len().min(1)], nearest.unwrap_or(folder), Chance::Certain, files)?;
        // Yarn and pnpm run a package's program if there is no script of its name.
        if tasks.is_empty() && !words.is_empty() && command.name() != "npm" {
            leads.push(Lead::Tool(words[0].to_owned()));
        }
        leads.extend(tasks);
        return Ok(leads);
    }

    let mut names = own.clone();
    if matches!(command.name(), "concurrently" | "conc") {
        for word in command.operands() {
            match word.split_once(':').filter(|(manager, _)| has_word(RUNNERS, manager)) {
                Some((_, name)) => names.push(name),
                None => leads.push(inline(word, folder)),
            }
        }
    } else if matches!(command.name(), "turbo" | "nx") {
        // `web#test`, `web:test` and `--targets=lint,test`.
        names.extend(own.iter().flat_map(|word| word.split(['#', ':', ',', '='])));
    }
    // Each tool has its own ways to choose packages, so a script is followed in every package that has it.
    let is_own = |folder: &str| file_name(folder) != "node_modules";
    for manifest in files.files_named(&[package_json::NAME], is_own)? {
        let package = folder_of(&manifest.path);
        let chance = if Some(package) == nearest { Chance::Possible } else { Chance::InSomePackage };
        leads.extend(tasks_named(&names, package, chance, files)?);
    }
    Ok(leads)
}

fn inline(script: &str, folder: &str) -> Lead {
    Lead::Task(ProjectTask {
        script: script.to_owned(),
        file: String::new(),
        folder: folder.to_owned(),
        chance: Chance::Possible,
    })
}

/// The scripts of one package that `words` name, each between its `pre` and `post` scripts.
fn tasks_named(words: &[&str], package: &str, chance: Chance, files: &Snapshot) -> Result<Vec<Lead>> {
    let manifest = package_json::in_folder(files, package)?;
    let is_named = |name: &&String| {
        words.iter().any(|word| match word.split_once('*') {
            Some((start, _)) => name.starts_with(start),
            None => *name == if *word == "t" { "test" } else { word },
        })
    };
    let mut leads = Vec::new();
    for name in
        manifest["scripts"].as_object().into_iter().flat_map(|scripts| scripts.keys()).filter(is_named)
    {
        // Not every package manager runs those around it.
        let around = chance.max(Chance::Possible);
        for (name, chance) in
            [(format!("pre{name}"), around), (name.clone(), chance), (format!("post{name}"), around)]
        {
            let Some(script) = manifest["scripts"][&name].as_str() else { continue };
            let (file, folder) = (join(package, package_json::NAME), package.to_owned());
            leads.push(Lead::Task(ProjectTask { script: script.to_owned(), file, folder, chance }));
        }
    }
    Ok(leads)
}

/// The files that the settings in `folder` load before the tests, such as Jest's `setupFiles`.
fn setup_files(folder: &str, files: &Snapshot) -> Result<Vec<Lead>> {
    let setting = patterns::regex(
        r#"\b(?:setupFiles\w*|globalSetup|globalTeardown|testEnvironment|testRunner|runner|require|file|extends)
           ["']?\s*:\s*(\[[^\]]*\]|[^\n,]*(?:\n\s*-\ .*)*)"#,
    );
    let holds_settings = |name: &str| {
        let starts = ["jest", "vite", ".mocharc", "mocha.opts", "tsconfig", package_json::NAME];
        starts.iter().any(|start| name.starts_with(start))
    };
    let mut leads = Vec::new();
    for file in files.files_in(folder)?.iter().filter(|file| holds_settings(file_name(&file.path))) {
        for setting in setting.captures_iter(&text_of(files, &file.path)?) {
            let words = setting[1].split(|c: char| c.is_whitespace() || "[],'\"`".contains(c));
            for word in words.filter(|word| word.contains(['.', '/'])) {
                let path = join_normalised(folder, &word.replace("<rootDir>", "."));
                leads.extend(["", ".js", ".ts"].map(|ending| Lead::Setup(format!("{path}{ending}"))));
            }
        }
    }
    Ok(leads)
}
