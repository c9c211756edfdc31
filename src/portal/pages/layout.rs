//! What surrounds every page.

use std::convert::Infallible;

use axum::{
    extract::FromRequestParts,
    http::{Uri, request::Parts},
    response::{IntoResponse, Response},
};
use maud::{DOCTYPE, Markup, html};

use crate::core::api::names;
use crate::portal::{
    Portal, Shared,
    auth::{Handle, cookies::Cookies, seal::Sealed},
    caller::header_token,
    headers::{escaped, portable_path},
    words::Locale,
};
use crate::service::{Caller, Member};

pub struct Frame {
    pub locale: Locale,
    uri: Uri,
    /// Good or not.
    pub has_credentials: bool,
    /// Behind a sign-in proxy, only if its page for that is known.
    can_sign_out: bool,
}

impl Member {
    /// A page of the project.
    pub fn link(&self, rest: &str) -> String {
        format!("/projects/{}{rest}", self.project)
    }

    pub fn site_link(&self, site: &str, rest: &str) -> String {
        self.link(&format!("/sites/{site}{rest}"))
    }
}

/// `assets` is the path under which this host serves them.
pub fn head(title: &str, assets: &str, scripts: &[&str]) -> Markup {
    html! {
        head {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width, initial-scale=1";
            title { (title) " · GSP" }
            link rel="icon" href={ (assets) "/icon.svg" };
            link rel="stylesheet" href={ (assets) "/portal.css" };
            @for script in scripts { script type="module" src={ (assets) "/" (script) } {} }
        }
    }
}

/// A coloured tile that tells templates apart at a glance.
pub fn tile(name: &str, title: &str) -> Markup {
    let hue = name.bytes().map(usize::from).sum::<usize>() % 6;
    html! { span.tile.{ "hue-" (hue) } aria-hidden="true" { (title.chars().take(1).flat_map(char::to_uppercase).collect::<String>()) } }
}

impl Frame {
    pub fn of(portal: &Portal, Parts { uri, headers, .. }: &Parts) -> Self {
        let (cookies, has_header) = (Cookies::of(headers), header_token(headers).is_some());
        let has_cookie = cookies.get(Handle::KIND).is_some();
        let can_sign_out = has_cookie || (has_header && portal.settings.sign_out_url.is_some());
        Self { locale: Locale::of(headers), uri: uri.clone(), has_credentials: has_cookie || has_header, can_sign_out }
    }

    /// Leads to another host. A redirect would not: after a form, the content security policy holds browsers to this one.
    pub fn onward(&self, title: &str, url: &str) -> Response {
        let body = html! { section.card.narrow { h1 { (title) } a #onward .button data-onward href=(url) { (self.locale.go_on()) } } };
        ([("refresh", format!("0;url={url}"))], self.page(title, None, &body)).into_response()
    }

    /// `/open` is made to fit.
    pub fn fits_a_sign_in(&self) -> bool {
        self.uri.path() == "/open" || portable_path(&self.uri).is_some()
    }

    /// `start`, with a last query parameter that leads back here.
    pub fn link_back(&self, start: &str) -> String {
        let is_private = self.uri.path().starts_with("/sign-in");
        let here = self.uri.path_and_query().filter(|_| !is_private).map_or("/", |here| here.as_str());
        // Those take only a form, and belong to the Site's page.
        let is_action = here.split('/').count() == 6 && ["/share", "/reveal"].iter().any(|end| here.ends_with(end));
        let here = here.rsplit_once('/').filter(|_| is_action).map_or(here, |(page, _)| page);
        format!("{start}back={}", escaped(here))
    }

    pub fn page(&self, title: &str, caller: Option<&Caller>, body: &Markup) -> Markup {
        self.whole(title, caller, &html! {}, body)
    }

    /// For the platform's admins.
    pub fn cluster_page(&self, title: &str, caller: &Caller, body: &Markup) -> Markup {
        let t = self.locale;
        let navigation = html! { nav aria-label=(t.cluster()) {
            @for (path, label) in [("/?all", t.your_projects()), ("/overview", t.overview()), ("/bill", t.bill())] {
                a href=(path) aria-current=[(self.uri.path() == path).then_some("true")] { (label) }
            }
        } };
        self.whole(title, Some(caller), &navigation, body)
    }

    pub fn project_page(&self, title: &str, member: &Member, body: &Markup) -> Markup {
        let (t, directory) = (self.locale, &member.caller.service.directory);
        let more = [
            directory.marks(&member.project).is_a_projects().then(|| ("/members", t.members())),
            directory.is_admin(&member.project, &member.caller.user).then(|| ("/overview", t.overview())),
        ];
        self.whole(
            title,
            Some(&member.caller),
            &self.navigation(&member.project, more.into_iter().flatten().collect()),
            &html! { (super::timing::warnings(self.locale, member)) (body) },
        )
    }

    /// The project and the Site that the address names, which may not exist.
    pub fn place(&self) -> (Option<&str>, Option<&str>) {
        let is_name = |name: &&str| !name.is_empty() && names::slug(name) == *name;
        match self.uri.path().split('/').collect::<Vec<_>>()[..] {
            ["", "projects", project, "sites", site, ..] => (Some(project).filter(is_name), Some(site).filter(is_name)),
            ["", "projects", project, ..] => (Some(project).filter(is_name), None),
            _ => (None, None),
        }
    }

    /// For one that has failed before it knew its caller.
    pub fn error_page(&self, title: &str, body: &Markup) -> Markup {
        self.whole(
            title,
            None,
            &self.place().0.map(|project| self.navigation(project, Vec::new())).unwrap_or_default(),
            body,
        )
    }

    fn navigation(&self, project: &str, more: Vec<(&str, &str)>) -> Markup {
        let (t, home) = (self.locale, format!("/projects/{project}"));
        let mut parts =
            vec![("", t.sites()), ("/catalog", t.catalog()), ("/kept", t.kept_data()), ("/usage", t.usage())];
        parts.extend(more);
        let here = self.uri.path().strip_prefix(&home).unwrap_or_default();
        let here = if ["/bill", "/budgets"].contains(&here) { "/usage" } else { here };
        let current = parts.iter().rfind(|(part, _)| here.starts_with(part)).map(|(part, _)| part);
        html! {
            a.project href="/?all" title=(t.change_project()) { (project) }
            nav aria-label=(t.project()) {
                @for (part, label) in &parts { a href={ (home) (part) } aria-current=[(current == Some(part)).then_some("true")] { (label) } }
            }
        }
    }

    fn whole(&self, title: &str, caller: Option<&Caller>, navigation: &Markup, body: &Markup) -> Markup {
        let (t, other) = (self.locale, self.locale.toggled());
        html! {
            (DOCTYPE)
            html lang=(t.tag()) {
                (head(title, "/assets", &["portal.js", "link.js"]))
                body {
                    a.skip href="#main" { (t.skip_to_the_content()) }
                    header.bar { div.inner {
                        a.brand href="/" { img src="/assets/icon.svg" alt="" width="28" height="28"; "GSP" }
                        (navigation)
                        div.account {
                            @if caller.is_some() { a #laptop href="/laptop" { (t.laptop()) } }
                            a #language href=(self.link_back(&format!("/language?to={}&", other.tag()))) lang=(other.tag()) {
                                (other.english())
                            }
                            @if let Some(caller) = caller { a.user href="/notices" title=(caller.name()) { (short_name(caller.name())) } }
                            @if self.can_sign_out && self.uri.path() != "/sign-out" {
                                form method="post" action="/sign-out" { button #sign-out .plain { (t.sign_out()) } }
                            }
                        }
                    } }
                    main #main .inner tabindex="-1" { (body) }
                }
            }
        }
    }
}

/// It stands above what the script keeps fresh, and shows while the portal does not answer.
pub fn stale_notice(t: Locale) -> Markup {
    html! {
        section #stale .card.notice.waiting role="status" hidden {
            h2 { (t.the_portal_cannot_be_reached()) }
            p { (t.page_catches_up_by_itself()) }
        }
    }
}

/// Without the prefixes that an authenticator adds.
pub fn short_name(username: &str) -> &str {
    username.rsplit([':', '#']).next().unwrap_or(username)
}

impl FromRequestParts<Shared> for Frame {
    type Rejection = Infallible;

    async fn from_request_parts(request: &mut Parts, portal: &Shared) -> Result<Self, Infallible> {
        Ok(Self::of(portal, request))
    }
}
