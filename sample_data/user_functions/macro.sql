source comments.sql;
create temporary macro excerpt(s string, n int) if(length(s) > n, concat(substr(s, 1, n), '...'), s);
select user_id, excerpt(body, 9) from comments;
--> 1	good #tea...
--> 2	好喝 #tea
--> 2	cold
--> 3	NULL
--# 4 rows
