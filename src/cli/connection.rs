//! Finds the cluster as kubectl does.

use std::{path::PathBuf, time::Duration};

use anyhow::Context;
use kube::{
    Client, Config,
    config::{KubeConfigOptions, Kubeconfig},
};

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct Connection {
    /// The kubeconfig file [default: $KUBECONFIG, then ~/.kube/config, then the pod's own account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context [default: its current one]
    #[arg(long)]
    context: Option<String>,
    /// The namespace [default: the context's]
    #[arg(short, long)]
    pub namespace: Option<String>,
}

impl Connection {
    pub async fn client(&self) -> anyhow::Result<Client> {
        Ok(Client::try_from(self.config().await?)?)
    }

    pub async fn config(&self) -> anyhow::Result<Config> {
        let mut config = self.find().await.context("cannot find a cluster; give --kubeconfig, or set KUBECONFIG")?;
        if let Some(namespace) = &self.namespace {
            config.default_namespace.clone_from(namespace);
        }
        // kube would retry for minutes inside one request. Our callers have their own backoff.
        config.default_retry = false;
        // Longer than any watch of ours, and than the API server's own limit on other requests.
        config.read_timeout = Some(Duration::from_secs(65));
        Ok(config)
    }

    async fn find(&self) -> anyhow::Result<Config> {
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        Ok(match &self.kubeconfig {
            Some(path) => Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &options).await?,
            // A kubeconfig that was asked for and is broken must not fall back to another cluster.
            None if self.context.is_some() || std::env::var_os("KUBECONFIG").is_some_and(|path| !path.is_empty()) => {
                Config::from_kubeconfig(&options).await?
            }
            None => Config::infer().await?,
        })
    }
}
