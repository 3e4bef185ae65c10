create table t (id int, y tinyint, i int, l bigint, f float, d double, m decimal(6,3), q decimal(38,10), s string, c char(4), dt date, ts timestamp)
row format delimited fields terminated by '|';
load data local inpath 'data/awkward_values.txt' into table t;
select id, d = 0, d < 0, d = d, d > 1e300d, f = 0.1, f = 0.1d, f = '0.1', f = 16777217, d in (0, 2.675) from t;
--> 1	false	false	true	false	true	true	true	false	true
--> 2	true	false	true	false	false	false	false	true	false
--> 3	false	false	true	true	false	false	false	false	false
--> 4	false	false	true	false	false	false	false	false	false
--> 5	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, l = '9007199254740992', l > 9007199254740992d, i < 25.5, i = 25.0, y < 1000, m = 2.50 from t;
--> 1	false	false	false	false	true	false
--> 2	false	false	true	false	true	false
--> 3	false	false	true	false	true	false
--> 4	false	false	true	true	true	true
--> 5	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, q = cast(l as decimal(38,0)), q < cast(id - 2 as decimal(38,0)), q > 0 from t;
--> 1	false	false	true
--> 2	false	true	false
--> 3	true	true	false
--> 4	true	false	true
--> 5	NULL	NULL	NULL
--# 5 rows
select id, s > 20, s > '20', c = 'ab  ', c = 12, dt = s, dt = ts, dt < '2000-1-1', ts >= '2020-02-29' from t;
--> 1	false	false	true	NULL	NULL	false	false	true
--> 2	true	false	false	NULL	NULL	false	true	false
--> 3	NULL	true	false	NULL	NULL	true	false	true
--> 4	NULL	true	false	true	true	true	false	true
--> 5	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, i <=> null, i <=> 0, y between -7 and i, y not between 1 and null from t;
--> 1	false	false	true	NULL
--> 2	false	false	false	true
--> 3	false	true	true	true
--> 4	false	false	true	true
--> 5	true	false	NULL	NULL
--# 5 rows
select id, y in (0, 127), y in (0, null), y not in (1000, -7), i in ('25', 'x'), dt in ('2020-02-29', '9999-12-31'), struct(id, s) in (struct(3, 'abc'), struct(4, 'abc')) from t;
--> 1	true	NULL	true	false	false	false
--> 2	false	NULL	true	false	false	false
--> 3	true	true	true	false	true	true
--> 4	false	NULL	false	true	true	false
--> 5	NULL	NULL	NULL	NULL	NULL	false
--# 5 rows
select id, y > 0 and i > 1 / 0, y > 0 or i > 1 / 0, not y > 0, y < 0 or y > 0 or i = 0 from t;
--> 1	NULL	true	false	true
--> 2	false	NULL	true	true
--> 3	false	NULL	true	true
--> 4	false	NULL	true	true
--> 5	NULL	NULL	NULL	NULL
--# 5 rows
select id, s <=> 100, s <=> y, s <=> dt, s <=> if(id = 3, null, i), concat(concat(concat(concat(concat(concat(concat(concat(concat(concat(concat(concat(concat(concat(concat(concat(concat(s, ''), ''), ''), ''), ''), ''), ''), ''), ''), ''), ''), ''), ''), ''), ''), ''), '') <=> if(id = 4, null, 100) from t;
--> 1	false	false	NULL	false	false
--> 2	true	false	NULL	false	true
--> 3	NULL	NULL	NULL	false	NULL
--> 4	NULL	NULL	true	NULL	false
--> 5	false	true	true	true	false
--# 5 rows
select 1 and true;
--# fails
select id, i = 'abc', i != 'abc', d = 'abc', i = '25.0', y = '300', m = '2.5', i = 25.5d from t;
--> 1	false	NULL	false	false	false	false	false
--> 2	false	NULL	false	false	false	false	false
--> 3	false	NULL	false	false	false	false	false
--> 4	false	NULL	false	true	false	true	false
--> 5	false	NULL	false	NULL	NULL	NULL	NULL
--# 5 rows
select array(1) = 1;
--# fails
