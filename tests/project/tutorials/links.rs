//! The links between the pages.

use super::*;

/// A page without its fenced blocks, in which `# …` is no heading.
fn prose(path: &str) -> String {
    Regex::new(r"(?ms)^ *```.*?^ *```$").unwrap().replace_all(&page(path), "").into_owned()
}

/// The file and the anchor of each link that stays in the repository.
fn links(path: &str) -> Vec<(String, String)> {
    let text = Regex::new("`[^`\n]*`").unwrap().replace_all(&prose(path), "").into_owned();
    let link = Regex::new(r"\]\(([^:)#]*)#?([^:)]*)\)").unwrap();
    let resolve = |(_, [file, anchor]): (&str, [&str; 2])| {
        let target = if file.is_empty() { path.into() } else { Path::new(path).with_file_name(file) };
        (target.display().to_string(), anchor.to_owned())
    };
    link.captures_iter(&text).map(|link| resolve(link.extract())).collect()
}

/// As GitHub makes them from the headings.
fn anchors(path: &str) -> Vec<String> {
    let (heading, dropped) = (Regex::new("(?m)^#+ (.*)$").unwrap(), Regex::new(r"[^\w -]").unwrap());
    let anchor = |title: &str| dropped.replace_all(title, "").to_lowercase().replace(' ', "-");
    heading.captures_iter(&prose(path)).map(|heading| anchor(&heading[1])).collect()
}

#[test]
fn every_link_leads_somewhere() {
    let mut broken = Vec::new();
    for path in
        pages_in("docs").iter().map(String::as_str).chain(["README.md", "CONTRIBUTING.md", "CHANGELOG.md"])
    {
        for (file, anchor) in links(path) {
            if !Path::new(SOURCE).join(&file).exists()
                || !(anchor.is_empty() || anchors(&file).contains(&anchor))
            {
                broken.push(format!("{path}: {file}#{anchor}"));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_lists_every_page() {
    let listed = links("README.md");
    let mut unlisted = pages_in("docs");
    unlisted.retain(|path| !listed.iter().any(|(file, _)| file == path));
    assert!(unlisted.is_empty(), "{unlisted:#?}");
}
