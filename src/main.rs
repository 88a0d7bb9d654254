fn main() -> std::process::ExitCode {
    gantry::main()
}
