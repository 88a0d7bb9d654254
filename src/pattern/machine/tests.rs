//! Random patterns, held against a plain recursive reading of the language.

use proptest::prelude::*;

use super::*;
use crate::pattern::sources::{SourceFile, Sources};

const PATTERNS: usize = 4;
const FUEL: usize = 40;

/// Patterns are numbered. `PATTERNS` is `nothing`.
#[derive(Debug, Clone)]
enum Model {
    /// With the arms of a test for its failure, if there is one.
    Command(Option<(usize, Option<usize>)>),
    /// A command with an output, and a test for one of its values.
    Verdict {
        then: usize,
        otherwise: Option<usize>,
    },
    Call(usize),
    For {
        body: usize,
        continues: bool,
    },
    Stop,
}

fn model() -> impl Strategy<Value = Vec<Vec<Model>>> {
    let target = || 0..=PATTERNS;
    let arms = || (target(), prop::option::of(target()));
    let step = prop_oneof![
        6 => prop::option::of(arms()).prop_map(Model::Command),
        3 => arms().prop_map(|(then, otherwise)| Model::Verdict { then, otherwise }),
        3 => target().prop_map(Model::Call),
        3 => (target(), any::<bool>()).prop_map(|(body, continues)| Model::For { body, continues }),
        1 => Just(Model::Stop),
    ];
    prop::collection::vec(prop::collection::vec(step, 0..3), PATTERNS)
}

fn toml(patterns: &[Vec<Model>]) -> String {
    let name =
        |number: usize| if number == PATTERNS { "'nothing'".to_owned() } else { format!("'p{number}'") };
    let arms = |then: usize, otherwise: Option<usize>| {
        format!(
            "then = {}{}",
            name(then),
            otherwise.map(|arm| format!(", else = {}", name(arm))).unwrap_or_default()
        )
    };
    let mut text =
        "[header]\npattern_language_compatibility = 3\nentry = 'p0'\ndescription = ''\n".to_owned();
    for (p, steps) in patterns.iter().enumerate() {
        // A step of its own in each pattern keeps every cycle productive.
        text += &format!("[patterns.p{p}]\nsteps = [{{name = 'in{p}', type = 'command', run = ''}},\n");
        for (s, step) in steps.iter().enumerate() {
            let command = format!("name = 's{p}{s}', type = 'command', run = ''");
            text += &match *step {
                Model::Command(None) => format!("{{{command}}},\n"),
                Model::Command(Some((then, otherwise))) => {
                    format!("{{{command}}}, {{if = {{s{p}{s} = 'failed'}}, {}}},\n", arms(then, otherwise))
                }
                Model::Verdict { then, otherwise } => format!(
                    "{{{command}, outputs = [{{name = 'v{p}{s}', path = 'state/v', values = ['a', 'b']}}]}}, {{if = {{v{p}{s} = 'a'}}, {}}},\n",
                    arms(then, otherwise)
                ),
                Model::Call(target) => format!("{{type = 'call', pattern = {}}},\n", name(target)),
                Model::For { body, continues } => format!(
                    "{{type = 'for', list = {{directory = 'd'}}, body = {}, fail = '{}'}},\n",
                    name(body),
                    if continues { "continue" } else { "stop" }
                ),
                Model::Stop => "{type = 'stop', note = ''},\n".to_owned(),
            };
        }
        text += "]\n";
    }
    text
}

fn load(text: String) -> crate::pattern::Loaded {
    crate::pattern::load(Sources {
        files: vec![SourceFile { text, ..SourceFile::default() }],
        ..Sources::default()
    })
}

/// Decides each producing step, and notes it.
struct World {
    dice: fastrand::Rng,
    ran: Vec<String>,
}

#[derive(Debug, PartialEq)]
enum End {
    Stop(Option<StopClass>),
    OutOfFuel,
}

impl World {
    /// Whether it failed, and its value.
    fn produce(&mut self, name: &str) -> Result<(bool, Option<&'static str>), End> {
        self.ran.push(name.to_owned());
        let result = (
            self.dice.u8(..4) == 0 && !name.starts_with("in"),
            [Some("a"), Some("b"), Some("b"), None][self.dice.usize(..4)],
        );
        if self.ran.len() < FUEL { Ok(result) } else { Err(End::OutOfFuel) }
    }

    fn interpret(&mut self, patterns: &[Vec<Model>], p: usize) -> Result<(), End> {
        const FAILED: End = End::Stop(Some(StopClass::Step));
        let Some(steps) = patterns.get(p) else { return Ok(()) };
        self.produce(&format!("in{p}"))?;
        for (s, step) in steps.iter().enumerate() {
            let arm = match *step {
                Model::Command(test) => match (self.produce(&format!("s{p}{s}"))?.0, test) {
                    (true, None) => return Err(FAILED),
                    (true, Some((then, _))) => Some(then),
                    (false, test) => test.and_then(|(_, otherwise)| otherwise),
                },
                Model::Verdict { then, otherwise } => match self.produce(&format!("s{p}{s}"))? {
                    (true, _) => return Err(FAILED),
                    (_, Some("a")) => Some(then),
                    (_, None) if otherwise.is_none() => return Err(End::Stop(Some(StopClass::Absence))),
                    _ => otherwise,
                },
                Model::Call(target) => self.interpret(patterns, target).map(|()| None)?,
                Model::For { body, continues } => {
                    for _ in 0..2 {
                        self.interpret(patterns, body)
                            .or_else(|end| if continues && end == FAILED { Ok(()) } else { Err(end) })?;
                    }
                    None
                }
                Model::Stop => return Err(End::Stop(None)),
            };
            if let Some(arm) = arm {
                return self.interpret(patterns, arm);
            }
        }
        Ok(())
    }

    /// The position is stored and read back before every action, as if the run were killed there.
    fn drive(&mut self, program: &Program) -> Result<(), End> {
        let mut position = RunPosition::new(program, &BTreeMap::new(), &Boundary::new(), Boundary::new(), 0);
        loop {
            let mut copy = position.clone();
            if !matches!(Machine { program, position: &mut copy }.next(), Action::Stop(_)) {
                position = serde_json::from_str(&serde_json::to_string(&copy).unwrap()).unwrap();
            }
            assert!(position.fits(program) && position.stack.len() <= PATTERNS + 1);
            let mut machine = Machine { program, position: &mut position };
            let reply = match machine.next() {
                Action::Produce(step, _) => {
                    let (failed, value) = self.produce(step.label())?;
                    let outputs = step.outputs().iter().map(|output| {
                        (output.name.text.clone(), RunPath::Tree(String::new()), value.map(str::to_owned))
                    });
                    ActionResult::Produced { failure: failed.then(String::new), outputs: outputs.collect() }
                }
                Action::List { .. } => ActionResult::Listed(Ok(2)),
                Action::OpenTask { directory: file, .. } => ActionResult::Opened(Ok(Some(Task {
                    file,
                    name: String::new(),
                    title: String::new(),
                    gate: None,
                    prompt: None,
                }))),
                Action::Stop(stop) => return Err(End::Stop(stop.class)),
                Action::Finish => return Ok(()),
                _ => ActionResult::Done,
            };
            machine.apply(reply);
        }
    }
}

/// Whether a cycle has an edge that is not in tail position, by Warshall's closure.
fn has_deep_cycle(patterns: &[Vec<Model>]) -> bool {
    let mut edges = Vec::new();
    for (p, steps) in patterns.iter().enumerate() {
        for (s, step) in steps.iter().enumerate() {
            match *step {
                Model::Command(Some((then, otherwise))) | Model::Verdict { then, otherwise } => {
                    edges.extend(otherwise.into_iter().chain([then]).map(|arm| (p, arm, true)))
                }
                Model::Call(target) => edges.push((p, target, s + 1 == steps.len())),
                Model::For { body, .. } => edges.push((p, body, false)),
                Model::Command(None) | Model::Stop => {}
            }
        }
    }
    let mut leads: Vec<u8> = (0..=PATTERNS).map(|p| 1 << p).collect();
    for _ in 0..PATTERNS {
        edges.iter().for_each(|&(from, to, _)| leads[from] |= leads[to]);
    }
    edges.iter().any(|&(from, to, is_tail)| !is_tail && leads[to] & (1 << from) != 0)
}

proptest! {
    #![proptest_config(crate::seeded(600))]

    #[test]
    fn the_machine_agrees_with_plain_recursion(patterns in model(), seed: u64) {
        let loaded = load(toml(&patterns));
        prop_assert_eq!(loaded.program.is_none(), has_deep_cycle(&patterns), "{:?}", loaded.findings);
        if let Some(program) = loaded.program {
            let [mut plain, mut driven] = [(); 2].map(|()| World { dice: fastrand::Rng::with_seed(seed), ran: Vec::new() });
            prop_assert_eq!(plain.interpret(&patterns, 0), driven.drive(&program));
            prop_assert_eq!(plain.ran, driven.ran);
        }
    }

    #[test]
    fn a_damaged_file_loads_or_is_refused_with_a_place(patterns in model(), at: prop::sample::Index, cut in 0..12usize, insert in r"(\{\{x\}\}|'|é|\[|\]|=|,|\n|p1|3|if)?") {
        let mut text = toml(&patterns);
        let start = at.index(text.len());
        text.replace_range(start..text.len().min(start + cut), &insert);
        let loaded = load(text);
        prop_assert!(loaded.findings.iter().all(|finding| finding.location.as_ref().is_some_and(|at| at.line > 0)));
        if let Some(program) = loaded.program {
            let mut world = World { dice: fastrand::Rng::with_seed(1), ran: Vec::new() };
            let _ = world.drive(&program);
            prop_assert!(world.ran.len() <= FUEL);
        }
    }
}
