//! `EXPLAIN`, its notes, and `TRACE`.

use crate::support::Sandbox;

const TABLES: &str = "
    create table goods (user_id bigint, kind int, rk int, code string, day string, tags array<string>, sizes array<int>);
    insert into goods values (1, 26, 1, '9', '20241230', array('a'), array(1)), (1, 3, 2, '10', '20240105', array('b', 'c'), array(2, 3));
    insert into goods values (2, 3, 1, '100', '20240301', null, null);
    create table users (id bigint, name string, ref string) partitioned by (dt string);
    insert into users partition (dt) values (1, '张伟', 'x', '2024-01-01'), (3, '李娜', 'y', '2024-01-02');
    create view large as select * from goods where kind > 5;";

fn run(format: &str, statements: &str) -> String {
    Sandbox::new().run(&["--outputformat", format, "-e", &format!("{TABLES} {statements}")]).success()
}

#[test]
fn plans() {
    let statements = [
        "select rk, case when kind != 26 then row_number() over (partition by user_id order by rk) end from goods",
        "select substr(day, 1, 6) month, count(*), sum(sum(code)) over (order by substr(day, 1, 6)) from goods group by substr(day, 1, 6)",
        "select sum(rk) over (partition by kind), lead(code, 2, '') over (order by rk desc) from goods order by 1 limit 1, 2",
        "select name, tag from users u left join goods g on u.id = g.user_id lateral view outer explode(tags) t as tag where dt > '2024-01-01'",
        "with c as (select distinct kind from large) select kind + 1 from c union all select code from goods where code > 9",
        "select a.rk from goods a, users u, goods b where a.rk = b.rk and b.user_id = u.id",
        "select rk from goods g where exists (select 1 from users where id = g.user_id) and kind > (select avg(kind) from goods)",
        "select kind, grouping__id, transform(collect_set(rk), x -> x + kind) from goods group by kind with rollup",
        "from goods insert overwrite table users partition (dt) select user_id, code, rk, day insert into users partition (dt = 'x') select 1, 2, 3",
        "dependency select * from users join large on id = user_id where dt = '2024-01-02'",
    ];
    let script: String = statements.iter().map(|sql| format!("set sql={sql}; set sql; explain {sql};")).collect();
    insta::assert_snapshot!(run("table", &script));
}

#[test]
fn formatted_plans_are_json() {
    let plan: serde_json::Value =
        serde_json::from_str(&run("table", "explain formatted select max(code) from goods")).unwrap();
    assert_eq!(plan["steps"][1]["operator"], "Aggregate");
    assert_eq!(plan["steps"][1]["inputs"][0], 1);
    assert_eq!(plan["notes"].as_array().unwrap().len(), 1);
}

#[test]
fn analyze_counts_rows_and_writes_nothing() {
    let insert = "insert into users partition (dt = 'x') select user_id, code, day from goods where kind = 3";
    let printed = run("tsv2", &format!("explain analyze {insert}; select count(*) from users"));
    let rows_of =
        |operator: &str| printed.lines().find(|line| line.contains(operator)).unwrap().split('\t').nth(3).unwrap();
    assert_eq!((rows_of("Scan"), rows_of("Filter")), ("3", "2"));
    assert!(printed.ends_with("_c0\n2\n"), "{printed}");
}

/// Words of the note, a query that raises it, and near misses that raise no note at all.
const PITFALLS: &[(&str, &str, &[&str])] = &[
    (
        "computed over all rows first",
        "select if(kind != 26, row_number() over (partition by user_id order by rk), null) from goods",
        &[
            "select if(kind != 26, row_number() over (partition by user_id, kind != 26 order by rk), null) from goods",
            "select case when kind = 3 then rank() over (partition by kind order by rk) end from goods",
            "select case when row_number() over (order by rk) = 1 then 'first' end from goods",
            "select sum(case when kind = 3 then rk end) over (order by rk) from goods",
            "select if(sum(rk) over () = 0, 0, rk / sum(rk) over ()) from goods",
            "select case when kind is null then lag(kind) over (order by rk) else kind end from goods",
        ],
    ),
    (
        "a cluster would keep",
        "select collect_list(kind) from (select *, row_number() over (partition by user_id order by rk) n from goods) t group by user_id",
        &[
            "select collect_list(kind) from (select * from goods distribute by user_id sort by user_id, rk) t group by user_id",
            "select collect_list(kind) from (select * from goods order by rk) t group by user_id",
            "select sort_array(collect_list(kind)), size(collect_list(rk)), collect_set(rk) from goods",
        ],
    ),
    (
        "a cluster would keep",
        "select collect_list(kind) from (select * from goods distribute by kind sort by rk) t group by user_id",
        &["select collect_list(kind) over (order by rk) from goods"],
    ),
    (
        "a cluster would keep",
        "select kinds, size(kinds) from (select collect_list(kind) kinds from goods) t",
        &["select sort_array(kinds) from (select collect_list(kind) kinds from goods) t"],
    ),
    (
        "LATERAL VIEW OUTER",
        "select x from goods lateral view explode(split(code, ',')) t as x where day is not null",
        &["select x from goods lateral view explode(split(code, ',')) t as x where code != ''"],
    ),
    (
        "compared as doubles",
        "select rk from goods where code in (select id from users)",
        &["select rk from goods where code in (select ref from users)"],
    ),
    (
        "Spark SQL accepts array<int> as this argument of concat_ws",
        "select concat_ws(',', tags, sizes) from goods",
        &["select concat_ws(',', tags, code, null, cast(rk as string)) from goods"],
    ),
    (
        "Spark SQL accepts double as this argument of from_unixtime",
        "select from_unixtime(user_id / 1000) from goods",
        &["select from_unixtime(user_id div 1000), from_unixtime(rk) from goods"],
    ),
    (
        "only hivelite accepts bigint as this argument of date_add",
        "select date_add(dt, id) from users",
        &["select date_add(dt, cast(id as int)) from users"],
    ),
    ("outside backticks", "select rk 名次, kind 种类 from goods", &["select rk `名次`, '种类' /* 注 */ from goods"]),
    (
        "INSERT OVERWRITE without TABLE",
        "insert overwrite goods select * from goods",
        &["insert overwrite table goods select * from goods", "insert into goods select * from goods"],
    ),
    (
        "RANGE that ends at the current row",
        "select last_value(kind) over w from goods window w as (order by rk)",
        &[
            "select last_value(kind) over (order by rk rows between unbounded preceding and unbounded following) from goods",
            "select last_value(kind, true) over (order by rk), first_value(kind) over (order by rk), sum(kind) over (order by rk) from goods",
        ],
    ),
    (
        "LATERAL VIEW OUTER",
        "select tag from goods lateral view explode(tags) t as tag",
        &[
            "select tag from goods lateral view outer explode(tags) t as tag",
            "select x from goods lateral view explode(array(rk, kind)) t as x",
            "select a from goods lateral view json_tuple(code, 'a') t as a",
        ],
    ),
    (
        "multiply",
        "select 1 from goods lateral view outer explode(tags) t as tag lateral view outer explode(sizes) s as size",
        &[
            "select 1 from goods lateral view outer posexplode(tags) t as i, tag lateral view outer posexplode(sizes) s as j, size where i = j",
            "select 1 from goods lateral view outer explode(tags) t as tag lateral view outer explode(split(tag, '')) s as letter",
        ],
    ),
    (
        "makes it an inner join",
        "select name from goods left join users on id = user_id where rk > 0 and upper(name) like 'A%'",
        &[
            "select name from goods left join users on id = user_id and name = 'a' where rk > 0",
            "select name from goods left join users on id = user_id where id is null",
            "select name from goods left join users on id = user_id where nvl(name, 'a') = 'a' and (dt = 'x' or dt is null)",
        ],
    ),
    (
        "NOT IN is true for no row",
        "select rk from goods where user_id not in (select id from users)",
        &[
            "select rk from goods where user_id not in (select id from users where id is not null)",
            "select rk from goods where user_id not in (select nvl(id, 0) from users) and rk not in (1, 2)",
            "select rk from goods where user_id in (select id from users)",
        ],
    ),
    (
        "compared as doubles",
        "select rk from goods join users on user_id = ref",
        &["select rk from goods join users on cast(user_id as string) = ref where rk = code and id = '12'"],
    ),
    (
        "ordered as text",
        "select c from (select code c from goods) t order by c",
        &[
            "select max(day) from goods where day > '20240101'",
            "select name from users order by name",
            "select rk from goods order by cast(code as int)",
        ],
    ),
    (
        "year that the week belongs to",
        "select date_format(dt, 'YYYY-MM') from users",
        &["select date_format(dt, 'yyyy-MM'), date_format(dt, 'YYYY-ww') from users"],
    ),
    (
        "Spark SQL accepts a subquery without an alias",
        "select * from (select rk from goods)",
        &["select * from (select rk from goods) t"],
    ),
    (
        "Spark SQL accepts the function sequence",
        "select sequence(1, rk) from goods",
        &["select split(space(rk), ' ') from goods"],
    ),
    (
        "Spark SQL accepts a position or an alias",
        "select rk + 1 n from goods group by n",
        &["select rk + 1 n from goods group by rk + 1"],
    ),
    ("only hivelite accepts ORDER BY inside", "select collect_list(kind order by rk) from goods", &[]),
];

#[test]
fn each_pitfall_is_noted_and_no_near_miss_is() {
    let queries = || {
        PITFALLS
            .iter()
            .flat_map(|(words, query, misses)| misses.iter().map(|miss| (None, miss)).chain([(Some(words), query)]))
    };
    let printed = run("table", &queries().map(|(_, query)| format!("explain {query};")).collect::<String>());
    let plans: Vec<_> = printed.split("| step |").skip(1).collect();
    assert_eq!(plans.len(), queries().count());
    for ((words, query), plan) in queries().zip(plans) {
        let notes: Vec<_> = plan.lines().filter(|line| line.starts_with("Note: line 1, at `")).collect();
        match words {
            Some(words) => assert!(notes.len() == 1 && notes[0].contains(words), "{query}: {notes:?}"),
            None => assert!(!plan.contains("Note:"), "{query}: {notes:?}"),
        }
    }
}

#[test]
fn traces() {
    let query = "trace 2 with tagged as (select * from goods lateral view outer explode(tags) t as tag)
        select distinct name, sum(count(tag)) over (order by name rows between 1 preceding and 1 preceding) before
        from tagged left join users on id = user_id
        where rk in (select rk from goods) and exists (select 1 from large where large.rk <= tagged.rk)
        group by name having count(*) > 0 order by name desc limit 1";
    insta::assert_snapshot!(run("table", query));
}

#[test]
fn a_trace_keeps_every_value_from_step_to_step() {
    let query = r"select e from (select array(cast(null as string)) a, '\\N' s) t lateral view explode(array(s, a[0])) x as e
        where size(a) = 1";
    assert!(run("tsv2", &format!("trace {query}")).ends_with("e\n\\N\nNULL\n"));
}

#[test]
fn a_trace_draws_its_random_numbers_once() {
    // More rows than a trace keeps of a step that it could compute again.
    let query =
        "trace 1 select r from (select rand() r from (select explode(split(space(120000), ' '))) n) t where r >= 0";
    let printed = run("table", query);
    let drawn: Vec<_> = printed.lines().filter_map(|line| line.trim_matches(['|', ' ']).parse::<f64>().ok()).collect();
    assert_eq!(drawn.len(), 4, "{printed}");
    assert!(drawn.iter().all(|number| *number == drawn[0]), "{printed}");
    assert!(printed.contains("WHERE (120001 rows"), "{printed}");
}
