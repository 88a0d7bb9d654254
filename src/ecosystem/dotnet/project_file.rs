//! MSBuild's projects and solutions.

use crate::ecosystem::description::{PackageManifest, Requirement};
use crate::ecosystem::mixed::nested::NestedFile;
use crate::ecosystem::mixed::xml::Element;
use crate::ecosystem::patterns;
use crate::file_path::ending;

pub const PROJECT: PackageManifest = PackageManifest {
    is_at: |path| matches!(ending(path), Some("csproj" | "fsproj" | "vbproj")),
    makes_a_package: true,
    is_needed_to_build: true,
    ..SHARED_SETTINGS
};

/// Such as `Directory.Build.props`.
pub const SHARED_SETTINGS: PackageManifest = PackageManifest {
    is_at: |path| matches!(ending(path), Some("props" | "targets")),
    test_parts: Some(&NestedFile {
        parse: |text| Some(Element::parse(text)?.as_part(&["Condition", "Name", "Remove"], is_test_part)),
    }),
    dependencies: |text| Some(packages(&Element::parse(text)?)),
    // Without the adapter that finds them, tests are left out in silence.
    members: |text| {
        let names =
            packages(&Element::parse(text).unwrap_or_default()).into_iter().map(|package| package.name);
        names.filter(|name| patterns::regex("(?i)test | xunit | nunit").is_match(name)).collect()
    },
    ..PackageManifest::NONE
};

pub const SOLUTION: PackageManifest = PackageManifest {
    is_at: |path| matches!(ending(path), Some("sln" | "slnx" | "slnf")),
    // All three forms have each project's path in quotes. In a `.sln`, a line with `Build.0` has it built.
    members: |text| {
        let listed =
            patterns::regex(r#""([^"\n]+proj)" | (\{[\w-]+\}\.[^=\n]+\.Build\.0)"#).captures_iter(text);
        listed
            .filter_map(|found| found.get(1).or(found.get(2)))
            .map(|path| path.as_str().replace('\\', "/"))
            .collect()
    },
    ..PackageManifest::NONE
};

fn packages(file: &Element) -> Vec<Requirement> {
    let all = ["PackageReference", "PackageVersion"].into_iter().flat_map(|name| file.all(name));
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
