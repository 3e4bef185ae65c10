create table t (id int, s string, p string, n int, ds string, ts timestamp, ai array<int>, ws array<string>, m map<string,int>, js string, url string)
row format delimited fields terminated by '|' collection items terminated by ',' map keys terminated by ':';
load data local inpath 'data/texts.txt' into table t;
select id, size(ai), size(m), ai[n], ai[0], ws[1], m['b'], m[p], map_keys(m), map_values(m), array_contains(ai, n), array_contains(ws, '') from t;
--> 1	3	2	NULL	3	a	2	NULL	["a","b"]	[1,2]	true	true
--> 2	1	1	NULL	7	上海	NULL	NULL	["江"]	[3]	false	false
--> 3	0	0	NULL	NULL	NULL	NULL	NULL	[]	[]	false	false
--> 4	3	1	NULL	5	a longer text than a view holds	NULL	NULL	["b"]	[null]	false	false
--> 5	-1	-1	NULL	NULL	NULL	NULL	NULL	[]	[]	false	false
--# 5 rows
select id, sort_array(ai), sort_array(ws) from t;
--> 1	[1,2,3]	["","a","b","b"]
--> 2	[7]	["上海","北京","南京"]
--> 3	[]	[]
--> 4	[null,5,5]	["a longer text than a view","a longer text than a view holds"]
--> 5	NULL	NULL
--# 5 rows
select id, array(n, id), array(n, p), map(p, n, 'o', id), struct(n, ws), named_struct('Tags', ws, 'at', ts).tags from t;
--> 1	[3,1]	["3","o"]	{"o":1}	{"col1":3,"col2":["b","a","","b"]}	["b","a","","b"]
--> 2	[-4,2]	["-4","市"]	{"市":-4,"o":2}	{"col1":-4,"col2":["南京","上海","北京"]}	["南京","上海","北京"]
--> 3	[0,3]	["0","."]	{".":0,"o":3}	{"col1":0,"col2":[]}	[]
--> 4	[1,4]	["1",""]	{"":1,"o":4}	{"col1":1,"col2":["a longer text than a view","a longer text than a view holds"]}	["a longer text than a view","a longer text than a view holds"]
--> 5	[null,5]	[null,null]	{null:null,"o":5}	{"col1":null,"col2":null}	NULL
--# 5 rows
select id, array(struct(id, ai), struct(n, ai)).col1, sort_array(array(array(id, n), array(id), array(3))), sort_array_by(array(named_struct('k', n, 'v', 'first'), named_struct('k', 1, 'v', 'second')), 'k', 'v', 'DESC') from t;
--> 1	[1,3]	[[1],[1,3],[3]]	[{"k":3,"v":"first"},{"k":1,"v":"second"}]
--> 2	[2,-4]	[[2],[2,-4],[3]]	[{"k":1,"v":"second"},{"k":-4,"v":"first"}]
--> 3	[3,0]	[[3],[3],[3,0]]	[{"k":1,"v":"second"},{"k":0,"v":"first"}]
--> 4	[4,1]	[[3],[4],[4,1]]	[{"k":1,"v":"second"},{"k":1,"v":"first"}]
--> 5	[5,null]	[[3],[5],[5,null]]	[{"k":1,"v":"second"},{"k":null,"v":"first"}]
--# 5 rows
select id, i, x from t lateral view posexplode(ai) e as i, x;
--> 1	0	3
--> 1	1	1
--> 1	2	2
--> 2	0	7
--> 4	0	5
--> 4	1	NULL
--> 4	2	5
--# 7 rows
select id, k, v from t lateral view outer explode(m) e as k, v;
--> 1	a	1
--> 1	b	2
--> 2	江	3
--> 3	NULL	NULL
--> 4	b	NULL
--> 5	NULL	NULL
--# 6 rows
select id, a, b from t lateral view stack(2, n * 2, upper(p), id * 2) e as a, b;
--> 1	6	O
--> 1	2	NULL
--> 2	-8	市
--> 2	4	NULL
--> 3	0	.
--> 3	6	NULL
--> 4	2	
--> 4	8	NULL
--> 5	NULL	NULL
--> 5	10	NULL
--# 10 rows
select id, a, b from t lateral view inline(array(struct(n, p), struct(id, 'x'))) e as a, b where id < 3;
--> 1	3	o
--> 1	1	x
--> 2	-4	市
--> 2	2	x
--# 4 rows
select id, host, k from t lateral view parse_url_tuple(url, 'HOST', 'QUERY:k') e as host, k;
--> 1	example.org	1
--> 2	[::1]	NULL
--> 3	NULL	NULL
--> 4	example.org	%20
--> 5	NULL	NULL
--# 5 rows
select explode(s) from t;
--# fails
create table untyped as select array() a, map() m, array(null) n;
select size(a), size(m), typeof(n), typeof(a), typeof(m) from untyped;
--> 0	0	array<string>	array<string>	map<string,string>
--# 1 rows
