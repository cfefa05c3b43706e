fn main() -> std::process::ExitCode {
    tepui::cli::main()
}
