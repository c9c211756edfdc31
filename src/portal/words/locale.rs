//! The reader's language, and times and states in it.

use std::convert::Infallible;

use axum::{
    extract::{FromRequestParts, Query},
    http::{HeaderMap, request::Parts},
    response::Redirect,
};
use axum_extra::extract::CookieJar;
use k8s_openapi::jiff::Timestamp;
use maud::{Markup, html};

use crate::core::api::{Health, StopCause};
use crate::portal::{
    auth::cookies::Cookies,
    headers::{header, local_path},
};

const COOKIE: &str = "gsp-language";

#[derive(Clone, Copy, PartialEq)]
pub enum Locale {
    English,
    Chinese,
}

impl Locale {
    pub fn of(headers: &HeaderMap) -> Self {
        let chosen = CookieJar::from_headers(headers).get(COOKIE).map(|cookie| cookie.value().to_owned());
        let wishes = chosen.as_deref().or(header(headers, "accept-language")).unwrap_or_default().to_ascii_lowercase();
        let first = wishes.split(',').map(str::trim).find(|wish| wish.starts_with("en") || wish.starts_with("zh"));
        if first.is_some_and(|wish| wish.starts_with("zh")) { Self::Chinese } else { Self::English }
    }

    pub(super) fn say<T>(self, english: T, chinese: T) -> T {
        if self == Self::English { english } else { chinese }
    }

    pub fn toggled(self) -> Self {
        self.say(Self::Chinese, Self::English)
    }

    pub fn tag(self) -> &'static str {
        self.say("en", "zh-TW")
    }

    pub fn badge(self, health: Health) -> Markup {
        let (chinese, tone) = match health {
            Health::Healthy => ("正常", "good"),
            Health::Completed => ("已完成", "good"),
            Health::Progressing => ("處理中", "busy"),
            Health::Pending => ("等待中", "waiting"),
            Health::Missing => ("尚未建立", "waiting"),
            Health::Unhealthy => ("異常", "bad"),
        };
        html! { span.badge.(tone) { (self.say(format!("{health:?}"), chinese.to_owned())) } }
    }

    /// By cron's number.
    pub fn weekday(self, day: u8) -> &'static str {
        self.say(
            ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"],
            ["週日", "週一", "週二", "週三", "週四", "週五", "週六"],
        )[usize::from(day % 7)]
    }

    pub fn ago(self, time: &str) -> Markup {
        let minutes = time.parse().map_or(0, |time| Timestamp::now().duration_since(time).as_mins());
        let words = match minutes {
            ..1 => self.say("just now", "剛剛").to_owned(),
            1..120 => format!("{minutes} {}", self.say("min ago", "分鐘前")),
            120..2880 => format!("{} {}", minutes / 60, self.say("hours ago", "小時前")),
            _ => format!("{} {}", minutes / 1440, self.say("days ago", "天前")),
        };
        html! { time datetime=(time) title=(time) { (words) } }
    }

    pub fn time_left(self, time: &str) -> Markup {
        html! { time datetime=(time) title=(time) { (self.words_for_time_left(time.parse().unwrap_or_default())) } }
    }

    pub fn words_for_time_left(self, time: Timestamp) -> String {
        let minutes = time.duration_since(Timestamp::now()).as_mins();
        match minutes {
            ..1 => self.say("in a moment", "即將").to_owned(),
            1..120 => self.say(format!("in {minutes} min"), format!("{minutes} 分鐘後")),
            120..2880 => {
                let (hours, minutes) = (minutes / 60, minutes % 60);
                self.say(format!("in {hours} h {minutes} min"), format!("{hours} 小時 {minutes} 分鐘後"))
            }
            _ => {
                let (days, hours, minutes) = (minutes / 1440, minutes % 1440 / 60, minutes % 60);
                self.say(
                    format!("in {days} days {hours} h {minutes} min"),
                    format!("{days} 天 {hours} 小時 {minutes} 分鐘後"),
                )
            }
        }
    }

    pub fn stops_at(self, when: &Markup, cause: StopCause) -> Markup {
        let why = self.cause(cause);
        self.say(html! { "Stops " (when) ", " (why) "." }, html! { (when) "停止（" (why) "）。" })
    }

    pub fn stopped_by(self, cause: StopCause) -> String {
        let why = self.cause(cause);
        self.say(format!("Stopped {why}. "), format!("已停止（{why}）。"))
    }

    pub fn starts_at(self, when: &Markup) -> Markup {
        self.say(html! { "Starts " (when) "." }, html! { (when) "啟動。" })
    }

    pub fn cause(self, cause: StopCause) -> String {
        let chinese = match cause {
            StopCause::Request => "依要求",
            StopCause::StopAt => "到達指定的停止時間",
            StopCause::Schedule => "依排程",
            StopCause::MaxRunTime => "到達執行時間上限",
            StopCause::Idle => "閒置過久",
            StopCause::ProjectEnd => "專案結束",
            StopCause::OwnerRemoved => "擁有者被移出專案",
            StopCause::TimeLimit => "到達時間上限",
            StopCause::Interruption => "讓出資源給其他服務",
            StopCause::Reservation => "預約時段結束",
            StopCause::Budget => "預算用完",
        };
        let english = if cause == StopCause::StopAt { "at the time set for it".to_owned() } else { cause.to_string() };
        self.say(english, chinese.to_owned())
    }
}

#[derive(Default, serde::Deserialize)]
#[serde(default)]
pub struct Choice {
    to: String,
    back: String,
}

pub async fn choose(cookies: Cookies, Query(Choice { to, back }): Query<Choice>) -> (Cookies, Redirect) {
    (cookies.with_lasting(COOKIE, if to == "en" { "en" } else { "zh-TW" }), Redirect::to(local_path(&back)))
}

impl<S: Sync> FromRequestParts<S> for Locale {
    type Rejection = Infallible;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self::of(&request.headers))
    }
}
