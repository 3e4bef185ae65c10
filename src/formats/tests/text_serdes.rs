//! The clauses of each text serde, and compressed files.

use std::io::Write;

use super::*;

fn pairs(serde: &str, properties: &[(&str, &str)]) -> Table {
    Table::new(serde, properties, &[("k", Type::Int), ("v", Type::String)])
}

#[test]
fn nested_values_use_a_separator_for_each_level() {
    let point = struct_of(&[("x", Type::Int), ("y", Type::String)]);
    let columns = [("a", Type::array(point)), ("m", Type::map(Type::Int, Type::array(Type::String)))];
    let table = Table::new(DELIMITED, &[], &columns).exact();
    assert_eq!(
        table.rows("1\x03p\x02\\N\x022\x017\x03a\x04b\x027\x03again\x02bad\x03c\x028\n\x01\n\\N\n"),
        [r#"[{"x":1,"y":"p"},null,{"x":2,"y":null}]|{7:["a","b"],8:null}"#, "[]|{}", "NULL|NULL"]
    );
}

#[test]
fn escapes_hide_separators_and_line_ends() {
    let table = pairs(DELIMITED, &[COMMA, ("escape.delim", "\\")]);
    assert_eq!(table.rows("1,a\\,b\n2,c\\\\\n3,\\N\n4,x\\ny\n"), ["1|a,b", "2|c\\", "3|NULL", "4|x\ny"]);
}

#[test]
fn separators_may_be_codes_or_not_ascii() {
    assert_eq!(pairs(DELIMITED, &[("field.delim", "9")]).rows("1\ta"), ["1|a"]);
    assert_eq!(pairs(DELIMITED, &[("field.delim", "-2")]).rows(b"1\xfea"), ["1|a"]);
    assert_eq!(pairs(DELIMITED, &[("field.delim", "，")]).rows("1，甲；乙"), ["1|甲；乙"]);
    assert_eq!(pairs("MultiDelimitSerDe", &[("field.delim", "|+|")]).rows("1|+|a|b\n"), ["1|a|b"]);
}

#[test]
fn the_last_column_may_take_the_rest() {
    assert_eq!(
        pairs(DELIMITED, &[COMMA, ("serialization.last.column.takes.rest", "true")]).rows("1,a,b\n2,c"),
        ["1|a,b", "2|c"]
    );
}

#[test]
fn csv_values_may_hold_separators_quotes_and_line_ends() {
    let text = "k,v\r\n1,\"a,\"\"b\"\"\"\r\n\"2\", \"two\r\nlines\"\r\n,C:\\dir\r\n4,\r\n";
    assert_eq!(pairs(CSV, &[]).rows(text), ["1|a,\"b\"", "2|two\r\nlines", "NULL|C:\\dir", "4|"]);
    pairs(CSV, &[]).refuses("1,\"a\nb\"\n2,\"open\n", &["line 3, column 2 (v)", "never closed"]);
    assert_eq!(pairs(CSV, &[("escapeChar", "\"")]).rows("1,\"C:\\\"\n"), ["1|C:\\"]);
}

#[test]
fn exact_csv_has_the_quirks_of_hives_parser() {
    assert_eq!(pairs(CSV, &[]).exact().rows("1,C:\\dir\n2,\"open\n3,\"a\\\"b\"\n"), ["1|C:dir", "2|NULL", "3|a\"b"]);
}

#[test]
fn json_keys_find_their_columns_by_name() {
    let columns = [
        ("id", Type::BigInt),
        ("raw", Type::String),
        ("tags", Type::array(Type::String)),
        ("home", struct_of(&[("city", Type::String), ("zip", Type::Int)])),
        ("counts", Type::map(Type::Int, Type::Double)),
    ];
    let table = Table::new("JsonSerDe", &[("mapping.raw", "user-data")], &columns);
    let text = r#"{"counts":{"1":2},"ID":"7","other":[{}],"user-data":{"a": 1},"tags":["\u6c5f",null],"home":{"zip":5}}

{"id":null,"id":3}"#;
    assert_eq!(
        table.rows(text),
        [r#"7|{"a": 1}|["江",null]|{"city":null,"zip":5}|{1:2.0}"#, "NULL|NULL|NULL|NULL|NULL"]
    );
    table.refuses("{\"id\":1}\n{\"id\":\"x\"}", &["line 2, column 1 (id): 'x'"]);
    table.refuses("{\"id\":1}\n{\"id\":", &["line 2", "ignore.malformed.json"]);
    assert_eq!(table.rows(r#"{"id": 1, "user-data": "a\tb", "x": 0, "tags": []}"#), ["1|a\tb|[]|NULL|NULL"]);
    table.refuses("{\"id\":1} x", &["line 1", "at byte 10"]);
    table.refuses("{\"uid\":1}\n", &["'uid'", "mapping."]);
    assert_eq!(
        pairs("JsonSerDe", &[("ignore.malformed.json", "true")]).rows("{\"k\":1,\n{\"k\":2}"),
        ["NULL|NULL", "2|NULL"]
    );
}

#[test]
fn a_regex_must_match_the_whole_line() {
    let table = pairs("RegexSerDe", &[("input.regex", r"(\d+)(?: (\w*))?")]);
    assert_eq!(table.rows("1 a\n\n2\n3 "), ["1|a", "2|NULL", "3|"]);
    table.refuses("1 a\n2 b!\n", &["line 2: '2 b!'", "input.regex"]);
    assert_eq!(table.exact().rows("2 b!\n"), ["NULL|NULL"]);
    pairs("RegexSerDe", &[("input.regex", "(.*)")]).refuses("1", &["1 groups", "2 columns"]);
}

#[test]
fn compressed_files_are_read_whole_or_refused() {
    let text = (0..300).map(|k| format!("{k},v{k}\n")).join("");
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    gzip.write_all(text.as_bytes()).and(bzip2.write_all(text.as_bytes())).unwrap();
    let table = pairs(DELIMITED, &[COMMA]);
    for bytes in [gzip.finish().unwrap(), bzip2.finish().unwrap(), zstd::encode_all(text.as_bytes(), 1).unwrap()] {
        assert_eq!(table.rows(bytes.repeat(2)), table.rows(text.repeat(2)));
        table.refuses(&bytes[..bytes.len() - 5], &["cut off or corrupt"]);
    }
}

#[test]
fn other_formats_are_named() {
    pairs(DELIMITED, &[]).refuses(b"SEQ\x06...", &["SequenceFile"]);
    pairs(DELIMITED, &[]).refuses(b"PK\x03\x04...", &["Excel"]);
    assert!(Storage::named("rcfile").unwrap_err().message().contains("RCFILE"));
    let avro = Storage { serde: "org.apache.hadoop.hive.serde2.avro.AvroSerDe".into(), ..Storage::default() };
    assert!(Format::new(&avro, [], false).unwrap_err().message().contains("AvroSerDe"));
}
