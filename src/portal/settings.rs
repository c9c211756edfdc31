//! The flags of `gsp portal`.

use std::{num::NonZeroU32, path::PathBuf};

use ipnet::IpNet;
use k8s_openapi::jiff::SignedDuration;

#[derive(clap::Args)]
#[command(next_help_heading = "Portal")]
pub struct Settings {
    /// A host name that people reach it by, such as portal.example.com; it refuses any other but loopback's
    #[arg(long = "host", value_name = "NAME")]
    pub hosts: Vec<String>,
    /// A Secret with the key for cookies, made if absent; replicas then share sign-ins beside it
    #[arg(long, value_name = "NAME")]
    pub cookie_secret: Option<String>,
    /// Where those Secrets are kept [default: its own namespace]
    #[arg(long, value_name = "NAMESPACE", requires = "cookie_secret")]
    pub secrets_namespace: Option<String>,
    /// How long a sign-in lasts after it was last used
    #[arg(long, value_name = "TIME", default_value = "12h", value_parser = lifetime)]
    pub session_lifetime: SignedDuration,
    /// Where a sign-in proxy ends its session, such as /oauth2/sign_out, or the provider if not at its usual page
    #[arg(long, value_name = "URL")]
    #[expect(clippy::doc_markdown, reason = "it is the flag's help")]
    pub sign_out_url: Option<String>,
    /// The bearer token that the private link signs in with, in place of the kubeconfig's user
    #[arg(long, value_name = "TOKEN", env = "GSP_LINK_TOKEN", hide_env_values = true, conflicts_with = "hosts")]
    pub link_token: Option<String>,
    /// A network whose X-Forwarded-For is believed, such as the Ingress controller's 10.42.0.0/24
    #[arg(long = "trusted-proxy", value_name = "CIDR", value_delimiter = ',')]
    pub trusted_proxies: Vec<IpNet>,
    /// Bad tokens, for each address
    #[arg(long, value_name = "N", default_value = "600")]
    pub sign_ins_per_minute: NonZeroU32,
    /// For each user
    #[arg(long, value_name = "N", default_value = "300")]
    pub writes_per_minute: NonZeroU32,
    /// Where xterm.mjs, xterm.css and addon-fit.mjs are, for the terminal on a Site's page
    #[arg(long, value_name = "FOLDER", default_value = "/usr/share/gsp/xterm")]
    pub xterm_folder: PathBuf,
    #[command(flatten)]
    pub oidc: Oidc,
}

#[derive(clap::Args)]
#[command(next_help_heading = "OpenID Connect")]
pub struct Oidc {
    /// The provider that the API server trusts
    #[arg(long = "oidc-issuer-url", value_name = "URL", requires = "client_id")]
    pub issuer_url: Option<String>,
    /// The client, which must be an audience that the API server accepts
    #[arg(long = "oidc-client-id", value_name = "ID", requires = "issuer_url")]
    pub client_id: Option<String>,
    /// Leave it out for a public client
    #[arg(long = "oidc-client-secret", value_name = "SECRET", env = "GSP_OIDC_CLIENT_SECRET", hide_env_values = true)]
    pub client_secret: Option<String>,
    /// Beside openid, joined with commas
    #[arg(long = "oidc-scopes", value_name = "SCOPES", value_delimiter = ',', default_value = "email,profile")]
    pub scopes: Vec<String>,
    /// One more parameter of the authorization request, such as access_type=offline
    #[arg(long = "oidc-auth-param", value_name = "NAME=VALUE", value_parser = pair)]
    #[expect(clippy::doc_markdown, reason = "it is the flag's help")]
    pub parameters: Vec<(String, String)>,
    /// PEM certificates to trust in place of the system's
    #[arg(
        long = "oidc-ca-bundle",
        value_name = "PEM",
        env = "GSP_OIDC_CA_BUNDLE",
        hide_env_values = true,
        allow_hyphen_values = true
    )]
    pub ca_bundle: Option<String>,
}

fn lifetime(text: &str) -> Result<SignedDuration, &'static str> {
    let time = text
        .parse()
        .ok()
        .filter(|time| (SignedDuration::from_secs(1)..=SignedDuration::from_hours(720)).contains(time));
    time.ok_or("give a time of up to 720h, as in 12h or 90m")
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("give NAME=VALUE")
}
