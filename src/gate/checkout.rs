//! A folder that holds exactly some files, for a command to run in.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use super::lease::Lease;
use super::plan::GatePlan;
use super::{Withheld, dependencies, hidden, needs, reach};
use crate::ecosystem;
use crate::finding::{Code, Context, Result, fail};
use crate::git::{ExactPaths, Oid, Repo, Snapshot};
use crate::law::layout;
use crate::loan::Loan;
use crate::process::Catcher;

pub struct Checkout<'r> {
    directory: PathBuf,
    files: Snapshot<'r>,
    /// The work tree's ignored files that are left out on purpose.
    hidden: Vec<PathBuf>,
    withheld: Arc<Withheld>,
    /// Set for a temporary checkout, which is removed with it.
    lease: Option<Lease>,
    /// The outermost paths that a temporary checkout has borrowed. `None` if it has links into the work tree.
    borrowed: Option<Vec<PathBuf>>,
}

pub(super) fn interrupted<T>(message: String) -> Result<T> {
    fail(Code::Interrupted, message, "run the command again")
}

/// Packages, and a compiler's own cache such as Cargo's `target`, which take long to make again. The hidden caches of
/// test runners and type checkers go, since they hold the last run's failures, or trust a file's time to the second.
fn is_worth_keeping(top: &Path, path: &Path) -> bool {
    let is_hidden = path.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.'));
    dependencies::holds_packages(top, path) || (!is_hidden && top.join(path).join("CACHEDIR.TAG").is_file())
}

impl<'r> Checkout<'r> {
    /// The repository's own work tree, which the caller knows to hold `files`.
    pub fn in_place(files: &Snapshot<'r>) -> Result<Self> {
        Ok(Self {
            directory: files.repo.root()?.to_owned(),
            files: files.clone(),
            hidden: Vec::new(),
            withheld: Arc::default(),
            lease: None,
            borrowed: None,
        })
    }

    /// A run's checkout that holds `files`, given the submodules and packages that it lacks and `lender` has.
    /// `mark` is a variable by which git's processes can be found if Gantry is killed.
    pub fn borrowing(files: &Snapshot<'r>, lender: &Repo, mark: &str) -> Result<Self> {
        files.repo.borrow_submodules(files, lender, mark)?;
        dependencies::lend(lender, files, files.repo.root()?, &[])?;
        Self::in_place(files)
    }

    /// A repository of its own with `head` checked out, and then changed to hold `files`. They may be put
    /// together from several trees, and from the work tree.
    pub fn temporary(files: &Snapshot<'r>, head: Oid, withheld: &Arc<Withheld>) -> Result<Self> {
        Self::hiding(files, head, withheld, Vec::new())
    }

    fn hiding(
        files: &Snapshot<'r>,
        head: Oid,
        withheld: &Arc<Withheld>,
        mut hidden: Vec<PathBuf>,
    ) -> Result<Self> {
        let repo = files.repo;
        hidden.extend(withheld.paths.iter().cloned());
        hidden.sort();
        hidden.dedup();
        // A signal waits until the files are written, so that nothing is left behind.
        let signals = Catcher::new();
        let (lease, directory) = Lease::for_folder(repo)?;
        let unpacked = files.unpack(head, &directory, &lease.mark()).and_then(|()| match &withheld.lender {
            Some(lender) => dependencies::lend(&Repo::open(lender)?, files, &directory, &[]),
            None => dependencies::lend(repo, files, &directory, &hidden),
        });
        if let Some(signal) = signals.take() {
            return interrupted(format!("interrupted by {signal}"));
        }
        unpacked?;
        let borrowed = Some(files.others_in(&directory, &lease.mark())?);
        Ok(Self {
            directory,
            files: files.clone(),
            hidden,
            withheld: withheld.clone(),
            lease: Some(lease),
            borrowed,
        })
    }

    /// Whether it can be given other files. Through a link, their gate could write into the user's folders.
    pub fn can_switch(&self) -> bool {
        self.borrowed.is_some()
    }

    /// Changes a temporary checkout to hold `files`. What commands have made there is removed, since it could help
    /// the next. Installed packages stay, as do the paths `kept`.
    pub(super) fn switch_to(
        mut self,
        files: &Snapshot<'r>,
        head: Oid,
        kept: &BTreeSet<PathBuf>,
    ) -> Result<Self> {
        let (top, mark) = (&self.directory, self.lease.as_ref().expect("it is temporary").mark());
        let mut kept = kept.clone();
        kept.extend(self.borrowed.iter().flatten().cloned());
        for path in self.files.others_in(top, &mark)? {
            let is_kept = path.ancestors().any(|outer| kept.contains(outer))
                || kept.range(path.clone()..).next().is_some_and(|inner| inner.starts_with(&path));
            if !is_kept && !is_worth_keeping(top, &path) {
                crate::files::remove(&top.join(&path)).trying_to(format_args!("clear {}", path.display()))?;
            }
        }
        files.unpack_over(&self.files, head, top, &mark)?;
        self.files = files.clone();
        Ok(self)
    }

    /// Where to test `subject`, which is the work tree. `before` is what the change started from.
    pub fn of_work_tree(subject: &Snapshot<'r>, head: Oid, before: &Snapshot) -> Result<Self> {
        let ignored = hidden::by_changed_rules(subject, before)?;
        Self::like_work_tree(subject, subject, head, ignored, &Arc::default())
    }

    /// Where to test a commit: in the work tree if that holds the same files, else in a temporary one.
    pub fn of_commit(
        subject: &Snapshot<'r>,
        head: Oid,
        before: &Snapshot,
        withheld: &Arc<Withheld>,
    ) -> Result<Self> {
        let work_tree = subject.repo.work_tree()?.0;
        let withheld_set: ExactPaths = withheld.paths.iter().cloned().collect();
        let is_extra = |path: &str| layout::is_scratch(path) || withheld_set.covers(Path::new(path));
        if work_tree
            .changes_since(subject)?
            .iter()
            .any(|change| change.old.is_some() || !is_extra(&change.path))
        {
            tracing::debug!("the work tree differs from the commit, so the gate gets a temporary checkout");
            return Self::temporary(subject, head, withheld);
        }
        let mut ignored = hidden::Ignored::in_work_tree(&work_tree, before)?;
        if !withheld.is_empty() {
            // What a command step has built in a submodule must not go missing along with the withheld files.
            ignored
                .as_before
                .extend(subject.repo.uncommitted_in_submodules()?.into_iter().map(|file| file.path));
        }
        Self::like_work_tree(&work_tree, subject, head, Some(ignored), withheld)
    }

    /// The work tree is not `subject` if a sparse checkout leaves files out, or if some must not be seen.
    fn like_work_tree(
        work_tree: &Snapshot,
        subject: &Snapshot<'r>,
        head: Oid,
        ignored: Option<hidden::Ignored>,
        withheld: &Arc<Withheld>,
    ) -> Result<Self> {
        let repo = subject.repo;
        let hides_files = ignored.as_ref().is_some_and(|ignored| !ignored.hidden.is_empty());
        if !hides_files && withheld.is_empty() && !work_tree.is_sparse {
            return Self::in_place(subject);
        }
        let ignored = match ignored {
            Some(ignored) => ignored,
            None => hidden::Ignored::read(repo, subject)?,
        };
        tracing::debug!(hidden = ?ignored.hidden, "the work tree is sparse or hides files");
        let mut checkout = Self::hiding(subject, head, withheld, ignored.hidden)?;
        // In place, the gate would have had these, such as `.env` or a build's cache.
        checkout.link_from_work_tree(&ignored.as_before)?;
        Ok(checkout)
    }

    /// Lets a temporary checkout stand in for the work tree, with a link to each of its `paths` that it lacks.
    pub fn link_from_work_tree(&mut self, paths: &[PathBuf]) -> Result<()> {
        let root = self.files.repo.root()?;
        let left_out =
            BTreeSet::from_iter(self.hidden.iter().chain(&self.withheld.made_anew).map(PathBuf::as_path));
        let mut linked = ExactPaths::default();
        for path in paths.iter().filter(|path| !path.ancestors().any(|path| left_out.contains(path))) {
            if dependencies::make_folders_for(&self.directory, path)
                && dependencies::link(root, path, &self.directory, &left_out)?
            {
                self.borrowed = None;
                linked.extend([path.clone()]);
            }
        }
        // A rule such as `dist/` does not match a link.
        Repo::open(&self.directory)?.overlook(&linked)
    }

    pub fn hidden(&self) -> &[PathBuf] {
        &self.hidden
    }

    pub fn withheld(&self) -> &Arc<Withheld> {
        &self.withheld
    }

    pub fn is_temporary(&self) -> bool {
        self.lease.is_some()
    }

    /// Gives a command the variables with which it finds the code and packages of the checkout that it starts in.
    pub fn adapt(command: &mut Command) {
        // A loan that cannot be read stops a run at its start, and fails every gate.
        if let Some(Ok(Some(loan))) = command.get_current_dir().map(Loan::read) {
            dependencies::adapt(&loan, command);
        }
    }

    /// Refuses a gate that would reach the user's checkout from this one.
    pub fn check_gate(&self, command: &str) -> Result<()> {
        match Loan::read(&self.directory)? {
            Some(loan) => {
                reach::check_gate(&GatePlan::of(command, &self.files)?, &loan, &self.files, &self.directory)
            }
            None => Ok(()),
        }
    }

    /// Refuses a set-up command that would install among the user's packages.
    pub fn check_setup(&self, command: &str) -> Result<()> {
        reach::check_install(&GatePlan::of(command, &self.files)?, &self.directory)
    }

    /// What the gate `command` can be seen to lack, if it gets the variables of `shell`.
    pub fn missing_for(&self, command: &str, shell: &Command) -> Option<String> {
        needs::missing(&GatePlan::of(command, &self.files).ok()?, shell, &self.directory)
    }

    pub(super) fn make_ready_for(&self, plan: &GatePlan, shell: &mut Command) -> Result<()> {
        let Some(loan) = Loan::read(&self.directory)? else { return Ok(()) };
        reach::check_gate(plan, &loan, &self.files, &self.directory)?;
        dependencies::adapt(&loan, shell);
        ecosystem::ALL.iter().try_for_each(|it| (it.installed.refresh)(&self.files, &self.directory))
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    pub fn files(&self) -> &Snapshot<'r> {
        &self.files
    }
}
