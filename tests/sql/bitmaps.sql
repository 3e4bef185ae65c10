create table visits as select * from values ('mon', 1), ('mon', 2), ('mon', 2), ('tue', 2), ('tue', 70000), ('wed', null) as v(day, id);
create table daily as select day, to_bitmap(id) as ids from visits group by day;
select day, bitmap_count(ids), bitmap_contains(ids, 1), bitmap_to_array(ids) from daily;
--> mon	2	true	[1,2]
--> tue	2	false	[2,70000]
--> wed	0	false	[]
--# 3 rows
select bitmap_to_array(bitmap_union(ids)), bitmap_to_array(bitmap_intersect(if(day = 'wed', null, ids))) from daily;
--> [1,2,70000]	[2]
--# 1 rows
select day, bitmap_count(bitmap_union(ids) over (order by day)) from daily;
--> mon	2
--> tue	3
--> wed	3
--# 3 rows
select bitmap_count(bitmap_union(ids)), bitmap_intersect(ids) from daily where day = 'never';
--> 0	NULL
--# 1 rows
select bitmap_count(null), bitmap_or(null, bitmap_from_array(array(1))), bitmap_to_array(bitmap_from_array(array(3, null, 1)));
--> NULL	NULL	[1,3]
--# 1 rows

-- The same numbers are the same bytes, however they came together.
select bitmap_or(bitmap_from_array(sequence(0, 2)), bitmap_from_array(sequence(3, 9000))) = to_bitmap(n)
from (select explode(sequence(9000, 0)) as n) t;
--> true
--# 1 rows

select to_bitmap(id - 2) from visits;
--# fails
select to_bitmap(4294967296);
--# fails
select to_bitmap(day) from visits;
--# fails
select bitmap_from_array(array(-1));
--# fails
select bitmap_contains(ids, -1) from daily;
--# fails
select bitmap_count(cast('not a bitmap' as binary));
--# fails
select bitmap_union(cast(day as binary)) from daily;
--# fails
select bitmap_count(unhex(concat(hex(ids), '00'))) from daily;
--# fails
select bitmap_count(unhex('3A300000FFFFFF7F'));
--# fails
