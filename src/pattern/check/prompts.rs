//! Each prompt id that is written out has a file, and each of its placeholders a value.

use crate::pattern::problems::{PatternProblems, suggest};
use crate::pattern::prompt::Prompt;
use crate::pattern::syntax::{ParameterKind, Program, StepForm, ValueSlot, Word, Work};

pub fn check(program: &Program, problems: &PatternProblems) {
    let ids = literal_ids(program);
    for (_, id) in &ids {
        find(program, id, problems);
    }
    for producer in program.all_steps().filter_map(|step| step.producer()) {
        let Work::Agent { prompt: slot, text, .. } = &producer.work else { continue };
        let candidates = match slot {
            ValueSlot::Literal(id) => vec![id],
            ValueSlot::Reference(name) => {
                ids.iter().filter(|(parameter, _)| *parameter == name.text).map(|(_, id)| *id).collect()
            }
        };
        let is_given = |name: &str| {
            text.iter().any(|(key, _)| key.text == name) || (name == "DIFF" && producer.diff.is_some())
        };
        for (id, prompt) in candidates.into_iter().filter_map(|id| Some((id, find(program, id, problems)?))) {
            if let Some(name) = prompt.unfilled(is_given) {
                let hint = if name == "DIFF" {
                    "give the step `diff = \"<step>\"`".to_owned()
                } else {
                    format!("give `{name}` a value in the step's `text` table")
                };
                problems.error(
                    id.at,
                    format!("the prompt {id} has the placeholder `{{{{{name}}}}}`, which nothing fills"),
                    hint,
                );
            }
            for (key, _) in text.iter().filter(|(key, _)| {
                matches!(slot, ValueSlot::Literal(_)) && prompt.placeholders().all(|name| name != key.text)
            }) {
                problems.warning(
                    key.at,
                    format!("the prompt {id} has no placeholder {key}"),
                    suggest(&key.text, prompt.placeholders(), "remove the text"),
                );
            }
        }
    }
}

/// The defaults and arguments of prompt-id parameters, each with the parameter's name.
fn literal_ids(program: &Program) -> Vec<(&str, &Word)> {
    let of = |pattern: &str| {
        program.parameters(pattern).iter().filter(|parameter| parameter.kind == ParameterKind::PromptId)
    };
    let defaults = program
        .patterns
        .keys()
        .flat_map(|name| of(name))
        .filter_map(|parameter| Some((&*parameter.name.text, parameter.default.as_ref()?)));
    let mut ids: Vec<(&str, &Word)> = defaults.collect();
    for step in program.all_steps() {
        let StepForm::Call { pattern, arguments } = &step.kind else { continue };
        for (name, value) in arguments {
            if let (ValueSlot::Literal(id), true) =
                (value, of(&pattern.text).any(|parameter| parameter.name.text == name.text))
            {
                ids.push((&name.text, id));
            }
        }
    }
    ids
}

fn find<'c>(program: &'c Program, id: &Word, problems: &PatternProblems) -> Option<Prompt<'c>> {
    let sources = &program.sources;
    let Some(text) = sources.prompt(id.at.file, &id.text) else {
        if !id.text.trim().is_empty() {
            let known =
                sources.files[id.at.file].prompts.keys().chain(sources.prompts.keys()).map(String::as_str);
            let hint = format!(
                "a prompt is a file, prompts/<id>.md, beside the pattern; {}",
                suggest(&id.text, known, "")
            );
            problems.error(id.at, format!("there is no prompt {id}"), hint);
        }
        return None;
    };
    Prompt::parse(&id.text, text)
        .map_err(|error| problems.error(id.at, error.message, "correct the prompt's front matter"))
        .ok()
}
