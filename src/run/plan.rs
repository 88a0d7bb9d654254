//! Noticing that an agent has edited the plan.

use super::book::Id;
use super::briefing::PLAN_DIFF;
use super::driver::Driver;
use crate::finding::Result;
use crate::git::{Entry, Oid};
use crate::pattern::machine::Place;
use crate::text;

impl Driver<'_> {
    /// A tree in the book that holds just this file or folder, at its own path.
    fn plan_tree(&mut self, place: &Place) -> Result<Oid> {
        let path = self.path_of(place);
        let mut entry = self.pen.store.put(&path)?;
        for name in place.path().rsplit('/').filter(|name| !name.is_empty()) {
            entry = Some(Entry::folder(
                self.pen.store.repo.write_tree(Vec::from_iter(entry.map(|entry| (name.into(), entry))))?,
            ));
        }
        entry.map_or_else(|| self.pen.store.repo.write_tree(Vec::new()), |entry| Ok(entry.id))
    }

    /// Files that have just become part of the plan are accepted as they are.
    pub fn track_plan(&mut self) -> Result<()> {
        if self.closures[self.closure_index()].all_steps().all(|step| step.plan_handler().is_none()) {
            return Ok(());
        }
        let watched: Vec<Place> = self.progress.position.plan_files().into_iter().cloned().collect();
        self.progress.plan.retain(|(place, _)| watched.contains(place));
        for place in watched {
            if self.progress.plan.iter().all(|(known, _)| *known != place) {
                let tree = self.plan_tree(&place)?;
                self.progress.plan.push((place, Id(tree)));
            }
        }
        Ok(())
    }

    /// A book that has travelled knows the accepted plan only by its ids.
    pub fn store_plan(&mut self) -> Result<()> {
        self.progress.plan.clone().iter().try_for_each(|(place, _)| self.plan_tree(place).map(drop))
    }

    /// A digest of how the plan differs from the accepted one, if it does. The handler gets the patch.
    pub fn observe_plan(&mut self) -> Result<Option<String>> {
        let (mut patch, mut versions) = (Vec::new(), String::new());
        for (place, Id(accepted)) in self.progress.plan.clone() {
            let now = self.plan_tree(&place)?;
            if now != accepted {
                versions += &now.to_string();
                patch.extend(
                    format!(
                        "# {} has changed. The paths below count from {}\n",
                        self.path_of(&place).display(),
                        self.base_of(&place).display()
                    )
                    .bytes(),
                );
                patch.extend(self.pen.store.repo.patch(accepted, now).unwrap_or_default());
            }
        }
        if versions.is_empty() {
            return Ok(None);
        }
        self.give(PLAN_DIFF, &patch)?;
        Ok(Some(text::sha256(versions)))
    }
}
