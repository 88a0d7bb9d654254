//! Binding the entry pattern's parameters from the command line.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::directory::INPUTS;
use crate::file_path::is_under;
use crate::finding::{Code, Result, fail};
use crate::git::Snapshot;
use crate::pattern::machine::{RunPath, Value};
use crate::pattern::syntax::{Parameter, ParameterKind, Program};
use crate::pattern::template;
use crate::text;

#[derive(Default)]
pub struct Inputs {
    pub values: BTreeMap<String, Value>,
    /// What git does not track, and where in `state/` its copy goes.
    pub copies: Vec<(PathBuf, String)>,
    /// The plan source, as [`address`] gives it.
    pub plan: Option<String>,
    pub warnings: Vec<String>,
}

/// A path from the top of the repository if it lies there, else absolute.
pub fn address(root: &Path, real: &Path) -> String {
    real.strip_prefix(root).unwrap_or(real).to_string_lossy().into_owned()
}

fn usage(parameters: &[Parameter]) -> String {
    match parameters {
        [] => "this pattern takes no inputs".to_owned(),
        _ => format!(
            "give them in order, or as name=value: {}",
            parameters.iter().map(Parameter::usage).collect::<Vec<_>>().join(" ")
        ),
    }
}

/// Words bind in order, after those that are written `name=value`.
pub(super) fn assign<'w>(parameters: &[Parameter], words: &'w [String]) -> Result<BTreeMap<String, &'w str>> {
    let refuse = |message: String| fail(Code::InvalidArgument, message, usage(parameters));
    let (mut given, mut unnamed) = (BTreeMap::new(), Vec::new());
    for word in words {
        match word.split_once('=') {
            Some((name, value)) if parameters.iter().any(|parameter| parameter.name.text == name) => {
                if given.insert(name.to_owned(), value).is_some() {
                    return refuse(format!("`{name}` is given twice"));
                }
            }
            // A misspelt name must not pass for the next value. `CI=1 npm test` is a value.
            Some((name, _))
                if template::is_name(name)
                    && !template::is_placeholder(name)
                    && !Path::new(word).exists() =>
            {
                return refuse(format!("the pattern has no parameter `{name}`"));
            }
            _ => unnamed.push(word.as_str()),
        }
    }
    let mut unnamed = unnamed.into_iter();
    for parameter in parameters {
        if !given.contains_key(&parameter.name.text) {
            match unnamed.next() {
                Some(word) => drop(given.insert(parameter.name.text.clone(), word)),
                None if parameter.default.is_some() => {}
                None => {
                    return refuse(
                        format!("the input {} is missing. {}", parameter.name, parameter.description)
                            .trim_end()
                            .to_owned(),
                    );
                }
            }
        }
    }
    unnamed.next().map_or(Ok(given), |extra| refuse(format!("`{extra}` is one input too many")))
}

/// `files` is the work tree, `head` its commit, and `start` the commit that the run starts from.
pub fn bind(
    program: &Program,
    words: &[String],
    here: &Path,
    files: &Snapshot,
    [head, start]: [&Snapshot; 2],
) -> Result<Inputs> {
    let root = files.repo.root()?;
    let parameters = program.parameters(&program.header.entry.text);
    let given = assign(parameters, words)?;
    let mut inputs = Inputs::default();
    for parameter in parameters {
        let name = &parameter.name.text;
        let (word, from) = match (given.get(name), &parameter.default) {
            (Some(word), _) => (*word, here),
            (None, default) => (default.as_ref().map_or("", |default| &default.text), root),
        };
        if parameter.kind == ParameterKind::PromptId && program.sources.prompt(0, word).is_none() {
            return fail(
                Code::InvalidArgument,
                format!("there is no prompt `{word}`"),
                format!(
                    "choose from: {}",
                    text::list(program.sources.files[0].prompts.keys().chain(program.sources.prompts.keys()))
                ),
            );
        }
        if !parameter.kind.is_path() {
            inputs.values.insert(name.clone(), Value::Text(word.to_owned()));
            continue;
        }
        let real = match from.join(word).canonicalize() {
            Ok(real) => real,
            // A default may name what a step has yet to write.
            Err(_) if !given.contains_key(name) => continue,
            Err(cause) => {
                return fail(
                    Code::InvalidArgument,
                    format!("could not read {word}, the input `{name}`: {cause}"),
                    "check the path",
                );
            }
        };
        let path = address(root, &real);
        let is_in_the_run =
            || Result::Ok(head.stored(&path)?.is_some() && head.stored(&path)? == start.stored(&path)?);
        let place = if path.is_empty() || (real.starts_with(root) && is_in_the_run()?) {
            let loose = text::list(files.uncommitted().filter(|changed| is_under(changed, &path)));
            if !loose.is_empty() {
                inputs.warnings.push(format!(
                    "the run sees `{name}` as it is committed, without your changes to {loose}"
                ));
            }
            RunPath::Tree(path.clone())
        } else if root.starts_with(&real) {
            return fail(
                Code::InvalidArgument,
                format!("the input `{name}` holds the whole repository, and would have to be copied"),
                "name the files that the run needs",
            );
        } else {
            let copy = format!("{INPUTS}/{name}/{}", real.file_name().unwrap_or_default().to_string_lossy());
            inputs.copies.push((real, copy.clone()));
            RunPath::State(copy)
        };
        if program.plan_source() == Some(name) {
            inputs.plan = Some(path);
        }
        inputs.values.insert(name.clone(), Value::Path(place));
    }
    Ok(inputs)
}
