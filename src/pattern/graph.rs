//! A program as a Mermaid flowchart.

use std::fmt::Write;

use super::syntax::{Edge, Program, StepForm};

fn label(text: &str) -> String {
    let escape = |c: char| {
        if c.is_alphanumeric() || " _-.:=".contains(c) { c.into() } else { format!("#{};", c as u32) }
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

/// One box for each pattern that a run can reach.
pub fn mermaid(program: &Program) -> String {
    let header = &program.header;
    let roots = header.on_stop.iter().map(|(_, hook)| hook).chain([&header.entry]);
    let shown: Vec<&str> = roots.flat_map(|root| program.reachable(&root.text)).collect();
    let node = |pattern: &str| {
        program
            .patterns
            .get_index_of(pattern)
            .map_or("nothing([nothing])".to_owned(), |number| format!("p{number}"))
    };
    let (mut boxes, mut arrows) = (String::new(), format!("  run([run]) --> {}\n", node(&header.entry.text)));
    for (class, hook) in &header.on_stop {
        let class = class.map_or("any".to_owned(), |class| class.to_string());
        let _ = writeln!(arrows, "  run -.->|{}| {}", label(&format!("on_stop: {class}")), node(&hook.text));
    }
    for (name, pattern) in program.patterns.iter().filter(|(name, _)| shown.contains(&name.as_str())) {
        let id = node(name);
        let _ = writeln!(boxes, "  subgraph {id}[{}]", label(name));
        for (index, step) in pattern.steps.iter().enumerate() {
            let shape = match (&step.kind, &step.name) {
                (StepForm::If(branch), _) => format!("{{{}}}", label(&branch.subject.text)),
                (_, Some(name)) => format!("[{}]", label(&format!("{}: {}", step.type_name(), name.text))),
                (_, None) => format!("[{}]", label(step.type_name())),
            };
            let previous =
                index.checked_sub(1).map(|previous| format!("{id}s{previous} --> ")).unwrap_or_default();
            let _ = writeln!(boxes, "    {previous}{id}s{index}{shape}");
            for (number, (edge, target)) in step.edges().into_iter().enumerate() {
                let why = match (edge, &step.kind) {
                    (_, StepForm::If(branch)) => {
                        branch.arms.get(number).map_or("else", |(value, _)| &value.text)
                    }
                    (Edge::Body, _) => "each task",
                    (Edge::Handler, _) => "plan change",
                    _ => "call",
                };
                let _ = writeln!(arrows, "  {id}s{index} -.->|{}| {}", label(why), node(&target.text));
            }
        }
        boxes += "  end\n";
    }
    format!("flowchart TD\n{boxes}{arrows}")
}
