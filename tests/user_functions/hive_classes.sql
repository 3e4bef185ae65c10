-- Hive's own classes, registered by name, and those in example/. The answers are Hive's.
create table t (k string, n int, d decimal(6,2), day date, ts timestamp, tags array<string>, m map<string,int>);
insert into t select 'a', 1, 1.5, date '2024-02-29', timestamp '1969-12-31 23:59:59.123456789', array('x', 'y'), map('p', 1);
insert into t select 'a', 2, -20.25, date '9999-12-31', timestamp '2024-01-01 10:00:00', array('汉字', cast(null as string)), map('q', cast(null as int));
insert into t select 'b', null, null, null, null, array('z'), map('r', 3, 's', 4);

-- UDF
create temporary function j_reverse as 'org.apache.hadoop.hive.ql.udf.UDFReverse';
create temporary function j_substr as 'org.apache.hadoop.hive.ql.udf.UDFSubstr';
create temporary function j_unhex as 'org.apache.hadoop.hive.ql.udf.UDFUnhex';
create temporary function j_sqrt as 'org.apache.hadoop.hive.ql.udf.UDFSqrt';
select j_reverse(tags[0]), j_reverse(n), j_substr(k, 1, n), j_unhex('6869'), j_sqrt(n), j_reverse(null) from t;
--> x	1	a	hi	1.0	NULL
--> z	NULL	NULL	hi	NULL	NULL
--> 字汉	2	a	hi	1.4142135623730951	NULL
--# 3 rows

-- GenericUDF
create temporary function j_coalesce as 'org.apache.hadoop.hive.ql.udf.generic.GenericUDFCoalesce';
create temporary function j_struct as 'org.apache.hadoop.hive.ql.udf.generic.GenericUDFNamedStruct';
create temporary function j_sort as 'org.apache.hadoop.hive.ql.udf.generic.GenericUDFSortArray';
create temporary function j_plus as 'org.apache.hadoop.hive.ql.udf.generic.GenericUDFOPPlus';
create temporary function j_minus as 'org.apache.hadoop.hive.ql.udf.generic.GenericUDFOPMinus';
select j_coalesce(d), j_coalesce(day), j_coalesce(ts), j_coalesce(tags), j_coalesce(m), j_coalesce(n > 1) from t;
--> 1.50	2024-02-29	1969-12-31 23:59:59.123456789	["x","y"]	{"p":1}	false
--> NULL	NULL	NULL	["z"]	{"r":3,"s":4}	NULL
--> -20.25	9999-12-31	2024-01-01 10:00:00	["汉字",null]	{"q":null}	true
--# 3 rows
select j_coalesce(cast(k as char(3))), j_coalesce(cast(k as varchar(3))), j_coalesce(cast(n as tinyint)), j_coalesce(cast(n as float)), j_coalesce(cast(n as smallint)) from t;
--> a  	a	1	1.0	1
--> b  	b	NULL	NULL	NULL
--> a  	a	2	2.0	2
--# 3 rows
select j_struct('k', k, 'inner', named_struct('n', n)), j_sort(array(3, 1, 2)), j_plus(d, n), j_plus(n, 1L) from t;
--> {"k":"a","inner":{"n":1}}	[1,2,3]	2.50	2
--> {"k":"b","inner":{"n":null}}	[1,2,3]	NULL	NULL
--> {"k":"a","inner":{"n":2}}	[1,2,3]	-18.25	3
--# 3 rows
select j_minus(ts, timestamp '2000-01-01 00:00:00'), j_plus(date '2024-01-31', interval '1' month), j_plus(ts, interval '1' day) from t;
--> -10956 23:59:59.876543211	2024-02-29	1970-01-01 23:59:59.123456789
--> NULL	2024-02-29	NULL
--> 8766 10:00:00.000000000	2024-02-29	2024-01-02 10:00:00
--# 3 rows
select j_sort(n) from t;
--# fails

-- GenericUDAFResolver
create temporary function j_avg as 'org.apache.hadoop.hive.ql.udf.generic.GenericUDAFAverage';
create temporary function j_count as 'org.apache.hadoop.hive.ql.udf.generic.GenericUDAFCount';
create temporary function j_set as 'org.apache.hadoop.hive.ql.udf.generic.GenericUDAFCollectSet';
create temporary function j_max as 'org.apache.hadoop.hive.ql.udf.generic.GenericUDAFMax';
create temporary function j_approx as 'org.apache.hadoop.hive.ql.udf.generic.GenericUDAFPercentileApprox';
select k, j_avg(n), j_avg(d), j_count(n), sort_array(j_set(n)), j_max(ts), j_max(k), j_approx(n, 0.5) from t group by k;
--> a	1.5	-9.375000	2	[1,2]	2024-01-01 10:00:00	a	1.0
--> b	NULL	NULL	0	[]	NULL	b	NULL
--# 2 rows
select j_avg(n), j_count(n), j_set(k) from t where n > 9;
--> NULL	0	[]
--# 1 rows
select n, j_count(k) over (order by n), j_max(d) over (partition by k) from t;
--> 2	3	1.50
--> 1	2	1.50
--> NULL	1	NULL
--# 3 rows

-- UDAF, the older interface
create temporary function j_percentile as 'org.apache.hadoop.hive.ql.udf.UDAFPercentile';
select j_percentile(n, 0.5), j_percentile(n, array(0, 1)) from t;
--> 1.5	[1.0,2.0]
--# 1 rows

-- GenericUDTF
create temporary function j_explode as 'org.apache.hadoop.hive.ql.udf.generic.GenericUDTFPosExplode';
create temporary function j_stack as 'org.apache.hadoop.hive.ql.udf.generic.GenericUDTFStack';
select k, pos, val from t lateral view j_explode(tags) e;
--> a	0	x
--> a	1	y
--> b	0	z
--> a	0	汉字
--> a	1	NULL
--# 5 rows
select j_stack(2, 'a', 1, 'b', 2);
--> a	1
--> b	2
--# 2 rows

-- The classes in example/, from a jar.
add jar ${hiveconf:jar};
create temporary function counted as 'example.Counted';
create temporary function rank_in as 'example.RankIn';
create table many as select i * 1000 + j as n
from (select posexplode(split(space(199), ' ')) as (i, x)) a lateral view posexplode(split(space(999), ' ')) b as j, y;
select counted(n) from many;
--> 200000
--# 1 rows
select counted(n) from many where n < 0;
--> 0
--# 1 rows
select n, c from (select n from many where n < 3 order by n) s lateral view counted(n) v as c;
--> 2	3
--# 1 rows
select count(*), max(r), sum(r * (n % 7)) from (select n, rank_in(k) r from (select n, n % 3 k from many distribute by k sort by k, n) s) r where r > 10;
--> 199970	66667	20000166183
--# 1 rows
select j_avg(n), j_count(n), size(j_set(n % 5000)) from many;
--> 99999.5	200000	5000
--# 1 rows
select count(*), sum(a) from (select j_avg(n) a from many group by n % 70000) s;
--> 70000	6.999965E9
--# 1 rows
