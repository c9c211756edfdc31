//! Follows some Sites, for the commands that wait.

use std::{collections::BTreeSet, time::Duration};

use anyhow::Context;
use futures::{StreamExt, stream::BoxStream};
use kube::{ResourceExt, runtime::watcher::Event};

use crate::client::SiteQuery;
use crate::core::api::Site;
use crate::service::{self, Member};

pub struct Changes {
    events: BoxStream<'static, service::Result<Event<Site>>>,
    /// Those that have not been said to have gone.
    names: BTreeSet<String>,
    /// Those that the list which is under way has not had yet.
    unlisted: BTreeSet<String>,
    gone: BTreeSet<String>,
}

impl Changes {
    /// The selector, if any, finds all of those Sites.
    pub fn of(member: &Member, label_selector: Option<String>, names: &[String]) -> Self {
        let only = names.first().filter(|_| names.len() == 1);
        Self::new(member.watch(SiteQuery { label_selector, ..SiteQuery::default() }, only.map(String::as_str)), names)
    }

    fn new(events: BoxStream<'static, service::Result<Event<Site>>>, names: &[String]) -> Self {
        Self { events, names: names.iter().cloned().collect(), unlisted: BTreeSet::new(), gone: BTreeSet::new() }
    }

    /// A name, with its Site unless that has gone. It waits through an outage, and fails only if the right to look has ended.
    pub async fn next(&mut self) -> anyhow::Result<(String, Option<Site>)> {
        loop {
            while let Some(name) = self.gone.pop_first() {
                if self.names.remove(&name) {
                    return Ok((name, None));
                }
            }
            match self.events.next().await.context("the watch has ended")? {
                Ok(Event::Init) => self.unlisted.clone_from(&self.names),
                Ok(Event::InitDone) => self.gone.append(&mut self.unlisted),
                Ok(Event::Delete(site)) => _ = self.gone.insert(site.name_any()),
                Ok(Event::InitApply(site) | Event::Apply(site)) => {
                    self.unlisted.remove(&site.name_any());
                    if self.names.contains(&site.name_any()) {
                        return Ok((site.name_any(), Some(site)));
                    }
                }
                Err(error) if matches!(error.code(), Some(401 | 403)) => return Err(error.into()),
                Err(_) => tokio::time::sleep(Duration::from_secs(1)).await,
            }
        }
    }

    /// For changes of one Site.
    pub async fn next_state(&mut self) -> anyhow::Result<Site> {
        self.next().await?.1.context("the Site was deleted")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[tokio::test]
    async fn a_site_that_a_new_list_lacks_has_gone_and_that_is_said_once() {
        let site = |name| Site::new(name, serde_json::from_value(json!({"templateRef": {"name": "t"}})).unwrap());
        let list = |names: &[&'static str]| {
            let sites = names.iter().map(|name| Event::InitApply(site(name)));
            [Event::Init].into_iter().chain(sites).chain([Event::InitDone]).collect::<Vec<_>>()
        };
        let events = [list(&["a", "b", "other"]), list(&["b"]), vec![Event::Delete(site("b"))], list(&[])].concat();
        let mut changes = Changes::new(futures::stream::iter(events).map(Ok).boxed(), &["a".into(), "b".into()]);
        let mut told = Vec::new();
        while let Ok((name, site)) = changes.next().await {
            told.push(format!("{name} {}", if site.is_some() { "is" } else { "has gone" }));
        }
        assert_eq!(told, ["a is", "b is", "b is", "a has gone", "b has gone"]);
    }
}
