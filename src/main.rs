//! The `litrun` command.

fn main() -> std::process::ExitCode {
    litrun::main()
}
