create table t (id int, s string, p string, n int, ds string, ts timestamp, ai array<int>, ws array<string>, m map<string,int>, js string, url string)
row format delimited fields terminated by '|' collection items terminated by ',' map keys terminated by ':';
load data local inpath 'data/texts.txt' into table t;
select id, array_distinct(ai), array_union(ai, array(n)), array_intersect(ai, array(n, 5, null)), array_except(ai, array(n)), arrays_overlap(ai, array(n)), array_max(ai), array_min(ws) from t;
--> 1	[3,1,2]	[3,1,2]	[3]	[1,2]	true	3	
--> 2	[7]	[7,-4]	[]	[7]	false	7	上海
--> 3	[]	[0]	[]	[]	false	NULL	NULL
--> 4	[5,null]	[5,null,1]	[5,null]	[5,null]	NULL	5	a longer text than a view
--> 5	NULL	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, array_position(ai, 5), array_remove(ai, n), array_compact(ai), array_append(ai, n), array_prepend(ai, n), array_insert(ai, id - 6, 0), array_insert(ai, id, 0), array_repeat(p, n) from t;
--> 1	0	[1,2]	[3,1,2]	[3,1,2,3]	[3,3,1,2]	[0,null,3,1,2]	[0,3,1,2]	["o","o","o"]
--> 2	0	[7]	[7]	[7,-4]	[-4,7]	[0,null,null,7]	[7,0]	[]
--> 3	0	[]	[]	[0]	[0]	[0,null,null]	[null,null,0]	[]
--> 4	1	[5,null,5]	[5,5]	[5,null,5,1]	[1,5,null,5]	[5,null,0,5]	[5,null,5,0]	[""]
--> 5	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, slice(ai, -2, id), element_at(ai, -1), element_at(m, 'b'), flatten(array(ai, array(n))), concat(ai, array(id)), reverse(ai), array_sort(ai), sort_array(ws, false), array_join(ai, p, '?'), arrays_zip(ai, ws) from t;
--> 1	[1]	2	2	[3,1,2,3]	[3,1,2,1]	[2,1,3]	[1,2,3]	["b","b","a",""]	3o1o2	[{"ai":3,"ws":"b"},{"ai":1,"ws":"a"},{"ai":2,"ws":""},{"ai":null,"ws":"b"}]
--> 2	[]	7	NULL	[7,-4]	[7,2]	[7]	[7]	["南京","北京","上海"]	7	[{"ai":7,"ws":"南京"},{"ai":null,"ws":"上海"},{"ai":null,"ws":"北京"}]
--> 3	[]	NULL	NULL	[0]	[3]	[]	[]	[]		[]
--> 4	[null,5]	5	NULL	[5,null,5,1]	[5,null,5,4]	[5,null,5]	[5,5,null]	["a longer text than a view holds","a longer text than a view"]	5?5	[{"ai":5,"ws":"a longer text than a view"},{"ai":null,"ws":"a longer text than a view holds"},{"ai":5,"ws":null}]
--> 5	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, sequence(id, n), sequence(0, n * 3, n), cast(sequence(to_date(ts), date_add(ts, 70), interval 1 month)[2] as string), size(sequence(ts, ts + interval 1 day, interval 7 hour)) from t;
--> 1	[1,2,3]	[0,3,6,9]	2024-05-10	4
--> 2	[2,1,0,-1,-2,-3,-4]	[0,-4,-8,-12]	1970-02-28	4
--> 3	[3,2,1,0]	[0]	2021-03-01	4
--> 4	[4,3,2,1]	[0,1,2,3]	2000-02-29	4
--> 5	NULL	NULL	NULL	-1
--# 5 rows
select id, map_concat(m, map('龙', n)), map_entries(m), map_from_arrays(array('x', 'y'), array(id, n)), map_from_entries(array(struct(id, p))), map_contains_key(m, 'b'), array_size(ai) from t;
--> 1	{"a":1,"b":2,"龙":3}	[{"key":"a","value":1},{"key":"b","value":2}]	{"x":1,"y":3}	{1:"o"}	true	3
--> 2	{"江":3,"龙":-4}	[{"key":"江","value":3}]	{"x":2,"y":-4}	{2:"市"}	false	1
--> 3	{"龙":0}	[]	{"x":3,"y":0}	{3:"."}	false	0
--> 4	{"b":null,"龙":1}	[{"key":"b","value":null}]	{"x":4,"y":1}	{4:""}	true	3
--> 5	NULL	NULL	{"x":5,"y":null}	{5:null}	NULL	NULL
--# 5 rows
select id, to_json(named_struct('s', p, 'ts', ts, 'ai', ai, 'm', m, 'd', n / 8)), from_json(js, 'a struct<b:array<double>>').a.b[1], from_json(js, 'array<struct<a:int>>')[1].a, json_array_length(js), json_object_keys(js) from t;
--> 1	{"s":"o","ts":"2024-03-10T02:30:00.000Z","ai":[3,1,2],"m":{"a":1,"b":2},"d":0.375}	NULL	NULL	NULL	["a","n","s","l"]
--> 2	{"s":"市","ts":"1969-12-31T23:59:59.500Z","ai":[7],"m":{"江":3},"d":-0.5}	NULL	NULL	NULL	["a","n","s","l","n"]
--> 3	{"s":".","ts":"2021-01-01T00:00:00.000Z","ai":[],"m":{},"d":0.0}	NULL	2	2	NULL
--> 4	{"s":"","ts":"1999-12-31T12:00:07.123Z","ai":[5,null,5],"m":{"b":null},"d":0.125}	NULL	NULL	NULL	NULL
--> 5	{}	NULL	NULL	NULL	NULL
--# 5 rows
select id, left(s, n), right(s, n), split_part(s, p, -1), btrim(s, ' .a2'), contains(s, p), startswith(s, p), endswith(s, p), overlay(s, p, 2, n), split(s, ' ', 2), regexp_extract_all(s, '(\\w)\\w*'), regexp_count(s, '\\d'), url_encode(s) from t;
--> 1	Hel	 42	rld 42	Hello, wide World 4	true	false	false	Hoo, wide World 42	["Hello,","wide World 42"]	["H","w","W","4"]	2	Hello%2C+wide+World+42
--> 2			玄武区，中山东路305号	江苏省南京市玄武区，中山东路305号	true	false	false	江市省南京市玄武区，中山东路305号	["江苏省南京市玄武区，中山东路305号"]	["3"]	3	%E6%B1%9F%E8%8B%8F%E7%9C%81%E5%8D%97%E4%BA%AC%E5%B8%82%E7%8E%84%E6%AD%A6%E5%8C%BA%EF%BC%8C%E4%B8%AD%E5%B1%B1%E4%B8%9C%E8%B7%AF305%E5%8F%B7
--> 3			c  	b..c	true	false	false	 . a.b..c  	[""," a.b..c  "]	["a","b","c"]	0	++a.b..c++
--> 4					true	true	true		[""]	[]	0	
--> 5	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, date_trunc('week', ts), dayofyear(ts), weekday(ts), make_date(2024, id, 30), to_date(substr(ds, 1, 10), 'yyyy-M-dd'), to_timestamp(date_format(ts, 'dd/MM/yy HH'), 'dd/MM/yy HH'), date_format(timestampadd(month, n, ts), 'yyyy-MM-dd HH:mm'), timestampdiff(month, ts, '2024-01-31'), unix_millis(ts) from t;
--> 1	2024-03-04 00:00:00	70	6	2024-01-30	2024-01-31	2024-03-10 02:00:00	2024-06-10 02:30	-1	1710037800000
--> 2	1969-12-29 00:00:00	365	2	NULL	2023-02-28	2069-12-31 23:00:00	1969-08-31 23:59	648	-500
--> 3	2020-12-28 00:00:00	1	4	2024-03-30	2020-02-29	2021-01-01 00:00:00	2021-01-01 00:00	36	1609459200000
--> 4	1999-12-27 00:00:00	365	4	2024-04-30	NULL	2099-12-31 12:00:00	2000-01-31 12:00	288	946641607123
--> 5	NULL	NULL	NULL	2024-05-30	NULL	NULL	NULL	NULL	NULL
--# 5 rows
