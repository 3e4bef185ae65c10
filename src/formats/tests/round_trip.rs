//! Any rows that are written in any format read back the same, unless the write is refused.

use arrow::array::*;
use arrow::buffer::{NullBuffer, OffsetBuffer};
use proptest::collection::vec;
use proptest::prelude::*;

use super::*;
use crate::error::ErrorKind;
use crate::types::calendar::{NANOS_PER_DAY, days_from_civil, midnight};
use crate::types::fit_text;

const ESCAPE: (&str, &str) = ("escape.delim", "\\");

fn types() -> impl Strategy<Value = Type> {
    use Type::*;
    let keys = prop::sample::select(vec![Int, String, Date]);
    let simple = vec![
        Boolean,
        TinyInt,
        SmallInt,
        Int,
        BigInt,
        Float,
        Double,
        Decimal(1, 0),
        Decimal(9, 2),
        Decimal(19, 4),
        Decimal(38, 10),
        String,
        String,
        Char(3),
        Varchar(20),
        Binary,
        Date,
        Timestamp,
    ];
    prop::sample::select(simple).prop_recursive(3, 6, 3, move |inner| {
        prop_oneof![
            inner.clone().prop_map(Type::array),
            (keys.clone(), inner.clone()).prop_map(|(key, value)| Type::map(key, value)),
            (inner.clone(), inner).prop_map(|(a, b)| struct_of(&[("a", a), ("b", b)])),
        ]
    })
}

/// `rows` values of `ty`. `has_empty` allows empty strings and lists inside others, which delimited text confuses.
fn values(ty: &Type, rows: usize, has_empty: bool, is_nested: bool) -> BoxedStrategy<ArrayRef> {
    fn of<T: std::fmt::Debug, A: Array + FromIterator<Option<T>> + 'static>(
        value: impl Strategy<Value = T> + 'static,
        rows: usize,
    ) -> BoxedStrategy<ArrayRef> {
        vec(prop::option::weighted(0.8, value), rows).prop_map(|values| Arc::new(A::from_iter(values)) as _).boxed()
    }
    let least = usize::from(is_nested && !has_empty);
    let days = prop_oneof![
        days_from_civil(1, 1, 1)..=days_from_civil(1582, 10, 4),
        days_from_civil(1582, 10, 15)..=days_from_civil(9999, 12, 31)
    ];
    let owned = ty.clone();
    let typed = |values: BoxedStrategy<ArrayRef>| {
        let data_type = ty.arrow();
        values
            .prop_map(move |array| {
                make_array(array.to_data().into_builder().data_type(data_type.clone()).build().unwrap())
            })
            .boxed()
    };
    match ty {
        Type::Boolean => of::<_, BooleanArray>(any::<bool>(), rows),
        Type::TinyInt => of::<_, Int8Array>(any::<i8>(), rows),
        Type::SmallInt => of::<_, Int16Array>(any::<i16>(), rows),
        Type::Int => of::<_, Int32Array>(any::<i32>(), rows),
        Type::BigInt => of::<_, Int64Array>(prop_oneof![any::<i64>(), Just(i64::MIN), 0..3i64], rows),
        Type::Float => of::<_, Float32Array>(prop_oneof![any::<f32>(), Just(f32::NAN)], rows),
        Type::Double => of::<_, Float64Array>(prop_oneof![any::<f64>(), Just(f64::NEG_INFINITY)], rows),
        Type::Date => of::<_, Date32Array>(days, rows),
        Type::Decimal(precision, _) => {
            let most = 10_i128.pow((*precision).into()) - 1;
            typed(of::<_, Decimal128Array>(prop_oneof![-most..=most, Just(most), Just(-most)], rows))
        }
        Type::Timestamp => {
            let rounded = |(day, nanos, zeros): (i32, i128, u32)| midnight(day) + nanos - nanos % 10_i128.pow(zeros);
            typed(of::<_, Decimal128Array>((days, 0..NANOS_PER_DAY, 0..10u32).prop_map(rounded), rows))
        }
        Type::Binary => of::<_, BinaryViewArray>(vec(any::<u8>(), least..20), rows),
        Type::Array(_) | Type::Map(..) => {
            let shapes = vec(prop::option::weighted(0.8, least.max(usize::from(!has_empty) * 2)..4), rows);
            shapes.prop_flat_map(move |lengths| lists(&owned, lengths, has_empty)).boxed()
        }
        Type::Struct(fields) => {
            let children = fields.iter().map(|field| values(&field.ty, rows, has_empty, true)).collect_vec();
            let fields = arrow_fields(fields);
            let build = move |(children, valid): (_, Vec<bool>)| {
                Arc::new(StructArray::new(fields.clone(), children, Some(valid.into()))) as _
            };
            (children, vec(prop::bool::weighted(0.8), rows)).prop_map(build).boxed()
        }
        _ => {
            let text = prop_oneof![
                20 => "[a-z江😀 ]{0,16}",
                2 => "[a,|;:\\\\N\"'\t\r\n\x01-\x04\u{feff}]{0,5}",
                1 => "NULL|\\\\N|c0",
            ];
            let fitted = move |text: String| {
                fit_text(&("x".repeat(least * usize::from(text.trim().is_empty())) + &text), &owned).to_owned()
            };
            of::<_, StringViewArray>(
                text.prop_map(fitted).prop_filter("is empty", move |text| text.len() >= least),
                rows,
            )
        }
    }
}

fn lists(ty: &Type, lengths: Vec<Option<usize>>, has_empty: bool) -> BoxedStrategy<ArrayRef> {
    let offsets = OffsetBuffer::<i32>::from_lengths(lengths.iter().map(|length| length.unwrap_or(0)));
    let (count, nulls) = (offsets[lengths.len()] as usize, NullBuffer::from_iter(lengths.iter().map(Option::is_some)));
    let items = match ty {
        Type::Map(key, value) => {
            let keys = arrow::compute::cast(&Int32Array::from_iter_values(0..count as i32), &key.arrow()).unwrap();
            let fields = arrow_fields(&[Field::new("key", *key.clone()), Field::new("value", *value.clone())]);
            let entries =
                move |values| Arc::new(StructArray::new(fields.clone(), vec![keys.clone(), values], None)) as ArrayRef;
            values(value, count, has_empty, true).prop_map(entries).boxed()
        }
        Type::Array(item) => values(item, count, has_empty, true),
        _ => unreachable!(),
    };
    let arrow::datatypes::DataType::List(field) = ty.arrow() else { unreachable!() };
    items
        .prop_map(move |items| {
            Arc::new(ListArray::new(field.clone(), offsets.clone(), items, Some(nulls.clone()))) as _
        })
        .boxed()
}

fn tables(serde: &'static str, properties: &'static [(&str, &str)]) -> impl Strategy<Value = (Table, RecordBatch)> {
    let is_delimited = serde.ends_with("SerDe") && !serde.starts_with("Json") && !serde.starts_with("Parquet");
    let types = if serde == CSV { Just(Type::String).boxed() } else { types().boxed() };
    (vec(types, 1..4), 0..24usize).prop_flat_map(move |(types, rows)| {
        let mut table = Table::new(serde, properties, &[]);
        table.columns =
            types.iter().enumerate().map(|(index, ty)| Field::new(format!("c{index}"), ty.clone())).collect();
        let columns = types.iter().map(|ty| values(ty, rows, !is_delimited, false)).collect_vec();
        columns.prop_map(move |arrays| (table.clone(), table.batch(arrays)))
    })
}

/// Writes the rows in two slices. Nested text shows NULL and `"NULL"` apart, and the count of NULLs does the rest.
fn reads_back((table, batch): (Table, RecordBatch), may_refuse: bool) {
    let half = batch.num_rows() / 2;
    let file = match table.write(&[batch.slice(0, half), batch.slice(half, batch.num_rows() - half)]) {
        Err(error) if may_refuse && error.kind() == ErrorKind::Data => return assert!(error.help().is_some()),
        written => written.unwrap(),
    };
    let read =
        table.batches(&Arc::new(DataFile::on_disk(file.path(), Origin::Written).unwrap()), &roomy_cache()).unwrap();
    assert_eq!(read.iter().flat_map(|batch| table.show(&batch.columns)).collect_vec(), table.show(batch.columns()));
    let nulls = |arrays: &[ArrayRef]| arrays.iter().map(|array| array.null_count()).sum::<usize>();
    assert_eq!(read.iter().map(|batch| nulls(&batch.columns)).sum::<usize>(), nulls(batch.columns()));
    for array in read.iter().flat_map(|batch| &batch.columns) {
        array.to_data().validate_full().unwrap();
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, failure_persistence: None, ..Default::default() })]

    #[test]
    fn delimited_text(rows in tables(DELIMITED, &[COMMA, ("mapkey.delim", ";"), ("skip.header.line.count", "1")])) {
        reads_back(rows, true);
    }

    #[test]
    fn escaped_text(rows in tables(DELIMITED, &[COMMA, ESCAPE, ("serialization.encoding", "GB18030")])) {
        reads_back(rows, false);
    }

    #[test]
    fn text_with_a_long_separator(rows in tables("MultiDelimitSerDe", &[("field.delim", "||")])) {
        reads_back(rows, true);
    }

    #[test]
    fn escaped_long_separators(rows in tables("MultiDelimitSerDe", &[("field.delim", "||"), ESCAPE])) {
        reads_back(rows, false);
    }

    #[test]
    fn csv(rows in tables(CSV, &[])) {
        reads_back(rows, true);
    }

    #[test]
    fn json(rows in tables("JsonSerDe", &[])) {
        reads_back(rows, false);
    }

    #[test]
    fn orc(rows in tables("OrcSerde", &[])) {
        reads_back(rows, false);
    }

    #[test]
    fn parquet(rows in tables("ParquetHiveSerDe", &[])) {
        reads_back(rows, false);
    }
}

#[test]
fn a_value_that_would_shift_columns_is_refused_with_the_fix() {
    let table = Table::new(DELIMITED, &[COMMA], &[("s", Type::String)]);
    for value in ["a,b", "a\nb", "a\rb", "\\N"] {
        let error = table.write(&[table.batch(vec![Arc::new(StringViewArray::from(vec![value]))])]).unwrap_err();
        assert!(error.message().starts_with("column s: the value"), "{error}");
        assert!(error.help().is_some_and(|help| help.contains("ESCAPED BY") && help.contains("ORC")));
    }
}

#[test]
fn a_character_that_the_encoding_lacks_is_refused() {
    let table = Table::new(DELIMITED, &[("serialization.encoding", "GBK")], &[("s", Type::String)]);
    assert!(table.write(&[table.parse("江😀")]).unwrap_err().message().contains("'😀' cannot be written as GBK"));
}
