//! The functions that import a module by its name.

/// A function that imports the module that it is given the name of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Loader {
    ImportModule,
    Builtin,
    ImportOrSkip,
}

impl Loader {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "import_module" => Some(Self::ImportModule),
            "__import__" => Some(Self::Builtin),
            "importorskip" => Some(Self::ImportOrSkip),
            _ => None,
        }
    }
}
