create table t (id int, s string, p string, n int, ds string, ts timestamp, ai array<int>, ws array<string>, m map<string,int>, js string, url string)
row format delimited fields terminated by '|' collection items terminated by ',' map keys terminated by ':';
load data local inpath 'data/texts.txt' into table t;
select id, year(ds), quarter(ds), month(ds), day(ds), weekofyear(ds), dayofweek(ds), hour(ts), minute(ts), second(ts), weekofyear(ts), to_date(ds), to_date(ts) from t;
--> 1	2024	1	1	31	5	4	2	30	0	10	2024-01-31	2024-03-10
--> 2	2023	1	2	28	9	3	23	59	59	1	2023-02-28	1969-12-31
--> 3	2020	1	2	29	9	7	0	0	0	53	2020-02-29	2021-01-01
--> 4	2022	1	1	1	52	7	12	0	7	52	2022-01-01	1999-12-31
--> 5	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, date_add(ds, n), date_sub(ts, n), datediff(ds, ts), last_day(ds), add_months(ds, n), months_between(ts, ds), next_day(ds, 'fri'), trunc(ds, 'Q'), trunc(ts, 'YYYY') from t;
--> 1	2024-02-03	2024-03-07	-39	2024-01-31	2024-04-30	1.32594086	2024-02-02	2024-01-01	2024-01-01
--> 2	2023-02-24	1970-01-04	19417	2023-02-28	2022-10-31	-638.0	2023-03-03	2023-01-01	1969-01-01
--> 3	2020-02-29	2021-01-01	-307	2020-02-29	2020-02-29	10.07258065	2020-03-06	2020-01-01	2021-01-01
--> 4	2022-01-02	1999-12-30	8037	2022-01-31	2022-02-01	-264.01612642	2022-01-07	2022-01-01	1999-01-01
--> 5	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, date_format(ts, 'yy/M/d h:mm:ss.SSS a'), date_format(ts, 'EEEE, MMMM d G'), date_format(ts, "YYYY-'W'ww-u W F D k K ''"), date_format(ds, 'yyyy年MM月 HH Z X'), date_format(ds, 'yyyy-T') from t;
--> 1	24/3/10 2:30:00.000 AM	Sunday, March 10 AD	2024-W11-7 3 2 70 2 2 '	2024年01月 00 +0000 Z	NULL
--> 2	69/12/31 11:59:59.500 PM	Wednesday, December 31 AD	1970-W01-3 5 5 365 23 11 '	2023年02月 00 +0000 Z	NULL
--> 3	21/1/1 12:00:00.000 AM	Friday, January 1 AD	2021-W01-5 1 1 1 24 0 '	2020年02月 18 +0000 Z	NULL
--> 4	99/12/31 12:00:07.123 PM	Friday, December 31 AD	2000-W01-5 5 5 365 12 0 '	2022年01月 00 +0000 Z	NULL
--> 5	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, unix_timestamp(ds), unix_timestamp(ds, 'yyyy-MM-dd'), unix_timestamp(ds, 'yyyyMMdd'), to_unix_timestamp(date_format(ts, 'dd/MMM/yyyy:HH:mm:ss +0800'), 'dd/MMM/yyyy:HH:mm:ss Z') from t;
--> 1	NULL	1706659200	1701388800	1710009000
--> 2	NULL	1677542400	1662076800	-28801
--> 3	1582999200	1582934400	1575244800	1609430400
--> 4	NULL	1640995200	1604361600	946612807
--> 5	NULL	NULL	NULL	NULL
--# 5 rows
select id, unix_timestamp(date_format(ts, 'yyyyMMddHHmm'), 'yyyyMMddHHmm'), unix_timestamp(date_format(ts, 'MMMM d, yyyy h a'), 'MMM d, yy h a'), unix_timestamp(ds, 'YYYY-MM-dd'), from_unixtime(n * 100000000L) from t;
--> 1	1710037800	1710036000	1703980800	1979-07-05 05:20:00
--> 2	-60	-3600	1672531200	1957-04-29 08:53:20
--> 3	1609459200	1609459200	1577577600	1970-01-01 00:00:00
--> 4	946641600	946641600	1609027200	1973-03-03 09:46:40
--> 5	NULL	NULL	NULL	NULL
--# 5 rows
select id, from_utc_timestamp(ts, 'Asia/Shanghai'), to_utc_timestamp(ts, 'America/Los_Angeles'), from_utc_timestamp(ts, 'GMT-03:30'), from_utc_timestamp(ts, p) from t;
--> 1	2024-03-10 10:30:00	2024-03-10 10:30:00	2024-03-09 23:00:00	2024-03-10 02:30:00
--> 2	1970-01-01 07:59:59.5	1970-01-01 07:59:59.5	1969-12-31 20:29:59.5	1969-12-31 23:59:59.5
--> 3	2021-01-01 08:00:00	2021-01-01 08:00:00	2020-12-31 20:30:00	2021-01-01 00:00:00
--> 4	1999-12-31 20:00:07.123456789	1999-12-31 20:00:07.123456789	1999-12-31 08:30:07.123456789	1999-12-31 12:00:07.123456789
--> 5	NULL	NULL	NULL	NULL
--# 5 rows
select id, floor_year(ts), floor_quarter(ts), floor_week(ts), floor(ts to minute), trunc(n * 1234.5678D, 2), trunc(n * 1234, -2) from t;
--> 1	2024-01-01 00:00:00	2024-01-01 00:00:00	2024-03-04 00:00:00	2024-03-10 02:30:00	3703.7	3700
--> 2	1969-01-01 00:00:00	1969-10-01 00:00:00	1969-12-29 00:00:00	1969-12-31 23:59:00	-4938.27	-4900
--> 3	2021-01-01 00:00:00	2021-01-01 00:00:00	2020-12-28 00:00:00	2021-01-01 00:00:00	0.0	0
--> 4	1999-01-01 00:00:00	1999-10-01 00:00:00	1999-12-27 00:00:00	1999-12-31 12:00:00	1234.56	1200
--> 5	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select from_unixtime(n, 'yyyy-T') from t;
--# fails
