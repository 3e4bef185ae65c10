-- Names, clauses and grouping. The answers are Hive 2.3's.
create table t (id int, k string, n int, s struct<x:int,y:string>, items array<string>);
insert into t select 1, 'a', 10, named_struct('x', 1, 'y', '甲'), array('p', 'q');
insert into t select 2, 'a', 20, named_struct('x', 1, 'y', '乙'), array('q', 'r');
insert into t select 3, 'b', 5, named_struct('x', 2, 'y', '丙'), split('', 'x');
insert into t select 4, cast(null as string), 7, named_struct('x', 2, 'y', '丁'), array('p', 'p');
set hive.cli.print.header=true;
select id, t.k, s.x, items[0], -n, (n), count(*) over (partition by k), max(n) over () from t where id = 1;
--> id	t.k	x	_c3	_c4	n	_c6	max_window_1
--> 1	a	1	p	-10	10	1	10
--# 2 rows
select * from (select id, n + 1 from t where id = 1) x;
--> x.id	x._c1
--> 1	11
--# 2 rows
select k, count(*), sum(count(*)) over () from t where id = 3 group by k;
--> k	_c1	sum_window_0
--> b	1	1
--# 2 rows
set hive.cli.print.header=false;
select id as n, n as id from t order by n desc;
--> 4	7
--> 3	5
--> 2	20
--> 1	10
--# 4 rows in order
select id from t order by 1 desc limit 1, 2;
--> 3
--> 2
--# 2 rows in order
select k, sum(n) n from t group by k having n > 6;
--> NULL	7
--> a	30
--# 2 rows
select n * 10 n from t group by n having n > 7;
--> 100
--> 200
--# 2 rows
select count(*) from t group by 1;
--> 4
--# 1 rows
select s.x, count(*) from t group by s.x;
--> 1	2
--> 2	2
--# 2 rows
select k, id, grouping__id, sum(n) from t group by k, id grouping sets ((id), ());
--> NULL	NULL	3	42
--> NULL	1	2	10
--> NULL	2	2	20
--> NULL	3	2	5
--> NULL	4	2	7
--# 5 rows
select id, sum(n - lag(n, 1, 0)) over (order by id) from t;
--> 1	10
--> 2	20
--> 3	5
--> 4	7
--# 4 rows
select id, sum(n) over w2, rank() over w1 from t window w1 as (partition by k order by id), w2 as (w1 rows between current row and 1 following);
--> 4	7	1
--> 1	30	1
--> 2	20	2
--> 3	5	1
--# 4 rows
with later as (select id from first_two), first_two as (select * from t where id < 3) select * from later;
--> 1
--> 2
--# 2 rows
select id from t a left semi join t b on a.n = b.n * 2;
--> 1
--> 2
--# 2 rows
select id, e.* from t lateral view outer explode(items) e where id < 3;
--> 1	p
--> 1	q
--> 2	q
--> 2	r
--# 4 rows
from uniquejoin preserve t a (a.id), t b (b.n - 4) select a.id, b.id;
--> 1	3
--> 2	NULL
--> 3	4
--> 4	NULL
--# 4 rows
select id from t tablesample (bucket 2 out of 2 on id);
--> 1
--> 3
--# 2 rows
select date '2024-01-31' + interval '1' month, timestamp '2024-01-01 00:00:00' - 2 hours, extract(quarter from date '2024-05-01');
--> 2024-02-29	2023-12-31 22:00:00	2
--# 1 rows
select upper(k), substr(k, 1, 1), n % 2 + 1, count(*) from t group by UPPER(k), substr(k,1,1), n % 2;
--> NULL	NULL	2	1
--> A	a	1	2
--> B	b	2	1
--# 3 rows
select k, n % 2, grouping__id, grouping(k), sum(id) from t group by k, n % 2 with cube;
--> NULL	NULL	1	0	4
--> NULL	NULL	3	1	10
--> NULL	0	2	1	3
--> NULL	1	0	0	4
--> NULL	1	2	1	7
--> a	NULL	1	0	3
--> a	0	0	0	3
--> b	NULL	1	0	3
--> b	1	0	0	3
--# 9 rows
select count(*) from (select * from t tablesample (20 rows)) sampled;
--> 4
--# 1 rows
select 1.50, 0.050, 100BD, 1e2, 12345678901234567890, 2 * 3 ^ 1, 1 + 2 || '3', not 1 = 2, true = 1 in (1), ~1;
--> 1.5	0.05	100	100.0	12345678901234567890	4	33	true	true	-2
--# 1 rows
select id, array(k), split('', 'x') from t;
--> 1	["a"]	[""]
--> 4	[null]	[""]
--> 3	["b"]	[""]
--> 2	["a"]	[""]
--# 4 rows
-- A job's result passes through a text file, which `hivelite.text.exact` reproduces.
select id, items, array(k), struct(k) from t order by id;
--> 1	["p","q"]	["a"]	{"col1":"a"}
--> 2	["q","r"]	["a"]	{"col1":"a"}
--> 3	[]	["b"]	{"col1":"b"}
--> 4	["p","p"]	NULL	NULL
--# 4 rows in order
-- Mistakes.
select n from t group by k;
--# fails
select id from t a join t b on a.id = b.id;
--# fails
select 1 from t join t on 1 = 1;
--# fails
select sum(max(n)) from t;
--# fails
select k from t group by k having rank() over (order by k) = 1;
--# fails
select 1 + explode(items) from t;
--# fails
select id as a, n as b from t where a = 1;
--# fails
select rank() from t;
--# fails
select sum(n) over nowhere from t;
--# fails
select id from t order by 2;
--# fails
select distinct k from t order by n;
--# fails
select * from t tablesample (bucket 1 out of 2);
--# fails
select id from t limit 1 union all select id from t;
--# fails
with again as (select * from again) select * from again;
--# fails
