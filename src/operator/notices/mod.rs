//! Sends notices. A reconcile only leaves one in an outbox, so no server can delay it.

mod mail;
mod webhook;

use std::{collections::BTreeMap, time::Duration};

use anyhow::Context as _;
use k8s_openapi::{
    api::core::v1::{ConfigMap, Secret},
    jiff::Timestamp,
};
use kube::{Api, ResourceExt};
use parking_lot::Mutex;
use tokio::time::sleep;

use super::{backend::Context, state::Controller};
use crate::cluster::runtime::timed;
use crate::core::api::{Condition, GspPlatform, Key, Notices, Site, SiteStatus, names, shortened};
use crate::core::domain::{
    deadline::stored,
    notice::{Digest, Notice, Outbox, news_of},
};

const TICK: Duration = Duration::from_secs(1);
const RETRY_SECONDS: i64 = 15;

#[derive(Clone, Copy)]
enum Channel {
    Mail,
    Webhook,
}

/// Mail is gathered by person, and the webhook's messages by project.
#[derive(Default)]
pub struct Outboxes([Mutex<Outbox>; 2]);

/// The server will never take this message, and may well take others.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Refused(String);

impl Channel {
    fn is_set_up(self, notices: &Notices) -> bool {
        match self {
            Self::Mail => notices.mail.is_some(),
            Self::Webhook => notices.webhook.is_some(),
        }
    }

    fn condition(self) -> &'static str {
        ["MailDelivered", "WebhookDelivered"][self as usize]
    }
}

impl Controller {
    pub fn tell(&self, people: &[String], notice: &Notice) {
        let (platform, now) = (self.context.world.platform(), Timestamp::now().as_second());
        let recipients = [(Channel::Mail, people), (Channel::Webhook, std::slice::from_ref(&notice.project))];
        for (channel, all) in
            recipients.into_iter().filter(|(it, _)| platform.spec.notices.iter().any(|set| it.is_set_up(set)))
        {
            for recipient in all {
                self.outboxes.0[channel as usize].lock().add(recipient, notice.clone(), now);
            }
        }
    }

    pub fn tell_of_site(&self, site: &Site, before: &SiteStatus, after: &SiteStatus) {
        let is_wanted = site.annotations().get(names::NOTICES).and_then(|text| names::flag(text)) != Some(false);
        for news in news_of(before, after).into_iter().filter(|_| is_wanted) {
            let (Key { namespace, name }, owner) = (Key::of(site), site.owner_name().map(str::to_owned));
            let run = before.timing.start_time.as_ref().map(|at| at.0);
            let notice = Notice { project: namespace.to_string(), site: Some(name.to_string()), owner, run, news };
            self.tell(notice.owner.as_slice(), &notice);
        }
    }
}

pub async fn send(controller: &Controller) {
    tokio::join!(work(controller, Channel::Mail), work(controller, Channel::Webhook));
}

async fn work(Controller { context, outboxes, .. }: &Controller, channel: Channel) {
    let (outbox, now) = (&outboxes.0[channel as usize], || Timestamp::now().as_second());
    loop {
        let (platform, next) = (context.world.platform(), outbox.lock().next(now()));
        let Some(settings) = platform.spec.notices.as_ref().filter(|it| channel.is_set_up(it)) else {
            *outbox.lock() = Outbox::default();
            report(context, channel, None).await;
            sleep(TICK).await;
            continue;
        };
        let Some((recipient, notices)) = next else {
            sleep(TICK).await;
            continue;
        };
        let (count, portal) = (notices.len(), platform.spec.portal.as_ref().map(|portal| portal.url.as_str()));
        let outcome = Box::pin(deliver(context, channel, settings, portal, &recipient, notices)).await;
        if !matches!(outcome, Ok(false)) {
            report(context, channel, Some(outcome.as_ref().map(drop))).await;
        }
        match outcome {
            Err(error) if !error.is::<Refused>() => {
                tracing::warn!(error = format!("{error:#}"), "cannot send a notice; trying again");
                outbox.lock().put_back(&recipient, now() + RETRY_SECONDS);
                sleep(TICK).await;
            }
            _ => outbox.lock().sent(&recipient, count, now()),
        }
    }
}

/// Returns whether there was anything to send.
async fn deliver(
    context: &Context,
    channel: Channel,
    settings: &Notices,
    portal: Option<&str>,
    recipient: &str,
    mut notices: Vec<Notice>,
) -> anyhow::Result<bool> {
    let record =
        timed(Api::<ConfigMap>::default_namespaced(context.cluster.client.clone()).get_opt(names::NO_NOTICES)).await;
    let unwilling = record.context("cannot read who wants no notices")?.and_then(|it| it.data).unwrap_or_default();
    let is_chat = matches!(channel, Channel::Webhook);
    let wants = |user: &str| !unwilling.contains_key(&names::digest(user));
    notices.retain(|notice| if is_chat { notice.owner.as_deref().is_none_or(wants) } else { wants(recipient) });
    match (Digest::of(&notices, portal, is_chat), &settings.mail, &settings.webhook) {
        (Some(digest), _, Some(hook)) if is_chat => webhook::send(context, hook, &digest).await.map(|()| true),
        (Some(digest), Some(server), _) => mail::send(context, server, recipient, &digest, portal).await,
        _ => Ok(false),
    }
}

/// In the operator's own namespace.
async fn secret<const N: usize>(context: &Context, name: &str, keys: [&str; N]) -> anyhow::Result<[String; N]> {
    let api = Api::<Secret>::default_namespaced(context.cluster.client.clone());
    let place = format!("Secret/{name} in the namespace {}", context.cluster.client.default_namespace());
    let secret = timed(api.get_opt(name)).await?.with_context(|| format!("there is no {place}"))?;
    let data: BTreeMap<_, _> = secret.data.unwrap_or_default();
    let lacking: Vec<_> = keys.iter().copied().filter(|key| !data.contains_key(*key)).collect();
    anyhow::ensure!(lacking.is_empty(), "{place} lacks the key {}", lacking.join(" and "));
    // A value that was read from a file ends in a line break.
    Ok(keys.map(|key| String::from_utf8_lossy(&data[key].0).trim_end_matches(['\r', '\n']).to_owned()))
}

/// With no outcome, the channel is no longer set up.
async fn report(context: &Context, channel: Channel, outcome: Option<Result<(), &anyhow::Error>>) {
    let store = &context.world.platforms;
    let Some(platform) = store.named(GspPlatform::NAME) else { return };
    let mut status = platform.status.clone().unwrap_or_default();
    let before = status.conditions.extract_if(.., |it| it.type_ == channel.condition()).next();
    let condition = outcome.map(|outcome| {
        let (holds, reason, message) = match outcome {
            Ok(()) => ("True", "Delivered", "the server took the last notice".to_owned()),
            Err(error) if error.is::<Refused>() => ("False", "Refused", format!("{error:#}")),
            Err(error) => ("False", "Unavailable", format!("{error:#}; notices are tried again for a day")),
        };
        let since = before.as_ref().filter(|it| it.status == holds).map(|it| it.last_transition_time.clone());
        Condition {
            type_: channel.condition().to_owned(),
            status: holds.to_owned(),
            reason: reason.to_owned(),
            message: shortened(message),
            observed_generation: platform.metadata.generation.unwrap_or(0),
            last_transition_time: since.unwrap_or_else(|| stored(Timestamp::now())),
        }
    });
    if condition != before {
        status.conditions.extend(condition);
        if let Err(error) = store.write_status(&platform, &status).await {
            tracing::warn!(%error, "cannot write the platform's status");
        }
    }
}
