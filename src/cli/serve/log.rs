//! The log of a command that keeps running.

use std::io::IsTerminal;

use tracing_subscriber::EnvFilter;

#[derive(clap::Args)]
pub struct Log {
    /// How the log is written to standard error; the variable `RUST_LOG` sets its level
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Log {
    pub fn start(&self) -> anyhow::Result<()> {
        // At every level kube logs the server's answers, and those may echo a hidden value.
        let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new("info"));
        let filter = filter.add_directive("kube_client=off".parse()?).add_directive("kube_runtime=off".parse()?);
        let log = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
        match self.log_format {
            Format::Text => log.with_ansi(std::io::stderr().is_terminal()).init(),
            Format::Json => log.json().flatten_event(true).init(),
        }
        Ok(())
    }
}
