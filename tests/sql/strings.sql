create table t (id int, s string, p string, n int, ds string, ts timestamp, ai array<int>, ws array<string>, m map<string,int>, js string, url string)
row format delimited fields terminated by '|' collection items terminated by ',' map keys terminated by ':';
load data local inpath 'data/texts.txt' into table t;
select id, length(s), octet_length(s), upper(s), lower(s), initcap(s), reverse(s), ascii(s), concat('[', trim(s), '|', ltrim(s), '|', rtrim(s), ']') from t;
--> 1	20	20	HELLO, WIDE WORLD 42	hello, wide world 42	Hello, Wide World 42	24 dlroW ediw ,olleH	72	[Hello, wide World 42|Hello, wide World 42|Hello, wide World 42]
--> 2	18	48	江苏省南京市玄武区，中山东路305号	江苏省南京市玄武区，中山东路305号	江苏省南京市玄武区，中山东路305号	号503路东山中，区武玄市京南省苏江	-26	[江苏省南京市玄武区，中山东路305号|江苏省南京市玄武区，中山东路305号|江苏省南京市玄武区，中山东路305号]
--> 3	10	10	  A.B..C  	  a.b..c  	  A.b..c  	  c..b.a  	32	[a.b..c|a.b..c  |  a.b..c]
--> 4	0	0					0	[||]
--> 5	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, substr(s, n), substr(s, 2, n), substr(s, -n, 2), substr(s, -100), substr(s, 2, 15), decode(substr(encode(ds, 'UTF-8'), n, 2), 'UTF-8') from t;
--> 1	llo, wide World 42	ell	 4		ello, wide Worl	24
--> 2	305号		南京		苏省南京市玄武区，中山东路30	2-
--> 3	  a.b..c  		  		 a.b..c  	20
--> 4						20
--> 5	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, instr(s, p), locate(p, s, n), locate(p, s, 6), substring_index(s, p, n), substring_index(s, p, -1), substring_index(s, '南京', -1), find_in_set(p, 'x,o,,市') from t;
--> 1	5	5	14	Hello, wide World 42	rld 42	Hello, wide World 42	2
--> 2	6	0	6	江苏省南京市玄武区，中山东路305号	玄武区，中山东路305号	京市玄武区，中山东路305号	4
--> 3	4	0	6		c  	  a.b..c  	0
--> 4	1	1	0				3
--> 5	NULL	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, lpad(s, 3, p), rpad(p, 6, '省-'), lpad(n, 4, '0'), rpad(n > 0, 6, '.'), repeat(p, n), replace(s, p, '<>'), translate(s, 'lo省l', 'L0'), chr(n + 64) from t;
--> 1	Hel	o省-省-省	0003	TRUE..	ooo	Hell<>, wide W<>rld 42	HeLL0, wide W0rLd 42	C
--> 2	江苏省	市省-省-省	00-4	FALSE.		江苏省南京<>玄武区，中山东路305号	江苏南京市玄武区，中山东路305号	<
--> 3	  a	.省-省-省	0000	FALSE.		  a<>b<><>c  	  a.b..c  	@
--> 4	NULL	省-省-省-	0001	TRUE..		<>		A
--> 5	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, concat(s, n, ts), concat_ws(p, 'x', ws, s), concat_ws('-', null, p), elt(n, s, p, id), field(p, s, '.', null, p), field(n, '3', 3L, 3) from t;
--> 1	Hello, wide World 4232024-03-10 02:30:00	xoboaooboHello, wide World 42	o	1	4	3
--> 2	江苏省南京市玄武区，中山东路305号-41969-12-31 23:59:59.5	x市南京市上海市北京市江苏省南京市玄武区，中山东路305号	市	NULL	4	0
--> 3	  a.b..c  02021-01-01 00:00:00	x..  a.b..c  	.	NULL	2	0
--> 4	11999-12-31 12:00:07.123456789	xa longer text than a viewa longer text than a view holds			1	0
--> 5	NULL	NULL		NULL	0	0
--# 5 rows
select id, levenshtein(s, p), soundex(s), sentences(s) from t;
--> 1	19	H436	[["Hello","wide","World","42"]]
--> 2	17	NULL	[["江苏省南京市玄武区","中山东路","305","号"]]
--> 3	9	A120	[["a.b","c"]]
--> 4	0		[]
--> 5	NULL	NULL	NULL
--# 5 rows
select id, printf('%s|%-6s|%.3S|%+05d|%,d|%(d|%x|%b', p, p, s, n, n * 1000000, n, n, n), printf('%2$.2f|%2$10.3e|%2$g|%<,.0f|%1$s%%', id, n * 1234.5675D) from t;
--> 1	o|o     |HEL|+0003|3,000,000|3|3|true	3703.70| 3.704e+03|3703.70|3,704|1%
--> 2	市|市     |江苏省|-0004|-4,000,000|(4)|fffffffc|true	-4938.27|-4.938e+03|-4938.27|-4,938|2%
--> 3	.|.     |  A|+0000|0|0|0|true	0.00| 0.000e+00|0.00000|0|3%
--> 4	|      ||+0001|1,000,000|1|1|true	1234.57| 1.235e+03|1234.57|1,235|4%
--> 5	null|null  |NUL| null|null|null|null|false	nu|       nul|null||5%
--# 5 rows
select id, mask(s), mask(s, 'U', -1, '#', '*'), mask_first_n(s, 2), mask_last_n(s), mask_show_first_n(s, 30), mask_show_last_n(n * 12345, 2), mask_hash(p), mask(to_date(ts)) from t;
--> 1	Xxxxx, xxxx Xxxxx nn	Uello**wide*Uorld*##	Xxllo, wide World 42	Hello, wide Worlx nn	Hello, wide World 42	11135	d95679752134a2d9eb61dbd7b91c4bcc	1900-01-01
--> 2	江苏省南京市玄武区，中山东路nnn号	**************###*	江苏省南京市玄武区，中山东路305号	江苏省南京市玄武区，中山东路nnn号	江苏省南京市玄武区，中山东路305号	-11180	371528ffb7f95c7fddc0d60249e716ec	1900-01-01
--> 3	  x.x..x  	**a*b**c**	  a.b..c  	  a.b..x  	  a.b..c  	0	5058f1af8388633f609cadb75a75dc9d	1900-01-01
--> 4						11145	d41d8cd98f00b204e9800998ecf8427e	1900-01-01
--> 5	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, md5(s), sha1(p), sha2(p, 224), crc32(s), base64(aes_encrypt(p, '0123456789abcdef')), aes_decrypt(aes_encrypt(s, '0123456789abcdef'), '0123456789abcdef') from t;
--> 1	e0620c05e59949ba50bcfb547f22c542	7a81af3e591ac713f81ea1efe93dcf36157d8376	cbb625b441474e8dd944e43632d9112c7e4213cce5410b5b3ce59f56	3092218187	ivqC3oEXpNMVu1bvZhWf8g==	Hello, wide World 42
--> 2	c5f30d7d022db72adc2d6d113e37fcf3	7c130d80b872c4085b485ec7ed84dcb11d75a295	f0a4bcdea5b6b11f008ad553572802d683bb5a4fda50864963a4c381	940914928	GmJLyu1Ys9MZCWV0oyjw5A==	江苏省南京市玄武区，中山东路305号
--> 3	c2d236abef0fab613c255368711c35db	3a52ce780950d4d969792a2559cd519d7ee8c727	2727e5a04d8acc225b3320799348e34eff9ac515e1130101baab751a	851353035	AIL87My+33OxoQxoTg5DLA==	  a.b..c  
--> 4	d41d8cd98f00b204e9800998ecf8427e	da39a3ee5e6b4b0d3255bfef95601890afd80709	d14a028c2a3a2bc9476102bb288234c415a2b01f828ea62ac5b3e42f	0	N3Ii4GGpJMWRzZwn6hY+1A==	
--> 5	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select id, hex(encode(p, 'UTF-16')), hex(encode(p, 'GBK')), decode(encode(s, 'UTF-16LE'), 'UTF-16LE'), hex(unbase64(s)) from t;
--> 1	FEFF006F	6F	Hello, wide World 42	1DE965A3089D796A2B95DE36
--> 2	FEFF5E02	CAD0	江苏省南京市玄武区，中山东路305号	DF4E
--> 3	FEFF002E	2E	  a.b..c  	69B7
--> 4				
--> 5	NULL	NULL	NULL	NULL
--# 5 rows
select id, parse_url(url, 'HOST'), parse_url(url, 'AUTHORITY'), parse_url(url, 'USERINFO'), parse_url(url, 'FILE'), parse_url(url, 'PATH'), parse_url(url, 'REF'), parse_url(url, 'QUERY', 'k') from t;
--> 1	example.org	me:pw@example.org:8080	me:pw	/a/b?k=1&j=&k=2	/a/b	top	1
--> 2	[::1]	[::1]	NULL	/pub	/pub	NULL	NULL
--> 3	NULL	NULL	NULL	NULL	NULL	NULL	NULL
--> 4	example.org	example.org	NULL	?k=%20		NULL	%20
--> 5	NULL	NULL	NULL	NULL	NULL	NULL	NULL
--# 5 rows
select encode(s, 'US-ASCII') from t;
--# fails
select printf('%d', s) from t;
--# fails
select reflect('java.net.URLDecoder', 'decode', 'a+%E7%9C%81'), java_method('java.net.URLEncoder', 'encode', 'a 省', 'utf-8'), length(reflect('java.util.UUID', 'randomUUID')), reflect('java.lang.Math', 'min', 2, 3), reflect('java.lang.Math', 'abs', -2), reflect('org.apache.commons.codec.digest.DigestUtils', 'sha256Hex', 'a') = sha2('a', 256), reflect('org.apache.commons.codec.digest.DigestUtils', 'md5Hex', 'a') = md5('a');
--> a 省	a+%E7%9C%81	36	2	2	true	true
--# 1 rows
