//! ORC and Parquet: matching columns, converting types, and files that are broken.

use arrow::array::{Int64Array, StringViewArray};

use super::*;

const SERDES: [&str; 2] = ["OrcSerde", "ParquetHiveSerDe"];

fn bytes_of(table: &Table, rows: &str) -> Vec<u8> {
    std::fs::read(table.write(&[table.parse(rows)]).unwrap()).unwrap()
}

#[test]
fn columns_are_found_by_name_and_converted() {
    for serde in SERDES {
        let point = struct_of(&[("x", Type::Int), ("y", Type::Int)]);
        let bytes =
            bytes_of(&Table::new(serde, &[], &[("Id", Type::Int), ("s", Type::String), ("p", point)]), "300,a,1;2");
        let columns = [("p", struct_of(&[("y", Type::Double)])), ("new", Type::String), ("id", Type::Decimal(5, 1))];
        assert_eq!(Table::new(serde, &[], &columns).rows(&bytes), [r#"{"y":2.0}|NULL|300.0"#]);

        let narrow = Table::new(serde, &[], &[("id", Type::TinyInt)]);
        narrow.refuses(&bytes, &["column id: '300'", "declare the column int"]);
        assert_eq!(narrow.exact().rows(&bytes), ["NULL"]);
        Table::new(serde, &[], &[("p", Type::Int)]).refuses(&bytes, &["column p", "struct<x:int,y:int>"]);
    }
}

#[test]
fn orc_goes_by_position_where_names_do_not_help_and_parquet_when_told() {
    let bytes =
        SERDES.map(|serde| bytes_of(&Table::new(serde, &[], &[("_col0", Type::Int), ("_col1", Type::String)]), "1,a"));
    let columns = [("k", Type::Int), ("v", Type::String)];
    assert_eq!(Table::new(SERDES[0], &[], &columns).rows(&bytes[0]), ["1|a"]);
    Table::new(SERDES[1], &[], &columns).refuses(&bytes[1], &["'_col0'", "parquet.column.index.access"]);
    assert_eq!(Table::new(SERDES[1], &[("parquet.column.index.access", "true")], &columns).rows(&bytes[1]), ["1|a"]);
}

#[test]
fn timestamps_keep_their_nanoseconds_to_the_end_of_time() {
    let rows =
        ["9999-12-31 23:59:59.999999999", "0001-01-01 00:00:00", "1969-12-31 23:59:58.5", "2015-01-01 00:00:00.00001"];
    for serde in SERDES {
        let table = Table::new(serde, &[], &[("t", Type::Timestamp)]);
        assert_eq!(table.rows(bytes_of(&table, &rows.join("\n"))), rows);
    }
    let orc = Table::new(SERDES[0], &[], &[("t", Type::Timestamp)]);
    assert!(orc.write(&[orc.parse("1969-12-31 23:59:59.5")]).is_err());
}

#[test]
fn every_codec_reads_back() {
    let rows = (0..500).map(|k| format!("{k},value {}", k % 7)).join("\n");
    for (serde, codec) in SERDES.into_iter().cartesian_product(["NONE", "ZLIB", "SNAPPY", "ZSTD"]) {
        let properties = [("orc.compress", codec), ("parquet.compression", codec)];
        let table = Table::new(serde, &properties, &[("k", Type::Int), ("v", Type::String)]);
        assert_eq!(table.rows(bytes_of(&table, &rows)).join("\n"), rows.replace(',', "|"));
    }
}

#[test]
fn a_file_of_several_groups_keeps_its_order() {
    let long = "x".repeat(1 << 10);
    for serde in SERDES.into_iter().chain([DELIMITED]) {
        let table = Table::new(serde, &[], &[("k", Type::BigInt), ("v", Type::String)]);
        let keys: ArrayRef = Arc::new(Int64Array::from_iter_values(0..20_000));
        let rows = if serde == DELIMITED { 5_000 } else { keys.len() };
        let values = Arc::new(StringViewArray::from_iter_values(std::iter::repeat_n(&long, rows)));
        let file = table.write(&[table.batch(vec![keys.slice(0, rows), values])]).unwrap();
        let read =
            table.batches(&Arc::new(DataFile::on_disk(file.path(), Origin::Written).unwrap()), &roomy_cache()).unwrap();
        let read_keys = read.iter().map(|batch| batch.columns[0].as_ref()).collect_vec();
        assert!(read.len() > 1);
        assert_eq!(&arrow::compute::concat(&read_keys).unwrap(), &keys.slice(0, rows));
    }
}

#[test]
fn a_file_of_another_format_is_named() {
    let [orc, parquet] = SERDES.map(|serde| Table::new(serde, &[], &[("k", Type::Int)]));
    orc.refuses("1\n", &["is not ORC", "TEXTFILE"]);
    orc.refuses(bytes_of(&parquet, "1"), &["STORED AS PARQUET"]);
    Table::new(DELIMITED, &[], &[("k", Type::Int)]).refuses(bytes_of(&orc, "1"), &["STORED AS ORC"]);
    assert!(parquet.rows("").is_empty());
}

#[test]
fn a_cut_file_is_refused_and_no_corrupt_one_panics() {
    let columns = [("k", Type::Decimal(9, 2)), ("t", Type::Timestamp), ("m", Type::map(Type::String, Type::Boolean))];
    for serde in SERDES {
        let table = Table::new(serde, &[("orc.compress", "NONE"), ("parquet.compression", "NONE")], &columns);
        let bytes = bytes_of(&table, "1.5,2024-01-05 10:00:00.5,a:true;b:false\n\\N,\\N,a:true");
        for length in (5..bytes.len()).step_by(7) {
            table.refuses(&bytes[..length], &["cut off or corrupt"]);
        }
        for (at, flipped) in (0..bytes.len()).cartesian_product([0x04, 0xff]) {
            let mut changed = bytes.clone();
            changed[at] ^= flipped;
            let outcome = table.scan_path(file_of(changed).path(), Origin::User);
            assert!(outcome.err().is_none_or(|error| error.message().starts_with("f: ")));
        }
    }
}
