//! Turns `${lang.key}` into words.

use std::collections::HashMap;

use crate::core::api::{Diagnostic, Files, Json, Place, text_of};
use crate::core::jinja::yaml;

/// Each key in English and in Traditional Chinese.
const BUILT_IN: &[(&str, &str, &str)] = &[
    ("advanced", "Advanced", "進階設定"),
    ("availabilityZone", "Availability zone", "可用區域"),
    ("basicInfo", "Basic information", "基本資訊"),
    ("bucket", "Bucket", "儲存貯體"),
    ("command", "Command", "指令"),
    ("cpu", "CPU", "CPU"),
    ("createTime", "Created", "建立時間"),
    ("description", "Description", "描述"),
    ("env", "Environment variables", "環境變數"),
    ("flavor", "Flavor", "規格"),
    ("gpu", "GPU", "GPU"),
    ("id", "ID", "ID"),
    ("image", "Image", "映像檔"),
    ("memory", "Memory", "記憶體"),
    ("mountPath", "Mount path", "掛載路徑"),
    ("name", "Name", "名稱"),
    ("network", "Network", "網路"),
    ("password", "Password", "密碼"),
    ("port", "Port", "連接埠"),
    ("pullSecret", "Image pull secret", "映像檔提取密鑰"),
    ("replicas", "Replicas", "副本數"),
    ("resources", "Resources", "資源"),
    ("secret", "Secret", "密鑰"),
    ("status", "Status", "狀態"),
    ("storage", "Storage", "儲存空間"),
    ("username", "User name", "使用者名稱"),
    ("version", "Version", "版本"),
    ("volume", "Volume", "磁碟區"),
];

pub struct Language {
    words: HashMap<String, String>,
    /// From the package's own file for another language than English, where a whole text may be a key.
    phrases: HashMap<String, String>,
}

/// `zh_TW.UTF-8` and `zh-tw` are one locale, and so are the ways to ask for Traditional Chinese.
fn canonical(locale: &str) -> String {
    let locale = locale.split('.').next().unwrap_or_default().to_ascii_lowercase().replace('_', "-");
    if locale.starts_with("zh-hant") || locale == "zh-hk" { "zh-tw".into() } else { locale }
}

fn locale_of(file: &str) -> Option<String> {
    file.strip_prefix("lang/")?.strip_suffix(".yaml").map(canonical)
}

fn read(file: &str, text: &str) -> Result<Vec<(String, String)>, Diagnostic> {
    match yaml::load_file(file, text)?.as_slice() {
        [] => Ok(Vec::new()),
        [Json::Object(words)] if words.values().all(|word| !word.is_object() && !word.is_array()) => {
            Ok(words.iter().map(|(key, word)| (key.clone(), text_of(word))).collect())
        }
        _ => Err(Place::file(file).error("the file must map each key to its text")),
    }
}

impl Language {
    /// The locale's words, then English; for each, the package's own before those built in.
    pub fn new(files: &Files, locale: &str) -> Self {
        let locale = canonical(locale);
        let (mut words, mut phrases) = (HashMap::new(), HashMap::new());
        for wanted in ["en", locale.split('-').next().unwrap_or_default(), &locale] {
            match wanted {
                "en" => words.extend(BUILT_IN.iter().map(|&(key, word, _)| (key.to_owned(), word.to_owned()))),
                "zh-tw" => words.extend(BUILT_IN.iter().map(|&(key, _, word)| (key.to_owned(), word.to_owned()))),
                _ => {}
            }
            let own = files.iter().filter(|(file, _)| locale_of(file).as_deref() == Some(wanted));
            let own: Vec<_> = own.flat_map(|(file, text)| read(file, text).unwrap_or_default()).collect();
            phrases.extend(own.iter().filter(|_| wanted != "en").cloned());
            words.extend(own);
        }
        Self { words, phrases }
    }

    pub fn faults(files: &Files) -> impl Iterator<Item = Diagnostic> {
        files.iter().filter(|(file, _)| locale_of(file).is_some()).filter_map(|(file, text)| read(file, text).err())
    }

    pub fn translate(&self, text: &str) -> String {
        let mut out = String::new();
        let mut rest = self.phrases.get(text).map_or(text, String::as_str);
        while let Some((before, (key, after))) =
            rest.split_once("${lang.").and_then(|(before, tail)| Some((before, tail.split_once('}')?)))
        {
            out.push_str(before);
            out.push_str(&self.words.get(key).cloned().unwrap_or_else(|| spelt_out(key)));
            rest = after;
        }
        out + rest
    }

    /// A key, a type or a default is never taken for a phrase.
    pub fn translate_all(&self, value: &Json) -> Json {
        let field = |(key, item): (&String, &Json)| match item {
            Json::String(text) if matches!(key.as_str(), "label" | "description") => {
                (key.clone(), self.translate(text).into())
            }
            item => (key.clone(), self.translate_all(item)),
        };
        match value {
            Json::String(text) if text.contains("${lang.") => self.translate(text).into(),
            Json::Array(items) => items.iter().map(|item| self.translate_all(item)).collect(),
            Json::Object(map) => map.iter().map(field).collect(),
            other => other.clone(),
        }
    }
}

/// `workerCount` and `worker_count` are `Worker count`.
fn spelt_out(key: &str) -> String {
    let mut words = String::new();
    for c in key.chars() {
        match c {
            _ if words.is_empty() => words.extend(c.to_uppercase()),
            '_' | '-' | '.' => words.push(' '),
            _ if c.is_uppercase() => words.extend([' '].into_iter().chain(c.to_lowercase())),
            _ => words.push(c),
        }
    }
    words
}
