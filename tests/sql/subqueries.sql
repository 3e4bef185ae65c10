-- Standard SQL that Hive 2.3 without its planner refuses. The answers are DuckDB's.
create table a (id int, k string, n int);
insert into a values (1, 'x', 10), (2, 'x', null), (3, 'y', 30), (4, null, 5), (5, 'z', 7), (6, 'y', 30);
create table b (k string, m int);
insert into b values ('x', 10), ('x', 11), ('y', null), ('y', 3), (null, 5), ('w', 7);
create table nothing (m int);
-- Values.
select id, (select max(m) from b), (select count(*) from nothing), (select m from nothing) from a;
--> 1	11	0	NULL
--> 2	11	0	NULL
--> 3	11	0	NULL
--> 4	11	0	NULL
--> 5	11	0	NULL
--> 6	11	0	NULL
--# 6 rows
select id, (select count(*) from b where b.k = a.k), (select sum(m) + a.id from b where b.k = a.k) from a;
--> 1	2	22
--> 2	2	23
--> 3	2	6
--> 4	0	NULL
--> 5	0	NULL
--> 6	2	9
--# 6 rows
select id, (select count(m) + 1 from b where b.k = a.k having count(*) > 1) from a;
--> 1	3
--> 2	3
--> 3	2
--> 4	NULL
--> 5	NULL
--> 6	2
--# 6 rows
select id, (select count(*) from b where b.m < a.n), (select min(m) from b where b.k = a.k or b.m = a.n) from a;
--> 1	3	10
--> 2	0	10
--> 3	5	3
--> 4	1	5
--> 5	2	7
--> 6	5	3
--# 6 rows
select id, (select m from b where b.m = a.n), (select a.id * 2) from a;
--> 1	10	2
--> 2	NULL	4
--> 3	NULL	6
--> 4	5	8
--> 5	7	10
--> 6	NULL	12
--# 6 rows
select id, (select m from b where b.k = a.k order by m desc limit 1) from a;
--> 1	11
--> 2	11
--> 3	3
--> 4	NULL
--> 5	NULL
--> 6	3
--# 6 rows
select id, (select sum(m * a.id) from b) from a;
--> 1	36
--> 2	72
--> 3	108
--> 4	144
--> 5	180
--> 6	216
--# 6 rows
select id, (select count(*) from b where b.k is not distinct from a.k) from a;
--> 1	2
--> 2	2
--> 3	2
--> 4	1
--> 5	0
--> 6	2
--# 6 rows
select id, (select max(c) from (select k, count(*) c from b where b.m <= a.n group by k) g) from a;
--> 1	1
--> 2	NULL
--> 3	2
--> 4	1
--> 5	1
--> 6	2
--# 6 rows
select id, (select sum(m) from (select m from b where b.k = a.k union all select n from a i where i.id < a.id) u) from a;
--> 4	40
--> 1	21
--> 2	31
--> 3	13
--> 6	55
--> 5	45
--# 6 rows
select id, (select count(*) from b left join a i on i.k = b.k and i.id = a.id where i.id is null) from a;
--> 1	4
--> 2	4
--> 3	4
--> 4	6
--> 5	6
--> 6	4
--# 6 rows
select id, (select count(*) from (select m from b where b.k = a.k) l full join (select n from a i where i.id > a.id) r on l.m = r.n) from a;
--> 1	7
--> 2	6
--> 3	5
--> 4	2
--> 5	1
--> 6	2
--# 6 rows
select id, (select max(r) from (select rank() over (order by m) r from b where b.m < a.n) w) from a;
--> 1	3
--> 2	NULL
--> 3	5
--> 4	1
--> 5	2
--> 6	5
--# 6 rows
select id, (select max(c) from (select count(*) c from b where b.k = a.k) x, (select 1 one) y) from a;
--> 1	2
--> 2	2
--> 3	2
--> 4	0
--> 5	0
--> 6	2
--# 6 rows
select id, (select m from b where b.k = a.k) from a;
--# fails
select id from a where n = (select k, m from b);
--# fails
-- EXISTS.
select id from a where exists (select 1 from b where b.k = a.k and b.m <> a.n);
--> 1
--> 3
--> 6
--# 3 rows
select id from a where not exists (select * from b where b.k = a.k) or id = 1;
--> 1
--> 4
--> 5
--# 3 rows
select id, exists (select 1 from nothing), exists (select max(m) from nothing), not exists (select 1 from b where m > n) from a;
--> 1	false	true	false
--> 2	false	true	true
--> 3	false	true	true
--> 4	false	true	false
--> 5	false	true	false
--> 6	false	true	true
--# 6 rows
select id from a where exists (select k from b where b.k = a.k group by k having count(m) > 1);
--> 1
--> 2
--# 2 rows
select id from a where exists (select count(*) from b where b.k = a.k having count(*) = 0);
--> 4
--> 5
--# 2 rows
select id from a where exists (select 1 from b where b.k = a.k and exists (select 1 from a i where i.n = b.m and i.id <= a.id));
--> 1
--> 2
--# 2 rows
-- IN, ANY and ALL, where NULL makes the answer unknown.
select id, n in (select m from b), n not in (select m from b where m is not null), n in (select m from nothing) from a;
--> 1	true	false	false
--> 2	NULL	NULL	false
--> 3	NULL	true	false
--> 4	true	false	false
--> 5	true	false	false
--> 6	NULL	true	false
--# 6 rows
select id, n in (select m from b where b.k = a.k), n not in (select m from b where b.k = a.k) from a;
--> 1	true	false
--> 2	NULL	NULL
--> 3	NULL	NULL
--> 4	false	true
--> 5	false	true
--> 6	NULL	NULL
--# 6 rows
select id from a where n not in (select m from b);
--# 0 rows
select id from a where n not in (select m from nothing);
--> 1
--> 2
--> 3
--> 4
--> 5
--> 6
--# 6 rows
select id from a where n not in (select m from b where m > 0);
--> 3
--> 6
--# 2 rows
select id from a where n not in (select m from b where b.k = a.k);
--> 4
--> 5
--# 2 rows
select id from a where 0 in (select count(*) from b where b.k = a.k);
--> 4
--> 5
--# 2 rows
select id from a where 7 not in (select m from b where m > 7);
--> 1
--> 2
--> 3
--> 4
--> 5
--> 6
--# 6 rows
select id from a where (k, n) in (select k, m from b);
--> 1
--# 1 rows
select id, n > all (select m from b where m > 0), n < any (select m from b), n >= all (select m from nothing) from a;
--> 1	false	true	true
--> 2	NULL	NULL	true
--> 3	true	NULL	true
--> 4	false	true	true
--> 5	false	true	true
--> 6	true	NULL	true
--# 6 rows
select id from a where n > all (select m from b where b.k = a.k);
--> 4
--> 5
--# 2 rows
-- In other clauses.
select k, sum(n) from a group by k having sum(n) > (select min(m) from b where b.k = a.k);
--> y	60
--# 1 rows
select k from a group by k having exists (select 1 from b where b.m = min(a.n));
--> NULL
--> x
--> z
--# 3 rows
select k, sum(n + (select max(m) from b where b.k = a.k)) from a group by k;
--> NULL	NULL
--> x	21
--> y	66
--> z	NULL
--# 4 rows
select id from a order by (select count(*) from b where b.k = a.k), id;
--> 4
--> 5
--> 1
--> 2
--> 3
--> 6
--# 6 rows
select id, m from a left join b on a.k = b.k and b.m in (select n from a);
--> 1	10
--> 2	10
--> 3	NULL
--> 4	NULL
--> 5	NULL
--> 6	NULL
--# 6 rows
select id, m from a join b on a.k = b.k and a.n > (select min(m) from b i where i.k = b.k);
--> 6	NULL
--> 6	3
--> 3	NULL
--> 3	3
--# 4 rows
-- Sets, in which NULL equals NULL.
select k from a intersect select k from b;
--> NULL
--> y
--> x
--# 3 rows
select k from a intersect all select k from b;
--> y
--> y
--> x
--> x
--> NULL
--# 5 rows
select k from a except select k from b;
--> z
--# 1 rows
select n from a except all select m from b;
--> 30
--> 30
--# 2 rows
select k, n from a union select k, m from b union all select 'x', 10;
--> y	3
--> z	7
--> x	10
--> x	11
--> y	NULL
--> NULL	5
--> w	7
--> x	NULL
--> y	30
--> x	10
--# 10 rows
-- USING merges the keys.
select id, k, n, m from a join b using (k);
--> 1	x	10	11
--> 2	x	NULL	11
--> 3	y	30	3
--> 6	y	30	3
--> 1	x	10	10
--> 2	x	NULL	10
--> 3	y	30	NULL
--> 6	y	30	NULL
--# 8 rows
select k, a.k, b.k from a full join b using (k);
--> x	x	x
--> x	x	x
--> y	y	y
--> y	y	y
--> x	x	x
--> x	x	x
--> y	y	y
--> y	y	y
--> NULL	NULL	NULL
--> z	z	NULL
--> NULL	NULL	NULL
--> w	NULL	w
--# 12 rows
select id, k, n, m from a natural right join b;
--> 1	x	10	11
--> 2	x	NULL	11
--> 3	y	30	3
--> 6	y	30	3
--> 1	x	10	10
--> 2	x	NULL	10
--> 3	y	30	NULL
--> 6	y	30	NULL
--> NULL	NULL	NULL	5
--> NULL	w	NULL	7
--# 10 rows
select id, n from a qualify row_number() over (partition by k order by id desc) = 1;
--> 2	NULL
--> 4	5
--> 5	7
--> 6	30
--# 4 rows
