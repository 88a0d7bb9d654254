//! The author, message and signature of each commit on a run's branch.

use crate::finding::Result;
use crate::git::{Identity, Oid};
use crate::law::mission::MissionId;
use crate::run::context::RunContext;
use crate::run::governance::MissionTerms;
use crate::text;

/// A commit that is to be made on the run's branch.
pub struct NewCommit<'c> {
    pub subject: &'c str,
    /// The second parent, for a merge.
    pub merges: Option<Oid>,
    pub mission: Option<&'c MissionTerms>,
}

impl NewCommit<'_> {
    /// Writes the commit on top of `parent`. No ref leads to it yet.
    pub(super) fn write(&self, context: &RunContext, tree: Oid, parent: Oid) -> Result<Oid> {
        let parents: Vec<Oid> = [parent].into_iter().chain(self.merges).collect();
        let message = format!("{}\n\nGantry-Run: {}", self.full_subject(), context.run_dir.name);
        let author = self.author(context)?;
        // Work under a mission never gets the Planner's signature.
        let sign = self.mission.is_none() && context.project.is_set("commit.gpgSign")?;
        context.project.commit_as(&author, tree, &parents, &message, sign)
    }

    /// Work under a mission is the Executor's. Other work is the operator's.
    fn author(&self, context: &RunContext) -> Result<Identity> {
        if let Some(mission) = self.mission {
            return Ok(mission.executor.clone());
        }
        Ok(match context.project.author()? {
            Some((name, email)) => Identity { name: name.into(), email: email.into() },
            None => Identity::GANTRY,
        })
    }

    fn full_subject(&self) -> String {
        let subject = text::shorten(&text::printable(self.subject), 100);
        match self.mission {
            Some(mission) => format!("[{}] {subject}", mission.id),
            // A task's title must not pass for a stamp.
            None if MissionId::of_subject(&subject).is_some() => format!("Task {subject}"),
            None => subject,
        }
    }
}
