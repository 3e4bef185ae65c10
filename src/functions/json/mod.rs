//! Functions on JSON text. None builds a tree: each walks the text and keeps slices of it.

mod decode;
mod encode;
mod path;
mod walk;

use arrow::array::{ArrayBuilder, ArrayRef, StringViewBuilder};

use self::path::Path;
use self::walk::{each_element, each_member, forgiving, write_text};
use super::adapters::{Batch, Compiled, Pieces, Views, range_of, value, write};
use super::{Call, Dialect, Function, Scalar};
use crate::error::Result;
use crate::types::Type;

pub fn functions() -> Vec<Function> {
    vec![
        Function::scalar(
            "from_json(json, type)",
            "The JSON as a value of a type such as 'array<int>' or 'id int, name string'. What does not fit is NULL.",
            decode::from_json,
        )
        .only_in(Dialect::Spark)
        .alias("json_read")
        .example(r#"from_json('{"a":[1,2]}', 'a array<int>').a[1]"#, "2"),
        Function::scalar(
            "get_json_object(json, path)",
            "The text at a path of `$`, `.key`, `[n]` and `[*]`, or NULL. As in Hive, a key in a path is ASCII.",
            get_json_object,
        )
        .example(r#"get_json_object('{"a":[{"b":1},{"b":2}]}', '$.a[1].b')"#, "2"),
        Function::scalar("json_array_length(json)", "The number of elements, or NULL if the JSON is no array.", |_| {
            Ok(value(|json: &str| {
                forgiving(json, |json| {
                    let mut count = 0;
                    each_element(json, |_| count += 1).map(|()| count)
                })
            }))
        })
        .only_in(Dialect::Spark)
        .example("json_array_length('[1,[2,3]]')", "2"),
        Function::scalar("json_object_keys(json)", "The keys, or NULL if the JSON is no object.", |_| {
            Ok(write(|out: &mut Pieces, json: &str| {
                let keys = forgiving(json, |json| {
                    let mut keys = Vec::new();
                    each_member(json, |key| Some(key.to_owned()), |key, _| keys.push(key)).map(|()| keys)
                });
                keys.map(|keys| keys.iter().for_each(|key| out.push(key)))
            }))
        })
        .only_in(Dialect::Spark)
        .example(r#"json_object_keys('{"a":1,"b":2}')"#, r#"["a","b"]"#),
        Function::scalar(
            "to_json(x)",
            "An array, a map or a struct as JSON. Fields that are NULL are left out.",
            encode::to_json,
        )
        .only_in(Dialect::Spark)
        .example("to_json(named_struct('a', 1, 'b', array('x')))", r#"{"a":1,"b":["x"]}"#),
    ]
}

/// The columns of `json_tuple`, from one walk over each object.
pub fn members(batch: &Batch) -> Result<Vec<ArrayRef>> {
    let (texts, keys) = (batch.column::<Option<&str>>(0)?, batch.columns::<Option<&str>>(1)?);
    let mut columns: Vec<_> = keys.iter().map(|_| StringViewBuilder::with_capacity(batch.rows())).collect();
    let (mut found, mut text) = (vec![None; keys.len()], String::new());
    for row in 0..batch.rows() {
        let place = |key: &str| keys.iter().position(|wanted| wanted.get(row) == Some(key));
        let mut append = |json: &str| {
            found.fill(None);
            each_member(json, place, |place, value| found[place] = Some(range_of(json, value)))?;
            for (column, key) in columns.iter_mut().zip(&keys) {
                text.clear();
                let value = key.get(row).and_then(place).and_then(|place| found[place].clone());
                column.append_option(value.and_then(|value| write_text(&json[value], &mut text).ok()?).map(|()| &text));
            }
            Ok(())
        };
        if texts.get(row).and_then(|json| forgiving(json, &mut append)).is_none() {
            columns.iter_mut().for_each(|column| column.append_null());
        }
    }
    Ok(columns.iter_mut().map(ArrayBuilder::finish).collect())
}

fn get_json_object(call: &Call) -> Result<Scalar> {
    let compiled = Compiled::new(call, 1, |text| Ok(Path::new(text)))?;
    Ok(Scalar::kernel(vec![Type::String; 2], Type::String, move |args, rows| {
        let (batch, mut compiled, mut written) =
            (Batch::new(args, rows, &[false; 2])?, compiled.clone(), String::new());
        let (texts, paths) = (batch.column::<&str>(0)?, batch.column::<&str>(1)?);
        batch.fill(|values: &mut Views, row| {
            let (json, Some(path)) = (texts.get(row), compiled.get(paths.get(row))?) else { return Ok(None) };
            Ok(match path.plain_value(json) {
                Some(range) => {
                    values.push_range(row, range);
                    Some(())
                }
                None => path.write(json, &mut written).map(|()| values.push(&written)),
            })
        })
    }))
}
