create table t (id int, s string, p string, n int, ds string, ts timestamp, ai array<int>, ws array<string>, m map<string,int>, js string, url string)
row format delimited fields terminated by '|' collection items terminated by ',' map keys terminated by ':';
load data local inpath 'data/texts.txt' into table t;
select id, s like '%o%d%', s like '江_省%', s like '', s like concat('%', p, '%'), concat(s, '%') like '%2\\%', s rlike '\\d+$', s rlike p, s regexp '(?i)^HELLO' from t;
--> 1	true	false	false	true	true	true	true	true
--> 2	false	true	false	true	false	false	true	false
--> 3	false	false	false	true	false	false	true	false
--> 4	false	false	true	true	false	false	false	false
--> 5	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, split(s, p), split(s, '\\.'), split(s, '[ ,，]+'), split(s, '(?<=省)'), split(space(n), ' '), split(p, '') from t;
--> 1	["Hell",", wide W","rld 42"]	["Hello, wide World 42"]	["Hello","wide","World","42"]	["Hello, wide World 42"]	["","","",""]	["o",""]
--> 2	["江苏省南京","玄武区，中山东路305号"]	["江苏省南京市玄武区，中山东路305号"]	["江苏省南京市玄武区","中山东路305号"]	["江苏省","南京市玄武区，中山东路305号"]	[""]	["市",""]
--> 3	["","","","","","","","","","",""]	["  a","b","","c  "]	["","a.b..c",""]	["  a.b..c  "]	[""]	[".",""]
--> 4	[""]	[""]	[""]	[""]	["",""]	[""]
--> 5	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, regexp_replace(s, '\\d+', '#'), regexp_replace(s, '(\\w+) (\\w+)', '$2 $1'), regexp_replace(s, 'l*', '-'), regexp_replace(s, p, '\\$'), regexp_replace(s, '^\\s+|\\s+$', '') from t;
--> 1	Hello, wide World #	Hello, World wide 42	-H-e--o-,- -w-i-d-e- -W-o-r--d- -4-2-	Hell$, wide W$rld 42	Hello, wide World 42
--> 2	江苏省南京市玄武区，中山东路#号	江苏省南京市玄武区，中山东路305号	-江-苏-省-南-京-市-玄-武-区-，-中-山-东-路-3-0-5-号-	江苏省南京$玄武区，中山东路305号	江苏省南京市玄武区，中山东路305号
--> 3	  a.b..c  	  a.b..c  	- - -a-.-b-.-.-c- - -	$$$$$$$$$$	a.b..c
--> 4			-	$	
--> 5	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, regexp_replace(s, '[^\\u4e00-\\u9fa5]', ''), regexp_replace(s, '(?<c>.)\\k<c>', '<$1>'), regexp_replace(s, '\\p{Punct}|\\p{IsHan}{3}', '_'), regexp_replace(s, '\\b', '|') from t;
--> 1		He<l>o, wide World 42	Hello_ wide World 42	|Hello|, |wide| |World| |42|
--> 2	江苏省南京市玄武区中山东路号	江苏省南京市玄武区，中山东路305号	___，_路305号	|江苏省南京市玄武区|，|中山东路305号|
--> 3		< >a.b<.>c< >	  a_b__c  	  |a|.|b|..|c|  
--> 4				
--> 5	NULL	NULL	NULL	NULL
--# 5 rows
select id, regexp_extract(s, '(\\d+)(号)?', 2), regexp_extract(s, '([^省]+)省([^市]+)市', 2), regexp_extract(s, '[A-Z]\\w+', 0), regexp_extract(s, ' (.*?) ') from t;
--> 1	NULL		Hello	wide
--> 2	号	南京		
--> 3				
--> 4				
--> 5	NULL	NULL	NULL	NULL
--# 5 rows
select id, str_to_map(concat('k=', p, '&flag&k=', n, '&j=a=b&'), '&', '='), str_to_map(s) from t;
--> 1	{"k":"3","flag":null,"j":"a=b"}	{"Hello":null," wide World 42":null}
--> 2	{"k":"-4","flag":null,"j":"a=b"}	{"江苏省南京市玄武区，中山东路305号":null}
--> 3	{"k":"0","flag":null,"j":"a=b"}	{"  a.b..c  ":null}
--> 4	{"k":"1","flag":null,"j":"a=b"}	{"":null}
--> 5	{}	{}
--# 5 rows
select regexp_extract(s, 'o', 1) from t;
--# fails
select regexp_replace(s, 'o', '$') from t;
--# fails
select split(s, '*') from t;
--# fails
