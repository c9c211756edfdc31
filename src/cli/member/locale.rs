//! The flag `--lang`.

use crate::core::package::Package;
use crate::core::params::Language;

#[derive(clap::Args)]
pub struct Locale {
    /// The language of a form's labels, such as en or zh-TW
    #[arg(long, env = "LANG", default_value = "en", hide_env_values = true)]
    pub lang: String,
}

impl Locale {
    pub fn of(&self, package: &Package) -> Language {
        Language::new(&package.files, &self.lang)
    }
}
