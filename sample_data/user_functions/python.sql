source comments.sql;
create temporary function initials as 'text.initials' returns string using file 'text.py';
create temporary function longest as 'text.Longest' returns string using file 'text.py';
create temporary function hashtags as 'text.hashtags' returns table (place int, tag string) using file 'text.py';

select distinct initials(name) from comments;
--> AL
--> AT
--> GH
--# 3 rows
select day, longest(body) from comments group by day;
--> mon	good #tea, better #coffee
--> tue	cold
--# 2 rows
select user_id, place, tag from comments lateral view hashtags(body) h;
--> 1	5	tea
--> 1	18	coffee
--> 2	3	tea
--# 3 rows
