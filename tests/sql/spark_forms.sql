-- Forms that only Spark SQL takes. The answers are Spark 3.5's.
create table t as select * from values (1, 'a', 10, array(1, 2, 3)), (2, 'a', null, array(4, null)), (3, 'b', 30, null) as v(id, k, n, xs);
select id, transform(xs, (x, i) -> x * id + i), filter(xs, x -> x > id), exists(xs, x -> x > 4), forall(xs, x -> x > 0) from t;
--> 1	[1,3,5]	[2,3]	false	true
--> 2	[8,null]	[4]	NULL	NULL
--> 3	NULL	NULL	NULL	NULL
--# 3 rows
select id, aggregate(xs, 0, (total, x) -> total + nvl(x, 0), total -> total * id), zip_with(xs, array(10), (x, y) -> nvl(y, x)) from t;
--> 1	6	[10,2,3]
--> 2	8	[10,null]
--> 3	NULL	NULL
--# 3 rows
select id, transform(array(1, 2), x -> transform(xs, y -> x + y + id)) from t;
--> 1	[[3,4,5],[4,5,6]]
--> 2	[[7,null],[8,null]]
--> 3	[null,null]
--# 3 rows
select k, transform(sort_array(collect_list(id)), x -> x * sum(n)) from t group by k;
--> a	[10,20]
--> b	[90]
--# 2 rows
select transform(array(named_struct('id', 7)), t -> t.id) from t;
--> [7]
--> [7]
--> [7]
--# 3 rows
select id, transform_values(map('p', id, 'q', n), (k, v) -> concat(k, v)), map_filter(map(1, 2, 3, 4), (a, b) -> a > id) from t;
--> 1	{"p":"p1","q":"q10"}	{3:4}
--> 2	{"p":"p2","q":null}	{3:4}
--> 3	{"p":"p3","q":"q30"}	{}
--# 3 rows
select transform_keys(map(1, 2, 3, 4), (a, b) -> 0);
--# fails
select id + 1 next, next * 2 from t;
--> 2	4
--> 3	6
--> 4	8
--# 3 rows
select upper(k) big, count(*) from t group by big;
--> A	2
--> B	1
--# 2 rows
select upper(k), count(*) from t group by 1 order by 2, 1;
--> B	1
--> A	2
--# 2 rows in order
select k, id, count(*) from t group by k, rollup(id);
--> a	1	1
--> a	NULL	2
--> b	3	1
--> a	2	1
--> b	NULL	1
--# 5 rows
select * from (select k, id, n from t) pivot (count(n) c, max(n) m for id in (1, 2 two));
--> b	NULL	NULL	NULL	NULL
--> a	1	10	0	NULL
--# 2 rows
select s.* from (select named_struct('p', id, 'q', k) s from t);
--> 1	a
--> 2	a
--> 3	b
--# 3 rows
select * from explode(array(5, 6)) e(x);
--> 5
--> 6
--# 2 rows
select default.t.id from t where n is not null;
--> 1
--> 3
--# 2 rows
select id, n from t order by n desc nulls first, id limit 2;
--> 2	NULL
--> 3	30
--# 2 rows in order
select substring('hivelite' from 2 for 3), position('e' in 'hive'), trim(leading 'x' from 'xhx');
--> ive	4	hx
--# 1 rows
refresh table t;
cache table t;
uncache table t;
uncache table if exists nowhere;
clear cache;
