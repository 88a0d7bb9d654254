//! What a path means, as far as its own file tells: after `use std::process as p`, `p::Command` means
//! `std::process::Command`.

use std::collections::HashSet;
use std::rc::Rc;

use super::names::is_own_path;
use super::standard;
use super::syntax::{Declaration, Item, PathId, Role, ScopeId, Start, Syntax};

/// The longest chain of imports that name one another.
const LONGEST_CHAIN: usize = 128;
/// Deeper in a chain, a glob that has not been worked out yet is passed over.
const DEEPEST_GLOB: usize = 16;
/// Limits the work for one file. A step is a scope, a declaration, a glob or a few bytes of a path.
const STEPS_A_FILE: usize = 5_000_000;
const STEPS_A_PATH: usize = 64;
const BYTES_A_STEP: usize = 16;

#[derive(Clone, PartialEq)]
pub struct PathMeaning {
    pub place: Referent,
    /// The import that gave the path its first name.
    pub through: Option<PathId>,
}

#[derive(Clone, PartialEq)]
pub enum Referent {
    /// A module that lies in this file.
    Module(ScopeId),
    /// Something else that this file declares.
    Item,
    /// A path that starts with `crate`, `self` or `super`, as it would be written at the top of the file.
    Own(String),
    /// A path whose first name the file does not declare. It may be a crate.
    Free(String, Rc<FreeName>),
}

/// What is known of the place where a file uses a name that it does not declare.
#[derive(PartialEq)]
pub struct FreeName {
    pub path: PathId,
    /// The globs in scope that lead to other files, each with the module that it opens.
    pub globs: Vec<(PathId, String)>,
    /// Whether the file declares the name for some builds.
    pub may_be_declared: bool,
}

/// The result of looking for a name.
#[derive(Default)]
struct Lookup {
    meanings: Vec<PathMeaning>,
    /// Whether a declaration hides whatever else has the name.
    is_settled: bool,
    globs: Vec<(PathId, String)>,
    seen: HashSet<ScopeId>,
}

#[derive(Clone, Copy)]
struct Sought<'n> {
    name: &'n str,
    from: ScopeId,
    position: PlaceInPath,
    is_for_glob: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum PlaceInPath {
    /// More segments follow, so it is a module or a type.
    Prefix,
    Last,
    Alone,
}

#[derive(Clone)]
enum Progress {
    Waiting,
    /// With the depth at which it is being worked out.
    Started(usize),
    Done(Rc<[PathMeaning]>),
}

pub struct PathMeanings<'a, 's> {
    syntax: &'a Syntax<'s>,
    progress: Vec<Progress>,
    called: HashSet<&'s str>,
    /// How many paths are being worked out, each for the one before it.
    depth: usize,
    /// The depth of an unfinished import that a later path has run into. That path's result would be wrong.
    unfinished_import: Option<usize>,
    /// `None` once the file is past a limit.
    steps_left: Option<usize>,
}

impl PathMeaning {
    /// What it costs to copy.
    fn steps(&self) -> usize {
        1 + self.place.specifier().map_or(0, str::len) / BYTES_A_STEP
    }
}

impl Referent {
    pub fn specifier(&self) -> Option<&str> {
        match self {
            Self::Own(path) | Self::Free(path, _) => Some(path),
            Self::Module(_) | Self::Item => None,
        }
    }
}

impl<'a, 's> PathMeanings<'a, 's> {
    pub fn new(syntax: &'a Syntax<'s>) -> Self {
        let names = syntax.lone_names.iter().map(|lone| lone.name);
        let called = names.filter(|name| !standard::is_capitalized(name)).collect();
        Self {
            syntax,
            progress: vec![Progress::Waiting; syntax.paths.len()],
            called,
            depth: 0,
            unfinished_import: None,
            steps_left: Some(STEPS_A_FILE + STEPS_A_PATH * syntax.paths.len()),
        }
    }

    /// If so, the answers that were given may lack something.
    pub fn is_past_limit(&self) -> bool {
        self.steps_left.is_none()
    }

    /// Counts work, and says whether it may go on.
    fn spend(&mut self, steps: usize) -> bool {
        self.steps_left = self.steps_left.and_then(|left| left.checked_sub(steps));
        !self.is_past_limit()
    }

    /// A path has several meanings if its first name is declared differently for different builds.
    pub fn of(&mut self, id: PathId) -> Rc<[PathMeaning]> {
        match &self.progress[id] {
            Progress::Done(meanings) => return meanings.clone(),
            _ if self.is_in_vain() => return Rc::default(),
            // An import cannot name itself: the `log` in `use log;` is the crate.
            &Progress::Started(depth) => {
                if self.syntax.paths[id].role != Role::Glob {
                    self.unfinished_import = Some(depth);
                }
                return Rc::default();
            }
            Progress::Waiting => {}
        }
        if self.depth > LONGEST_CHAIN {
            self.steps_left = None;
            return Rc::default();
        }
        self.depth += 1;
        (self.progress[id], self.unfinished_import) = (Progress::Started(self.depth), None);
        let mut meanings: Rc<[PathMeaning]> = self.work_out(id).into();
        if self.is_in_vain() {
            // In `use a as b; use b::*;`, the import asks the glob for `a`, and the glob needs the import.
            (self.progress[id], meanings) = (Progress::Waiting, Rc::default());
        } else {
            (self.progress[id], self.unfinished_import) = (Progress::Done(meanings.clone()), None);
        }
        self.depth -= 1;
        meanings
    }

    /// Whether the path that is being worked out must be tried again later.
    fn is_in_vain(&self) -> bool {
        self.unfinished_import.is_some_and(|depth| depth < self.depth)
    }

    /// The globs from other files that could have brought in a name that stands alone.
    pub fn globs_for(&mut self, name: &str, scope: ScopeId) -> Vec<(PathId, String)> {
        let lookup =
            self.look_around(Sought { name, from: scope, position: PlaceInPath::Alone, is_for_glob: false });
        if lookup.meanings.is_empty() { lookup.globs } else { Vec::new() }
    }

    fn work_out(&mut self, id: PathId) -> Vec<PathMeaning> {
        let path = &self.syntax.paths[id];
        let Some((&first, rest)) = path.segments.split_first() else { return Vec::new() };
        let is_for_glob = path.role == Role::Glob;
        let sought = |name, is_last: bool| {
            let position = if is_last && !is_for_glob { PlaceInPath::Last } else { PlaceInPath::Prefix };
            Sought { name, from: path.scope, position, is_for_glob }
        };
        let module = self.syntax.scopes[path.scope].module;
        let direct = |place| vec![PathMeaning { place, through: None }];
        let mut meanings = match first {
            "crate" => direct(Referent::Own(first.to_owned())),
            "self" => direct(Referent::Module(module)),
            "super" => direct(self.above(module)),
            "Self" => direct(Referent::Item),
            _ => self.first_name(id, sought(first, rest.is_empty())),
        };
        for (index, &name) in rest.iter().enumerate() {
            let mut next = Vec::new();
            for mut meaning in meanings {
                match &mut meaning.place {
                    Referent::Own(path) | Referent::Free(path, _) => path.extend(["::", name]),
                    Referent::Module(module) if name == "super" => meaning.place = self.above(*module),
                    Referent::Module(module) => {
                        next.extend(self.inside(*module, sought(name, index + 1 == rest.len())));
                        continue;
                    }
                    Referent::Item => {}
                }
                next.push(meaning);
            }
            meanings = next;
            if !self.spend(meanings.len() * (1 + name.len() / BYTES_A_STEP)) {
                return Vec::new();
            }
        }
        meanings
    }

    fn above(&self, module: ScopeId) -> Referent {
        let scopes = &self.syntax.scopes;
        scopes[module]
            .parent
            .map_or(Referent::Own("super".to_owned()), |parent| Referent::Module(scopes[parent].module))
    }

    fn first_name(&mut self, id: PathId, sought: Sought) -> Vec<PathMeaning> {
        let is_global = self.syntax.paths[id].start != Start::Name;
        let mut lookup = if is_global { Lookup::default() } else { self.look_around(sought) };
        if !lookup.is_settled {
            let free =
                FreeName { path: id, globs: lookup.globs, may_be_declared: !lookup.meanings.is_empty() };
            let place = Referent::Free(sought.name.to_owned(), Rc::new(free));
            lookup.meanings.push(PathMeaning { place, through: None });
        }
        lookup.meanings
    }

    fn inside(&mut self, module: ScopeId, sought: Sought) -> Vec<PathMeaning> {
        let mut lookup = Lookup::default();
        self.look_in(module, sought, &mut lookup);
        if lookup.meanings.is_empty() {
            let place = Referent::Own(format!("{}::{}", self.syntax.scopes[module].name, sought.name));
            lookup.meanings.push(PathMeaning { place, through: None });
        }
        lookup.meanings
    }

    fn look_around(&mut self, sought: Sought) -> Lookup {
        let mut lookup = Lookup::default();
        for scope in self.syntax.scopes_around(sought.from) {
            self.look_in(scope, sought, &mut lookup);
            if lookup.is_settled {
                break;
            }
        }
        lookup
    }

    /// Looks at what `scope` declares, and then at what its globs bring in.
    fn look_in(&mut self, scope: ScopeId, sought: Sought, lookup: &mut Lookup) {
        let syntax = self.syntax;
        let (mut next, mut waiting) = (Some(scope), Vec::new());
        while let Some(id) = next.take().or_else(|| waiting.pop()) {
            let scope = &syntax.scopes[id];
            let declarations = scope.names.get(sought.name).map_or(&[][..], Vec::as_slice);
            if !self.spend(1 + declarations.len() + scope.globs.len()) {
                return;
            }
            let is_visible = |is_public: bool| is_public || syntax.lies_in(sought.from, id);
            // After `mod read; use self::read::read;`, the import is no module.
            let is_prefix =
                |it: &Declaration| !it.is_conditional && !matches!(it.item, Item::Import(_) | Item::Value);
            let skips_imports = sought.position == PlaceInPath::Prefix && declarations.iter().any(is_prefix);
            for declaration in declarations.iter().filter(|declaration| is_visible(declaration.is_public)) {
                if !(skips_imports && matches!(declaration.item, Item::Import(_))) {
                    self.add_declaration(id, declaration, sought, lookup);
                }
            }
            if lookup.is_settled {
                return;
            }
            if !scope.globs.is_empty() && lookup.seen.insert(id) {
                for glob in scope.globs.iter().filter(|glob| is_visible(glob.is_public)) {
                    waiting.extend(self.add_glob(glob.path, sought, lookup));
                }
            }
        }
    }

    fn add_declaration(
        &mut self,
        scope: ScopeId,
        declaration: &Declaration,
        sought: Sought,
        lookup: &mut Lookup,
    ) {
        let scopes = &self.syntax.scopes;
        let mut is_certain = !declaration.is_conditional;
        let (place, through) = match &declaration.item {
            Item::InlineModule(module) => (Referent::Module(*module), None),
            Item::FileModule(files) => {
                let path = format!("{}::{}", scopes[scopes[scope].module].name, sought.name);
                (Referent::Own(path), files.first().copied())
            }
            Item::Value if sought.position == PlaceInPath::Prefix => return,
            Item::Value => {
                // `use log;` beside `fn log` imports the crate.
                is_certain = false;
                (Referent::Item, None)
            }
            Item::Type => (Referent::Item, None),
            &Item::Import(import) => {
                if sought.position == PlaceInPath::Prefix {
                    // After `use anyhow::anyhow`, which imports a macro, `anyhow::Result` is still in the crate.
                    if matches!(self.syntax.paths[import].segments[..], [first, _, ..] if first == sought.name)
                    {
                        return;
                    }
                    // A name that the file calls may be a function or a macro, which hides no crate.
                    is_certain &= !self.called.contains(sought.name) && sought.name != "std";
                }
                let meanings = self.of(import);
                if self.spend(meanings.iter().map(PathMeaning::steps).sum()) {
                    lookup.is_settled |= is_certain && !meanings.is_empty();
                    let imported =
                        |it: &PathMeaning| PathMeaning { place: it.place.clone(), through: Some(import) };
                    lookup.meanings.extend(meanings.iter().map(imported));
                }
                return;
            }
        };
        lookup.is_settled |= is_certain;
        let meaning = PathMeaning { place, through };
        if lookup.meanings.last() != Some(&meaning) {
            lookup.meanings.push(meaning);
        }
    }

    /// Returns the modules of this file that the glob opens.
    fn add_glob(&mut self, glob: PathId, sought: Sought, lookup: &mut Lookup) -> Vec<ScopeId> {
        let mut modules = Vec::new();
        // In `use std::*; use process::*;`, the second glob needs the first, so the first must not need the second.
        let is_circular = sought.is_for_glob
            && standard::is_standard_library(sought.name)
            && !is_own_path(self.syntax.paths[glob].segments[0]);
        if is_circular || (self.depth > DEEPEST_GLOB && matches!(self.progress[glob], Progress::Waiting)) {
            return modules;
        }
        let meanings = self.of(glob);
        self.spend(meanings.iter().map(PathMeaning::steps).sum());
        for meaning in meanings.iter() {
            match &meaning.place {
                Referent::Module(module) => modules.push(*module),
                Referent::Free(library, free) if standard::is_standard_library(library) => {
                    // A name that stands alone is a macro such as `env!`, and not the module.
                    if sought.position != PlaceInPath::Alone && standard::home_of(sought.name).is_some() {
                        let place = Referent::Free(format!("{library}::{}", sought.name), free.clone());
                        lookup.meanings.push(PathMeaning { place, through: Some(glob) });
                        lookup.is_settled |= library == "std";
                    } else if library != "std" {
                        // A project may call its own crate or module `core`.
                        lookup.globs.push((glob, library.clone()));
                    }
                }
                Referent::Own(module) | Referent::Free(module, _) => {
                    lookup.globs.push((glob, module.clone()))
                }
                Referent::Item => {}
            }
        }
        modules
    }
}
