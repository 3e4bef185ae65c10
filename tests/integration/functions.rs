//! The function library as a whole: its examples, its limits, and the session's clock.

use hivelite::types::text::Formatter;
use hivelite::{ErrorKind, Options, Result, Session};
use itertools::Itertools;

fn session() -> Session {
    Session::new(Options::default()).unwrap()
}

/// What `hive -S` prints for `SELECT list`, without the last line break.
fn select(session: &mut Session, list: &str) -> Result<String> {
    let rows = session.execute(&format!("select {list}"))?.results.remove(0);
    let (columns, mut lines) = (rows.columns().to_vec(), Vec::new());
    for batch in rows {
        let batch = batch?;
        let formatters =
            batch.columns().iter().zip(&columns).map(|(array, column)| Formatter::new(array, &column.ty)).collect_vec();
        let cell = |formatter: &Formatter, row| {
            let mut text = String::new();
            formatter.write(row, &mut text);
            text
        };
        lines.extend(
            (0..batch.num_rows()).map(|row| formatters.iter().map(|formatter| cell(formatter, row)).join("\t")),
        );
    }
    Ok(lines.join("\n"))
}

#[test]
fn every_example_is_true() {
    let mut session = session();
    let functions = session.functions().clone();
    let examples = functions.names().filter_map(|name| functions.get(name).unwrap().example).unique();
    let wrong = examples.filter_map(|(list, prints)| {
        let printed = select(&mut session, list).unwrap_or_else(|error| format!("FAILED: {error}"));
        (printed != prints).then(|| format!("{list} prints {printed:?}, not {prints:?}"))
    });
    assert_eq!(wrong.collect_vec(), [""; 0]);
}

/// The parts of `list` between the commas that are outside brackets and strings.
fn split_list(list: &str) -> Vec<&str> {
    let (mut depth, mut quote, mut is_escaped) = (0, None, false);
    let is_separator = |character| {
        match (quote, character) {
            _ if is_escaped => is_escaped = false,
            (Some(_), '\\') => is_escaped = true,
            (Some(open), _) => quote = quote.filter(|_| character != open),
            (None, '\'' | '"') => quote = Some(character),
            (None, '(' | '[') => depth += 1,
            (None, ')' | ']') => depth -= 1,
            (None, ',') => return depth == 0,
            _ => {}
        }
        false
    };
    list.split(is_separator).collect()
}

/// Constants are folded, or take a shorter way through a kernel. Any mix of them and columns must give the same.
#[test]
fn examples_hold_with_any_arguments_as_columns() {
    let mut session = session();
    let functions = session.functions().clone();
    let examples = functions.names().filter_map(|name| functions.get(name).unwrap().example).unique();
    let (mut checked, mut wrong) = (0, Vec::new());
    for call in examples.flat_map(|(list, _)| split_list(list)) {
        let Some((name, args)) = call.strip_suffix(')').and_then(|call| call.split_once('(')) else { continue };
        let (args, rows) = (split_list(args), "from (select explode(array(1, 2, 3)) as place) places");
        let Ok(expected) = select(&mut session, &format!("{call} {rows}")) else { continue };
        for columns in (0..args.len().min(5)).powerset().skip(1) {
            let column = |(index, arg): (usize, &&str)| match columns.contains(&index) {
                true => format!("if(place > 0, {arg}, null)"),
                false => arg.to_string(),
            };
            let call = format!("{name}({})", args.iter().enumerate().map(column).join(","));
            match select(&mut session, &format!("{call} {rows}")) {
                Ok(printed) if printed == expected => checked += 1,
                // The scale of a decimal result cannot follow a column.
                Ok(printed) if name.trim() == "trunc" && printed.replace("00", "") == expected => {}
                // The argument has to be a constant, or is no expression.
                Err(error) if matches!(error.kind(), ErrorKind::Semantic | ErrorKind::Syntax) => {}
                other => wrong.push(format!("{call} gives {other:?}, not {expected:?}")),
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
    assert!(checked > 700, "{checked}");
}

#[test]
fn a_value_past_the_limit_is_refused() {
    let mut session = session();
    for list in [
        "repeat('ab', 200000000)",
        "space(2147483647)",
        "lpad('a', 2147483647, '省')",
        "printf('%2000000000d', 1)",
        "sequence(1, 9223372036854775807)",
        "sequence(timestamp '2000-01-01 00:00:00', timestamp '2024-01-01 00:00:00', interval 1 second)",
        "array_repeat(1, 2147483647)",
        "array_insert(array(1), -2147483648, 1)",
        "size(split(space(n), ' ')) from (select explode(array(1, 2147483647)) n) t",
        "xpath_string(concat(repeat('<a>', 300), repeat('</a>', 300)), 'a')",
    ] {
        assert_eq!(select(&mut session, list).unwrap_err().kind(), ErrorKind::Limit, "{list}");
    }
}

#[test]
fn text_is_formatted_as_the_timestamp_that_it_stands_for() {
    let texts = "array('2024-02-29 23:59:59', '2023-02-29', '2024-04-31 24:00:60', '0099-01-01', '2024-1-2 3:4:5')";
    let list = format!("date_format(s, 'yy|yyyy年MMdd HHmmss') from (select explode({texts}) s) t");
    let prints = [
        "24|2024年0229 235959",
        "23|2023年0301 000000",
        "24|2024年0502 000100",
        "99|0099年0101 000000",
        "24|2024年0102 030405",
    ];
    assert_eq!(select(&mut session(), &list).unwrap(), prints.join("\n"));
}

#[test]
fn times_follow_the_sessions_zone() {
    let mut session = session();
    session.execute("set hive.local.time.zone=America/New_York").unwrap();
    session.execute("set hive.test.currenttimestamp=2024-07-04 23:30:00").unwrap();
    for (list, prints) in [
        ("current_date(), current_timestamp(), unix_timestamp()", "2024-07-04\t2024-07-04 23:30:00\t1720150200"),
        ("from_unixtime(0), unix_timestamp(date '1970-01-01')", "1969-12-31 19:00:00\t18000"),
        ("date_format('2024-07-04', 'z XXX'), date_format('2024-01-04', 'z Z')", "EDT -04:00\tEST -0500"),
        ("from_unixtime(1730611800, 'HH:mm Z'), from_unixtime(1730615400, 'HH:mm Z')", "01:30 -0400\t01:30 -0500"),
        ("to_timestamp('2024-07-04 12:00 +08:00', 'yyyy-MM-dd HH:mm XXX')", "2024-07-04 00:00:00"),
    ] {
        assert_eq!(select(&mut session, list).unwrap(), prints);
    }
}
