//! Some notices as one message: as plain text, and as chat services take it.

use std::collections::BTreeMap;

use serde_json::json;

use super::{News, Notice};
use crate::core::api::{Json, WebhookFormat};

const NAMED: usize = 10;
const MOST_LINES: usize = 20;

pub struct Digest {
    pub title: String,
    /// Each has its words, and the names that follow them.
    lines: Vec<(String, String)>,
    link: Option<String>,
}

/// Without the prefix that an authenticator adds. Nothing for a service account.
pub fn address_of(user: &str, domain: Option<&str>) -> Option<String> {
    let name = user.rsplit([':', '#']).next().filter(|_| !user.starts_with("system:"))?;
    if name.contains('@') { Some(name.to_owned()) } else { Some(format!("{name}@{}", domain?)) }
}

fn hours(hundredths: i64) -> String {
    format!("{}.{:02}", hundredths / 100, hundredths % 100)
}

impl Notice {
    /// For a summary, which groups by these words.
    fn kind(&self) -> String {
        match self.news {
            News::StopsSoon { cause, .. } => format!("will stop soon {cause}"),
            News::Failed => "failed".into(),
            News::Interrupted => "interrupted and queued again".into(),
            News::Stopped(cause) => format!("stopped {cause}"),
            News::Budget { .. } => "past 80 % of a budget".into(),
            News::ProjectEnds { .. } => "the project ends soon".into(),
            News::Completed => "finished".into(),
            News::Started => "started after waiting".into(),
        }
    }

    fn sentence(&self) -> String {
        let time = |at: k8s_openapi::jiff::Timestamp| at.strftime("%F %R UTC").to_string();
        let (project, site) = (&self.project, self.site.as_deref().unwrap_or_default());
        match self.news {
            News::StopsSoon { at, cause } => format!("{project}/{site} stops at {} {cause}; save your work", time(at)),
            News::Failed => format!("{project}/{site} has failed"),
            News::Interrupted => format!("{project}/{site} was interrupted, and starts again by itself"),
            News::Stopped(cause) => format!("{project}/{site} was stopped {cause}"),
            News::Budget { spent, allowed } => {
                let whose = if self.owner.is_some() { "a person's" } else { "the project's" };
                format!(
                    "{project}: {whose} budget is past 80 %, with {} of {} GPU-hours spent",
                    hours(spent),
                    hours(allowed)
                )
            }
            News::ProjectEnds { at } => {
                format!("the project {project} ends at {}; its Sites stop then, and its data stays", time(at))
            }
            News::Completed => format!("{project}/{site} has finished"),
            News::Started => format!("{project}/{site} has started after waiting"),
        }
    }
}

impl Digest {
    /// `names_owners` is for a channel that several people read.
    pub fn of(notices: &[Notice], portal: Option<&str>, names_owners: bool) -> Option<Self> {
        let (mut sorted, mut groups) = (Vec::from_iter(notices), BTreeMap::<_, Vec<_>>::new());
        sorted.sort_by_key(|notice| notice.news);
        let mut kinds = Vec::new();
        for notice in &sorted {
            let kind = notice.kind();
            kinds.extend((!kinds.contains(&kind)).then(|| kind.clone()));
            groups.entry((kinds.iter().position(|it| *it == kind), &notice.project)).or_default().push(*notice);
        }
        let owner = |notice: &Notice| notice.owner.clone().filter(|_| names_owners);
        let line = |group: &Vec<&Notice>| match &group[..] {
            [only] => (only.sentence(), owner(only).unwrap_or_default()),
            all => {
                let mut names: Vec<_> = all.iter().take(NAMED).filter_map(|it| it.site.clone().or(owner(it))).collect();
                names.extend((all.len() > NAMED).then(|| format!("and {} more", all.len() - NAMED)));
                let first = if let News::StopsSoon { at, .. } = all[0].news {
                    at.strftime(", from %F %R UTC").to_string()
                } else {
                    String::new()
                };
                (format!("{}: {} {}{first}", all[0].project, all.len(), all[0].kind()), names.join(", "))
            }
        };
        let lines: Vec<_> = groups.values().take(MOST_LINES).map(line).collect();
        let (first, others) = (sorted.first()?, notices.len() - groups.values().next()?.len());
        let title =
            format!("{}{}", lines.first()?.0, if others > 0 { format!(" (and {others} more)") } else { String::new() });
        let site = first.site.as_ref().filter(|_| notices.iter().all(|it| it.site == first.site));
        let page =
            format!("/projects/{}{}", first.project, site.map(|site| format!("/sites/{site}")).unwrap_or_default());
        Some(Self { title, lines, link: portal.map(|portal| format!("{}{page}", portal.trim_end_matches('/'))) })
    }

    fn joined(&self, quote: impl Fn(&str) -> String) -> Vec<String> {
        let line = |(words, names): &(String, String)| {
            if names.is_empty() { words.clone() } else { format!("{words}: {}", quote(names)) }
        };
        self.lines.iter().map(line).chain(self.link.clone()).collect()
    }

    pub fn text(&self) -> String {
        self.joined(str::to_owned).join("\n\n")
    }

    /// Only a user name can hold markup, and it is kept as text.
    pub fn for_chat(&self, format: WebhookFormat) -> Json {
        if format == WebhookFormat::Text {
            let escaped = |names: &str| names.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            let code =
                |names: &str| format!("`{}`", escaped(names).replace(|it: char| it == '`' || it.is_control(), " "));
            return json!({"text": self.joined(code).join("\n")});
        }
        // Unlike a TextBlock, a TextRun is not read as Markdown.
        let block = |line| json!({"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": line}]});
        let card = json!({"type": "AdaptiveCard", "version": "1.2", "body": self.joined(str::to_owned).into_iter().map(block).collect::<Json>()});
        json!({"type": "message", "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}]})
    }
}
