//! The cache's budget, and files that change.

use std::time::Duration;

use super::*;

fn table() -> Table {
    Table::new(DELIMITED, &[COMMA], &[("k", Type::Int), ("v", Type::String)])
}

fn text(rows: usize) -> String {
    (0..rows).map(|k| format!("{k},a value that is too long for its view {k}\n")).join("")
}

fn user_file(source: &NamedTempFile) -> Arc<DataFile> {
    Arc::new(DataFile::on_disk(source.path(), Origin::User).unwrap())
}

/// Waits until a file that was just written is old enough to be cached.
fn settle() {
    std::thread::sleep(Duration::from_millis(30));
}

#[test]
fn a_private_copy_reads_the_same_under_any_budget() {
    let text = text(100_000);
    for budget in [0, 3 << 20, 1 << 30] {
        let (source, cache) = (file_of(&text), Arc::new(ColumnCache::new(budget)));
        let file = Arc::new(table().copy(&source, &cache).unwrap());
        drop(source);
        assert_eq!(table().scan(&file, &cache).unwrap().join("\n"), text.trim_end().replace(',', "|"));
        assert!(cache.held() <= budget && (cache.held() > 0) == (budget > 0));
        drop(file);
        assert_eq!(cache.held(), 0);
    }
}

#[test]
fn a_large_copy_reads_as_its_file_under_any_definition() {
    let regular = text(120_000);
    let flaws = ["", "\n", "7\n", "8,a,b\n", "9,\\N\n", ",\n", "5,中\r\n"];
    let flawed = flaws.map(|flaw| format!("\u{feff}k,v\n{regular}{flaw}1,unended"));
    let others = [
        Table::new(DELIMITED, &[COMMA], &[("k", Type::String)]),
        Table::new(DELIMITED, &[("field.delim", " ")], &[("a", Type::String), ("b", Type::String)]).exact(),
        Table::new(CSV, &[], &[("k", Type::String), ("v", Type::String)]),
    ];
    for (text, other) in flawed.iter().chain([&regular.replace('\n', "\r\n")]).zip(others.iter().cycle()) {
        let (source, cache) = (file_of(text), roomy_cache());
        let copy = Arc::new(table().copy(&source, &cache).unwrap().named("f"));
        for (table, budget) in [(&table(), 1 << 30), (other, 1 << 30), (&table(), 0)] {
            cache.set_budget(budget).unwrap();
            let outcomes = [table.scan(&copy, &cache), table.scan_path(source.path(), Origin::User)];
            let without_name = |error: crate::Error| error.message().split_once(": ").unwrap().1.to_owned();
            let [copied, direct] = outcomes.map(|outcome| outcome.map_err(without_name));
            assert!(copied == direct, "{:?}", (copied.err(), direct.err()));
        }
    }
}

#[test]
fn a_lower_budget_drops_columns_and_then_spills() {
    let (source, cache) = (file_of(text(1000)), roomy_cache());
    let copy = Arc::new(table().copy(&source, &cache).unwrap());
    let mut writer = RowsWriter::new(&table().columns, &cache);
    let batch = table().parse(&text(1000));
    (0..10).for_each(|part| writer.write(&batch.slice(part * 100, 100)).unwrap());
    let written = Arc::new(writer.finish("rows").unwrap());

    let (without_columns, rows) = (cache.held(), table().scan(&copy, &cache).unwrap());
    assert!(cache.held() > without_columns);
    for budget in [without_columns, 0] {
        cache.set_budget(budget).unwrap();
        assert_eq!(cache.held(), budget);
        assert_eq!(table().scan(&copy, &cache).unwrap(), rows);
        assert_eq!(table().scan(&written, &cache).unwrap(), rows);
    }
}

#[test]
fn written_rows_keep_nothing_of_the_batch_they_were_cut_from() {
    let cache = roomy_cache();
    let mut writer = RowsWriter::new(&table().columns, &cache);
    writer.write(&table().parse(&text(5000)).slice(7, 1)).unwrap();
    assert!(cache.held() < 2000, "{cache:?}");
}

#[test]
fn an_unchanged_file_is_decoded_once() {
    let (source, cache) = (file_of(text(10)), roomy_cache());
    settle();
    let [first, second] = [(); 2].map(|()| table().batches(&user_file(&source), &cache).unwrap());
    assert!(Arc::ptr_eq(&first[0].columns[1], &second[0].columns[1]));
}

#[test]
fn a_file_that_is_rewritten_never_gives_its_old_rows() {
    let (source, cache) = (file_of(""), roomy_cache());
    for version in 0..6 {
        std::fs::write(&source, format!("{version},a")).unwrap();
        source.as_file().set_modified(std::time::UNIX_EPOCH).unwrap();
        if version % 3 == 0 {
            settle();
        }
        assert_eq!(table().scan(&user_file(&source), &cache).unwrap(), [format!("{version}|a")]);
    }
}

#[test]
fn a_file_that_shrinks_during_a_statement_fails_it() {
    let source = file_of(text(100));
    let file = user_file(&source);
    source.as_file().set_len(10).unwrap();
    let error = table().scan(&file, &roomy_cache()).unwrap_err();
    assert_eq!(error.message(), format!("{}: the file changed while it was being read", source.path().display()));
}
