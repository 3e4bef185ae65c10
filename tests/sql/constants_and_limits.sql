-- Constants beside columns, and limits above sorts. The answers are Hive 2.3's.
create table t (id int, k string);
insert into t values (1, 'a'), (2, 'b'), (3, 'b'), (4, null);
select date_add('2024-02-27', id), date_sub('2024-03-02 10:00:00', id) from t;
--> 2024-02-28	2024-03-01
--> 2024-02-29	2024-02-29
--> 2024-03-01	2024-02-28
--> 2024-03-02	2024-02-27
--# 4 rows
select d in (0, 2.675), d in (0d, null), d not in (0d, 1d), d in (id - 1, 7) from (select explode(array(-0.0d, 0.0d, 1d, null)) d) z, (select min(id) id from t) one;
--> NULL	NULL	NULL	NULL
--> false	NULL	false	false
--> true	true	false	true
--> false	NULL	true	true
--# 4 rows
select id from t order by id desc limit 1, 2;
--> 3
--> 2
--# 2 rows in order
select a.id, b.id from t a left join t b on a.k = b.k order by a.id desc limit 1;
--> 4	NULL
--# 1 rows
select count(*) from (select a.id from t a left join t b on a.k = b.k order by a.id limit 3) top;
--> 3
--# 1 rows
