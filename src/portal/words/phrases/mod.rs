//! The pages' own words. Each line gives `Locale` a method, so no phrase can lack a language.

macro_rules! phrases {
    (@one $name:ident: $english:literal, $chinese:literal) => {
        pub fn $name(self) -> &'static str {
            self.say($english, $chinese)
        }
    };
    (@one $name:ident($($part:ident),+): $english:literal, $chinese:literal) => {
        pub fn $name(self, $($part: &(impl std::fmt::Display + ?Sized)),+) -> String {
            self.say(format!($english), format!($chinese))
        }
    };
    ($($name:ident $(($($part:ident),+))?: $english:literal, $chinese:literal;)*) => {
        impl crate::portal::words::Locale {
            $(phrases!(@one $name $(($($part),+))?: $english, $chinese);)*
        }
    };
}

mod accounts;
mod common;
mod forms;
mod laptop;
mod overview;
mod projects;
mod queue;
mod sites;
