#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| gantry::fuzz::check(input));
