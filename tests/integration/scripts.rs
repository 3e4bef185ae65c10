//! Flags, the three ways in, commands and errors.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Stdio};

use crate::support::{PROGRAM, Sandbox};

fn spawn(sandbox: &Sandbox, arguments: &[&str]) -> Child {
    let mut command = sandbox.command(PROGRAM);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn next_line(child: &mut Child) -> String {
    BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap()
}

#[test]
fn a_script_means_the_same_however_it_comes_in() {
    let script = "-- it's a comment;\ncreate table t (a string);\nselect ';'\n  as a; select 2 b";
    let sandbox = Sandbox::new();
    sandbox.write("a.sql", script);
    let seconds = regex::Regex::new(r"\d+\.\d{3}").unwrap();
    for run in [sandbox.run(&["-e", script]), sandbox.run(&["-f", "a.sql"]), sandbox.run_with_input(&[], script)] {
        let remarks = seconds.replace_all(&run.err, "N").into_owned();
        let fetched = "Time taken: N seconds, Fetched 1 row(s)\n";
        assert_eq!(remarks, format!("OK\nTime taken: N seconds\n{fetched}{fetched}"));
        assert_eq!(run.success(), "+---+\n| a |\n+---+\n| ; |\n+---+\n+---+\n| b |\n+---+\n| 2 |\n+---+\n");
    }
}

#[test]
fn piped_statements_run_as_they_arrive() {
    let sandbox = Sandbox::new();
    let mut child = spawn(&sandbox, &["-S"]);
    for number in ["1", "2"] {
        writeln!(child.stdin.as_ref().unwrap(), "select {number};").unwrap();
        assert_eq!(next_line(&mut child), number);
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn an_interrupt_ends_the_wait_for_input() {
    let sandbox = Sandbox::new();
    let mut child = spawn(&sandbox, &["-S"]);
    let mut input = child.stdin.take().unwrap();
    writeln!(input, "select 1;").unwrap();
    next_line(&mut child);
    sandbox.command("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
}

#[test]
fn a_signal_that_ends_the_shell_leaves_no_temporary_folder() {
    for signal in [libc::SIGTERM, libc::SIGHUP] {
        let sandbox = Sandbox::new();
        sandbox.write("temporary/.keep", "");
        let mut command = sandbox.command(PROGRAM);
        command.arg("-S").env("TMPDIR", sandbox.path("temporary")).stdin(Stdio::piped()).stdout(Stdio::piped());
        // The tests themselves may run under `nohup`.
        let restore = move || {
            // SAFETY: the default action needs no handler.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
            Ok(())
        };
        // SAFETY: `signal` may be called between fork and exec.
        let mut child = unsafe { command.pre_exec(restore) }.spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        writeln!(input, "create table t location 'hdfs:///t' as select 1; select * from t;").unwrap();
        next_line(&mut child);
        assert_eq!(sandbox.files("temporary").len(), 1);
        sandbox.command("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(sandbox.path("temporary").read_dir().unwrap().count(), 1);
    }
}

#[test]
fn repeated_flags_run_in_turn() {
    let sandbox = Sandbox::new();
    sandbox.write("a.sql", "create table t as select 1 -- no semicolon").write("b.sql", "select * from t");
    assert_eq!(sandbox.run(&["-S", "-f", "a.sql", "-f", "b.sql"]).success(), "1\n");
    assert_eq!(sandbox.run(&["-S", "-e", "select 1", "-e", "select 2"]).success(), "1\n2\n");
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let sandbox = Sandbox::new();
    let mut child = spawn(&sandbox, &["-S", "-e", "select posexplode(split(space(200000), ' ')); slect"]);
    next_line(&mut child);
    child.stdout = None;
    let finished = child.wait_with_output().unwrap();
    assert_eq!((finished.status.code(), finished.stderr), (Some(0), Vec::new()));
}

#[test]
fn an_error_names_its_place_and_stops_the_script() {
    let sandbox = Sandbox::new();
    sandbox.write("outer.sql", "select 1;\nsource inner.sql;\nselect 3;").write("inner.sql", "\n  select '中'，2;");
    let run = sandbox.run(&["-S", "-f", "outer.sql"]);
    assert_eq!(run.out, "1\n");
    insta::assert_snapshot!(run.failure(), @r#"
    FAILED: the full-width character `，` (U+FF0C) means nothing outside a string
     --> inner.sql:2:13
      |
    2 |   select '中'，2
      |              ^^
    help: type the ASCII `,`
    "#);
}

#[test]
fn errors_can_be_ignored() {
    for flags in [&["--force"][..], &["-hiveconf", "hive.cli.errors.ignore=true"]] {
        let run = Sandbox::new().run(&[flags, &["-S", "-e", "reset; slect 1; select 2"]].concat());
        assert!(run.err.starts_with("FAILED: "));
        assert_eq!(run.success(), "2\n");
    }
}

#[test]
fn mistakes_get_advice() {
    let cases = [
        ("sourc a.sql", "did you mean `source`?"),
        ("select ${day}", "the variable `day` has no value"),
        ("set hivelite.outputformat=xml", "one of table, vertical"),
        ("set hivevar:a=${a}; select ${a}", "does it refer to itself?"),
        ("source self.sql", "does self.sql run itself?"),
        ("source nowhere.sql", "nowhere.sql: No such file"),
        ("add file nowhere.py", "nowhere.py: No such file"),
        ("!exit 3", "exit status: 3"),
        ("select row_number() over () rn from (select 1 a) t where rn = 1", "WHERE runs before the select list"),
        ("set hive.exec.parallel=true -- 并行\n\ninsert into t values (1)", "end the SET with a `;`"),
        ("select 1\nselect 2", "is a `;` missing"),
        ("select 1 as '金额'", "a name goes in backticks"),
        ("select 1, from t", "remove the comma"),
        ("create table t (a int,)", "remove the comma"),
        ("create table t (a int(11))", "int takes no length"),
        ("select cast(1 as varchar)", "varchar needs a length"),
        ("create table t (a datetime)", "Hive's name for it is timestamp"),
        ("cache table t as select 1", "CREATE TEMPORARY TABLE"),
        ("refresh table nowhere", "there is no table `nowhere`"),
        ("select reflect('java.lang.System', 'exit', 1)", "java.net.URLDecoder.decode"),
        ("select reflect('java.net.URLDecoder', 'decode', 'a', 'GBK')", "only in UTF-8"),
    ];
    let sandbox = Sandbox::new();
    sandbox.write("self.sql", "source self.sql;");
    for (script, advice) in cases {
        let error = sandbox.run(&["-S", "-e", script]).failure();
        assert!(error.starts_with("FAILED: ") && error.contains(advice), "{script}: {error}");
    }
}

#[test]
fn variables_come_from_flags_and_the_environment() {
    let script = "select ${a}, ${hivevar:b}, ${c}, ${hiveconf:d}, '${env:TZ}'";
    let flags = ["-S", "-d", "a=1", "--define", "b=2", "-hivevar", "c=3", "--hiveconf", "d=4", "-e", script];
    assert_eq!(Sandbox::new().run(&flags).success(), "1\t2\t3\t4\tUTC\n");
}

#[test]
fn a_variable_may_hold_a_query_of_several_lines() {
    let script = "set hivevar:a=\nselect 1; set hivevar:b=(\nselect 2); set hivevar:c=select 3 union all\nselect 4; ${a}; ${b}; ${c}";
    assert_eq!(Sandbox::new().run(&["-S", "-e", script]).success(), "1\n2\n3\n4\n");
}

#[test]
fn reset_keeps_flags_and_variables() {
    let script = "set a=2; set b=2; set c=2; set hivevar:v=2; reset b; set b; reset; set";
    let printed = Sandbox::new().run(&["--hiveconf", "a=1", "-e", script]).success();
    assert_eq!(printed, "b is undefined\na=1\nhivevar:v=2\n");
}

#[test]
fn only_the_hiverc_at_home_is_read() {
    let sandbox = Sandbox::new();
    sandbox.write(".hiverc", "set a=home;").write("work/.hiverc", "set a=here;");
    let printed = sandbox.command(PROGRAM).current_dir(sandbox.path("work")).args(["-e", "set a"]).output().unwrap();
    assert_eq!(printed.stdout, b"a=home\n");
}

#[test]
fn init_files_run_first_and_silently() {
    let sandbox = Sandbox::new();
    sandbox.write("init.sql", "create database shop;");
    let run = sandbox.run(&[
        "-i",
        "init.sql",
        "--database",
        "shop",
        "--outputformat=hive",
        "-e",
        "select current_database()",
    ]);
    assert!(!run.err.contains("OK"));
    assert_eq!(run.success(), "shop\n");
    assert!(sandbox.run(&["--database", "shop", "-e", "select 1"]).failure().contains("shop"));
}

#[test]
fn verbose_echoes_statements() {
    assert_eq!(Sandbox::new().run(&["-S", "-v", "-d", "a=7", "-e", "select ${a};"]).success(), "select 7\n7\n");
}

#[test]
fn under_the_name_hive_rows_are_tab_separated() {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink(PROGRAM, sandbox.path("hive")).unwrap();
    assert_eq!(sandbox.command(sandbox.path("hive")).args(["-e", "select 1, 2"]).output().unwrap().stdout, b"1\t2\n");
}

#[test]
fn scripts_run_as_editors_save_them() {
    let text = "\u{feff}set a=中;\r\nset a;\r\nselect\u{a0}length('a\r\nb');\r\n";
    let sandbox = Sandbox::new();
    sandbox.write("8.sql", text).write("16.sql", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    for file in ["8.sql", "16.sql"] {
        assert_eq!(sandbox.run(&["-S", "-f", file]).success(), "a=中\n3\n");
    }
}

#[test]
fn another_encoding_is_refused_outside_comments() {
    let sandbox = Sandbox::new();
    let run = sandbox.write("gbk.sql", b"select 1 -- \xd6\xd0\n;\nselect '\xd6\xd0';").run(&["-S", "-f", "gbk.sql"]);
    assert_eq!(run.out, "1\n");
    assert!(run.failure().starts_with("FAILED: the script is not in UTF-8\n --> gbk.sql:3:8"));
}

#[test]
fn commands_print_in_order_until_quit() {
    let script =
        "select 1; !echo two | tr t T; !cat; add file a.py; list files; delete file a.py; list files; quit; select 3;";
    assert_eq!(Sandbox::new().write("a.py", "").run_with_input(&["-S"], script).success(), "1\nTwo\na.py\n");
}

#[test]
fn completions_know_the_flags() {
    assert!(Sandbox::new().run(&["completions", "bash"]).success().contains("--outputformat"));
}
