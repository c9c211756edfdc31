//! Gives a `set` the reach that it has in Python, by adding tags to a template.

use minijinja::machinery::Token;

use super::prepare::{Tokens, assigns, keyword};

/// The blocks that are open, as a template's tags are read in order.
#[derive(Default)]
pub struct Scopes(Vec<&'static str>);

impl Scopes {
    /// Text to insert, by offset. `start` and `end` are just inside the tag's braces, so that its `-` marks stay outermost.
    pub fn around(&mut self, tag: &Tokens, start: usize, end: usize) -> Vec<(usize, String)> {
        let (enter, leave) = (vec![(end, " %}{% with ".to_owned())], vec![(start, " endwith %}{% ".to_owned())]);
        match (keyword(tag), self.0.last()) {
            (Some("set"), _) if !assigns(tag) => return enter,
            (Some("filter"), _) => return enter,
            (Some("endset" | "endfilter"), _) => return leave,
            (Some("include"), _) => return vec![(start, " with %}{% ".into()), (end, " %}{% endwith ".into())],
            // minijinja would not hand a macro an outer name that it reads only while setting it.
            (Some("set"), _) if self.0.contains(&"macro") => {
                if let [_, _, (Token::Ident(name), _), (Token::Assign, _), ..] = tag {
                    return vec![(start, format!(" if {name} is none %}}{{% endif %}}{{% "))];
                }
            }
            (Some("else"), Some(&"for")) => {
                self.0.push("else");
                return enter;
            }
            (Some("endfor"), Some(&"else")) => {
                self.0.truncate(self.0.len() - 2);
                return leave;
            }
            (Some("for"), _) => self.0.push("for"),
            (Some("if"), _) => self.0.push("if"),
            (Some("macro" | "call"), _) => self.0.push("macro"),
            (Some("endfor" | "endif" | "endmacro" | "endcall"), _) => drop(self.0.pop()),
            _ => {}
        }
        Vec::new()
    }
}
