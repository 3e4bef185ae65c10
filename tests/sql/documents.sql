create table t (id int, s string, p string, n int, ds string, ts timestamp, ai array<int>, ws array<string>, m map<string,int>, js string, url string)
row format delimited fields terminated by '|' collection items terminated by ',' map keys terminated by ':';
load data local inpath 'data/texts.txt' into table t;
select id, get_json_object(js, '$.a'), get_json_object(js, '$.n'), get_json_object(js, '$.s'), get_json_object(js, '$.a.b[1]'), get_json_object(js, '$.a.b[2].c'), get_json_object(js, '$[1].a') from t;
--> 1	{"b":[1,2.5,{"c":"x"}]}	1000.0	江"	2.5	x	NULL
--> 2	[[1,2],[3]]	12345678901234567890	it's	NULL	NULL	NULL
--> 3	NULL	NULL	NULL	NULL	NULL	2
--> 4	NULL	NULL	NULL	NULL	NULL	NULL
--> 5	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, get_json_object(js, '$.l.k'), get_json_object(js, '$.l[*].k'), get_json_object(js, '$.a[*][0]'), get_json_object(js, '$.a[*][*]'), get_json_object(js, '$[*].a'), get_json_object(js, concat('$.l[', id - 1, ']')) from t;
--> 1	[1,2,3]	[1,2,3]	NULL	NULL	NULL	{"k":[1,2]}
--> 2	["only"]	only	[1,3]	[1,2,3]	NULL	NULL
--> 3	NULL	NULL	NULL	NULL	[1,2]	NULL
--> 4	NULL	NULL	NULL	NULL	NULL	NULL
--> 5	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, a, n2, s2, missing from t lateral view json_tuple(js, 'a', 'n', 's', 'z') j as a, n2, s2, missing;
--> 1	{"b":[1,2.5,{"c":"x"}]}	1000.0	江"	NULL
--> 2	[[1,2],[3]]	12345678901234567890	it's	NULL
--> 3	NULL	NULL	NULL	NULL
--> 4	NULL	NULL	NULL	NULL
--> 5	NULL	NULL	NULL	NULL
--# 5 rows
select id, xpath(x, '//b/text()'), xpath(x, 'a/b/@n'), xpath_string(x, 'a/b[2]'), xpath_int(x, 'sum(a/b/@n)'), xpath_double(x, 'a/b'), xpath_boolean(x, 'a/b[@n > 1]') from (select id, concat('<a><b n="', n, '">x&amp;', p, '</b><b n="1"><c>y</c>z</b></a>') x from t where id < 5) documents;
--> 1	["x&o","z"]	["3","1"]	yz	4	NaN	true
--> 2	["x&市","z"]	["-4","1"]	yz	-3	NaN	false
--> 3	["x&.","z"]	["0","1"]	yz	1	NaN	false
--> 4	["x&","z"]	["1","1"]	yz	2	NaN	false
--# 4 rows
select xpath_string(s, 'a') from t;
--# fails
