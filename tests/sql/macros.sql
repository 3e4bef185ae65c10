create table t (k int, v string);
insert into t values (1, 'a'), (2, null);
create temporary macro next(x int) x + 1;
select next(k), next('3'), next(2.7), next(null), next(next(k)) from t;
--> 2	4	3	NULL	3
--> 3	4	3	NULL	4
--# 2 rows
select next(k), count(*) from t where next(k) > 2 group by next(k);
--> 3	1
--# 1 rows
create temporary macro described(k int, v string) case when v is null then 'none' else concat(v, k, k) end;
select described(k, v) from t;
--> a11
--> none
--# 2 rows
create temporary macro one() 1;
select one();
--> 1
--# 1 rows
select next();
--# fails
select next(array(1));
--# fails

-- An argument is computed once, however often the body reads it.
create temporary macro zero(x double) x - x;
select zero(rand()) from t;
--> 0.0
--> 0.0
--# 2 rows

-- A macro keeps the functions that it was made with.
create temporary macro doubled(x int) next(x) * 2;
create temporary macro next(x int) next(x) + 10;
select next(1), doubled(1);
--> 12	4
--# 1 rows
drop temporary macro next;
select doubled(1);
--> 4
--# 1 rows
select next(1);
--# fails
drop temporary macro if exists next;
drop temporary function lower;
--# fails

create temporary macro upper(s string) concat(s, '!');
select upper('a');
--> a!
--# 1 rows
create temporary macro unused(x int, y int) x;
--# fails
create temporary macro unknown_name(x int) x + y;
--# fails
create temporary macro summed(x int) sum(x);
--# fails
create temporary macro repeated(x int, x int) x;
--# fails
