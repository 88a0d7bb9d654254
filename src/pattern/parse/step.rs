//! One step's table.

use super::fields::{self, Fields, Node};
use crate::law::config::TimeLimit;
use crate::pattern::machine::stays_inside;
use crate::pattern::problems::suggest;
use crate::pattern::syntax::{Conditional, DeclaredOutput, Producer, Step, StepForm, ValueSlot, Word, Work};
use crate::pattern::template;

const TYPES: [&str; 7] = ["agent", "gate", "command", "for", "if", "stop", "call"];

pub fn parse(mut fields: Fields) -> Option<Step> {
    let word = match fields.get("type") {
        None if fields.peek("if").is_some() => Word { text: "if".to_owned(), at: fields.at },
        _ => fields.require("type")?.word()?,
    };
    let kind = word.text.to_lowercase();
    fields.what = format!("the `{kind}` step");
    let kind = match kind.as_str() {
        "agent" => producer(agent(&fields), &fields),
        "gate" => {
            producer(Work::Gate { command: fields.get("command").and_then(|node| node.slot()) }, &fields)
        }
        "command" => producer(command(&fields), &fields),
        "for" => for_each(&fields),
        "if" => StepForm::If(branch(&fields)),
        "stop" => StepForm::Stop {
            note: fields
                .require("note")
                .and_then(|node| node.literal("a note is plain text; the stop itself says where it is"))
                .unwrap_or_default()
                .text,
        },
        "call" => StepForm::Call {
            pattern: name(&fields, "pattern"),
            arguments: own_keys(&fields, "parameters", Node::slot),
        },
        other => {
            let hint = match other {
                "include" => "files compose through `include = [\"…\"]` in the header".to_owned(),
                "repeat" | "until" | "loop" | "while" | "retry" => {
                    "iterate with `for`, or recurse with `call`".to_owned()
                }
                _ => suggest(other, TYPES, ""),
            };
            fields.problems.error(word.at, format!("{word} is not a type of step"), hint);
            return None;
        }
    };
    let [name, restore] = ["name", "restore"].map(|key| fields.get(key).and_then(|node| node.name()));
    let step = Step { at: fields.at, name, restore, kind };
    fields.finish();
    Some(step)
}

fn name(fields: &Fields, key: &'static str) -> Word {
    fields.require(key).and_then(|node| node.name()).unwrap_or_default()
}

fn slot(fields: &Fields, key: &'static str) -> ValueSlot {
    let slot = fields.require(key).and_then(|node| node.slot());
    if let Some(ValueSlot::Literal(word)) = &slot
        && word.text.trim().is_empty()
    {
        fields.problems.error(word.at, format!("`{key}` is empty"), "give it a value");
    }
    slot.unwrap_or(ValueSlot::Literal(Word::default()))
}

fn own_keys<'a, T>(
    fields: &Fields<'a>,
    key: &'static str,
    read: fn(&Node<'a>) -> Option<T>,
) -> Vec<(Word, T)> {
    let entries =
        fields.get(key).and_then(|node| node.table(key)).map(Fields::into_entries).unwrap_or_default();
    entries.into_iter().filter_map(|entry| Some((entry.key.clone(), read(&entry)?))).collect()
}

fn agent(fields: &Fields) -> Work {
    let text = own_keys(fields, "text", Node::word);
    for (key, _) in text.iter().filter(|(key, _)| !template::is_placeholder(&key.text)) {
        fields.problems.error(
            key.at,
            format!("{key} cannot be a prompt's placeholder"),
            "write it in UPPER_CASE, here and in the prompt",
        );
    }
    Work::Agent {
        prompt: slot(fields, "prompt"),
        text,
        on_plan_change: fields.get("on_plan_change").and_then(|node| node.name()),
    }
}

fn command(fields: &Fields) -> Work {
    let hint = "values arrive as environment variables: write \"$task_name\" for {{task.name}}";
    Work::Command { run: fields.require("run").and_then(|node| node.literal(hint)).unwrap_or_default().text }
}

fn producer(work: Work, fields: &Fields) -> StepForm {
    StepForm::Produce(Producer {
        work,
        outputs: fields::tables(fields, "outputs", "an output").into_iter().filter_map(output).collect(),
        diff: fields.get("diff").and_then(|node| node.name()),
        timeout: fields.get("timeout").and_then(|node| node.keyword()).map(|limit: TimeLimit| limit.0),
    })
}

fn output(fields: Fields) -> Option<DeclaredOutput> {
    let problems = fields.problems;
    let name = fields.require("name").and_then(|node| node.name());
    let path = fields.require("path").and_then(|node| node.word());
    if let Some(path) = &path
        && let Err(reason) = stays_inside(path.text.strip_prefix("state/").unwrap_or(&path.text))
    {
        problems.error(
            path.at,
            format!("the output path {path} {reason}"),
            "write `state/<name>`, or a path from the top of the work tree",
        );
    }
    let mut output = DeclaredOutput {
        name: name.clone().unwrap_or_default(),
        path: path.unwrap_or_default(),
        values: Vec::new(),
    };
    if let Some(list) = fields.get("values") {
        for value in list.items().iter().filter_map(|item| item.literal("a value is a literal")) {
            if value.text.is_empty() || value.text.trim() != value.text || output.values.contains(&value.text)
            {
                problems.error(
                    value.at,
                    format!("the value {value} is empty, repeated, or has white space around it"),
                    "write each value once, as a plain word",
                );
            } else {
                output.values.push(value.text);
            }
        }
        if output.is_directory() {
            problems.error(
                list.key.at,
                "a directory output never declares `values`",
                "remove them, or the path's final `/`",
            );
        } else if output.values.is_empty() {
            problems.error(list.at(), "`values` is empty", "list them, or leave the key out for a record");
        }
    }
    fields.finish();
    name.map(|_| output)
}

keyword! {
    OnFailure { Stop = "stop", Continue = "continue" }
}

fn for_each(fields: &Fields) -> StepForm {
    let list = fields.require("list").and_then(|node| node.table("`list`"));
    let directory = list.as_ref().map_or(ValueSlot::Literal(Word::default()), |list| slot(list, "directory"));
    list.into_iter().for_each(Fields::finish);
    let continues = fields.get("fail").and_then(|node| node.keyword()) == Some(OnFailure::Continue);
    StepForm::For { directory, body: name(fields, "body"), continues }
}

fn branch(fields: &Fields) -> Conditional {
    let otherwise = fields.get("else").and_then(|node| node.name());
    let mut branch =
        Conditional { subject: Word::default(), arms: Vec::new(), otherwise, is_output_wide: false };
    let (Some(test), Some(then)) = (fields.require("if"), fields.require("then")) else { return branch };
    let forms = "write `if = { name = \"value\" }` with `then = \"pattern\"`, or `if = \"output\"` with `then = { value = \"pattern\", … }`";
    match (test.is_table(), then.is_table()) {
        (false, true) => {
            branch.subject = test.name().unwrap_or_default();
            branch.arms = own_keys(fields, "then", |arm| Some(arm.name().unwrap_or_default()));
            branch.is_output_wide = true;
        }
        (true, false) => match &test.table("`if`").map(Fields::into_entries).unwrap_or_default()[..] {
            [entry] => {
                if let Some(arm) = entry.literal("test for a literal value").zip(then.name()) {
                    branch.subject = entry.key.clone();
                    branch.arms = vec![arm];
                }
            }
            _ => fields.problems.error(test.at(), "an `if` tests exactly one step or output", forms),
        },
        _ => fields.problems.error(then.at(), "this `then` does not fit the form of its `if`", forms),
    }
    branch
}
