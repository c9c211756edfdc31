//! Rewrites a template before it is compiled: marks the author's printed literals, and checks each value that it
//! stores. Nothing moves to another line, so errors still point at the source.

use minijinja::{
    machinery::{self, Span, Token},
    syntax::SyntaxConfig,
};

use super::{explain::explain, scan::Scan, scopes::Scopes, source_map::line_at, standin};
use crate::core::api::{Diagnostic, Place};

pub const AUTHOR_FILTER: &str = "_author";
pub const COMPARABLE_FILTER: &str = "_comparable";
pub const BOUNDS_FILTER: &str = "_within_bounds";
pub const BOUNDS_FUNCTION: &str = "_bounded";

/// The parser and compiler recurse once for each operator in a tag and each `elif`, with no limit of their own.
const LONGEST_CHAIN: usize = 500;

pub struct Prepared {
    pub source: String,
    pub scan: Scan,
}

pub fn syntax() -> SyntaxConfig {
    SyntaxConfig::builder().keep_trailing_newline(true).build().unwrap_or_default()
}

pub type Tokens<'a> = [(Token<'a>, Span)];

/// The tokens up to the first that cannot be read; the parser reports that one.
pub fn tokens(source: &str) -> Vec<(Token<'_>, Span)> {
    machinery::tokenize(source, false, syntax()).map_while(Result::ok).collect()
}

/// Splits tokens into runs of one tag, or one stretch of text, each.
pub fn tags<'a, 'b>(tokens: &'a Tokens<'b>) -> impl Iterator<Item = &'a Tokens<'b>> {
    tokens.split_inclusive(|(token, _)| matches!(token, Token::TemplateData(_) | Token::VariableEnd | Token::BlockEnd))
}

pub fn keyword<'a>(tag: &Tokens<'a>) -> Option<&'a str> {
    match tag {
        [(Token::BlockStart, _), (Token::Ident(keyword), _), ..] => Some(keyword),
        _ => None,
    }
}

pub fn assigns(tag: &Tokens) -> bool {
    let mut before_filters = tag.iter().take_while(|(token, _)| !matches!(token, Token::Pipe));
    before_filters.any(|(token, _)| matches!(token, Token::Assign))
}

pub fn prepare(file: &str, source: &str) -> Result<Prepared, Diagnostic> {
    let at = |offset: usize| Place::new(file, line_at(source, offset));
    if let Some(offset) = source.find(standin::is_reserved) {
        return Err(at(offset).error("the characters from U+10FE00 up are reserved"));
    }
    let tokens = tokens(source);
    if let Some(span) = overlong_chain(&tokens) {
        let message = format!("past the limit of {LONGEST_CHAIN} operators in one tag, or `elif`s in one file");
        return Err(at(span.start_offset as usize).error(message));
    }
    let syntax_tree = machinery::parse(source, file, syntax()).map_err(|error| explain(&error, file))?;
    let scan = Scan::of(&syntax_tree);
    if let Some(&offset) = scan.autoescapes.first() {
        return Err(at(offset).error("remove `autoescape`: values are always kept apart from the YAML"));
    }

    let mut insertions = Vec::new();
    for (ranges, filter) in [(&scan.printed_literals, AUTHOR_FILTER), (&scan.compared, COMPARABLE_FILTER)] {
        insertions.extend(
            ranges.iter().flat_map(|range| [(range.start, "(".to_owned()), (range.end, format!("|{filter})"))]),
        );
    }
    for product in &scan.products {
        insertions.extend([(product.start, "((".to_owned()), (product.end, format!(")|{BOUNDS_FILTER})"))]);
    }
    let mut scopes = Scopes::default();
    for tag in tags(&tokens) {
        let [(_, open), .., (_, close)] = tag else { continue };
        let (start, end) = (open.end_offset as usize, close.start_offset as usize);
        let next_optional = scan.optional_prints.partition_point(|&offset| offset < start);
        if scan.optional_prints.get(next_optional).is_some_and(|&offset| offset < end) {
            // Left out, it must print nothing at all, where an empty value prints a marker.
            insertions.push((start, "(".to_owned()));
            insertions.push((end, format!(")|default(''|{AUTHOR_FILTER})")));
        }
        insertions.extend(scopes.around(tag, start, end));
        let stored = stored_names(tag);
        if !stored.is_empty() {
            insertions.push((end, format!(" %}}{{% do {BOUNDS_FUNCTION}({}) ", stored.join(", "))));
        }
    }
    insertions.sort_by_key(|&(offset, _)| offset);
    let mut rewritten = String::with_capacity(source.len());
    let mut done = 0;
    for (offset, text) in insertions {
        rewritten.push_str(source.get(done..offset).unwrap_or_default());
        rewritten.push_str(&text);
        done = offset;
    }
    rewritten.push_str(source.get(done..).unwrap_or_default());
    Ok(Prepared { source: rewritten, scan })
}

/// The names that a tag binds. Only through a name can a value be doubled again and again.
fn stored_names<'a>(tag: &Tokens<'a>) -> Vec<&'a str> {
    let binding = match keyword(tag) {
        Some("set") if assigns(tag) => {
            tag.split(|(token, _)| matches!(token, Token::Assign)).next().unwrap_or_default()
        }
        Some("for") if tag.iter().any(|(token, _)| matches!(token, Token::Ident("recursive"))) => {
            tag.split(|(token, _)| matches!(token, Token::Ident("in"))).next().unwrap_or_default()
        }
        Some("macro" | "with") => tag,
        _ => return Vec::new(),
    };
    let name = |pair: &Tokens<'a>| match pair {
        [(Token::Ident("set" | "for" | "with") | Token::Comma | Token::ParenOpen, _), (Token::Ident(name), _)]
            if *name != "not" =>
        {
            Some(*name)
        }
        _ => None,
    };
    binding.windows(2).filter_map(name).collect()
}

fn overlong_chain(tokens: &Tokens) -> Option<Span> {
    let is_operator = |(token, _): &&(Token, Span)| match token {
        Token::Ident(word) => matches!(*word, "not" | "and" | "or" | "if" | "is" | "in"),
        Token::Str(_)
        | Token::String(_)
        | Token::Int(_)
        | Token::Float(_)
        | Token::Comma
        | Token::Colon
        | Token::Assign
        | Token::VariableStart
        | Token::VariableEnd
        | Token::BlockEnd => false,
        _ => !matches!(token, Token::BraceOpen | Token::BraceClose | Token::BracketClose | Token::ParenClose),
    };
    let long_tag = tags(tokens).find(|tag| {
        let expression = tag.iter().skip(if keyword(tag).is_some() { 2 } else { 0 });
        expression.filter(is_operator).count() > LONGEST_CHAIN
    });
    let tag = long_tag.or_else(|| tags(tokens).filter(|tag| keyword(tag) == Some("elif")).nth(LONGEST_CHAIN))?;
    tag.first().map(|&(_, span)| span)
}
