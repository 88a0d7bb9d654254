//! What `init` proposes for each kind of project.

use crate::support::*;

#[test]
fn init_proposes_the_usual_gate() {
    for (files, gate) in [
        (&[("pom.xml", "<project/>"), ("mvnw", "")][..], "./mvnw test"),
        (&[("build.gradle.kts", "")], "gradle test"),
        (&[("Gemfile", ""), ("spec/a_spec.rb", ""), ("package.json", "{}")], "bundle exec rspec"),
        (&[("Gemfile", ""), ("Rakefile", ""), ("test/a_test.rb", "")], "bundle exec rake test"),
        (&[("Gemfile", "gem 'minitest'"), ("Rakefile", ""), ("spec/a_spec.rb", "")], "bundle exec rake"),
        (&[("composer.json", r#"{"scripts": {"test": "phpunit"}}"#)], "composer test"),
        (
            &[("composer.json", r#"{"require-dev": {"phpunit/phpunit": "11"}}"#), ("phpunit.xml.dist", "")],
            "vendor/bin/phpunit",
        ),
        (&[("Shop.sln", "")], "dotnet test"),
        (&[("manage.py", "")], "python manage.py test"),
    ] {
        let p = Project::ungoverned("");
        p.sh("git rm -rq .");
        files.iter().for_each(|(path, text)| p.write(path, text));
        p.sh("git add -A && git commit -qm Start && gantry init --yes");
        assert!(p.read(MANIFEST).contains(gate), "{gate} in {}", p.read(MANIFEST));
    }
}
