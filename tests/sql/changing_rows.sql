-- UPDATE, DELETE and MERGE, and what later Hives and Spark add to INSERT, LOAD and views.
create table stock (id int, item string, n int) partitioned by (shop string, floor int);
insert into stock values (1, 'tea', 10, 'east', 1), (2, 'cup', 20, 'east', 2), (3, null, 30, 'a/b', null), (4, 'pot', 40, null, 1);
-- Every new value is computed from the old row.
update stock set n = n + 1, item = concat(item, n) where id in (select 1 union all select 3);
select * from stock;
--> 1	tea10	11	east	1
--> 2	cup	20	east	2
--> 3	NULL	31	a/b	NULL
--> 4	pot	40	__HIVE_DEFAULT_PARTITION__	1
--# 4 rows
-- A row for which the condition is NULL stays.
delete from stock where item != 'tea10' and n < 35;
update stock s set n = '7' where s.shop = 'nowhere';
select id, n from stock;
--> 1	11
--> 3	31
--> 4	40
--# 3 rows
create table delivery as select * from values (1, 'set'), (4, 'drop'), (3, null), (8, 'new'), (9, 'other') d(id, what);
merge into stock using delivery d on stock.id = d.id
when matched and d.what = 'drop' then delete
when matched and d.what = 'set' then update set item = d.what, n = stock.n * 2
when not matched and what = 'new' then insert values (d.id, what, 0, 'east', 1)
when not matched then insert (id, shop, floor) values (d.id, 'west', 5);
select * from stock;
--> 1	set	22	east	1
--> 3	NULL	31	a/b	NULL
--> 8	new	0	east	1
--> 9	NULL	NULL	west	5
--# 4 rows
merge into stock s using (select 1 as id union all select 1) twice on s.id = twice.id when matched then delete;
--# fails
update stock set shop = 'north';
--# fails
update stock set n = 1, n = 2;
--# fails
update stock set n = 0 where assert_true(id < 9) is null;
--# fails
select count(*), sum(n) from stock;
--> 4	53
--# 1 rows
show partitions stock where floor > 1 order by floor desc limit 1;
--> shop=west/floor=5
--# 1 rows
delete from stock;
select count(*) from stock;
--> 0
--# 1 rows
create table flat as select explode(array(1, 2, 3)) as n;
with top as (select max(n) as n from flat) delete from flat where n = (select n from top);
update flat set n = -n;
select * from flat;
--> -1
--> -2
--# 2 rows
create external table outside (n int) location '${scratch}/outside';
delete from outside;
--# fails
create table defaults (a int default 7, b string not null, c date);
insert into defaults (c) values ('2024-01-31');
select * from defaults;
--> 7	NULL	2024-01-31
--# 1 rows
create table by_name partitioned by (k) as select 'x' as k, 1 as v;
insert into by_name (v) values (2);
select * from by_name;
--> 1	x
--> 2	__HIVE_DEFAULT_PARTITION__
--# 2 rows
-- LOAD takes the partition values that it is not given from the end of each line.
insert overwrite local directory '${scratch}/lines' select 3, 'y' union all select 4, 'x';
load data local inpath '${scratch}/lines' overwrite into table by_name;
select * from by_name where v > 2 or k = 'x';
--> 3	y
--> 4	x
--# 2 rows
insert overwrite local directory '${scratch}/lines' select 5;
load data local inpath '${scratch}/lines' into table by_name;
--# fails
create temporary view flat as select 'hides' as n;
create or replace temporary view flat as select 'hides the table' as n;
select * from flat;
--> hides the table
--# 1 rows
drop view flat;
select count(*) from flat;
--> 2
--# 1 rows
-- A view's `*` goes on meaning the columns that it meant.
create table base as select 1 as a, 2 as b;
create view star (x, y) as select * from base;
drop table base;
create table base as select 0 as added, 20 as b, 10 as a;
select x, y from star;
--> 10	20
--# 1 rows
