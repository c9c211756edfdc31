//! One message to one person, by SMTP.

use std::time::Duration;

use anyhow::Context as _;
use lettre::{
    Address, AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor,
    message::header::ContentType,
    transport::smtp::{
        authentication::Credentials,
        client::{Certificate, CertificateStore, Tls, TlsParameters},
    },
};

use super::{Refused, secret};
use crate::cluster::metrics::METRICS;
use crate::core::api::Mail;
use crate::core::domain::notice::{Digest, address_of};
use crate::operator::backend::Context;

const PATIENCE: Duration = Duration::from_secs(20);
const IMPLICIT_TLS: u16 = 465;

fn tls(mail: &Mail, host: &str, port: u16) -> anyhow::Result<Tls> {
    let is_loopback = host == "localhost" || host.parse::<std::net::IpAddr>().is_ok_and(|it| it.is_loopback());
    let mut parameters = TlsParameters::builder(host.to_owned());
    if let Some(bundle) = &mail.ca_bundle {
        let certificates = Certificate::from_pem(bundle.as_bytes()).context("caBundle is not valid")?;
        parameters = parameters.certificate_store(CertificateStore::None).add_root_certificate(certificates);
    } else if is_loopback && port != IMPLICIT_TLS {
        return Ok(Tls::None);
    }
    // A password never crosses a network in the clear.
    let mode = match port {
        IMPLICIT_TLS => Tls::Wrapper,
        _ if mail.secret_name.is_some() || mail.ca_bundle.is_some() => Tls::Required,
        _ => Tls::Opportunistic,
    };
    Ok(mode(parameters.build()?))
}

/// Returns whether the person has an address.
pub async fn send(
    context: &Context,
    mail: &Mail,
    user: &str,
    digest: &Digest,
    portal: Option<&str>,
) -> anyhow::Result<bool> {
    let Some(to) = address_of(user, mail.domain.as_deref()).and_then(|it| it.parse::<Address>().ok()) else {
        return Ok(false);
    };
    let from = mail.from.parse().with_context(|| format!("from is {:?}, which is no address", mail.from))?;
    let ending = portal.map(|portal| format!("\n\nTo get no more of these: {}/notices", portal.trim_end_matches('/')));
    let message =
        Message::builder().from(from).to(to.into()).subject(format!("[GSP] {}", digest.title)).message_id(None);
    let message = message.header(ContentType::TEXT_PLAIN).body(digest.text() + &ending.unwrap_or_default())?;

    let (host, port) = mail.server.rsplit_once(':').context("server has no port")?;
    let (host, port) = (host.trim_matches(['[', ']']), port.parse().context("server has no valid port")?);
    let mut transport =
        AsyncSmtpTransport::<Tokio1Executor>::builder_dangerous(host).port(port).tls(tls(mail, host, port)?);
    if let Some(name) = &mail.secret_name {
        let [username, password] = secret(context, name, ["username", "password"]).await?;
        transport = transport.credentials(Credentials::new(username, password));
    }
    let timer = METRICS.outside_requests.start("mail");
    let answer = tokio::time::timeout(PATIENCE, transport.build().send(message)).await;
    match answer.with_context(|| format!("{} does not answer", mail.server))? {
        Ok(_) => timer.end("2xx"),
        Err(error) => {
            let Some(code) = error.status().map(u16::from) else { anyhow::bail!("{}: {error}", mail.server) };
            // The server's words may name a person, and the platform's status is for everyone to read.
            tracing::warn!(%error, user, "the mail server has refused a notice");
            let said = format!("{} answers {code}; the operator's log has its words", mail.server);
            timer.end("4xx");
            // Others are of the login, or will pass.
            return Err(if code == 501 || code >= 550 { Refused(said).into() } else { anyhow::anyhow!(said) });
        }
    }
    Ok(true)
}
