//! Finding pattern files and prompts: in the project, then the user's own, then those bundled.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::problems::suggest;
use super::sources::{self, Prompts, SourceFile, Sources};
use crate::finding::{Code, Result, fail};
use crate::law::disk;

macro_rules! bundle {
    ($folder:literal $ending:literal: $($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../", $folder, "/", $name, $ending)))),*]
    };
}

const PATTERNS: &[(&str, &str)] =
    bundle!("patterns" ".toml": "build" "handover" "merge" "milestone" "mission" "review" "sprint" "until");
const PROMPTS: &[(&str, &str)] = bundle!("patterns/prompts" ".md": "close-gap" "execute" "merge" "plan-change" "plan-milestones" "plan-tasks" "review" "review-branch" "troubleshoot");
const MOST_FILES: usize = 100;

pub const PROJECT_FOLDER: &str = ".gantry";

#[derive(Debug, Clone, Default)]
pub struct Library {
    /// Each tier's name, and the folder that holds its `patterns/`.
    pub tiers: Vec<(&'static str, PathBuf)>,
    /// Files are called by their path from here.
    pub here: PathBuf,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Origin {
    Disk(PathBuf),
    Bundled(&'static str, &'static str),
}

impl Library {
    /// By name: the tier that has it first, and its file.
    pub fn list(&self) -> BTreeMap<String, (&'static str, Origin)> {
        let mut found: BTreeMap<_, _> = PATTERNS
            .iter()
            .map(|&(name, text)| (name.to_owned(), ("bundled", Origin::Bundled(name, text))))
            .collect();
        for (tier, folder) in self.tiers.iter().rev() {
            let files = sources::files_in(&folder.join("patterns"), "toml");
            found.extend(files.into_iter().map(|(name, path)| (name, (*tier, Origin::Disk(path)))));
        }
        found
    }

    /// A file if it is written like one, else a name.
    pub fn find(&self, name: &str) -> Result<Origin> {
        let is_path = name.contains('/') || name.to_lowercase().ends_with(".toml");
        if is_path && self.here.join(name).is_file() {
            return Ok(Origin::Disk(self.here.join(name)));
        }
        let mut listed = self.list();
        match listed.remove(name.strip_suffix(".toml").unwrap_or(name)) {
            Some((_, origin)) => Ok(origin),
            None => fail(
                Code::InvalidArgument,
                format!("there is no pattern `{name}`"),
                suggest(name, listed.keys().map(String::as_str), ""),
            ),
        }
    }

    pub fn read(&self, origin: &Origin) -> Result<SourceFile> {
        Ok(match origin {
            Origin::Bundled(name, text) => SourceFile {
                label: format!("bundled:{name}.toml"),
                text: (*text).to_owned(),
                ..SourceFile::default()
            },
            Origin::Disk(path) => SourceFile {
                label: path.strip_prefix(&self.here).unwrap_or(path).display().to_string(),
                text: disk::read_small(path)?,
                prompts: sources::read_prompts(&path.with_file_name("prompts"))?,
                missing: Vec::new(),
            },
        })
    }

    /// The file, and each file that it includes, once.
    pub fn gather(&self, name: &str) -> Result<Sources> {
        let identity = |origin: Origin| match &origin {
            Origin::Disk(path) => path.canonicalize().map_or(origin, Origin::Disk),
            Origin::Bundled(..) => origin,
        };
        let mut origins = vec![self.find(name)?];
        let mut seen = vec![identity(origins[0].clone())];
        let mut files = Vec::new();
        while let Some(origin) = origins.get(files.len()).cloned() {
            let mut file = self.read(&origin)?;
            for include in super::parse::includes(&file.text) {
                match self.find_include(&origin, &include) {
                    Some(found) if seen.contains(&identity(found.clone())) => {}
                    Some(found) => {
                        seen.push(identity(found.clone()));
                        origins.push(found);
                    }
                    None => file.missing.push(include),
                }
            }
            files.push(file);
            if origins.len() > MOST_FILES {
                return fail(
                    Code::PatternInvalid,
                    format!("{name} includes more than the limit of {MOST_FILES} files"),
                    "join some of them",
                );
            }
        }
        Ok(Sources { files, prompts: self.prompts()? })
    }

    /// A bundled file has no folder, so a fork of what it includes takes effect.
    fn find_include(&self, from: &Origin, include: &str) -> Option<Origin> {
        let name = include.strip_suffix(".toml").unwrap_or(include);
        let beside = match from {
            Origin::Disk(path) => Some(path.parent().unwrap_or(Path::new(".")).join(format!("{name}.toml"))),
            Origin::Bundled(..) => None,
        };
        beside.filter(|path| path.is_file()).map(Origin::Disk).or_else(|| Some(self.list().remove(name)?.1))
    }

    fn prompts(&self) -> Result<Prompts> {
        let mut prompts: Prompts =
            PROMPTS.iter().map(|&(id, text)| (id.to_owned(), text.to_owned())).collect();
        for (_, folder) in self.tiers.iter().rev() {
            prompts.extend(sources::read_prompts(&folder.join("prompts"))?);
            prompts.extend(sources::read_prompts(&folder.join("patterns/prompts"))?);
        }
        Ok(prompts)
    }
}
