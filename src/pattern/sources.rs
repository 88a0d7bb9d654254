//! The text of a program: what the loader reads, and what a run freezes.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::finding::{Context, Result};
use crate::law::disk;
use crate::text;

/// Text by id.
pub type Prompts = BTreeMap<String, String>;

#[derive(Debug, Clone, Default)]
pub struct Sources {
    /// The entry file first.
    pub files: Vec<SourceFile>,
    /// Every prompt of every tier, since a task file may name any of them.
    pub prompts: Prompts,
}

#[derive(Debug, Clone, Default)]
pub struct SourceFile {
    /// What messages call it.
    pub label: String,
    pub text: String,
    /// Those that lie beside it, which come first for its steps.
    pub prompts: Prompts,
    /// Its includes that were not found.
    pub missing: Vec<String>,
}

/// Lists a frozen program's files in order, from its folder.
#[derive(Serialize, Deserialize)]
struct Index {
    files: Vec<String>,
}

const INDEX: &str = "closure.json";

impl Sources {
    pub fn prompt(&self, file: usize, id: &str) -> Option<&str> {
        let beside = |file: usize| self.files.get(file)?.prompts.get(id);
        beside(file).or_else(|| beside(0)).or_else(|| self.prompts.get(id)).map(String::as_str)
    }

    /// For an id that arrives as a value, from any file of the program or from a task.
    pub fn prompt_anywhere(&self, file: usize, id: &str) -> Option<&str> {
        self.prompt(file, id)
            .or_else(|| self.files.iter().find_map(|file| Some(file.prompts.get(id)?.as_str())))
    }

    /// Writes the program into `folder`. The entry file goes to `entry` if given, and last.
    pub fn freeze(&self, folder: &Path, entry: Option<&str>) -> Result<()> {
        let mut files: Vec<String> = Vec::new();
        for (number, file) in self.files.iter().enumerate() {
            let name = file.label.rsplit(['/', ':']).next().unwrap_or_default();
            let name = if files.iter().any(|other| other.eq_ignore_ascii_case(name)) {
                format!("{number}-{name}")
            } else {
                name.to_owned()
            };
            files.push(entry.filter(|_| number == 0).map_or(name, str::to_owned));
            for (id, text) in &file.prompts {
                disk::write(folder, &format!("prompts/{number}/{id}.md"), text)?;
            }
        }
        for (id, text) in &self.prompts {
            disk::write(folder, &format!("prompts/{id}.md"), text)?;
        }
        let index = Index { files };
        disk::write(folder, INDEX, crate::law::digest::data(&index).to_string())?;
        index
            .files
            .iter()
            .zip(&self.files)
            .rev()
            .try_for_each(|(name, file)| disk::write(folder, name, &file.text))
    }

    pub fn load_frozen(folder: &Path) -> Result<Self> {
        let read = |name: &str| {
            let path = folder.join(name);
            crate::files::read(&path)
                .map(|bytes| text::decode(&bytes).into_owned())
                .trying_to(format_args!("read {}", path.display()))
        };
        let index: Index = serde_json::from_str(&read(INDEX)?).trying_to("read the frozen closure")?;
        let file = |(number, name): (usize, &String)| {
            let label = folder.join(name).display().to_string();
            Ok(SourceFile {
                label,
                text: read(name)?,
                prompts: read_prompts(&folder.join(format!("prompts/{number}")))?,
                missing: Vec::new(),
            })
        };
        Ok(Self {
            files: index.files.iter().enumerate().map(file).collect::<Result<_>>()?,
            prompts: read_prompts(&folder.join("prompts"))?,
        })
    }
}

/// The files in `folder` with this ending, by stem. A folder that is not there has none.
pub fn files_in(folder: &Path, ending: &str) -> BTreeMap<String, std::path::PathBuf> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let paths = paths.filter(|path| {
        path.extension().is_some_and(|end| end.eq_ignore_ascii_case(ending)) && path.is_file()
    });
    paths.filter_map(|path| Some((path.file_stem()?.to_str()?.to_owned(), path))).collect()
}

pub(super) fn read_prompts(folder: &Path) -> Result<Prompts> {
    files_in(folder, "md").into_iter().map(|(id, path)| Ok((id, disk::read_small(&path)?))).collect()
}
