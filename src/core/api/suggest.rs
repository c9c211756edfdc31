//! Finds the word that someone probably meant.

fn distance(word: &str, candidate: &str) -> usize {
    // A member's long value must not make this slow.
    let short = |text: &str| text.chars().take(100).collect::<String>().to_lowercase();
    strsim::osa_distance(&short(word), &short(candidate))
}

/// The candidate that a slip of the keyboard would turn into `word`.
pub fn near_miss<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let slips = (word.len() / 4).clamp(1, 3);
    let best = nearest(word, candidates, 1).pop()?;
    (distance(word, best) <= slips).then_some(best)
}

/// A clause to end a message with, or nothing when no candidate is close.
pub fn did_you_mean<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    near_miss(word, candidates).map_or_else(String::new, |meant| format!("; did you mean `{meant}`?"))
}

pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>, count: usize) -> Vec<&'a str> {
    let mut ranked: Vec<_> = candidates.into_iter().collect();
    ranked.sort_by_cached_key(|candidate| distance(word, candidate));
    ranked.truncate(count);
    ranked
}
