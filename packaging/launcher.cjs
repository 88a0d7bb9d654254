#!/usr/bin/env node
// The `gantry` command of the npm package. It starts the binary in the package for this platform.
"use strict";

const { spawn } = require("node:child_process");

/** The signals that Gantry passes on to a gate or an agent before it ends. */
const SIGNALS = /** @type {const} */ (["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"]);

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`gantry: ${message}`);
  process.exit(127);
}

/** @returns {string} */
function findBinary() {
  const name = `gantry-cli-${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}/bin/gantry`);
  } catch {
    return fail(
      `the package ${name} is not installed. There is one for macOS and for Linux with glibc, on x64 and arm64. ` +
        "On those, install gantry-cli again without leaving out optional dependencies.",
    );
  }
}

/**
 * Runs the binary as a child, and ends in the way that it does.
 * @param {string} binary
 * @param {string[]} args
 */
function runAsChild(binary, args) {
  for (const signal of SIGNALS) process.on(signal, () => child.kill(signal));
  const child = spawn(binary, args, { stdio: "inherit" });
  child.on("error", (error) => fail(error.message));
  child.on("exit", (code, signal) => {
    process.exitCode = code ?? 1;
    if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
  });
}

const binary = findBinary();
const args = process.argv.slice(2);
// From Node 22.15 the binary can take this process's place, and then even SIGKILL reaches it.
if (process.execve) {
  process.execve(binary, [binary, ...args], process.env);
} else {
  runAsChild(binary, args);
}
