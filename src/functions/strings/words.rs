//! Functions on natural language: its words and sentences, and how alike two words are.

use unicode_segmentation::UnicodeSegmentation;

use super::chars;
use crate::error::{Error, Result};
use crate::functions::adapters::{Batch, Sink, Views, list_array};
use crate::functions::{Call, Scalar};
use crate::types::Type;

/// The distance takes a step for each pair of characters.
const MAX_COMPARISONS: i64 = 1 << 30;

pub fn levenshtein(a: &str, b: &str) -> Result<i32> {
    if i64::from(chars::length(a)) * i64::from(chars::length(b)) > MAX_COMPARISONS {
        return Err(Error::limit(format!(
            "levenshtein takes texts whose lengths multiply to at most {MAX_COMPARISONS}"
        )));
    }
    Ok(strsim::levenshtein(a, b) as i32)
}

/// NULL if a letter that counts is not one of English's.
pub fn soundex(out: &mut String, text: &str) -> Option<()> {
    const DIGITS: &[u8; 26] = b"01230120022455012623010202";
    let mut previous = None;
    for letter in text.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_uppercase) {
        let digit = char::from(*DIGITS.get((letter as usize).wrapping_sub('A' as usize))?);
        match previous {
            None => out.push(letter),
            Some(_) if matches!(letter, 'H' | 'W') => continue,
            Some(previous) => out.extend((digit != '0' && digit != previous).then_some(digit)),
        }
        previous = Some(digit);
        if out.len() == 4 {
            break;
        }
    }
    out.extend(previous.map(|_| &"000"[out.len() - 1..]));
    Some(())
}

pub fn sentences(call: &Call) -> Result<Scalar> {
    let params = vec![Type::String; call.arity(1..=3)?];
    Ok(Scalar::kernel(params, Type::array(Type::array(Type::String)), |args, rows| {
        let batch = Batch::new(args, rows, &[false, true])?;
        let (text, mut all_words) = (batch.column::<&str>(0)?, Views::with_capacity(rows));
        let (word_counts, sentence_counts) = batch.arrays_of(|row, word_counts| {
            for sentence in text.get(row).split_sentence_bounds() {
                word_counts.push(Some(words(sentence).inspect(|word| all_words.push(word)).count()));
            }
        })?;
        list_array(list_array(all_words.finish(None)?, &word_counts)?, &sentence_counts)
    }))
}

/// Runs of Chinese characters, and
/// runs of other letters and digits, which hold together across the punctuation of `don't`, `well-known` and `1,000.5`.
fn words(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = &rest[rest.find(char::is_alphanumeric)?..];
        let joins = |at: usize, mark: char| {
            let neighbours = [rest[..at].chars().next_back(), rest[at + mark.len_utf8()..].chars().next()];
            let both = |test: fn(char) -> bool| neighbours.iter().all(|c| c.is_some_and(test));
            ("'’-_.".contains(mark) && both(char::is_alphabetic)) || ("',.".contains(mark) && both(char::is_numeric))
        };
        let is_chinese = |c: char| matches!(c, '\u{4E00}'..='\u{9FFF}');
        let starts_chinese = rest.starts_with(is_chinese);
        let end = rest
            .char_indices()
            .find(|(at, c)| is_chinese(*c) != starts_chinese || !(c.is_alphanumeric() || joins(*at, *c)));
        let word;
        (word, rest) = rest.split_at(end.map_or(rest.len(), |(at, _)| at));
        Some(word)
    })
}
