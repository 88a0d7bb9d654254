//! The task files that a `for` iterates.

use std::path::Path;

use serde::Deserialize;

use super::book::LISTS;
use super::briefing::FINDINGS;
use super::driver::Driver;
use super::event::Event;
use crate::finding::{Code, Context, Finding, Result};
use crate::law::{disk, document};
use crate::pattern::machine::{Place, Task};
use crate::pattern::syntax::StopClass;

/// Other keys, such as a title, are for other tools.
#[derive(Default, Deserialize)]
struct FrontMatter {
    #[serde(alias = "Gate", alias = "GATE")]
    gate: Option<String>,
    #[serde(alias = "Prompt", alias = "PROMPT")]
    prompt: Option<String>,
}

fn describe(error: &Finding) -> String {
    match &error.location {
        Some(at) if at.line > 0 => format!("{} (line {})", error.message, at.line),
        _ => error.message.clone(),
    }
}

pub(super) fn body(path: &Path) -> std::result::Result<String, String> {
    Ok(document::front_matter(&disk::read_small(path).map_err(|error| describe(&error))?).1.to_owned())
}

/// Runs of digits compare as numbers, so `2-x` comes before `10-x`.
fn natural_key(name: &str) -> (Vec<(usize, Vec<u8>)>, String) {
    let lower = name.to_lowercase();
    let part = |run: &[u8]| match run[0].is_ascii_digit() {
        true => {
            let digits: Vec<u8> = run.iter().copied().skip_while(|&digit| digit == b'0').collect();
            (digits.len(), digits)
        }
        false => (usize::MAX, run.to_vec()),
    };
    (
        lower.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(part).collect(),
        name.to_owned(),
    )
}

impl Driver<'_> {
    fn read_task(&self, file: Place) -> std::result::Result<Task, String> {
        let path = self.path_of(&file);
        let text = disk::read_small(&path).map_err(|error| describe(&error))?;
        let (yaml, body) = document::front_matter(&text);
        let matter = yaml
            .map(|yaml| {
                document::parse::<Option<FrontMatter>>(&path.to_string_lossy(), yaml, Code::ParseError)
            })
            .transpose();
        let FrontMatter { gate, prompt } =
            matter.map_err(|error| describe(&error))?.flatten().unwrap_or_default();
        if let Some(id) = prompt
            .as_ref()
            .filter(|id| self.closures[self.closure_index()].sources.prompt_anywhere(0, id).is_none())
        {
            return Err(format!("{} names the prompt `{id}`, which this run does not have", path.display()));
        }
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let heading =
            body.lines().find(|line| !line.trim().is_empty()).and_then(|line| line.strip_prefix("# "));
        Ok(Task {
            title: heading.map_or(name.clone(), |heading| crate::text::shorten(heading.trim(), 100)),
            name,
            file,
            gate,
            prompt,
        })
    }

    /// A file in place of the directory is a list of one.
    pub fn list_tasks(
        &mut self,
        list: u64,
        directory: &Place,
    ) -> Result<std::result::Result<usize, (StopClass, String)>> {
        let path = self.path_of(directory);
        let mut names = match std::fs::read_dir(&path) {
            Ok(entries) => {
                let files =
                    entries.flatten().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
                files
                    .map(|entry| entry.file_name().to_string_lossy().into_owned())
                    .filter(|name| !name.starts_with('.'))
                    .collect()
            }
            Err(_) if path.is_file() => vec![String::new()],
            Err(_) => {
                return Ok(Err((
                    StopClass::Absence,
                    format!("the directory of tasks is absent: {directory}"),
                )));
            }
        };
        names.sort_by_cached_key(|name| natural_key(name));
        // A broken task is better found now than after hours of work on the others.
        if let Some(problem) = names.iter().find_map(|name| self.read_task(directory.join(name)).err()) {
            return Ok(Err((StopClass::Step, problem)));
        }
        disk::write(
            &self.pen.book.folder,
            &format!("{LISTS}/{list}.json"),
            serde_json::Value::from(&names[..]).to_string(),
        )?;
        Ok(Ok(names.len()))
    }

    pub fn open_task(
        &mut self,
        list: u64,
        index: usize,
        directory: &Place,
    ) -> Result<std::result::Result<Option<Task>, String>> {
        let bytes = std::fs::read(self.pen.book.folder.join(format!("{LISTS}/{list}.json")))
            .trying_to("read a list of tasks")?;
        let names: Vec<&serde_json::value::RawValue> =
            serde_json::from_slice(&bytes).trying_to("read a list of tasks")?;
        let name: String = serde_json::from_str(names.get(index).map_or("", |name| name.get()))
            .trying_to("read a list of tasks")?;
        let file = directory.join(&name);
        if !self.path_of(&file).exists() {
            self.note(format!("the task {file} has been deleted, so it is skipped"));
            return Ok(Ok(None));
        }
        // What an earlier task's gate found is no news to this one.
        self.give(FINDINGS, b"")?;
        Ok(self.read_task(file).map(Some))
    }

    pub fn close_task(&mut self, task: Task, failure: Option<String>, began: &str) -> Result<()> {
        let commit = match failure {
            Some(_) => {
                self.progress.tally.tasks_failed += 1;
                self.restore(began, &format!("the changes of the failed task {}", task.name))
                    .map(|()| None)?
            }
            None => {
                self.progress.tally.tasks_done += 1;
                // A merge is one commit, however its pattern gets there.
                if self.closure_index() == 0 { self.commit(&task.title, None)? } else { None }
            }
        };
        let position = self.progress.at.position.clone();
        self.events.push(Event::TaskFinished {
            position,
            task: task.name,
            failure,
            commit: commit.map(|id| id.to_string()),
        });
        Ok(())
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn numbers_in_names_sort_by_value(stem in "[a-zé]{0,3}", a: u64, b: u64, zeros in "0{0,3}") {
        let order = natural_key(&format!("{stem}{zeros}{a}-z.md")).cmp(&natural_key(&format!("{stem}{b}-A.md")));
        proptest::prop_assert_eq!(order, a.cmp(&b).then(std::cmp::Ordering::Greater));
    }
}
