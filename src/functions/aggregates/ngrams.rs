//! The most frequent runs of words. Hive estimates their frequencies; these are exact.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::NullBuffer;
use datafusion::common::ScalarValue;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::rows::each_row;
use super::{Aggregator, Input, Row, count_argument};
use crate::error::{Error, Result};
use crate::functions::{Aggregate, Call, Function};
use crate::types::{Field, Type};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::aggregate(
            "context_ngrams(words, context, k)",
            "The k most frequent ways in which the words fill the NULLs of context.",
            context_ngrams,
        )
        .example(
            "context_ngrams(array('a', 'b', 'a', 'b', 'a', 'c'), array('a', null), 1)",
            r#"[{"ngram":["b"],"estfrequency":2.0}]"#,
        ),
        Function::aggregate(
            "ngrams(words, n, k)",
            "The k most frequent runs of n words, in one sentence each.",
            |call| most_frequent(call, count_argument(call, 1, 1, "length")?, Vec::new()),
        )
        .example("ngrams(array('a', 'b', 'a', 'b'), 2, 1)", r#"[{"ngram":["a","b"],"estfrequency":2.0}]"#),
    ]
}

fn context_ngrams(call: &Call) -> Result<Aggregate> {
    let context = match call.constant(1, &Type::array(Type::String)) {
        Some(ScalarValue::List(list)) if list.value(0).null_count() > 0 => list.value(0),
        _ => return Err(Error::semantic("the context must be a constant array of words with a NULL among them")),
    };
    most_frequent(call, context.len(), context.as_string_view().iter().map(|word| word.map(String::from)).collect())
}

/// A fourth argument, Hive's precision factor, is taken and not needed.
fn most_frequent(call: &Call, length: usize, context: Vec<Option<String>>) -> Result<Aggregate> {
    call.arity(3..=4)?;
    let words = call.args[0].clone().cast(&Sentences::types(call)[0]).map_err(|_| call.mismatch())?;
    let fields = vec![Field::new("ngram", Type::array(Type::String)), Field::new("estfrequency", Type::Double)];
    let ngrams = Ngrams { length, context, wanted: count_argument(call, 2, 1, "number of results")? };
    Ok(ngrams.over(call, vec![words], Type::array(Type::Struct(fields))))
}

/// Reads an array of words, or an array of such arrays, one sentence at a time.
struct Sentences;

impl Input for Sentences {
    type Row<'a> = Vec<&'a str>;

    fn types(call: &Call) -> Vec<Type> {
        let sentence = Type::array(Type::String);
        let has_many = matches!(call.ty(0), Ok(Type::Array(element)) if element.is_nested());
        vec![if has_many { Type::array(sentence) } else { sentence }]
    }

    fn visit(
        args: &[ArrayRef],
        wanted: Option<&NullBuffer>,
        mut visit: impl FnMut(usize, Self::Row<'_>),
    ) -> Result<()> {
        let lists = args[0].as_list::<i32>();
        each_row(lists.len(), NullBuffer::union(wanted, lists.nulls()).as_ref(), |row| {
            let mut visit_words = |words: ArrayRef| visit(row, words.as_string_view().iter().flatten().collect());
            let list = lists.value(row);
            match list.as_list_opt::<i32>() {
                Some(sentences) => sentences.iter().flatten().for_each(visit_words),
                None => visit_words(list),
            }
        });
        Ok(())
    }
}

struct Ngrams {
    length: usize,
    /// The words that a run must have in these places, and that are left out of its n-gram.
    context: Vec<Option<String>>,
    wanted: usize,
}

#[derive(Default, Serialize, Deserialize)]
struct Frequencies {
    counts: BTreeMap<Vec<String>, u64>,
    heap_size: usize,
}

impl Frequencies {
    fn add(&mut self, ngram: Vec<String>, count: u64) {
        let size =
            size_of::<(Vec<String>, u64)>() + ngram.iter().map(|word| size_of_val(word) + word.len()).sum::<usize>();
        *self.counts.entry(ngram).or_insert_with(|| {
            self.heap_size += size;
            0
        }) += count;
    }
}

impl Aggregator for Ngrams {
    type Input = Sentences;
    type State = Frequencies;
    type Output = Vec<(Vec<String>, f64)>;

    fn update(&self, frequencies: &mut Frequencies, sentence: Row<'_, Self>) {
        let required = |place: usize| self.context.get(place).and_then(Option::as_deref);
        for run in sentence.windows(self.length) {
            let words = run.iter().enumerate().map(|(place, word)| (required(place), *word));
            if words.clone().all(|(required, word)| required.is_none_or(|required| required == word)) {
                frequencies
                    .add(words.filter(|(required, _)| required.is_none()).map(|(_, word)| word.into()).collect(), 1);
            }
        }
    }

    fn merge(&self, frequencies: &mut Frequencies, later: Frequencies) {
        later.counts.into_iter().for_each(|(ngram, count)| frequencies.add(ngram, count));
    }

    fn finish(&self, frequencies: &mut Frequencies) -> Option<Self::Output> {
        let ranked = frequencies.counts.iter().sorted_by_key(|(_, count)| Reverse(**count)).take(self.wanted);
        Some(ranked.map(|(ngram, count)| (ngram.clone(), *count as f64)).collect_vec()).filter(|top| !top.is_empty())
    }

    fn heap_size(frequencies: &Frequencies) -> usize {
        frequencies.heap_size
    }
}
