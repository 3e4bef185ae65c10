//! Files as people really save them: each is read as the clean file, or refused with the cause and the fix.

use super::*;

const CLEAN: &str = "1,张三,2.5,2024-01-05,2024-01-05 10:00:00\n2,bob,\\N,2024-11-30,\\N\n";
const ROWS: [&str; 2] = ["1|张三|2.5|2024-01-05|2024-01-05 10:00:00", "2|bob|NULL|2024-11-30|NULL"];
const EXACT: &str = "SET hivelite.text.exact=true";

fn orders_with(serde: &str, properties: &[(&str, &str)]) -> Table {
    let columns = [
        ("id", Type::Int),
        ("user_name", Type::String),
        ("amount", Type::Double),
        ("day", Type::Date),
        ("at", Type::Timestamp),
    ];
    Table::new(serde, properties, &columns)
}

fn orders() -> Table {
    orders_with(DELIMITED, &[COMMA])
}

fn strings(properties: &[(&str, &str)]) -> Table {
    Table::new(DELIMITED, properties, &[("a", Type::String), ("b", Type::String)])
}

#[track_caller]
fn is_clean(table: &Table, bytes: impl AsRef<[u8]>, notice: &str) {
    let Loaded { rows, notices } = table.load(bytes).unwrap();
    assert_eq!(rows, ROWS);
    assert_eq!(notices.join("\n"), notice);
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn line_ends_need_no_notice() {
    for text in [CLEAN.into(), CLEAN.replace('\n', "\r\n"), CLEAN.replace('\n', "\r"), CLEAN.trim_end().into()] {
        is_clean(&orders(), text, "");
    }
}

#[test]
fn byte_order_marks_are_skipped() {
    let marked = format!("\u{feff}{CLEAN}");
    for bytes in [marked.clone().into_bytes(), utf16(&marked, u16::to_le_bytes), utf16(&marked, u16::to_be_bytes)] {
        is_clean(&orders(), bytes, "skipped 1 byte-order mark");
    }
}

#[test]
fn files_that_were_joined_lose_each_byte_order_mark() {
    let joined: String = CLEAN.lines().map(|line| format!("\u{feff}{line}\n")).collect();
    is_clean(&orders(), joined, "skipped 2 byte-order marks");
    assert_eq!(strings(&[COMMA]).rows("a,b1\n\u{feff}c,d\n"), ["a|b1", "c|d"]);
    let quoted = Table::new("OpenCSVSerde", &[], &[("a", Type::String), ("b", Type::String)]);
    assert_eq!(quoted.rows("\"x\",b1\n\u{feff}\"c\",d\n"), ["x|b1", "c|d"]);
}

#[test]
fn trailing_separators_are_skipped() {
    is_clean(&orders(), CLEAN.replace('\n', ",\n"), "skipped 2 trailing separators");
}

#[test]
fn blank_lines_and_empty_rows_are_skipped_in_a_table_of_several_columns() {
    is_clean(&orders(), format!("\n{}  \n", CLEAN.replace('\n', "\n,,,,\n")), "skipped 2 blank lines, 2 empty rows");
    assert_eq!(Table::new(DELIMITED, &[], &[("line", Type::String)]).rows("a\n\nb\n"), ["a", "", "b"]);
}

#[test]
fn a_header_and_its_title_are_skipped() {
    for header in [
        "id,user_name,amount,day,at",
        "ID, User Name ,Amount,DAY,At,",
        "o.id,o.user_name,o.amount,o.day,o.at",
        "no,user_name,amount,day,at",
    ] {
        is_clean(&orders(), format!("{header}\n{CLEAN}"), "skipped 1 header line");
    }
    let titled = format!("Orders,,,,\nExported,2024-12-01\n\nid,user_name,amount,day,at\n{CLEAN}");
    is_clean(&orders(), titled, "skipped 2 title lines, 1 header line, 1 blank line");
    assert_eq!(strings(&[COMMA]).rows("Report\nA,B\nx,y\na,b\nz,w\n"), ["x|y", "z|w"]);
}

#[test]
fn rows_above_a_header_are_not_its_title() {
    assert_eq!(strings(&[COMMA]).rows("x,y\na,b\nz,w\n"), ["x|y", "a|b", "z|w"]);
    assert_eq!(Table::new(DELIMITED, &[], &[("word", Type::String)]).rows("one\nword\n"), ["one", "word"]);
}

#[test]
fn declared_header_and_footer_lines_survive_extra_blank_lines() {
    let framed = orders_with(DELIMITED, &[COMMA, ("skip.header.line.count", "1"), ("skip.footer.line.count", "1")]);
    is_clean(&framed, format!("编号,名字,金额,日期,时间\n{CLEAN}total 2\n"), "");
    assert_eq!(framed.rows(format!("\n编号,名字,金额,日期,时间\n{CLEAN}total 2\n\n")), ROWS);
    assert_eq!(framed.rows(format!("\n{CLEAN}\n")), ROWS);
}

#[test]
fn spaces_around_numbers_and_dates_are_skipped() {
    let padded = " 1 ,张三,\u{a0}2.5, 2024-01-05,2024-01-05 10:00:00 \n2,bob,\\N,2024-11-30,\\N\n";
    is_clean(&orders(), padded, "skipped the spaces around 4 values");
}

#[test]
fn dates_that_start_with_their_year_are_read() {
    for (day, at) in [
        ("2024/1/5", "2024/1/5 10:00"),
        ("2024-01-05T00:00:00", "2024-01-05T10:00:00Z"),
        ("2024年1月5日", "2024.1.5 10:0:0"),
    ] {
        let text = format!("1,张三,2.5,{day},{at}\n2,bob,\\N,2024-11-30,\\N\n");
        is_clean(&orders(), text, "read 2 dates in another spelling than yyyy-MM-dd HH:mm:ss");
    }
}

#[test]
fn the_word_null_or_nothing_is_null_except_in_a_string() {
    is_clean(&orders(), CLEAN.replace("\\N", ""), "");
    is_clean(&orders(), CLEAN.replace("\\N", "NULL"), "read the word NULL in 2 cells as NULL");
    let table = strings(&[COMMA]);
    let source = file_of("NULL,\n");
    let batches = table.batches(&Arc::new(DataFile::on_disk(source.path(), Origin::User).unwrap()), &roomy_cache());
    assert!(batches.unwrap()[0].columns.iter().all(|column| column.null_count() == 0));
}

#[test]
fn another_separator_is_refused() {
    for (separator, shown) in [("\t", "'\\t'"), (";", "';'"), ("|", "'|'"), ("\x01", "'\\001'"), ("，", "'，'")] {
        orders().refuses(CLEAN.replace(',', separator), &["line 1", &format!("FIELDS TERMINATED BY {shown}"), EXACT]);
    }
    strings(&[]).refuses("x,y\nz,w\n", &["line 1, column 1 (a): 'x,y'", "FIELDS TERMINATED BY ','"]);
    strings(&[]).refuses("x y\nz w\n", &["FIELDS TERMINATED BY ' '"]);
    strings(&[COMMA]).refuses("x,y\nz,w\nq\tr\n", &["line 3", "FIELDS TERMINATED BY '\\t'"]);
    strings(&[("field.delim", "||")]).refuses("x||y\n", &["MultiDelimitSerDe", "'field.delim' = '||'"]);
    orders_with(CSV, &[]).refuses("\"1\";\"ann\"\n", &["line 1", "'separatorChar' = ';'"]);
}

#[test]
fn another_encoding_is_refused() {
    let gbk = encoding_rs::GBK.encode(CLEAN).0;
    orders().refuses(&gbk, &["line 1, column 2 (user_name): '\\xD5\\xC5", "'serialization.encoding' = 'GBK'", EXACT]);
    orders().refuses(utf16(CLEAN, u16::to_le_bytes), &["'serialization.encoding' = 'UTF-16LE'"]);
    strings(&[COMMA]).refuses(b"x,caf\xe9\n", &["column 2 (b)", "windows-1252"]);
    let in_gbk = orders_with(DELIMITED, &[COMMA, ("serialization.encoding", "GBK")]);
    is_clean(&in_gbk, &gbk, "");
    in_gbk.refuses(CLEAN, &["line 1", "is UTF-8 text"]);
    in_gbk.refuses(b"1,\x81,2\n", &["line 1, column 2", "is not GBK text"]);
}

#[test]
fn quoted_csv_is_refused_by_a_plain_table() {
    for text in ["x,y\nz,\"w\"\n", "x,y\nz,\"Lee, Ann\"\n", "x,y\nz,\"two\nlines\"\n", "x,y\nz,\"a \"\"b\"\"\"\n"] {
        strings(&[COMMA]).refuses(text, &["line 2, column 2 (b)", "OpenCSVSerde", EXACT]);
    }
    assert_eq!(strings(&[COMMA]).rows("5\" disk,\"Hi\" he said\n"), ["5\" disk|\"Hi\" he said"]);
}

#[test]
fn a_line_with_more_fields_than_the_others_is_refused() {
    strings(&[COMMA]).refuses("x,y\nLee, Ann,w\nq,r\n", &["line 2, column 3: 'w'", "3 fields", "ESCAPED BY", EXACT]);
    strings(&[COMMA]).refuses("x,y,1\nz,w,2\nq,r,3,4\n", &["line 3, column 4: '4'", "the other lines 3"]);
    strings(&[COMMA]).refuses("x,y,\nz,w,\nLee, Ann,r,\n", &["line 3", "a field too many"]);
}

#[test]
fn a_cell_that_its_column_cannot_hold_is_refused() {
    let cases = [
        (Type::Int, "ten", "STRING"),
        (Type::Int, "6.9", "DECIMAL or DOUBLE"),
        (Type::TinyInt, "300", "wider type"),
        (Type::Int, "N/A", "NULL DEFINED AS 'N/A'"),
        (Type::Double, "1,5", "decimal comma"),
        (Type::Double, "5d", "STRING"),
        (Type::Decimal(4, 2), "123.4", "wider type"),
        (Type::Date, "05/01/2024", "unix_timestamp"),
        (Type::Date, "2024-02-30", "real year, month and day"),
        (Type::Timestamp, "2024-01-05 25:00:00", "unix_timestamp"),
        (Type::Timestamp, "2024-01-05T10:00:00+08:00", "time zone"),
        (Type::Boolean, "maybe", "STRING"),
        (Type::Varchar(3), "abcd", "would be cut"),
        (Type::array(Type::Int), "x", "STRING"),
    ];
    for (ty, cell, fix) in cases {
        let table = Table::new(DELIMITED, &[("field.delim", "\t")], &[("k", Type::String), ("v", ty)]);
        table
            .refuses(format!("a\t\\N\r\n\r\nb\t{cell}\r\n"), &[&format!("line 3, column 2 (v): '{cell}'"), fix, EXACT]);
    }
}

#[test]
fn a_header_with_other_names_or_another_order_is_refused_and_so_is_a_total() {
    orders().refuses(format!("编号,名字,金额,日期,时间\n{CLEAN}"), &["line 1", "'skip.header.line.count' = '1'"]);
    orders().refuses(format!("{CLEAN}Total,,2.5\n"), &["line 3", "'skip.footer.line.count' = '1'"]);
    orders().refuses("id,amount,day,at\n", &["line 1, column 2 (user_name): 'amount'", "other columns"]);
    strings(&[COMMA]).refuses("b,a\nx,y\n", &["line 1", "another order"]);
}

#[test]
fn a_fault_is_found_in_a_column_that_the_scan_does_not_want() {
    let (source, cache) = (file_of(format!("{CLEAN}total,2\n")), roomy_cache());
    let file = Arc::new(DataFile::on_disk(source.path(), Origin::User).unwrap());
    let mut batches = cache.read(&file, &orders().layout(), 0..file.size(), &[], cache.begin_scan()).unwrap();
    assert!(batches.next().unwrap().is_err_and(|error| error.message().contains("line 3, column 1")));
}

#[test]
fn the_first_fault_of_a_large_file_is_the_one_reported() {
    let lines = (1..=60_000).map(|line| if line % 20_000 == 0 { "x\r\n" } else { "1\r\n" }).join("");
    Table::new(DELIMITED, &[], &[("n", Type::Int)]).refuses(lines, &["line 20000, column 1"]);
}

#[test]
fn short_lines_and_regular_extra_fields_are_read_as_hive_reads_them() {
    let Loaded { rows, notices } = strings(&[COMMA]).load("x,y\nz\n").unwrap();
    assert_eq!(rows, ["x|y", "z|NULL"]);
    assert_eq!(notices, ["found fewer fields than columns in 1 line (the rest are NULL)"]);
    let Loaded { rows, notices } = strings(&[COMMA]).load("x,y,1\nz,w,\n").unwrap();
    assert_eq!(rows, ["x|y", "z|w"]);
    assert_eq!(notices, ["found more fields than columns in 2 lines (the extra ones are ignored)"]);
}

#[test]
fn an_exact_reading_skips_and_refuses_nothing() {
    let loaded = orders().exact().load("id,user_name\n\n 1,\"a\",ten,2024/1/5,2024-01-05,extra\n6.9,\u{fffd}").unwrap();
    let nulls = "NULL|NULL|NULL";
    assert_eq!(
        loaded.rows,
        ["NULL|user_name", "NULL|NULL", "NULL|\"a\"", "6|\u{fffd}"].map(|start| format!("{start}|{nulls}"))
    );
    assert!(loaded.notices.is_empty());
    assert_eq!(strings(&[COMMA]).exact().rows(b"a\xff,b"), ["a\u{fffd}|b"]);
}

#[test]
fn a_scan_reports_a_file_once() {
    let (source, cache) = (file_of("a,b\nx,y\nz\n"), Arc::new(ColumnCache::new(0)));
    let file = Arc::new(DataFile::on_disk(source.path(), Origin::User).unwrap().named("f"));
    for expected in [vec!["f: skipped 1 header line"], vec![]] {
        strings(&[COMMA]).scan(&file, &cache).unwrap();
        assert_eq!(cache.take_notices(), expected);
    }
}
