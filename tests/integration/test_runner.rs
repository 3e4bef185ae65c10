//! `hivelite test`.

use insta::assert_snapshot;

use crate::support::Sandbox;

const WRONG: &str = "\
select explode(array('a', 'b<', 'c'));
--> c
--> a
--> x
--# 3 rows
select explode(array(1, 2));
--> 2
--> 1
--# 2 rows in order
select 1;
--# fails
slect 1;
";

#[test]
fn each_mismatch_is_shown_and_reported() {
    let sandbox = Sandbox::new();
    let run = sandbox.write("a.sql", WRONG).run(&["test", "a.sql", "--junit", "report.xml"]);
    assert_eq!(run.status, Some(1));
    assert_snapshot!(run.out, @r#"
    FAIL  a.sql (4 of 4 failed)
    a.sql:1: select explode(array('a', 'b<', 'c'))
        expected 3 rows, got 3 (- expected, + actual)
          a
        + b<
          c
        - x

    a.sql:6: select explode(array(1, 2))
        expected 2 rows in order, got 2 (- expected, + actual)
        + 1
          2
        - 1

    a.sql:10: select 1
        it succeeded, and should fail

    a.sql:12: slect 1
        FAILED: expected a statement, found `slect`
          --> a.sql:12:1
           |
        12 | slect 1
           | ^^^^^
        help: did you mean `SELECT`?

    0 passed, 4 failed, in 1 file(s)
    "#);
    let report = sxd_document::parser::parse(&sandbox.read("report.xml")).unwrap();
    let document = report.as_document();
    let failures = sxd_xpath::evaluate_xpath(&document, "count(//testcase/failure)").unwrap();
    assert_eq!(failures.number(), 4.0);
}

#[test]
fn update_changes_only_the_answers_that_are_wrong_or_missing() {
    let kept = "-- A comment.\ncreate table t (a int);\n\nselect explode(array(1, 2));\n--> 2\n--> 1\n--# 2 rows\n";
    let before = "select 1; -- why\n--> 5\n--# 1 rows\n\nselect explode(array(1, 2)) a\norder by a desc;\nselect * from t;\n\
        slect;\nselect explode(split(space(40), ' '));\n";
    let after = "select 1; -- why\n--> 1\n--# 1 rows\n\nselect explode(array(1, 2)) a\norder by a desc;\n--> 2\n--> 1\n\
        --# 2 rows in order\nselect * from t;\n--# 0 rows\nslect;\n--# fails\n\
        select explode(split(space(40), ' '));\n--# 41 rows, digest 230e71cf46470f53\n";
    for line_end in ["\n", "\r\n"] {
        let sandbox = Sandbox::new();
        sandbox
            .write("a.sql", [kept, before].concat().replace('\n', line_end))
            .run(&["test", "--update", "a.sql"])
            .success();
        assert_eq!(sandbox.read("a.sql"), [kept, after].concat().replace('\n', line_end));
        sandbox.run(&["test", "a.sql"]).success();
    }
}

#[test]
fn each_file_has_its_own_catalog_and_folder() {
    let test = "source job.sql;\ndfs -touchz ${scratch}/a;\nselect * from t;\n--> 7\n--# 1 rows\n";
    let job = "create table t as select ${n} n;\nquit;";
    let sandbox = Sandbox::new();
    for folder in ["tests", "tests/more"] {
        sandbox.write(&format!("{folder}/a.sql"), test).write(&format!("{folder}/job.sql"), job);
    }
    let report = sandbox.run(&["test", "tests", "--hivevar", "n=7"]).success();
    assert!(report.ends_with("2 passed, 0 failed, in 2 file(s)\n"), "{report}");
}

#[test]
fn a_test_that_could_check_nothing_does_not_pass() {
    let sandbox = Sandbox::new();
    for script in
        ["select 1\n--> 1\n--# 1 rows\n", "select 1;\n--> 2\n", "select 1;\n--# one row\n", "--# fails\nselect 1;"]
    {
        assert_eq!(sandbox.write("a.sql", script).run(&["test", "a.sql"]).status, Some(1), "{script}");
    }
    assert!(sandbox.write("empty/a.txt", "").run(&["test", "empty"]).failure().contains("no tests"));
    assert!(sandbox.run(&["test", "absent.sql"]).failure().contains("absent.sql"));
}
