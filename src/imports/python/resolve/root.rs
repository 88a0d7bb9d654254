//! A folder from which absolute names count.

#[derive(Clone, PartialEq, Eq)]
pub struct Root {
    pub folder: String,
    /// The package that the folder itself stands for. For most it is empty.
    pub package: String,
    pub kind: RootKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RootKind {
    /// The folder of a project, or the top of the repository.
    Project,
    /// A folder called `src`, or one that a project's settings name.
    Sources,
    /// The folder in which the importer's outermost package lies.
    AbovePackage,
    /// A folder that is no package, and holds the importer or an entry point.
    Scripts,
    /// The same below a project's sources, where it is more likely a namespace package.
    InNamespace,
    /// Any other folder above the importer that is no package.
    Above,
}

impl Root {
    pub fn new(folder: &str, kind: RootKind) -> Self {
        Self { folder: folder.to_owned(), package: String::new(), kind }
    }
}
