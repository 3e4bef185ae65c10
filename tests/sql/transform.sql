create table t (k int, v string);
insert into t values (1, 'a'), (2, null), (3, '汉字');
select transform(k, v, k) using 'cat' from t;
--> 1	a	1
--> 2	\N	2
--> 3	汉字	3
--# 3 rows
select transform(k) using 'cat' from t;
--> 1	NULL
--> 2	NULL
--> 3	NULL
--# 3 rows
select transform(k, v, k) using 'cat' as (a, b) from t;
--> 1	a
--> 2	NULL
--> 3	汉字
--# 3 rows
select transform(v, k) using 'cat' as (a int, b double) from t;
--> NULL	1.0
--> NULL	2.0
--> NULL	3.0
--# 3 rows
select transform('a\tb', 'c\nd') using 'cat' as (x, y, z) from t where k = 1;
--> a	b	c
--> d	NULL	NULL
--# 2 rows
select transform(true, 1.0E7, cast('x' as char(2)), cast('hi!' as binary), map('a', 1), array('a', v), if(k > 9, array(1), null)) using 'tr \t |' as (line) from t;
--> true|1.0E7|x |hi!|{"a":1}|["a","a"]|\N
--> true|1.0E7|x |hi!|{"a":1}|["a",null]|\N
--> true|1.0E7|x |hi!|{"a":1}|["a","汉字"]|\N
--# 3 rows
select transform(array(1, 2), k, v) row format delimited fields terminated by ',' collection items terminated by ':' using 'cat' as (line) from t;
--> 1:2,1,a
--> 1:2,2,\N
--> 1:2,3,汉字
--# 3 rows
select transform(array(1, 2), k, v) row format delimited using 'cat' as (a array<int>, k int, v string) row format delimited from t;
--> [1,2]	1	a
--> [1,2]	2	NULL
--> [1,2]	3	汉字
--# 3 rows
select transform(k, v, k) using 'cat' row format delimited fields terminated by '\t' from t;
--> 1	a
--> 2	NULL
--> 3	汉字
--# 3 rows
select transform(k) using 'sed "s/$/ $HOME/"' as (a) from t where k = 1;
--> 1 $HOME
--# 1 rows
select transform(k) using 'echo never' as (a) from t where k > 9;
--# 0 rows
select transform(k) using 'false' as (a) from t;
--# fails
select transform(k) using 'no-such-program' as (a) from t;
--# fails
select transform(k, v) using 'cat' as (a, a) from t;
--# fails

-- SORT BY and LIMIT apply to what the script gives, and a subquery orders what it gets.
select transform(k, count(*)) using 'cat' as (a int, n int) from t group by k order by a desc limit 2;
--> 3	1
--> 2	1
--# 2 rows in order
select transform(k, v) using 'cat' as (a, b) from t sort by k;
--# fails
from (from t map k, v using 'cat' as k, v distribute by k sort by k desc) m reduce k using 'paste -s -d ,' as ks;
--> 3,2,1
--# 1 rows
select a from (select transform(k) using 'sed s/1/9/' as (k) from t) s lateral view explode(array(k)) e as a where k > 2;
--> 9
--> 3
--# 2 rows

-- Far more than a pipe holds, in both directions.
create table many as select i * 1000 + j as n
from (select posexplode(split(space(199), ' ')) as (i, x)) a lateral view posexplode(split(space(999), ' ')) b as j, y;
select count(*), sum(n) from (select transform(n) using 'sed p' as (n bigint) from many) s;
--> 400000	39999800000
--# 1 rows
select transform(n) using 'tail -n 2' as (n) from (select n from many order by n desc) s;
--> 1
--> 0
--# 2 rows

set hive.transform.escape.input=true;
select length(a), length(b), c from (select transform('a\tb', 'c\nd', 'e\\f') using 'cat' as (a, b, c) from t where k = 1) s;
--> 3	3	e\f
--# 1 rows
