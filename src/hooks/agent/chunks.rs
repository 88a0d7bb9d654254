//! The changes that a patch makes to one file, and the text that results.

#[derive(Debug, Default, PartialEq)]
pub struct Chunk {
    /// A line that comes somewhere before the change.
    context: Option<String>,
    old: Vec<String>,
    new: Vec<String>,
    is_at_end: bool,
}

pub fn add_line(chunks: &mut Vec<Chunk>, line: &str) {
    if let Some(context) = line.strip_prefix("@@").map(str::trim) {
        let context = (!context.is_empty()).then(|| context.to_owned());
        return chunks.push(Chunk { context, ..Chunk::default() });
    }
    if chunks.is_empty() {
        chunks.push(Chunk::default());
    }
    let chunk = chunks.last_mut().expect("there is one by now");
    match line.split_at_checked(1).unwrap_or((" ", line)) {
        _ if line.trim() == "*** End of File" => chunk.is_at_end = true,
        ("+", rest) => chunk.new.push(rest.to_owned()),
        ("-", rest) => chunk.old.push(rest.to_owned()),
        (_, rest) => {
            chunk.old.push(rest.to_owned());
            chunk.new.push(rest.to_owned());
        }
    }
}

/// `None` if a chunk fits nowhere.
pub fn apply(text: &str, chunks: &[Chunk]) -> Option<String> {
    let mut lines: Vec<&str> = text.lines().collect();
    let mut from = 0;
    for chunk in chunks {
        if let Some(context) = &chunk.context {
            from = find(&lines, std::slice::from_ref(context), from)? + 1;
        }
        let new = chunk.new.iter().map(String::as_str);
        if chunk.old.is_empty() {
            lines.extend(new);
            continue;
        }
        let start = if chunk.is_at_end { lines.len().checked_sub(chunk.old.len())? } else { from };
        let at = find(&lines, &chunk.old, start)?;
        lines.splice(at..at + chunk.old.len(), new);
        from = at + chunk.new.len();
    }
    Some(lines.iter().map(|line| format!("{line}\n")).collect())
}

/// An exact match comes first, and then one that ignores white space around the lines.
fn find(lines: &[&str], wanted: &[String], from: usize) -> Option<usize> {
    let search = |same: fn(&str, &str) -> bool| {
        let mut windows = lines.get(from..)?.windows(wanted.len());
        windows.position(|window| window.iter().zip(wanted).all(|(line, wanted)| same(line, wanted)))
    };
    Some(from + search(|a, b| a == b).or_else(|| search(|a, b| a.trim() == b.trim()))?)
}
