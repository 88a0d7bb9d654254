use crate::support::*;

fn passes_then_fails(p: &Project) {
    p.verify("").passes();
    p.write("src/ui/bad.ts", "import 'ky';\n");
    p.verify("").fails("CONTRACT_IMPORT_BANNED TRACE_STALE");
    p.verify("--head HEAD").passes();
}

fn finish(p: Project) -> Project {
    let p = p.start_with_contract("ui", "banned_imports: [ky]");
    p.work();
    p
}

fn clone_of_finished_work(flags: &str) -> Project {
    let p = finish(Project::governed());
    p.on_main(|p| p.append("src/core/db.ts", "// on main\n"));
    p.publish();
    p.sh(&format!("git clone -q -b work {flags} \"file://$HOME/remote.git\" ../clone"));
    p.at("../clone")
}

#[test]
fn sha256() {
    passes_then_fails(&finish(Project::ungoverned("--object-format=sha256").govern()));
}

#[test]
#[ignore = "needs git 2.45"]
fn reftable() {
    passes_then_fails(&finish(Project::ungoverned("--ref-format=reftable").govern()));
}

#[test]
fn sparse() {
    let p = clone_of_finished_work("");
    p.sh("git sparse-checkout set --sparse-index src/ui .gitagent");
    passes_then_fails(&p);
    p.sh("rm src/ui/bad.ts && git sparse-checkout set --sparse-index src/api");
    p.verify("").passes();
}

#[test]
fn partial() {
    for filter in ["blob:none", "tree:0"] {
        passes_then_fails(&clone_of_finished_work(&format!("--filter={filter}")));
    }
    clone_of_finished_work("--filter=blob:none --no-checkout").verify("--head HEAD").passes();
}

#[test]
fn bare() {
    let p = clone_of_finished_work("--bare");
    p.verify("--head work --no-gate").passes_as("static");
    p.verify("").cannot_judge("INVALID_ARGUMENT");
}

#[test]
fn a_shallow_clone_gives_the_same_verdict_or_a_fetch_command_that_works() {
    for flags in ["--depth 1", "--depth 2 --no-single-branch", "--depth 1 --no-single-branch"] {
        let p = clone_of_finished_work(flags);
        let verdict = p.verify("").cannot_judge("SHALLOW_HISTORY");
        p.sh(verdict.json["fix_hints"][0].as_str().unwrap().split('`').nth(1).unwrap());
        p.verify("").passes();
    }
    passes_then_fails(&clone_of_finished_work("--depth 3 --no-single-branch"));
}
