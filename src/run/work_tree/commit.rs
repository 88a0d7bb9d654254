//! The author, message and signature of each commit on a run's branch.

use crate::finding::Result;
use crate::git::{Identity, Oid};
use crate::law::commit_subject;
use crate::law::naming::{self, RUN_TRAILER};
use crate::run::context::RunContext;
use crate::run::governance::Governance;
use crate::text;

/// A commit that is to be made on the run's branch.
pub struct NewCommit<'c> {
    pub subject: &'c str,
    /// The second parent, for a merge.
    pub merges: Option<Oid>,
    pub(in crate::run) governance: &'c Governance<'c>,
}

impl NewCommit<'_> {
    /// Writes the commit on top of `parent`. No ref leads to it yet.
    pub(super) fn write(&self, context: &RunContext, tree: Oid, parent: Oid) -> Result<Oid> {
        let parents: Vec<Oid> = [parent].into_iter().chain(self.merges).collect();
        let message = format!("{}\n\n{RUN_TRAILER} {}", self.full_subject(), context.run_dir.name);
        let message = commit_subject::shape(self.governance.commit_subject(), &message);
        let author = self.author(context)?;
        // The operator's key may be a Planner's, and an agent's work never gets that signature.
        let sign = self.governance.executor().is_none() && context.project.is_set("commit.gpgSign")?;
        context.project.commit_as(&author, tree, &parents, &message, sign)
    }

    /// In a governed repository the work is an Executor's. Elsewhere it is the operator's.
    fn author(&self, context: &RunContext) -> Result<Identity> {
        if let Some(executor) = self.governance.executor() {
            return Ok(executor.clone());
        }
        Ok(match context.project.author()? {
            Some((name, email)) => Identity { name: name.into(), email: email.into() },
            None => Identity::GANTRY,
        })
    }

    fn full_subject(&self) -> String {
        let subject = text::shorten(&text::printable(self.subject), 100);
        naming::subject(self.governance.mission().map(|mission| mission.id), &subject)
    }
}
