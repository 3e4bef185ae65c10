create table t (id int, y tinyint, i int, l bigint, f float, d double, m decimal(6,3), q decimal(38,10), s string, c char(4), dt date, ts timestamp)
row format delimited fields terminated by '|';
load data local inpath 'data/awkward_values.txt' into table t;
select id, if(y > 0, m, i), if(y > 0, i, s), coalesce(cast(s as int), y, -1), nvl(m, 0), nvl(cast(s as date), 'never') from t;
--> 1	999.995	2147483647	12	999.995	never
--> 2	-2147483648.000	1e2	-128	-0.005	never
--> 3	0.000	abc	0	0.000	never
--> 4	25.000	2020-02-29	-7	2.500	2020-02-29
--> 5	NULL	NULL	-1	0.000	never
--# 5 rows
select id, case when y > 0 then 1.5 when y = 0 then 2 end, case y when 0 then 'zero' when -7 then c else s end from t;
--> 1	1.5	12.7
--> 2	NULL	1e2
--> 3	2.0	zero
--> 4	NULL	12
--> 5	NULL	NULL
--# 5 rows
select id, greatest(y, i, 1), least(m, d), greatest(s, 'b'), least(dt, cast(s as date)), nullif(y + 0, 0) from t;
--> 1	2147483647	2.675	b	NULL	127
--> 2	1	-0.005	b	NULL	-128
--> 3	1	0.0	b	NULL	NULL
--> 4	25	2.5	b	2020-02-29	-7
--> 5	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, case when id > 9 then assert_true(false) end from t;
--> 1	NULL
--> 2	NULL
--> 3	NULL
--> 4	NULL
--> 5	NULL
--# 5 rows
select assert_true(id < 5) from t;
--# fails
select if(1, 2, 3);
--# fails
select coalesce(true, 1);
--# fails
