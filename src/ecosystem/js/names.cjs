// Gantry loads this into each Node process of a gate, to make Jest, Vitest and Mocha name every test.
"use strict";

const program = require("node:path").basename(process.argv[1] || "").replace(/\.[cm]?js$/, "");
const args = process.argv;

/** Replaces each reporter that only shows progress, and says whether the command names any reporter. */
function replaceReporters(/** @type {string[]} */ flags, /** @type {RegExp} */ brief, /** @type {string} */ full) {
    let found = false;
    args.forEach((arg, index) => {
        const [flag, value] = arg.split("=");
        if (!flags.includes(flag)) return;
        found = true;
        if (!brief.test(value ?? args[index + 1])) return;
        if (value === undefined) args[index + 1] = full;
        else args[index] = `${flag}=${full}`;
    });
    return found;
}

if (program === "jest") {
    if (!args.some((arg) => arg.startsWith("--verbose"))) args.splice(2, 0, "--verbose=true");
    // With any of these set, Jest takes itself to be run by an agent and prints only failures.
    const agents = "AI_AGENT AUGMENT_AGENT CLAUDE_CODE CLAUDECODE CODEX_SANDBOX CODEX_THREAD_ID CURSOR_AGENT";
    for (const name of `${agents} GEMINI_CLI GOOSE_PROVIDER OPENCODE REPL_ID`.split(" ")) delete process.env[name];
} else if (program === "vitest" && !["bench", "list", "init"].includes(args[2])) {
    if (!replaceReporters(["--reporter"], /^(default|basic|dot|tree|agent|minimal)$/, "verbose")) {
        args.splice(args.includes("--") ? args.indexOf("--") : args.length, 0, "--reporter=verbose");
    }
} else if (program === "mocha" || program === "_mocha") {
    replaceReporters(["--reporter", "-R"], /^(dot|min|progress|list|nyan|landing)$/, "spec");
}

// The tests, and the programs that they start, get the options that they would have had without Gantry.
if (["jest", "vitest", "mocha", "_mocha"].includes(program) || process.env.NODE_TEST_CONTEXT) {
    const options = (process.env.NODE_OPTIONS || "").replace(/--require "[^"]*gantry-names\.cjs" ?/, "");
    if (options) process.env.NODE_OPTIONS = options;
    else delete process.env.NODE_OPTIONS;
}
