create table t (id int, y tinyint, i int, l bigint, f float, d double, m decimal(6,3), q decimal(38,10), s string, c char(4), dt date, ts timestamp)
row format delimited fields terminated by '|';
load data local inpath 'data/awkward_values.txt' into table t;
select id, cast(l as int), cast(i as tinyint), cast(d as int), cast(d as smallint), cast(m as tinyint), cast(q as bigint) from t;
--> 1	1	-1	2	2	NULL	NULL
--> 2	0	0	0	0	0	0
--> 3	0	0	0	0	0	0
--> 4	3	25	2147483647	-1	2	3
--> 5	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, cast(l as float), cast(l as double), cast(f as double), cast(m as double), cast(m as float) from t;
--> 1	9.0071993E15	9.007199254740992E15	0.10000000149011612	999.995	999.995
--> 2	-9.223372E18	-9.223372036854776E18	1.6777216E7	-0.005	-0.005
--> 3	0.0	0.0	NaN	0.0	0.0
--> 4	3.0	3.0	-2.5	2.5	2.5
--> 5	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, cast(m as decimal(5,2)), cast(q as decimal(38,9)), cast(i as decimal(4,1)), cast(f as decimal(20,10)), cast(d as decimal(5,2)) from t;
--> 1	NULL	10000000000000000000000000000.000000000	NULL	0.1000000000	2.68
--> 2	-0.01	-0.000000001	NULL	16777216.0000000000	0.00
--> 3	0.00	0.000000000	0.0	NULL	NULL
--> 4	2.50	3.000000000	25.0	-2.5000000000	NULL
--> 5	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, cast(s as int), cast(s as double), cast(s as decimal(4,0)), cast(s as date), cast(s as timestamp) from t;
--> 1	12	12.7	13	NULL	NULL
--> 2	NULL	100.0	100	NULL	NULL
--> 3	NULL	NULL	NULL	NULL	NULL
--> 4	NULL	NULL	NULL	2020-02-29	2020-02-29 00:00:00
--> 5	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, cast(m as string), cast(d as varchar(4)), concat('[', cast(c as char(1)), ']'), cast(i > 0 as string), concat(i > 0, '') from t;
--> 1	999.995	2.67	[a]	TRUE	true
--> 2	-0.005	-0.0	[中]	FALSE	false
--> 3	0	NaN	[]	FALSE	false
--> 4	2.5	1.5E	[1]	TRUE	true
--> 5	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, cast(dt as timestamp), cast(ts as date), cast(ts as bigint), cast(ts as decimal(20,3)), cast(y as timestamp), cast(m as timestamp) from t;
--> 1	2024-01-31 00:00:00	2024-01-31	1706745599	1706745600.000	1970-01-01 00:00:00.127	1970-01-01 00:16:39.995
--> 2	1969-12-31 00:00:00	1969-12-31	-2	-2.000	1969-12-31 23:59:59.872	1969-12-31 23:59:59.995
--> 3	9999-12-31 00:00:00	9999-12-31	253402214400	253402214400.000	1970-01-01 00:00:00	1970-01-01 00:00:00
--> 4	2020-02-29 00:00:00	2020-02-29	1582934400	1582934400.000	1969-12-31 23:59:59.993	1970-01-01 00:00:02.5
--> 5	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, array(m), array(c), named_struct('day', dt, 'at', ts), map(id, f) from t;
--> 1	[999.995]	["ab  "]	{"day":"2024-01-31","at":"2024-01-31 23:59:59.999999999"}	{1:0.1}
--> 2	[-0.005]	["中文  "]	{"day":"1969-12-31","at":"1969-12-31 23:59:58"}	{2:1.6777216E7}
--> 3	[0]	["    "]	{"day":"9999-12-31","at":"9999-12-31 00:00:00"}	{3:NaN}
--> 4	[2.5]	["12  "]	{"day":"2020-02-29","at":"2020-02-29 00:00:00"}	{4:-2.5}
--> 5	[null]	[null]	{"day":null,"at":null}	{5:null}
--# 5 rows
select cast(array(1) as int);
--# fails
select cast(1 as date);
--# fails
select cast(1 as binary);
--# fails
