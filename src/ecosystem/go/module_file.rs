//! go.mod and go.work, which share one syntax. A line that cannot be read says nothing, and Go itself would
//! refuse to build with it.

use crate::ecosystem::description::Requirement;

#[derive(Debug, Default, PartialEq)]
pub struct ModuleFile {
    pub module: Option<String>,
    pub required: Vec<String>,
    /// A module, and the module or folder that stands in for it.
    pub replaced: Vec<(String, String)>,
    /// The folders of a workspace's modules.
    pub used: Vec<String>,
    /// The folders that are taken out of `./...`.
    pub ignored: Vec<String>,
    /// Each `require` and `replace`, as it is written.
    pub requirements: Vec<Requirement>,
}

impl ModuleFile {
    pub fn parse(text: &str) -> Self {
        let mut file = Self::default();
        let mut block = None;
        for line in text.lines() {
            let mut words = words(line);
            let directive = match block {
                Some(directive) => directive,
                None if words.is_empty() => continue,
                None => words.remove(0),
            };
            if let ("require" | "replace", [name, rest @ ..]) = (directive, &words[..])
                && !matches!(*name, "(" | ")")
            {
                file.requirements.push(Requirement::new(name, &rest.join(" ")));
            }
            match (directive, &words[..]) {
                (_, ["("]) => block = Some(directive),
                (_, [")"] | ["(", ")"]) => block = None,
                ("module", [path]) => file.module = Some((*path).to_owned()),
                ("require", [path, _version]) => file.required.push((*path).to_owned()),
                ("use", [folder]) => file.used.push((*folder).to_owned()),
                ("ignore", [folder]) => file.ignored.push((*folder).to_owned()),
                ("replace", [old, "=>", new, ..] | [old, _, "=>", new, ..]) => {
                    file.replaced.push(((*old).to_owned(), (*new).to_owned()));
                }
                _ => {}
            }
        }
        file
    }
}

/// The words of a line, without their quotes and without the comment.
fn words(line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = line.trim_start();
    while !rest.is_empty() && !rest.starts_with("//") {
        let (word, after) = if let Some(quoted) = rest.strip_prefix(['"', '`']) {
            quoted.split_once(&rest[..1]).unwrap_or((quoted, ""))
        } else if rest.starts_with(['(', ')']) {
            rest.split_at(1)
        } else {
            let word = rest.split(|c: char| c.is_whitespace() || c == '(' || c == ')').next().unwrap_or(rest);
            rest.split_at(word.find("//").unwrap_or(word.len()))
        };
        words.push(word);
        rest = after.trim_start();
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directives_are_read_alone_and_in_blocks() {
        let file = ModuleFile::parse(
            "module \"a.io/app\" // the app\r\n\r\nrequire(\r\n\tb.io/x v1.0.0// indirect\r\n)\r\nrequire ()\n\
            require c.io/y v2.0.0\nreplace (\n b.io/x v1.0.0 => \"../my x\"\n)\nreplace c.io/y => d.io/y v3.0.0\n\
            exclude e.io/z v1.0.0\n// use ./no\nuse ./tools\nignore ./slow\n",
        );
        let pair = |old: &str, new: &str| (old.to_owned(), new.to_owned());
        let expected = ModuleFile {
            module: Some("a.io/app".to_owned()),
            required: vec!["b.io/x".to_owned(), "c.io/y".to_owned()],
            replaced: vec![pair("b.io/x", "../my x"), pair("c.io/y", "d.io/y")],
            used: vec!["./tools".to_owned()],
            ignored: vec!["./slow".to_owned()],
            requirements: file.requirements.clone(),
        };
        assert_eq!(file, expected);
    }
}
