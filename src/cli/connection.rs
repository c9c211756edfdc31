//! Finds the cluster as kubectl does.

use std::{path::PathBuf, time::Duration};

use anyhow::Context;
use kube::{
    Client, Config,
    config::{KubeConfigOptions, Kubeconfig},
};

#[derive(clap::Args)]
pub struct Connection {
    /// The kubeconfig file [default: for a member's commands the sign-in of gsp login, then $KUBECONFIG, then ~/.kube/config, then the pod's own account]
    #[arg(long, value_name = "FILE", help_heading = "Cluster")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context [default: its current one]
    #[arg(long, help_heading = "Cluster")]
    context: Option<String>,
    /// The project's namespace [default: the sign-in's, or the context's]
    #[arg(short, long, help_heading = "Cluster")]
    pub namespace: Option<String>,
}

impl Connection {
    pub async fn client(&self) -> anyhow::Result<Client> {
        Ok(Client::try_from(self.config().await?)?)
    }

    /// The flags that lead another `gsp` to the same cluster.
    pub fn flags(&self) -> anyhow::Result<Vec<String>> {
        let file = self.kubeconfig.as_ref().map(std::path::absolute).transpose()?;
        let file = file.map(|path| format!("--kubeconfig={}", path.display()));
        Ok(file.into_iter().chain(self.context.iter().map(|name| format!("--context={name}"))).collect())
    }

    pub fn names_a_cluster(&self) -> bool {
        self.kubeconfig.is_some() || self.context.is_some()
    }

    pub async fn config(&self) -> anyhow::Result<Config> {
        let advice = "cannot find a cluster; sign in to your portal with `gsp login URL`, or give --kubeconfig";
        let mut config = self.find().await.context(advice)?;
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
            None => Config::infer().await.map_err(|error| {
                let has_file = std::env::home_dir().is_some_and(|home| home.join(".kube/config").exists());
                if has_file { error.into() } else { anyhow::anyhow!("there is no ~/.kube/config") }
            })?,
        })
    }
}
