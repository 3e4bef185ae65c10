add file functions.py;
create temporary function shown as 'functions.shown' returns string;
select shown(1Y, 2S, 3, 4L, cast(0.5 as float), 0.1D, 1.25, true, '汉', 'a\0b', cast('x' as binary), null);
--> 1 2 3 4 0.5 0.1 Decimal('1.25') True '汉' 'a\x00b' b'x' None
--# 1 rows
select shown(date '9999-12-31', timestamp '1969-12-31 23:59:59.000001999', interval 90 minute, interval 2 year);
--> datetime.date(9999, 12, 31) datetime.datetime(1969, 12, 31, 23, 59, 59, 1) datetime.timedelta(seconds=5400) 24
--# 1 rows
select shown(array(1, null), map('k', array(date '2024-02-29')), named_struct('a', 1, 'b', cast(null as string)));
--> [1, None] {'k': [datetime.date(2024, 2, 29)]} {'a': 1, 'b': None}
--# 1 rows

-- Every type comes back as it went, beside a NULL of that type.
create temporary function same as 'functions.same' returns struct<
  a:tinyint, b:bigint, c:float, d:decimal(38,10), e:boolean, f:char(3), g:binary, h:date, i:timestamp,
  j:array<array<string>>, k:map<int,struct<x:double>>>;
create table everything as select n, if(n = 2, null, named_struct(
  'a', -127Y, 'b', -9223372036854775807L, 'c', cast(1.5 as float),
  'd', cast('-1234567890123456789012345678.0123456789' as decimal(38,10)), 'e', n = 1, 'f', cast('ab' as char(3)),
  'g', cast('z' as binary), 'h', date '0001-01-01', 'i', timestamp '9999-12-31 23:59:59.999999',
  'j', array(array('', null, '字'), null), 'k', map(n, named_struct('x', 1.0D)))) as v
from (select explode(array(1, 2, 3)) as n) t;
select n, same(v) <=> v from everything;
--> 1	true
--> 2	true
--> 3	true
--# 3 rows

create temporary function as_decimal as 'functions.evaluated' returns decimal(4,2);
select as_decimal('Decimal("1.005")'), as_decimal('7'), as_decimal('0.1');
--> 1.01	7.00	0.10
--# 1 rows
select as_decimal('100');
--# fails
create temporary function as_tinyint as 'functions.evaluated' returns tinyint;
select as_tinyint('128');
--# fails
select as_tinyint('"1"');
--# fails
select as_tinyint('1.5');
--# fails
create temporary function as_text as 'functions.evaluated' returns varchar(2);
select as_text('"汉字多"'), as_text('None'), length(as_text('"a\\0"'));
--> 汉字	NULL	2
--# 1 rows
select as_text('5');
--# fails
create temporary function as_list as 'functions.evaluated' returns array<string>;
select as_list('"abc"');
--# fails
create temporary function as_struct as 'functions.evaluated' returns struct<a:int, b:int>;
select as_struct('(1, 2)'), as_struct('{"B": 2}');
--> {"a":1,"b":2}	{"a":null,"b":2}
--# 1 rows
select as_struct('(1, 2, 3)');
--# fails
select as_struct('{"c": 1}');
--# fails

create table t as select * from values ('a', 1), ('a', 2), ('b', 3), ('b', null), ('b', 3) as v(k, n);
create temporary function twice as 'functions.twice' returns int;
select twice(n), count(*) from t where twice(n) > 2 or n is null group by twice(n);
--> NULL	1
--> 4	1
--> 6	2
--# 3 rows
create temporary function appended as 'functions.appended' returns array<int>;
select appended(array(0), n) from t where k = 'a';
--> [0,1]
--> [0,2]
--# 2 rows

create temporary function listed as 'functions.Listed' returns array<int>;
select k, listed(n), listed(distinct n), listed(n) filter (where n > 1), listed(7) from t group by k;
--> a	[1,2]	[1,2]	[2]	[7,7]
--> b	[3,null,3]	[null,3]	[3,3]	[7,7,7]
--# 2 rows
select listed(n) from t where n > 9;
--> []
--# 1 rows
select n, listed(n) over (partition by k order by n), listed(n) over (order by n rows 1 preceding) from t where k = 'a';
--> 1	[1]	[1]
--> 2	[1,2]	[1,2]
--# 2 rows
select k, (select listed(n) from t i where i.k = o.k and n < 3) from (select distinct k from t) o;
--> a	[1,2]
--> b	[]
--# 2 rows
select k, listed(n) from t where n < 3 group by k with rollup;
--> NULL	[1,2]
--> a	[1,2]
--# 2 rows

create temporary function upto as 'functions.upto' returns table (i int, marks string);
select upto(2);
--> 1	x
--> 2	xx
--# 2 rows
select n, i, marks from t lateral view outer upto(if(k = 'a', n, 0)) u where n < 3 or n is null;
--> 1	1	x
--> 2	1	x
--> 2	2	xx
--> NULL	NULL	NULL
--# 4 rows

-- Enough rows for several batches, threads and rounds of merging, in which no row is lost or moved.
create table many as select i * 1000 + j as n
from (select posexplode(split(space(199), ' ')) as (i, x)) a lateral view posexplode(split(space(999), ' ')) b as j, y;
select count(*), sum(twice(n) - 2 * n) from many;
--> 200000	0
--# 1 rows
select listed(n) = collect_list(n) from (select n from many order by n desc) s;
--> true
--# 1 rows
select count(*), min(a = b) from (select listed(n) a, collect_list(n) b from many group by n % 70000) s;
--> 70000	true
--# 1 rows
select min(a = b) from (select listed(n) over w a, collect_list(n) over w b from many where n < 300 window w as (order by n)) s;
--> true
--# 1 rows

-- A function may hide a built-in one, even where a window has a kernel of its own for that name.
create temporary function sum as 'functions.Listed' returns array<int>;
select sum(n) over () from t where k = 'a';
--> [1,2]
--> [1,2]
--# 2 rows
drop temporary function sum;
select sum(n) from t;
--> 9
--# 1 rows

create temporary function nothing as 'functions.nothing' returns int;
--# fails
create temporary function untyped as 'functions.twice';
--# fails
create temporary function classy as 'functions.Listed' returns table (i int);
--# fails
