//! MSBuild's projects and solutions.

use crate::ecosystem::description::{PackageManifest, Requirement};
use crate::ecosystem::mixed::nested::{NestedFile, NestedPart, PartKind};
use crate::ecosystem::mixed::xml::Element;
use crate::ecosystem::patterns;
use crate::file_path::{ending, file_name};

pub const PROJECT: PackageManifest = PackageManifest {
    is_at: |path| matches!(ending(path), Some("csproj" | "fsproj" | "vbproj")),
    makes_a_package: true,
    is_needed_to_build: true,
    ..SHARED_SETTINGS
};

/// Such as `Directory.Build.props`.
pub const SHARED_SETTINGS: PackageManifest = PackageManifest {
    is_at: |path| matches!(ending(path), Some("props" | "targets")),
    is_a_program: true,
    test_parts: Some(&NestedFile {
        parse: |text| Some(Element::parse(text)?.as_part(&["Condition", "Name", "Remove"], is_test_part)),
    }),
    dependencies: |text| Some(packages(&Element::parse(text)?)),
    ..PackageManifest::NONE
};

pub const SOLUTION: PackageManifest = PackageManifest {
    is_at: |path| matches!(ending(path), Some("sln" | "slnx" | "slnf")),
    is_a_program: true,
    ..PackageManifest::NONE
};

/// Only the lines that set how severe a diagnostic is are test parts.
pub const EDITOR_CONFIG: PackageManifest = PackageManifest {
    is_at: |path| file_name(path) == ".editorconfig",
    test_parts: Some(&NestedFile {
        parse: |text| {
            let part = |line| {
                let key = str::split(line, '=').next().unwrap_or_default().trim().to_owned();
                let is_severity = key.starts_with("dotnet_") && key.ends_with(".severity");
                NestedPart {
                    key,
                    kind: if is_severity { PartKind::Test } else { PartKind::Other },
                    text: line,
                    ..NestedPart::default()
                }
            };
            Some(NestedPart { text, inside: text.lines().map(part).collect(), ..NestedPart::default() })
        },
    }),
    ..PackageManifest::NONE
};

fn packages(file: &Element) -> Vec<Requirement> {
    let all = ["PackageReference", "PackageVersion", "GlobalPackageReference"]
        .into_iter()
        .flat_map(|name| file.all(name));
    all.filter(|it| !it.get("Include").is_empty())
        .map(|it| Requirement::new(it.get("Include"), it.get("Version")))
        .collect()
}

fn is_test_part(element: &Element) -> bool {
    let about_checks = patterns::regex(
        r"Test | RunSettings | Warn | Analy[sz] | Coverage | Threshold | CodeStyle | ^Nullable$",
    );
    match &*element.name {
        "Target" => about_checks.is_match(element.get("Name")),
        "Compile" => about_checks.is_match(element.get("Remove")),
        name => !name.contains("Version") && about_checks.is_match(name),
    }
}
