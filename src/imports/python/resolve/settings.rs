//! What the settings of a project say about its modules. A file that is broken, or a template, says nothing.
//!
//! It reads the package folders of setuptools, Poetry, Hatch, PDM, uv and maturin, and pytest's `pythonpath`.

use std::collections::HashSet;

use serde_json::Value;

use crate::ecosystem::python::pyproject;

/// Each path is as written, from the folder of the project.
#[derive(Default, Debug)]
pub struct Settings {
    pub name: Option<String>,
    pub dependencies: HashSet<String>,
    /// The package that a folder stands for, which is empty if the folder holds packages, and the folder.
    pub source_folders: Vec<(String, String)>,
    pub links: Vec<String>,
}

/// The name at the start of a requirement, in the one spelling in which names are compared.
pub fn canonical(requirement: &str) -> String {
    let name = requirement.trim_start().chars().take_while(|c| c.is_alphanumeric() || "-_.".contains(*c));
    name.map(|c| if c.is_alphanumeric() { c.to_ascii_lowercase() } else { '_' }).collect()
}

impl Settings {
    pub fn read(&mut self, file_name: &str, text: &str) {
        match file_name {
            "pyproject.toml" => self.read_pyproject(&pyproject::parse(text).unwrap_or_default()),
            "pytest.toml" => {
                self.add_folders(strings(
                    &toml::from_str::<Value>(text).unwrap_or_default()["pytest"]["pythonpath"],
                ));
            }
            "setup.py" => self.read_setup_script(text),
            "requirements.txt" => text.lines().for_each(|line| self.add_requirement(line)),
            _ => self.read_ini(text),
        }
    }

    fn read_pyproject(&mut self, file: &Value) {
        let (project, tool) = (&file["project"], &file["tool"]);
        let poetry = &tool["poetry"];
        self.name = project["name"].as_str().or(poetry["name"].as_str()).map(canonical);

        self.dependencies.extend(pyproject::dependencies(file).map(|dependency| canonical(&dependency.name)));
        self.dependencies.extend(pairs(&tool["uv"]["sources"]).map(|(name, _)| canonical(name)));
        for table in pyproject::poetry_tables(file).chain([&tool["uv"]["sources"]]) {
            self.links.extend(items(table).flat_map(|source| strings(&source["path"])).map(str::to_owned));
        }
        self.links.extend(pyproject::members(file).map(str::to_owned));

        for (package, folder) in pairs(&tool["setuptools"]["package-dir"]) {
            self.source_folders.extend(folder.as_str().map(|folder| (package.clone(), folder.to_owned())));
        }
        self.add_folders(items(&poetry["packages"]).flat_map(|package| strings(&package["from"])));
        for build in [&tool["hatch"]["build"], &tool["hatch"]["build"]["targets"]["wheel"]] {
            let packages = strings(&build["packages"]);
            self.add_folders(
                packages.filter_map(|path| Some(path.trim_end_matches('/').rsplit_once('/')?.0)),
            );
            self.add_folders(strings(&build["sources"]));
            for (folder, package) in pairs(&build["sources"]) {
                self.source_folders.extend(package.as_str().map(|it| (it.replace('/', "."), folder.clone())));
            }
        }
        for folders in [
            &tool["setuptools"]["packages"]["find"]["where"],
            &tool["pdm"]["build"]["package-dir"],
            &tool["uv"]["build-backend"]["module-root"],
            &tool["maturin"]["python-source"],
            &tool["pytest"]["pythonpath"],
            &tool["pytest"]["ini_options"]["pythonpath"],
        ] {
            self.add_folders(strings(folders).flat_map(str::split_whitespace));
        }
    }

    /// An indented line continues the value above it.
    fn read_ini(&mut self, text: &str) {
        let (mut section, mut key) = ("", "");
        for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
            let value = if line.starts_with([' ', '\t']) {
                line.trim()
            } else if let Some(header) = line.strip_prefix('[') {
                (section, key) = (header.split(']').next().unwrap_or(header), "");
                continue;
            } else {
                let Some((name, value)) = line.split_once(['=', ':']) else { continue };
                key = name.trim();
                value.trim()
            };
            match (section, key) {
                _ if value.is_empty() => {}
                ("metadata", "name") => self.name = Some(canonical(value)),
                ("options", "install_requires") | ("options.extras_require", _) => {
                    self.add_requirement(value)
                }
                ("options", "package_dir") => {
                    let (package, folder) = value.split_once('=').unwrap_or(("", value));
                    self.source_folders.push((package.trim().to_owned(), folder.trim().to_owned()));
                }
                ("options.packages.find", "where") | ("pytest" | "tool:pytest", "pythonpath") => {
                    self.add_folders(value.split_whitespace());
                }
                _ => {}
            }
        }
    }

    /// The script is not run. Only a `package_dir` that is written out, as `{"": "lib"}`, is read.
    fn read_setup_script(&mut self, text: &str) {
        let after_name = text.split("package_dir").skip(1);
        let mut tables =
            after_name.filter_map(|rest| rest.trim_start().strip_prefix('=')?.trim_start().strip_prefix('{'));
        let Some((table, _)) = tables.next().and_then(|rest| rest.split_once('}')) else { return };
        let unquoted =
            |text: &str| Some(text.trim().strip_prefix(['"', '\''])?.strip_suffix(['"', '\''])?.to_owned());
        for (package, folder) in table.split(',').filter_map(|pair| pair.split_once(':')) {
            self.source_folders.extend(unquoted(package).zip(unquoted(folder)));
        }
    }

    /// A line such as `requests>=2`, `../core` or `-e libs/core[dev]`.
    fn add_requirement(&mut self, line: &str) {
        let line = line.trim();
        let editable = line.strip_prefix("-e ").or(line.strip_prefix("--editable ")).map(str::trim_start);
        if let Some(path) = editable.or(line.starts_with('.').then_some(line)) {
            let path = path.strip_prefix("file:").unwrap_or(path);
            self.links.extend(path.split([' ', '[']).next().map(str::to_owned));
        } else if line.starts_with(char::is_alphanumeric) {
            self.dependencies.insert(canonical(line));
        }
    }

    fn add_folders<'t>(&mut self, folders: impl Iterator<Item = &'t str>) {
        self.source_folders.extend(folders.map(|folder| (String::new(), folder.to_owned())));
    }
}

fn pairs(table: &Value) -> impl Iterator<Item = (&String, &Value)> {
    table.as_object().into_iter().flatten()
}

/// The values of a list or a table.
fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten().chain(pairs(value).map(|(_, item)| item))
}

/// A string, or the strings of a list.
fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().into_iter().flatten().chain([value]).filter_map(Value::as_str)
}
