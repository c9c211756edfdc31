fn main() -> std::process::ExitCode {
    gsp_operator::run()
}
