create table t (id int, y tinyint, i int, l bigint, f float, d double, m decimal(6,3), q decimal(38,10), s string, c char(4), dt date, ts timestamp)
row format delimited fields terminated by '|';
load data local inpath 'data/awkward_values.txt' into table t;
select id, y + y, i + 1, l - 1, i * 2, -y, -i, ~y, y & i, y | 8, l ^ 1 from t;
--> 1	-2	-2147483648	9007199254740992	-2	-127	-2147483647	-128	127	127	9007199254740992
--> 2	0	-2147483647	9223372036854775807	0	-128	-2147483648	127	-2147483648	-120	-9223372036854775807
--> 3	0	1	-1	0	0	0	-1	0	8	1
--> 4	-14	26	2	50	7	-25	6	25	-7	2
--> 5	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, i / y, i % y, i % -1, d % 2, f % 0, pmod(y, 5), pmod(m, 2), l div 2 from t;
--> 1	1.690932005511811E7	7	0	0.6749999999999998	NULL	2	1.995	4503599627370496
--> 2	1.6777216E7	0	0	-0.0	NULL	2	1.995	-4611686018427387904
--> 3	NULL	NULL	0	NaN	NULL	0	0.000	0
--> 4	-3.5714285714285716	4	0	0.0	NULL	3	0.500	1
--> 5	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, s + 1, c * 2, f + l, m + f, null + i from t;
--> 1	13.7	NULL	9.0071993E15	1000.095	NULL
--> 2	101.0	NULL	-9.223372E18	1.6777216E7	NULL
--> 3	NULL	NULL	NaN	NaN	NULL
--> 4	NULL	24.0	0.5	0.0	NULL
--> 5	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, m + 1, m * 100, m / 3, m / i, m % 0.3, m * m, 1 / 3.0 from t;
--> 1	1000.995	99999.500	333.331667	0.00000046565896	0.095	999990.000025	0.333333
--> 2	0.995	-0.500	-0.001667	0.00000000000233	-0.005	0.000025	0.333333
--> 3	1.000	0.000	0.000000	NULL	0.000	0.000000	0.333333
--> 4	3.500	250.000	0.833333	0.10000000000000	0.100	6.250000	0.333333
--> 5	NULL	NULL	NULL	NULL	NULL	NULL	0.333333
--# 5 rows
select id, m * cast(2 as decimal(5,2)), m / (10 / 4.0), cast(1 as decimal(38,10)) / id, id * cast(0.50 as decimal(9,4)), m / 0.05, id + cast(0 as decimal(9,4)) from t;
--> 1	1999.990	399.998000	1.00000000000	0.5	19999.900000	1
--> 2	-0.010	-0.002000	0.50000000000	1.0	-0.100000	2
--> 3	0.000	0.000000	0.33333333333	1.5	0.000000	3
--> 4	5.000	1.000000	0.25000000000	2.0	50.000000	4
--> 5	NULL	NULL	0.20000000000	2.5	NULL	5
--# 5 rows
select id, q + q, q - m, q * q, q * m, q / 7, m / q, q % m from t;
--> 1	20000000000000000000000000000.000000000	9999999999999999999999999000.005000000	NULL	NULL	1428571428571428571428571428.5714285714	0.0000000000000000000000001	31.2499999999
--> 2	-0.000000001	0.005000000	0.000000	0.000000	-0.0000000001	10000000.0000000000000000000000000	-0.0000000005
--> 3	0.000000000	0.000000000	0.000000	0.000000	0.0000000000	NULL	NULL
--> 4	6.000000000	0.500000000	9.000000	7.500000	0.4285714286	0.8333333333333333333333333	0.5000000000
--> 5	NULL	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, dt - interval 1 month, dt - interval 1 day, ts - interval '1-1' year to month, ts - interval '0.5' second, ts - dt from t;
--> 1	2023-12-31	2024-01-30 00:00:00	2022-12-31 23:59:59.999999999	2024-01-31 23:59:59.499999999	0 23:59:59.999999999
--> 2	1969-11-30	1969-12-30 00:00:00	1968-11-30 23:59:58	1969-12-31 23:59:57.5	0 23:59:58.000000000
--> 3	9999-11-30	9999-12-30 00:00:00	9998-11-30 00:00:00	9999-12-30 23:59:59.5	0 00:00:00.000000000
--> 4	2020-01-29	2020-02-28 00:00:00	2019-01-29 00:00:00	2020-02-28 23:59:59.5	0 00:00:00.000000000
--> 5	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select interval 14 month + interval '-1-1' year to month, -interval '1 2:3:4.5' day to second, interval 90 minute - interval 1 day;
--> 0-1	-1 02:03:04.500000000	-0 22:30:00.000000000
--# 1 rows
select 1 + true;
--# fails
select 1.5 & 1;
--# fails
select interval 'soon' day;
--# fails
