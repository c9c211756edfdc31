//! The portal's script in an app's pages. It reports a person's input, and shows what they must know.
//!
//! Traffic alone cannot tell a person from a forgotten tab: VS Code never falls silent, and reading sends nothing.

use axum::{
    Json,
    body::{Body, Bytes},
    http::{
        HeaderMap, HeaderValue, Method, StatusCode,
        header::{ACCEPT_ENCODING, CONTENT_LENGTH, VARY},
        request::Parts,
    },
    response::{IntoResponse, Response},
};
use futures::StreamExt;
use k8s_openapi::jiff::Timestamp;
use serde::Serialize;

use super::{AppHost, access, activity::Sign, entry::AGAIN};
use crate::core::api::Site;
use crate::portal::{
    Shared,
    auth::{Standing, cookies::Cookies, seal::now},
    headers::header,
    problem::{Outcome, Problem},
    words::Locale,
};

pub const REPORT: &str = "/.gsp/tab";
const TAG: &str = r#"<script src="/.gsp/tab.js"></script>"#;
/// The script sets this cookie. Without it, as under a strict content security policy, use is judged by traffic.
const REPORTS: &str = "tab";

pub fn reports_use(cookies: &Cookies) -> bool {
    cookies.all().any(|(kind, _)| kind == REPORTS)
}

/// If the request is for a tab's page, asks for that in a form that the script can be added to.
pub fn expect_page(request: &mut Parts) -> bool {
    let is_page = header(&request.headers, "sec-fetch-dest") == Some("document") && request.method != Method::HEAD;
    if is_page {
        request.headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    }
    is_page
}

/// Not a file that is saved or shown in a sandbox, which must arrive as it is.
fn takes_script(status: StatusCode, headers: &HeaderMap) -> bool {
    let says = |name, word| {
        headers.get_all(name).iter().any(|line| line.to_str().is_ok_and(|it| it.to_ascii_lowercase().contains(word)))
    };
    status == StatusCode::OK
        && says("content-type", "text/html")
        && !headers.contains_key("content-encoding")
        && !(says("content-disposition", "attachment")
            || says("content-security-policy", "sandbox")
            || says("cache-control", "no-transform"))
}

pub fn with_script(mut page: Response, cookies: Cookies) -> Response {
    // Until this page's own script sets it again.
    let cookies = cookies.with(REPORTS, "");
    if !takes_script(page.status(), page.headers()) {
        return (cookies, page).into_response();
    }
    let length = header(page.headers(), "content-length").and_then(|length| length.parse::<usize>().ok());
    if let Some(length) = length {
        page.headers_mut().insert(CONTENT_LENGTH, length.saturating_add(TAG.len()).into());
    }
    page.headers_mut().append(VARY, HeaderValue::from_static("sec-fetch-dest"));
    let tag = futures::stream::iter([Ok(Bytes::from_static(TAG.as_bytes()))]);
    (cookies, page.map(|body| Body::from_stream(body.into_data_stream().chain(tag)))).into_response()
}

#[derive(Serialize)]
struct Notice {
    words: String,
    /// Its words, and its address.
    link: [String; 2],
    /// Whether the page is hidden meanwhile, since someone else may be at this computer.
    covers: bool,
}

pub async fn report(portal: &Shared, host: &AppHost, request: &Parts) -> Outcome<Response> {
    let (t, site) = (Locale::of(&request.headers), host.site(portal).await);

    let tell = |words, site: Option<&Site>| Notice {
        words,
        link: [t.go_to_the_portal().into(), host.link(portal, site)],
        covers: false,
    };
    let sign_in =
        |words: &str, covers| Notice { words: words.into(), link: [t.sign_in_again().into(), AGAIN.into()], covers };
    let refusal = |problem: Problem| t.own_words(&problem).ok_or(problem);
    let notice = async {
        let site = match site {
            Ok(site) => site,
            Err(gone) => return Ok(Some(tell(refusal(gone)?, None))),
        };
        let (pass, live) = match access::pass(portal, &site, &Cookies::of(&request.headers)).await? {
            Some((pass, Standing::Live(live))) => (pass, live),
            Some((_, Standing::Lapsed)) => {
                return Ok(Some(sign_in(t.your_sign_in_has_expired(), false)));
            }
            _ => return Ok(Some(sign_in(t.you_are_signed_out(), true))),
        };
        if let Err(problem) = portal.check_may_open(&live.person, &site).await {
            return Ok(Some(tell(refusal(problem)?, None)));
        }
        portal.apps.visits.note_report(&site);
        if request.uri.query() == Some("used") {
            portal.apps.visits.note(&site, &Sign::Gesture, true);
            portal.auth.note_use(&pass.sign_in);
        }
        Ok::<_, Problem>(if site.is_stopped(Timestamp::now()) {
            Some(tell(t.this_site_is_stopped().into(), Some(&site)))
        } else if let Some(warning) = t.stop_warning(&site) {
            Some(tell(t.this_site().to_owned() + &warning, Some(&site)))
        } else {
            live.ends_soon(now(), portal.settings.session_lifetime).then(|| sign_in(t.your_sign_in_ends_soon(), false))
        })
    };
    Ok(Json(notice.await?).into_response())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_page_that_is_shown_gets_the_script() {
        let takes = |name: &'static str, value: &'static str| {
            let lines = [("content-type", "Text/HTML; charset=utf-8"), (name, value)];
            let mut headers = HeaderMap::new();
            for (name, value) in lines {
                headers.insert(name, HeaderValue::from_static(value));
            }
            takes_script(StatusCode::OK, &headers)
        };
        assert!(takes("content-security-policy", "script-src 'self'"));
        for (name, value) in [
            ("content-type", "text/csv"),
            ("content-encoding", "gzip"),
            ("content-disposition", "attachment; filename=a.html"),
            ("content-security-policy", "frame-ancestors 'self'; sandbox allow-scripts"),
            ("cache-control", "no-transform"),
        ] {
            assert!(!takes(name, value), "{name}");
        }
    }
}
