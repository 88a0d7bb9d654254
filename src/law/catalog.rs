//! The missions that a snapshot holds. A mission is known by the id inside it, not by its file name.

use std::cell::RefCell;
use std::collections::HashMap;

use super::mission::{MissionFile, MissionId, is_markdown, is_yaml};
use super::{document, layout, markdown};
use crate::file_path::{file_name, is_under};
use crate::finding::{Code, Finding, Result, fail};
use crate::git::{File, FolderVersion, Oid, Snapshot, TreeEntry};
use crate::text;

/// Remembers what it has read, so that several snapshots, and several questions, cost one reading.
#[derive(Default)]
pub struct Catalog {
    ids: RefCell<HashMap<Oid, Option<MissionId>>>,
    files: RefCell<HashMap<TreeEntry, MissionFile>>,
    paths: RefCell<HashMap<FolderVersion, HashMap<MissionId, Vec<String>>>>,
}

/// Whether a file at `path` would be read as a mission.
pub fn is_mission_path(path: &str) -> bool {
    is_under(path, layout::MISSIONS) && (is_yaml(path) || is_markdown(path))
}

/// A mission or evidence: a record of work, and no part of it.
pub fn is_record(path: &str) -> bool {
    layout::is_evidence(path) || is_mission_path(path)
}

pub fn read(snapshot: &Snapshot, path: &str) -> Result<Option<MissionFile>> {
    let text = document::read(snapshot, path, Code::MissionSchemaInvalid)?;
    text.map(|text| MissionFile::parse(path, text)).transpose()
}

/// The mission at `path`, where a broken one is as good as none.
pub fn read_if_valid(snapshot: &Snapshot, path: &str) -> Result<Option<MissionFile>> {
    if document::is_too_large(snapshot, path)? {
        return Ok(None);
    }
    let text = snapshot.read_text(path)?;
    Ok(text.and_then(|text| MissionFile::parse(path, text).ok()))
}

/// Whether the mission's evidence, as `snapshot` holds it, claims that the work is done.
pub fn is_complete(snapshot: &Snapshot, path: &str) -> Result<bool> {
    read_if_valid(snapshot, path)?.map_or(Ok(false), |file| has_evidence(snapshot, &file))
}

/// Like [`is_complete`], for a mission that has been read from `snapshot` already.
pub fn has_evidence(snapshot: &Snapshot, file: &MissionFile) -> Result<bool> {
    if file.mission.trace_rows.is_empty() {
        return Ok(snapshot.entry(&layout::run_record(file.id()))?.is_some());
    }
    Ok(file.mission.rows_are_complete())
}

/// Two missions can have one id, and one mission can be moved or reworded. So besides the id, either the
/// file's name or the title must agree.
pub fn is_same_mission(one: &MissionFile, other: &MissionFile) -> bool {
    let has_same_name = || file_name(&one.path) == file_name(&other.path);
    one.id() == other.id() && (has_same_name() || one.intent() == other.intent())
}

impl Catalog {
    /// Like the function [`read`].
    pub fn read(&self, snapshot: &Snapshot, path: &str) -> Result<Option<MissionFile>> {
        self.read_once(snapshot, path, read)
    }

    /// Like the function [`read_if_valid`].
    pub fn read_if_valid(&self, snapshot: &Snapshot, path: &str) -> Result<Option<MissionFile>> {
        self.read_once(snapshot, path, read_if_valid)
    }

    fn read_once(
        &self,
        snapshot: &Snapshot,
        path: &str,
        read: fn(&Snapshot, &str) -> Result<Option<MissionFile>>,
    ) -> Result<Option<MissionFile>> {
        let Some(entry) = snapshot.entry(path)? else { return Ok(None) };
        if let Some(known) = self.files.borrow().get(&entry).filter(|known| known.path == path) {
            return Ok(Some(known.clone()));
        }
        let file = read(snapshot, path)?;
        self.files.borrow_mut().extend(file.clone().map(|file| (entry, file)));
        Ok(file)
    }

    /// Every mission file, with its id if one can be made out.
    pub fn list(&self, snapshot: &Snapshot) -> Result<Vec<(String, Option<MissionId>)>> {
        let mut files = snapshot.files_under(layout::MISSIONS)?;
        files.retain(|file| is_mission_path(&file.path));
        snapshot.prefetch(files.iter())?;
        let mut listed = Vec::new();
        for file in files {
            let id = self.id_in(snapshot, &file)?;
            // Markdown that names no mission is a note or a template.
            if id.is_some() || is_yaml(&file.path) || document::is_too_large(snapshot, &file.path)? {
                listed.push((file.path, id));
            }
        }
        Ok(listed)
    }

    pub fn id_in(&self, snapshot: &Snapshot, file: &File) -> Result<Option<MissionId>> {
        if !file.entry.is_regular() || !is_mission_path(&file.path) {
            return Ok(None);
        }
        if let Some(&id) = self.ids.borrow().get(&file.entry.id) {
            return Ok(id);
        }
        // A file past the limit is refused when it is loaded. It must not stop the others from being listed.
        let Some(bytes) = snapshot.read_source_within(file, document::MAX_STORED_BYTES)? else {
            return Ok(MissionId::of_file_name(&file.path));
        };
        let text = text::decode(&bytes);
        if is_markdown(&file.path) {
            return Ok(markdown::id(&text));
        }
        // The usual spelling is found without a parse, which matters with hundreds of missions.
        let plain = (text.lines().find_map(|line| line.strip_prefix("msn_id:")))
            .and_then(|id| id.trim().trim_matches(['"', '\'']).parse().ok());
        let id = plain.or_else(|| Some(MissionFile::parse(&file.path, text.into_owned()).ok()?.id()));
        self.ids.borrow_mut().insert(file.entry.id, id);
        Ok(id)
    }

    pub fn paths_of(&self, snapshot: &Snapshot, id: MissionId) -> Result<Vec<String>> {
        let version = snapshot.version_of(layout::MISSIONS)?;
        if let Some(paths) = self.paths.borrow().get(&version) {
            return Ok(paths.get(&id).cloned().unwrap_or_default());
        }
        let mut paths: HashMap<MissionId, Vec<String>> = HashMap::new();
        for (path, id) in self.list(snapshot)?.into_iter().filter_map(|(path, id)| Some((path, id?))) {
            paths.entry(id).or_default().push(path);
        }
        let found = paths.get(&id).cloned().unwrap_or_default();
        self.paths.borrow_mut().insert(version, paths);
        Ok(found)
    }

    /// The path of the mission that a user names by id, or by a path from the top of the repository.
    pub fn find(&self, snapshot: &Snapshot, name: &str) -> Result<String> {
        let hint = "`gantry mission list` shows the missions";
        let Ok(id) = name.to_ascii_uppercase().parse::<MissionId>() else {
            return if !is_under(name, layout::MISSIONS) {
                let message =
                    format!("`{name}` is neither a mission id nor a file under {}/", layout::MISSIONS);
                fail(Code::InvalidArgument, message, hint)
            } else if snapshot.entry(name)?.is_none() {
                fail(Code::ParseError, format!("there is no mission file {name}"), hint)
            } else {
                Ok(name.to_owned())
            };
        };
        match &self.paths_of(snapshot, id)?[..] {
            [path] => Ok(path.clone()),
            [] => {
                // A file that may hold the id but is broken should say what is wrong with it.
                for (path, _) in self.list(snapshot)? {
                    if path.contains(&id.to_string()) || document::is_too_large(snapshot, &path)? {
                        read(snapshot, &path)?;
                    }
                }
                let hint = format!(
                    "{hint}, and `gantry mission show {id}` also finds one that has landed and was removed"
                );
                fail(Code::ParseError, format!("no mission has the id {id}"), hint)
            }
            paths => duplicate(id, paths).stop(),
        }
    }

    pub fn load(&self, snapshot: &Snapshot, name: &str) -> Result<MissionFile> {
        let path = self.find(snapshot, name)?;
        let text = document::read(snapshot, &path, Code::MissionSchemaInvalid)?;
        MissionFile::parse(&path, text.unwrap_or_default())
    }
}

pub fn duplicate(id: MissionId, paths: &[String]) -> Finding {
    Finding::new(
        Code::DuplicateMission,
        format!("{id} is the id of several missions: {}", text::list(paths)),
        "name the mission by its file, or have a Planner give one of them a new id: `gantry mission renumber <file>`",
    )
}
