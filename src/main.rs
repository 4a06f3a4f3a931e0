//! The `lanework` program.

fn main() -> std::process::ExitCode {
    lanework::cli::main(std::env::args_os()).into()
}
