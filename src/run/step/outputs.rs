//! A step's declared outputs: cleared before it runs, and read after.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::files;
use crate::finding::{Context, Result};
use crate::pattern::machine::RunPath;
use crate::pattern::syntax::DeclaredOutput;
use crate::run::context::RunContext;
use crate::run::directory::RunProgress;
use crate::text;

pub(super) struct OutputTarget<'c> {
    pub output: &'c DeclaredOutput,
    pub place: RunPath,
    pub path: PathBuf,
    base: PathBuf,
}

/// Returns `None` if the file is absent. An error says what the file holds instead of a value.
pub fn read_value(path: &Path, values: &[String]) -> std::result::Result<Option<String>, String> {
    const LONGEST: u64 = 1 << 20;
    let mut bytes = Vec::new();
    if path.symlink_metadata().is_err() {
        return Ok(None);
    } else if !path.is_file()
        || fs::File::open(path).and_then(|file| file.take(LONGEST).read_to_end(&mut bytes)).is_err()
    {
        return Err("is not a file that can be read".to_owned());
    }
    let content = text::decode(&bytes);
    match values.iter().find(|value| *value == content.trim() && bytes.len() < LONGEST as usize) {
        Some(value) => Ok(Some(value.clone())),
        None => Err(format!(
            "holds `{}`, which is not one of {}",
            text::shorten(content.trim(), 60),
            values.join(", ")
        )),
    }
}

impl OutputTarget<'_> {
    /// Whether a symlink on the way leads out of the work tree or the state, or into git's folder.
    fn escapes(&self) -> bool {
        let real = self.path.ancestors().find(|path| path.symlink_metadata().is_ok()).map(Path::canonicalize);
        let base = self.base.canonicalize().unwrap_or_else(|_| self.base.clone());
        !matches!(real, Some(Ok(real)) if real.starts_with(&base) && !real.starts_with(base.join(".git")))
    }

    /// Whether it is a value or lies in the state. Any other output is a file of the work.
    pub fn is_for_other_steps(&self) -> bool {
        !self.escapes() && (!self.output.values.is_empty() || matches!(self.place, RunPath::State(_)))
    }

    fn refusal(&self) -> String {
        format!("the path of the output {} leads out through a symlink", self.output.name)
    }

    pub fn read(&self) -> std::result::Result<Option<String>, String> {
        let name = &self.output.name;
        if self.escapes() {
            Err(self.refusal())
        } else if !self.output.values.is_empty() {
            read_value(&self.path, &self.output.values).map_err(|why| format!("the output {name} {why}"))
        } else if self.path.exists() && self.path.is_dir() != self.output.is_directory() {
            Err(format!(
                "the output {name} must be a {}",
                if self.output.is_directory() { "directory" } else { "file" }
            ))
        } else {
            Ok(None)
        }
    }
}

/// Clears the places of a step's outputs. The inner error is the step's failure, without its having run.
pub fn prepare<'c>(
    context: &RunContext,
    progress: &RunProgress,
    outputs: &'c [DeclaredOutput],
) -> Result<std::result::Result<Vec<OutputTarget<'c>>, String>> {
    let (scope, invocation) = progress.position.scope();
    fs::create_dir_all(context.path_of(&RunPath::State(invocation.to_string())))
        .trying_to("make the state directory")?;
    let target = |output| {
        let place = scope.place_of(output, invocation)?;
        let target =
            OutputTarget { output, path: context.path_of(&place), base: context.base_of(&place), place };
        if target.escapes() { Err(target.refusal()) } else { Ok(target) }
    };
    let targets: Vec<OutputTarget> = match outputs.iter().map(target).collect() {
        Ok(targets) => targets,
        Err(failure) => return Ok(Err(failure)),
    };
    for OutputTarget { output, place, path, .. } in &targets {
        // Last round's verdict must not answer for this one. A record in the work tree is there to be revised.
        let is_revised = output.values.is_empty() && matches!(place, RunPath::Tree(_));
        let cleared = if is_revised { Ok(()) } else { files::remove(path) };
        match (cleared.and_then(|()| fs::create_dir_all(path.parent().unwrap_or(path))), place) {
            (Err(cause), RunPath::Tree(_)) if cause.kind() != io::ErrorKind::StorageFull => {
                return Ok(Err(format!("the output {} cannot be written: {cause}", output.name)));
            }
            (result, _) => result.trying_to(format_args!("prepare {}", path.display()))?,
        }
    }
    Ok(Ok(targets))
}
