//! Where missions landed. This follows a trusted branch's files and not its messages, which a squash may drop.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use super::versions::{Versions, changes_by};
use crate::finding::Result;
use crate::git::{Branch, Commit, Oid, Repo};
use crate::law::mission::{MissionFile, MissionId};
use crate::law::{catalog, layout};

pub struct MissionLanding {
    /// As a user writes it: `origin/main`.
    pub branch: String,
    /// The commit by which the branch gained the mission's complete evidence.
    pub commit: Arc<Commit>,
    /// The mission's file in that commit.
    pub path: String,
    /// The commit by which the branch gained the mission, or at which the mission was last reopened.
    pub(super) opened: Oid,
    pub(super) tip: Oid,
}

/// One mission's way along one branch.
pub struct Trail {
    /// The last version.
    pub file: Rc<MissionFile>,
    /// Whether the tip still has it.
    pub is_present: bool,
    pub landing: Option<MissionLanding>,
    pub is_finished: bool,
    opened: Oid,
}

/// Every mission that `branch` has or once had.
pub fn trails(repo: &Repo, branch: &Branch, versions: &Versions) -> Result<Vec<Trail>> {
    let mut trails: BTreeMap<MissionId, Vec<Trail>> = BTreeMap::new();
    for id in repo.first_parents_changing(branch.id, &[layout::MISSIONS, layout::RUNS])? {
        let (commit, files) = (repo.commit(id)?, repo.snapshot(id)?);
        let own_changes = changes_by(repo, &commit, layout::MISSIONS)?;
        // What the oldest commit of a shallow clone holds may have landed at any time before it.
        let is_edge = own_changes.is_none();
        let changes = match own_changes {
            Some(changes) => changes,
            None => files.changes_under(layout::MISSIONS, &repo.empty_snapshot())?,
        };
        let runs = changes_by(repo, &commit, layout::RUNS)?.unwrap_or_default();
        let mut touched =
            Vec::from_iter(runs.iter().filter_map(|run| layout::mission_of_run_record(&run.path)));

        for change in &changes {
            let Some(old) = versions.read(repo, &change.path, change.old)? else { continue };
            for trail in trails.entry(old.id()).or_default().iter_mut() {
                trail.is_present &= trail.file.path != change.path;
            }
        }
        for change in &changes {
            let Some(file) = versions.read(repo, &change.path, change.new)? else { continue };
            touched.push(file.id());
            let of_id = trails.entry(file.id()).or_default();
            match of_id
                .iter_mut()
                .find(|trail| !trail.is_present && catalog::is_same_mission(&trail.file, &file))
            {
                Some(trail) => (trail.file, trail.is_present) = (file, true),
                None => of_id.push(Trail {
                    file,
                    is_present: true,
                    landing: None,
                    opened: id,
                    is_finished: false,
                }),
            }
        }
        for mission in touched {
            for trail in trails.entry(mission).or_default().iter_mut().filter(|trail| trail.is_present) {
                let is_finished = catalog::has_evidence(&files, &trail.file)?;
                if is_finished && !trail.is_finished && !is_edge {
                    trail.landing = Some(MissionLanding {
                        branch: branch.label.clone(),
                        commit: commit.clone(),
                        path: trail.file.path.clone(),
                        opened: trail.opened,
                        tip: branch.id,
                    });
                } else if trail.is_finished && !is_finished {
                    (trail.landing, trail.opened) = (None, id);
                }
                trail.is_finished = is_finished;
            }
        }
    }
    Ok(trails.into_values().flatten().collect())
}
