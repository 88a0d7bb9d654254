//! The kinds of file and of call in which JavaScript loads a module.

use super::rules::violations;
use crate::support::*;

#[test]
fn require_is_found_however_it_is_reached() {
    let p = Project::with_contract("banned_imports: [child_process]");
    let forms = [
        "(require as any)(¤)",
        "require!(¤)",
        "module['require'](¤)",
        "import.meta.require(¤)",
        "process.getBuiltinModule(¤)",
        "import { createRequire as make } from 'node:module'; const load = make(import.meta.url); load(¤)",
        "import * as m from 'module'; export const load = m.createRequire(import.meta.url); load(¤)",
    ];
    for (index, form) in forms.iter().enumerate() {
        p.write(&format!("src/ui/{index}.ts"), &form.replace('¤', "'child_process'"));
    }
    let expected = (0..forms.len()).map(|index| format!("src/ui/{index}.ts:1 banned child_process"));
    assert_eq!(violations(&p), Vec::from_iter(expected));
}

#[test]
fn a_loader_that_loads_what_is_allowed_passes() {
    let p = Project::with_contract("allowed_imports: [react]");
    let start =
        "import { createRequire } from 'node:module';\nconst require = createRequire(import.meta.url);\n";
    p.write("src/ui/a.mjs", &format!("{start}require('react'); require.resolve(name); require('./view');"));
    p.write("src/ui/flow.js", &format!("// @flow\n{start}type A = {{| a: ?b |}};\nrequire('react');"));
    p.write(
        "src/ui/b.mjs",
        "const req = createRequire(import.meta.url); req('react'); const f = (req) => req(a);",
    );
    p.record();
    p.verify("").passes();
    p.append("src/ui/b.mjs", "\nreq(name);\nreq('ky');");
    assert_eq!(violations(&p), ["src/ui/b.mjs:2 dynamic name", "src/ui/b.mjs:3 unlisted ky"]);
}

#[test]
fn an_unknown_name_is_listed_also_when_another_loader_takes_it() {
    let p = Project::with_contract("{}");
    p.write("src/ui/a.js", "const load = require; load('@/db');");
    p.run("gantry contract check").exits(0).says("`@/db` in src/ui/a.js");
}

#[test]
fn astro_mdx_and_svelte_markup_is_read() {
    let p = Project::with_contract("banned_imports: [ky]");
    p.write(
        "src/ui/a.astro",
        "\u{feff}---\r\nimport '../core/db';\r\n---\r\n<p>import 'ky'</p>\r\n{await import('ky')}\r\n<script>import 'ky'</script>",
    );
    p.write(
        "src/ui/b.MDX",
        "import ky from 'ky'\n\nimport it from a file, or `import 'ky'`.\n\n```js\nimport 'ky'\n```\n\n<A b={require(c)} />",
    );
    p.write("src/ui/c.svelte", "{#await import('ky') then ky}{/await}");
    let expected = [
        "a.astro:2 scope_escape ../core/db",
        "a.astro:5 banned ky",
        "a.astro:6 banned ky",
        "b.MDX:1 banned ky",
        "b.MDX:9 dynamic c",
        "c.svelte:1 banned ky",
    ];
    assert_eq!(violations(&p), expected.map(|line| format!("src/ui/{line}")));
}

#[test]
fn a_script_without_an_ending_is_known_by_its_first_line() {
    let p = Project::with_contract("banned_imports: [ky]");
    let lines = [
        "/usr/bin/node",
        "/usr/bin/env node\r",
        " /usr/bin/env bun",
        "/usr/bin/env -S deno run --allow-all",
        "/usr/bin/env -S NODE_ENV=test node --import tsx",
        "/usr/bin/env -S npx tsx",
        "./node_modules/.bin/vite-node",
    ];
    for (index, line) in lines.iter().enumerate() {
        p.write(&format!("src/ui/bin/{index}"), &format!("#!{line}\nconst a: string = require('ky');\n"));
    }
    p.write("src/ui/bin/shell", "#!/bin/sh\necho require('ky')\n");
    p.write("src/ui/NOTES", "require('ky')\n");
    let expected = (0..lines.len()).map(|index| format!("src/ui/bin/{index}:2 banned ky"));
    assert_eq!(violations(&p), Vec::from_iter(expected));
}
