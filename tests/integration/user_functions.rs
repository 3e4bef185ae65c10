//! Scripts, and functions in Python and Java. `cargo test -- --ignored` runs those that need either.

use std::process::{Command, Stdio};
use std::time::Duration;

use crate::samples::examples_of;
use crate::support::{Finished, PROGRAM, Sandbox};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const EXACT: [&str; 2] = ["--hiveconf", "hivelite.text.exact=true"];
const NUMBERS: &str = "create table t as select explode(array(1, 2, 3)) as n;";

fn with_python() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("lib/functions.py", include_str!("../user_functions/functions.py"));
    sandbox
}

fn python(name: &str, returns: &str) -> String {
    format!("create temporary function {name} as 'functions.{name}' returns {returns} using file 'lib/functions.py';")
}

fn finish(command: &mut Command) -> Finished {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Finished { status: output.status.code(), out, err }
}

/// The limit only keeps a broken test from hanging.
fn wait_until(condition: impl Fn() -> bool) {
    let is_met = (0..12_000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        condition()
    });
    assert!(is_met);
}

fn wait_for_end_of(process_id: &str) {
    let state = || finish(Command::new("ps").args(["-o", "stat=", "-p", process_id])).out;
    wait_until(|| matches!(state().trim().chars().next(), None | Some('Z')));
}

/// Runs `sql` until it has written the ids of its processes to `ids`, sends the shell `signal`, and waits for them all.
fn nothing_outlives(sandbox: &Sandbox, sql: &str, signal: i32) {
    let mut shell = sandbox.command(PROGRAM).args(["-S", "-e", sql]).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| sandbox.path("ids").exists());
    // SAFETY: the id is that of our own child, which has not been waited for.
    unsafe { libc::kill(shell.id() as i32, signal) };
    assert!(!shell.wait().unwrap().success());
    sandbox.read("ids").split_whitespace().for_each(wait_for_end_of);
    std::fs::remove_file(sandbox.path("ids")).unwrap();
}

#[test]
fn a_script_finds_added_files_and_those_of_the_current_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("lib/join.sh", "read n; echo $n $(cat added.txt here.txt); echo note >&2");
    sandbox.write("other/added.txt", "added\n").write("here.txt", "here\n");
    let sql = "add file lib/join.sh other/added.txt; select transform(7) using 'join.sh' as (line)";
    let finished = sandbox.run(&["--outputformat", "tsv2", "-e", sql]);
    assert!(finished.err.contains("join.sh: note"), "{}", finished.err);
    assert!(finished.success().ends_with("7 added here\n"));
}

#[test]
fn a_script_that_fails_late_changes_no_table() {
    let sandbox = Sandbox::new();
    sandbox.write("late.sh", "cat; echo out of luck >&2; exit 4");
    let sql = format!(
        "{NUMBERS} insert overwrite table t select transform(7) using 'late.sh' as n from t; select sum(n) from t"
    );
    let Finished { out, err, .. } = sandbox.run(&["-S", "--force", "-e", &sql]);
    assert!(err.starts_with("FAILED: the script `late.sh` failed: exit status: 4\nout of luck"), "{err}");
    assert_eq!(out, "6\n");
}

#[test]
fn a_limit_ends_an_endless_script() {
    assert_eq!(Sandbox::new().run(&["-S", "-e", "select transform(1) using 'yes' as y limit 2"]).success(), "y\ny\n");
}

#[test]
fn no_script_outlives_the_shell() {
    let sandbox = Sandbox::new();
    sandbox.write("stuck.sh", "sleep 600 & echo $$ $! > ids.part; mv ids.part ids; wait");
    for signal in [libc::SIGINT, libc::SIGKILL] {
        nothing_outlives(&sandbox, "select transform(1) using 'stuck.sh'", signal);
    }
}

#[test]
fn macros_that_double_are_refused() {
    let doubling: String =
        (1..40).map(|n| format!("create temporary macro m{n}(x int) m{0}(x) + m{0}(x);", n - 1)).collect();
    let err = Sandbox::new().run(&["-S", "-e", &format!("create temporary macro m0(x int) x; {doubling}")]).failure();
    assert!(err.contains("a macro may expand to at most"), "{err}");
}

#[test]
fn errors_say_what_to_install() {
    let sandbox = with_python();
    let without = |sql: &str| {
        let mut command = sandbox.command(PROGRAM);
        finish(command.env_clear().env("PATH", sandbox.path("bin")).args(["-S", "-e", sql])).failure()
    };
    assert!(without(&python("twice", "int")).contains("help: install Python"));
    let java = "create temporary function f as 'a.B'";
    assert!(without(java).contains("help: install a JDK"));
    sandbox.write("bin/java", "");
    assert!(without(java).contains("help: set HIVE_HOME"));
}

#[test]
#[ignore = "needs python3"]
fn python_gives_its_recorded_answers() {
    let samples = format!("{ROOT}/sample_data/user_functions");
    let scripts = [
        format!("{ROOT}/tests/user_functions/python.sql"),
        format!("{samples}/python.sql"),
        format!("{samples}/transform.sql"),
    ];
    finish(Sandbox::new().command(PROGRAM).arg("test").args(EXACT).args(scripts)).success();
}

#[test]
fn the_samples_in_plain_sql_pass() {
    let samples = ["macro", "bitmaps"].map(|name| format!("{ROOT}/sample_data/user_functions/{name}.sql"));
    finish(Sandbox::new().command(PROGRAM).arg("test").args(samples)).success();
}

#[test]
#[ignore = "needs python3"]
fn python_failures_name_the_function_and_harm_nothing() {
    let cases = [
        ("failing", "double", "ZeroDivisionError: division by zero\nTraceback", "in failing"),
        ("crashing", "binary", "its process ended (signal: 11", "in crashing"),
        ("stopping", "int", "StopIteration", "in stopping"),
        ("same", "string", "it returned 1 (int), which is not a value of the type string", ""),
    ];
    for (name, returns, why, trace) in cases {
        let insert = format!("insert overwrite table t select length(string({name}(n))) from t;");
        let sql =
            [NUMBERS, &python(name, returns), &python("twice", "int"), &insert, "select sum(twice(n)) from t"].concat();
        let Finished { out, err, .. } = with_python().run(&["-S", "--force", "-e", &sql]);
        assert!(err.starts_with(&format!("FAILED: the function {name} failed: {why}")) && err.contains(trace), "{err}");
        assert_eq!(out, "12\n");
    }
}

#[test]
#[ignore = "needs python3"]
fn what_python_prints_is_a_notice() {
    let sql = python("chatty", "int") + "select chatty(5)";
    let finished = with_python().run(&["--outputformat", "tsv2", "-e", &sql]);
    assert!(
        finished.err.contains("chatty: printed 5 ''") && finished.err.contains("chatty: written"),
        "{}",
        finished.err
    );
    assert_eq!(finished.success(), "_c0\n5\n");
    let Finished { out, err, .. } = with_python().run(&["-S", "-e", &sql]);
    assert_eq!((&*out, &*err), ("5\n", ""));
}

#[test]
#[ignore = "needs python3"]
fn a_worker_stays_alive_until_its_files_change() {
    let sandbox = with_python();
    sandbox
        .write("other/word.txt", "found")
        .write("struct.py", "raise SystemExit")
        .write("pickle.py", "raise SystemExit");
    let ask = "select process_id(0);";
    let sql = [&python("process_id", "int"), ask, ask, "!echo '' >> lib/functions.py;\n", ask].concat();
    let out = sandbox.run(&["-S", "-e", &sql]).success();
    let ids: Vec<_> = out.lines().collect();
    assert!(ids.len() == 3 && ids[0] == ids[1] && ids[1] != ids[2], "{out}");
    let sql = python("first_line", "string") + "add file other/word.txt; select first_line('word.txt')";
    assert_eq!(sandbox.run(&["-S", "-e", &sql]).success(), "found\n");
}

#[test]
#[ignore = "needs python3"]
fn no_worker_outlives_the_shell() {
    for signal in [libc::SIGINT, libc::SIGKILL] {
        nothing_outlives(&with_python(), &(python("stuck", "int") + "select stuck(1)"), signal);
    }
}

#[test]
#[ignore = "needs python3"]
fn an_interrupt_ends_the_workers_and_leaves_the_session() {
    let sandbox = Sandbox::new();
    let (file, ids) = (sandbox.path("f.py"), sandbox.path("ids"));
    let wait = format!("os.symlink(str(os.getpid()), {ids:?}); time.sleep(600)");
    sandbox.write("f.py", format!("import os, time\ndef f(n):\n    if n: {wait}\n    return n\n"));
    let mut session = hivelite::Session::new(hivelite::Options::default()).unwrap();
    session.execute(&format!("create temporary function f as 'f.f' returns int using file {file:?}")).unwrap();
    let interrupter = session.interrupter();
    let interrupting = std::thread::spawn(move || {
        wait_until(|| ids.is_symlink());
        interrupter.interrupt();
        ids.read_link().unwrap()
    });
    let mut first_batch = |sql| session.execute(sql).unwrap().results.remove(0).next().unwrap();
    assert_eq!(first_batch("select f(1)").unwrap_err().kind(), hivelite::ErrorKind::Cancelled);
    assert_eq!(first_batch("select f(0)").unwrap().num_rows(), 1);
    wait_for_end_of(interrupting.join().unwrap().to_str().unwrap());
}

#[test]
#[ignore = "needs python3"]
fn a_permanent_function_lasts_and_runs_only_when_called() {
    let sandbox = Sandbox::new();
    sandbox.write("f.py", "open('ran', 'w')\ndef twice(n):\n    'Doubles a number.'\n    return 2 * n\n");
    let run = |sql: &str| sandbox.run(&["-S", "--warehouse", "w", "-e", sql]);
    let create = "create function d.twice as 'f.twice' returns int using file 'f.py'";
    run(&format!("create database d; {create}")).success();
    let described = run("show functions like '*twice'; use d; describe function twice").success();
    assert_eq!(described, "d.twice\nd.twice(...) - Doubles a number.\nThe Python function f.twice.\n");
    assert!(!sandbox.path("ran").exists());

    run("use d; create view v as select twice(4) as n").success();
    assert_eq!(run("select n, d.twice(n) from d.v").success(), "8\t16\n");
    assert!(run("select twice(1)").failure().contains("did you mean `d.twice`?"));
    assert!(run(create).failure().contains("already exists"));
    assert!(run("drop view d.v; drop database d").failure().contains("it has the function twice"));
    run("drop function d.twice; drop database d").success();
    assert_eq!(run("show functions like '*twice'").success(), "");
}

/// Has `example.jar` and `initials.jar`.
fn with_jars() -> Sandbox {
    let (sandbox, jars) = (Sandbox::new(), format!("{}/jars/*", std::env::var("SPARK_HOME").unwrap()));
    let build = r#"javac -nowarn -proc:none -cp "$0" -d . "$1"/*.java && jar cf "$2" example && rm -r example"#;
    for (sources, jar) in
        [("tests/user_functions/example", "example.jar"), ("sample_data/user_functions", "initials.jar")]
    {
        finish(sandbox.command("sh").args(["-c", build, &jars, &format!("{ROOT}/{sources}"), jar])).success();
    }
    sandbox
}

/// The compiled worker is shared between tests.
fn java_shell(sandbox: &Sandbox) -> Command {
    let mut command = sandbox.command(PROGRAM);
    command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    command
}

#[test]
#[ignore = "needs a JDK, and Hive's classes in SPARK_HOME"]
fn java_gives_hives_answers() {
    let sandbox = with_jars();
    let test = |jar: &str, script: &str| {
        let jar = format!("jar={}", sandbox.path(jar).display());
        finish(java_shell(&sandbox).args(["test", "--hiveconf", &jar, &format!("{ROOT}/{script}")]).args(EXACT))
            .success()
    };
    test("example.jar", "tests/user_functions/hive_classes.sql");
    test("example.jar", "tests/user_functions/bitmaps.sql");
    test("initials.jar", "sample_data/user_functions/java.sql");
}

#[test]
#[ignore = "needs python3, a JDK, and Hive's classes in SPARK_HOME"]
fn examples_in_the_manual() {
    let sandbox = with_jars();
    for name in ["comments.sql", "runs.py", "text.py"] {
        sandbox.write(name, std::fs::read(format!("{ROOT}/sample_data/user_functions/{name}")).unwrap());
    }
    for (sql, shown) in examples_of("docs/user-functions.md") {
        let script = format!("source comments.sql; create database tools; {sql}");
        assert_eq!(finish(java_shell(&sandbox).args(["-S", "-e", &script])).success(), shown, "{sql}");
    }
}

#[test]
#[ignore = "needs a JDK, and Hive's classes in SPARK_HOME"]
fn java_failures_name_the_function_and_harm_nothing() {
    let sandbox = with_jars();
    let sql = "create temporary function f as 'example.Unruly' using jar 'example.jar'; \
               select f('throw'); select f(if(rand() < 2, 'exit', '')); select f('return'); \
               create temporary function g as 'example.Missing'; create temporary function g as 'java.lang.String'";
    let Finished { out, err, .. } = finish(java_shell(&sandbox).args(["-S", "--force", "-e", sql]));
    assert_eq!(out, "return\n");
    let expected = [
        "the function f failed: java.lang.IllegalStateException: as asked\n  at example.Unruly.evaluate",
        "the function f failed: its process ended (exit status: 3)\nabout to exit",
        "there is no class example.Missing",
        "java.lang.String is not a UDF",
    ];
    assert!(expected.iter().all(|text| err.contains(text)), "{err}");
}
