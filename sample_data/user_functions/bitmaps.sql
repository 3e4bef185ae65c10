source comments.sql;

-- Distinct counts do not add up, and bitmaps do: user 2 is counted once.
create table daily as select day, to_bitmap(user_id) as users from comments group by day;
select day, bitmap_count(users) from daily;
--> mon	2
--> tue	2
--# 2 rows
select bitmap_count(bitmap_union(users)) as any_day, bitmap_to_array(bitmap_intersect(users)) as every_day from daily;
--> 3	[2]
--# 1 rows
