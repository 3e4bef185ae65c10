source comments.sql;
add file runs.py;
select transform(user_id, day) using 'python3 runs.py' as (user_id int, days string)
from (select user_id, day from comments distribute by user_id sort by user_id, day) sorted;
--> 1	mon
--> 2	mon>tue
--> 3	tue
--# 3 rows
