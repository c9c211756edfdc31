//! The flag `--lang`.

use crate::core::package::Package;
use crate::core::params::Language;
use crate::portal::words;

#[derive(clap::Args)]
pub struct Locale {
    /// The language of a form's labels and of the queue's reasons, such as en or zh-TW
    #[arg(long, env = "LANG", default_value = "en", hide_env_values = true)]
    pub lang: String,
}

impl Locale {
    pub fn words(&self) -> words::Locale {
        if self.lang.starts_with("zh") { words::Locale::Chinese } else { words::Locale::English }
    }

    pub fn of(&self, package: &Package) -> Language {
        Language::new(&package.files, &self.lang)
    }
}
