create temporary view t as select * from values (1, 'a', 12, 1.5), (2, 'a', null, 2.5), (3, 'b', 10, null), (4, 'b', 10, 0.5), (5, 'b', 7, 4.0) as v(id, k, n, m);
select k, count_if(n > 9), bool_and(n > 9), bool_or(n < 9), bit_and(n), bit_or(n), bit_xor(n), bit_xor(distinct n), approx_count_distinct(n) from t group by k;
--> b	2	false	true	2	15	7	13	2
--> a	1	true	false	12	12	12	12	1
--# 2 rows
select k, max_by(id, m), min_by(n, m), max_by(n, id), median(n), last(n), last(n, true), first(m), first(m, true) from t group by k;
--> a	2	12	NULL	12.0	NULL	12	1.5	1.5
--> b	5	10	7	10.0	7	7	NULL	0.5
--# 2 rows
select percentile_cont(0.3) within group (order by id desc), percentile_disc(0.4) within group (order by id), percentile_disc(0.4) within group (order by id desc) from t;
--> 3.8	2.0	4.0
--# 1 rows
select var_pop(distinct n), avg(distinct n), var_samp(n) filter (where id = 1), sum(n) filter (where id > 9), max(n) filter (where id > 9), regr_count(n, m) from t;
--> 4.222222222222222	9.666666666666666	NULL	NULL	NULL	3
--# 1 rows
select id, max_by(id, n + id) over (order by id), bit_or(n) over (order by id rows 1 preceding) from t;
--> 1	1	12
--> 2	1	12
--> 3	3	10
--> 4	4	10
--> 5	4	15
--# 5 rows
select id, nvl2(n, k, 'none'), ifnull(n, 0), m div 2, date '2024-02-27' + id, width_bucket(m, 4, 0, 4), timestamp '2024-01-01 00:00:00' + interval 1 hour * m from t;
--> 1	a	12	0	2024-02-28	3	2024-01-01 01:30:00
--> 2	none	0	1	2024-02-29	2	2024-01-01 02:30:00
--> 3	b	10	NULL	2024-03-01	NULL	NULL
--> 4	b	10	0	2024-03-02	4	2024-01-01 00:30:00
--> 5	b	7	2	2024-03-03	1	2024-01-01 04:00:00
--# 5 rows
