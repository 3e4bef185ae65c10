//! Functions on arrays, maps and structs.

mod access;
mod construct;
mod maps;
mod reshape;
mod sequence;
mod sets;
mod sort;
mod types;

pub use construct::{array_of, repeat, struct_array, struct_of};
pub use maps::map_array;
pub use reshape::{concat, reverse, zip_into};

use self::sets::Keep;
use super::{Dialect, Function};

pub fn functions() -> Vec<Function> {
    vec![
        Function::scalar("array(a, ...)", "An array of the values, in their common type.", construct::array)
            .example("array(1, 2, null)", "[1,2,null]"),
        Function::scalar("array_append(array, x)", "The array with x after its elements.", |call| {
            reshape::extend(call, true)
        })
        .example("array_append(array(1, 2), 3)", "[1,2,3]"),
        Function::scalar("array_compact(array)", "The array without its NULLs.", reshape::compact)
            .example("array_compact(array(1, null, 2))", "[1,2]"),
        Function::scalar("array_contains(array, x)", "Whether an element equals x. Never NULL.", access::contains)
            .example("array_contains(array('a', 'b'), 'b')", "true"),
        Function::scalar("array_distinct(array)", "The first of each set of equal elements.", |call| {
            sets::combine(call, 1, Keep::Any)
        })
        .example("array_distinct(array(2, 1, 2))", "[2,1]"),
        Function::scalar("array_except(a, b)", "The distinct elements of a that are not in b.", |call| {
            sets::combine(call, 2, Keep::OnlyInFirst)
        })
        .example("array_except(array(1, 2, 3), array(2))", "[1,3]"),
        Function::scalar(
            "array_insert(array, position, x)",
            "The array with x at a position from 1, or from -1 at the end. NULLs fill any gap.",
            reshape::insert,
        )
        .only_in(Dialect::Spark)
        .example("array_insert(array(1, 3), 2, 2)", "[1,2,3]"),
        Function::scalar("array_intersect(a, b)", "The distinct elements that are in both.", |call| {
            sets::combine(call, 2, Keep::InBoth)
        })
        .example("array_intersect(array(1, 2), array(2, 3))", "[2]"),
        Function::scalar(
            "array_join(array, separator[, for_null])",
            "The elements as text with a separator between them. NULLs are left out unless a text is given for them.",
            reshape::join,
        )
        .example("array_join(array('a', null, 'b'), '-')", "a-b"),
        Function::scalar("array_max(array)", "The greatest element that is not NULL.", |call| {
            sort::extreme(call, true)
        })
        .example("array_max(array(1, 5, null))", "5"),
        Function::scalar("array_min(array)", "The least element that is not NULL.", |call| sort::extreme(call, false))
            .example("array_min(array(1, 5, null))", "1"),
        Function::scalar(
            "array_position(array, x)",
            "The position from 1 of the first element equal to x, or 0.",
            access::position,
        )
        .example("array_position(array(4, 5), 5)", "2"),
        Function::scalar("array_prepend(array, x)", "The array with x before its elements.", |call| {
            reshape::extend(call, false)
        })
        .only_in(Dialect::Spark)
        .example("array_prepend(array(1, 2), 0)", "[0,1,2]"),
        Function::scalar("array_remove(array, x)", "The array without the elements equal to x.", access::remove)
            .example("array_remove(array(1, 2, 1), 1)", "[2]"),
        Function::scalar("array_repeat(x, n)", "An array that holds x n times.", construct::repeat)
            .only_in(Dialect::Spark)
            .example("array_repeat(0, 3)", "[0,0,0]"),
        Function::scalar("array_size(array)", "The number of elements, or NULL for NULL.", |call| {
            access::size(call, None)
        })
        .only_in(Dialect::Spark)
        .example("array_size(array(7, 8))", "2"),
        Function::scalar(
            "array_slice(array, start, length)",
            "Some elements, from a position that counts from 0.",
            |call| reshape::slice(call, 0),
        )
        .example("array_slice(array(1, 2, 3, 4), 1, 2)", "[2,3]"),
        Function::scalar("array_sort(array)", "The elements in ascending order, NULLs last.", sort::nulls_last)
            .only_in(Dialect::Spark)
            .example("array_sort(array(2, null, 1))", "[1,2,null]"),
        Function::scalar("array_union(a, b)", "The distinct elements that are in either.", |call| {
            sets::combine(call, 2, Keep::Any)
        })
        .example("array_union(array(1, 2), array(2, 3))", "[1,2,3]"),
        Function::scalar(
            "arrays_overlap(a, b)",
            "Whether they share an element. NULL if only a NULL might be one.",
            sets::overlap,
        )
        .only_in(Dialect::Spark)
        .example("arrays_overlap(array(1, 2), array(2, 3))", "true"),
        Function::scalar(
            "arrays_zip(a, ...)",
            "Structs of the elements at each position. A field has the name of its column, or else its number.",
            reshape::zip,
        )
        .only_in(Dialect::Spark)
        .example("arrays_zip(array(1, 2), array('a'))", r#"[{"0":1,"1":"a"},{"0":2,"1":null}]"#),
        Function::scalar(
            "element_at(collection, key)",
            "A map's value, or an array's element at a position from 1, or from -1 at the end.",
            access::element_at,
        )
        .alias("try_element_at")
        .only_in(Dialect::Spark)
        .example("element_at(array(7, 8), -1)", "8"),
        Function::scalar("struct.name", "A field of a struct, or of each struct in an array.", access::field_of)
            .named("field_of")
            .example("named_struct('city', 'Wuhan').city", "Wuhan"),
        Function::scalar(
            "flatten(arrays)",
            "The elements of the arrays in an array, or NULL if one is NULL.",
            reshape::flatten,
        )
        .only_in(Dialect::Spark)
        .example("flatten(array(array(1), array(2, 3)))", "[1,2,3]"),
        Function::scalar(
            "collection[key]",
            "A map's value, or an array's element at a position from 0.",
            access::index,
        )
        .named("index")
        .alias("get")
        .example("array(7, 8)[1], map('a', 1)['b']", "8\tNULL"),
        Function::scalar(
            "map(key, value, ...)",
            "A map of the pairs. The last of equal keys gives the value.",
            maps::map,
        )
        .example("map('a', 1, 'b', 2)", r#"{"a":1,"b":2}"#),
        Function::scalar(
            "map_concat(a, ...)",
            "The entries of all the maps. The last of equal keys gives the value.",
            maps::concat,
        )
        .only_in(Dialect::Spark)
        .example("map_concat(map('a', 1), map('b', 2))", r#"{"a":1,"b":2}"#),
        Function::scalar("map_contains_key(map, key)", "Whether the map has the key.", access::contains_key)
            .only_in(Dialect::Spark)
            .example("map_contains_key(map('a', 1), 'a')", "true"),
        Function::scalar("map_entries(map)", "The entries as structs of `key` and `value`.", maps::entries)
            .only_in(Dialect::Spark)
            .example("map_entries(map('a', 1))", r#"[{"key":"a","value":1}]"#),
        Function::scalar("map_from_arrays(keys, values)", "A map of two arrays of the same length.", maps::from_arrays)
            .only_in(Dialect::Spark)
            .example("map_from_arrays(array('a'), array(1))", r#"{"a":1}"#),
        Function::scalar(
            "map_from_entries(entries)",
            "A map of an array of structs with two fields.",
            maps::from_entries,
        )
        .only_in(Dialect::Spark)
        .example("map_from_entries(array(struct('a', 1)))", r#"{"a":1}"#),
        Function::scalar("map_keys(map)", "The keys, or an empty array for NULL.", |call| maps::side(call, 0))
            .example("map_keys(map('a', 1, 'b', 2))", r#"["a","b"]"#),
        Function::scalar("map_values(map)", "The values, or an empty array for NULL.", |call| maps::side(call, 1))
            .example("map_values(map('a', 1, 'b', 2))", "[1,2]"),
        Function::scalar(
            "named_struct(name, value, ...)",
            "A struct whose fields have the constant names.",
            construct::named_struct,
        )
        .example("named_struct('id', 7, 'ok', true)", r#"{"id":7,"ok":true}"#),
        Function::scalar(
            "sequence(start, stop[, step])",
            "The integers, dates or timestamps from start to stop. The step is by default 1 or a day, towards stop.",
            sequence::sequence,
        )
        .only_in(Dialect::Spark)
        .example("sequence(1, 7, 3)", "[1,4,7]"),
        Function::scalar("size(collection)", "The number of elements or entries, or -1 for NULL.", |call| {
            access::size(call, Some(-1))
        })
        .alias("cardinality")
        .example("size(array(7, 8))", "2"),
        Function::scalar(
            "slice(array, start, length)",
            "Some elements, from a position from 1, or from -1 at the end.",
            |call| reshape::slice(call, 1),
        )
        .only_in(Dialect::Spark)
        .example("slice(array(1, 2, 3), 2, 2)", "[2,3]"),
        Function::scalar(
            "sort_array(array[, ascending])",
            "The elements in order. NULL is the least.",
            sort::sort_array,
        )
        .example("sort_array(array(2, null, 1))", "[null,1,2]"),
        Function::scalar(
            "sort_array_by(structs, field, ...[, 'ASC' or 'DESC'])",
            "The structs in the order of the named fields.",
            sort::sort_array_by,
        )
        .example("sort_array_by(array(struct(1), struct(2)), 'col1', 'DESC')", r#"[{"col1":2},{"col1":1}]"#),
        Function::scalar(
            "struct(a, ...)",
            "A struct whose fields are named col1, col2 and so on.",
            construct::numbered_struct,
        )
        .example("struct(1, 'a')", r#"{"col1":1,"col2":"a"}"#),
    ]
}
