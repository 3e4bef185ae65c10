-- Partitions: their values and names, and every statement that adds, moves or drops one.
create table visits (id int, page string) partitioned by (day string, hour int);
insert into visits partition (day='mon', hour=09) values (1, 'a');
insert into visits partition (hour='09', day='mon') values (2, 'b');
insert into visits partition (day=07, hour=1) values (3, 'c');
insert into visits partition (day='../up', hour='-1') values (4, 'd');
insert into visits partition (day='tue', hour) select 5, 'e', 10 union all select 6, 'f', null;
insert into visits partition (day, hour) values (7, 'g', '', 1), (8, 'h', null, 1), (9, 'i', '周三 100%', 2);
show partitions visits;
--> day=..%2Fup/hour=-1
--> day=7/hour=1
--> day=__HIVE_DEFAULT_PARTITION__/hour=1
--> day=mon/hour=9
--> day=tue/hour=10
--> day=tue/hour=__HIVE_DEFAULT_PARTITION__
--> day=周三 100%25/hour=2
--# 7 rows
select * from visits;
--> 4	d	../up	-1
--> 3	c	7	1
--> 7	g	__HIVE_DEFAULT_PARTITION__	1
--> 8	h	__HIVE_DEFAULT_PARTITION__	1
--> 1	a	mon	9
--> 2	b	mon	9
--> 5	e	tue	10
--> 6	f	tue	NULL
--> 9	i	周三 100%	2
--# 9 rows
select id from visits where day = '__HIVE_DEFAULT_PARTITION__';
--> 7
--> 8
--# 2 rows
select id from visits where hour is null;
--> 6
--# 1 rows
show partitions visits partition (hour=1);
--> day=7/hour=1
--> day=__HIVE_DEFAULT_PARTITION__/hour=1
--# 2 rows
insert into visits partition (day, hour=1) select 1, 'a', 'mon';
--# fails
insert into visits partition (hour, day) select 10, 'j', 'sat', 1;
insert into visits partition (day='mon', hour='noon') values (1, 'a');
--# fails
insert into visits partition (day=2024-01-01, hour=1) values (1, 'a');
--# fails
insert into visits partition (week=1) values (1, 'a');
--# fails
insert into visits partition (day='mon', hour=1) values (1, 'a', 'mon');
--# fails
insert into visits values (1, 'a');
--# fails
-- With no rows, a static overwrite empties its partition and a dynamic one changes nothing.
insert overwrite table visits partition (day='mon', hour=9) select id, page from visits where id < 0;
insert overwrite table visits partition (day='tue', hour) select id, page, hour from visits where id < 0;
insert overwrite table visits partition (day='wed', hour=0) select id, page from visits where id < 0;
insert overwrite table visits partition (day='tue', hour=10) if not exists select 50, 'skipped';
insert overwrite table visits partition (day='tue', hour=11) if not exists select 51, 'written';
insert into visits partition (day='tue', hour) (hour, id) values (12, 52);
select * from visits where day in ('mon', 'tue', 'wed');
--> 5	e	tue	10
--> 51	written	tue	11
--> 52	NULL	tue	12
--> 6	f	tue	NULL
--# 4 rows
alter table visits add partition (day='wed', hour=0);
--# fails
alter table visits add partition (day='thu');
--# fails
alter table visits add partition (day='', hour=1);
--# fails
alter table visits add if not exists partition (day='wed', hour=0) partition (day='thu', hour=2);
alter table visits partition (day='tue', hour=11) rename to partition (day='tue', hour=12);
--# fails
alter table visits partition (day='sun', hour=11) rename to partition (day='sat', hour=12);
--# fails
alter table visits partition (day='tue', hour=11) rename to partition (day='fri', hour=3);
alter table visits drop partition (day='nope');
alter table visits drop partition (day > 'w'), partition (day='7');
alter table visits drop if exists partition (day='__HIVE_DEFAULT_PARTITION__');
show partitions visits;
--> day=..%2Fup/hour=-1
--> day=fri/hour=3
--> day=mon/hour=9
--> day=sat/hour=1
--> day=thu/hour=2
--> day=tue/hour=10
--> day=tue/hour=12
--> day=tue/hour=__HIVE_DEFAULT_PARTITION__
--# 8 rows
select * from visits;
--> 4	d	../up	-1
--> 51	written	fri	3
--> 10	j	sat	1
--> 5	e	tue	10
--> 52	NULL	tue	12
--> 6	f	tue	NULL
--# 6 rows
create table archive like visits;
alter table archive exchange partition (day='fri', hour=3) with table visits;
select * from archive;
--> 51	written	fri	3
--# 1 rows
select count(*) from visits where day = 'fri';
--> 0
--# 1 rows
truncate table visits partition (day='tue');
select id from visits;
--> 4
--> 10
--# 2 rows
truncate table visits;
select count(*) from visits;
--> 0
--# 1 rows
create table typed (n int) partitioned by (d date, m decimal(5,2), b boolean);
insert into typed partition (d='2024-02-29', m=1.5, b=true) values (1);
insert into typed partition (d, m, b) select 2, date '2024-02-29', 1.50, true;
select n, date_add(d, 1), m + 1, not b from typed;
--> 1	2024-03-01	2.50	false
--> 2	2024-03-01	2.50	false
--# 2 rows
-- Partitions of an external table, found in its folder.
insert overwrite local directory '${scratch}/logs/day=a/hour=1' select 1;
insert overwrite local directory '${scratch}/logs/day=b/hour=2' select 2;
insert overwrite local directory '${scratch}/elsewhere' select 3;
create external table logs (n int) partitioned by (day string, hour int) location '${scratch}/logs';
select count(*) from logs;
--> 0
--# 1 rows
msck repair table logs;
--> Partitions not in metastore:	logs:day=a/hour=1	logs:day=b/hour=2
--> Repair: Added partition to metastore logs:day=a/hour=1
--> Repair: Added partition to metastore logs:day=b/hour=2
--# 3 rows
alter table logs add partition (day='z', hour=0) location '${scratch}/elsewhere';
select * from logs;
--> 1	a	1
--> 2	b	2
--> 3	z	0
--# 3 rows
alter table logs drop partition (day='a');
alter table logs partition (day='z', hour=0) set location 'file://${scratch}/logs/day=a/hour=1';
select * from logs;
--> 2	b	2
--> 1	z	0
--# 2 rows
truncate table logs;
--# fails
