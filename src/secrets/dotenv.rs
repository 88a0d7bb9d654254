//! The variables of a `.env` file.
//!
//! Each loader has its own dialect, so this refuses nothing. Where loaders differ on a value, it gives each reading.

pub fn variables(content: &str) -> Vec<(String, String)> {
    let content = content.replace("\r\n", "\n").replace('\r', "\n");
    let (mut variables, mut rest) = (Vec::new(), content.as_str());
    while !rest.is_empty() {
        let line = rest.split_inclusive('\n').next().unwrap_or(rest);
        let mut length = line.len();
        if let Some((name, value)) = line.split_once(['=', ':']) {
            let name = name.trim().trim_start_matches("export ").trim_start();
            if !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c)) {
                let start = line.len() - value.trim_start_matches([' ', '\t']).len();
                let readings = match quoted(&rest[start..]) {
                    Some(inner) => {
                        length = length.max(start + inner.len() + 2);
                        [
                            inner.to_owned(),
                            inner.replace("\\n", "\n").replace("\\\"", "\"").replace("\\\\", "\\"),
                        ]
                    }
                    // A comment starts at any `#` for Node's loader, and only after a space for the others.
                    None => [" #", "#"]
                        .map(|comment| value.split(comment).next().unwrap_or(value).trim().to_owned()),
                };
                variables.extend(readings.map(|value| (name.to_owned(), value)));
            }
        }
        rest = &rest[length..];
    }
    variables.dedup();
    variables
}

/// What stands between the quote that `text` starts with and its partner, which may be on a later line.
fn quoted(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|c| "\"'`".contains(*c))?;
    let mut is_escaped = false;
    let is_end = |c: char| {
        let is_end = c == quote && !is_escaped;
        is_escaped = c == '\\' && quote == '"' && !is_escaped;
        is_end
    };
    Some(&text[1..=text[1..].find(is_end)?])
}
