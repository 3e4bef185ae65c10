-- Creating, describing, altering and dropping tables, views and databases.
create database crm comment 'customers' with dbproperties ('team'='sales');
alter database crm set dbproperties ('team'='support');
use nowhere;
--# fails
create table crm.people (id int comment 'key', name string, home struct<city:string,zip:int>, primary key (id) disable novalidate)
comment 'everyone' partitioned by (region string comment 'where') clustered by (id) sorted by (name desc) into 2 buckets
skewed by (id) on (1, 2) row format delimited fields terminated by '|' tblproperties ('owner.team'='sales');
describe crm.people;
--> id                  	int                 	key                 
--> name                	string              	                    
--> home                	struct<city:string,zip:int>	                    
--> region              	string              	where               
--> 	 	 
--> # Partition Information	 	 
--> # col_name            	data_type           	comment             
--> 	 	 
--> region              	string              	where               
--# 9 rows
show columns from people in crm;
--> id                  
--> name                
--> home                
--> region              
--# 4 rows
show tblproperties crm.people ('owner.team');
--> sales	 
--# 1 rows
alter table crm.people unset tblproperties ('missing');
--# fails
alter table crm.people unset tblproperties if exists ('missing', 'owner.team');
show tblproperties crm.people ('owner.team');
--> Table crm.people does not have property: owner.team	 
--# 1 rows
show tables in crm;
--> people
--# 1 rows
show databases like 'c*';
--> crm
--# 1 rows
create table twice (a int, A string);
--# fails
create table twice (a int) partitioned by (a int);
--# fails
create table nested_key (a int) partitioned by (p array<int>);
--# fails
create table no_bucket (a int) clustered by (b) into 2 buckets;
--# fails
create table untyped as select null as a;
--# fails
create table repeated as select 1 a, 2 a;
--# fails
create table declared (a int) as select 1;
--# fails
create table nowhere.t (a int);
--# fails
create table made as select 1 + 1, 'x' as b, 2.50 as c, array(1) as d;
describe made;
--> _c0                 	int                 	                    
--> b                   	string              	                    
--> c                   	decimal(2,1)        	                    
--> d                   	array<int>          	                    
--# 4 rows
create table if not exists made as select 5;
select * from made;
--> 2	x	2.5	[1]
--# 1 rows
create table texts (a int, b date) row format serde 'org.apache.hadoop.hive.serde2.OpenCSVSerde';
insert into texts values (1, '2024-01-02');
select concat(a, b), a = '1.0' from texts;
--> 12024-01-02	false
--# 1 rows
-- Each bucket is a file, with its rows in order.
create table bucketed (k int) clustered by (k) sorted by (k desc) into 3 buckets;
insert into bucketed values (1), (2), (3), (4), (5), (6), (-1);
select collect_list(k) from bucketed tablesample (bucket 2 out of 3);
--> [4,1,-1]
--# 1 rows
-- Existing partitions keep their columns, unless the change cascades.
create table events (id int, note string) partitioned by (day int);
insert into events partition (day=1) values (1, '10');
alter table events add columns (extra string comment 'new');
insert into events partition (day=2) values (2, '20', 'x');
select * from events;
--> 1	10	NULL	1
--> 2	20	x	2
--# 2 rows
describe events partition (day=1);
--> id                  	int                 	                    
--> note                	string              	                    
--> day                 	int                 	                    
--> 	 	 
--> # Partition Information	 	 
--> # col_name            	data_type           	comment             
--> 	 	 
--> day                 	int                 	                    
--# 8 rows
alter table events change note remark string comment 'renamed' cascade;
alter table events change column id id bigint cascade;
select id + 2147483647, remark, extra from events;
--> 2147483648	10	NULL
--> 2147483649	20	x
--# 2 rows
alter table events replace columns (id bigint) cascade;
select * from events;
--> 1	1
--> 2	2
--# 2 rows
alter table events add columns (back string) cascade;
select * from events;
--> 1	10	1
--> 2	20	2
--# 2 rows
alter table events add columns (id int);
--# fails
alter table events change nope other int;
--# fails
alter table events set fileformat orc;
insert into events partition (day=3) values (3, 'orc');
select * from events;
--> 1	10	1
--> 2	20	2
--> 3	orc	3
--# 3 rows
alter table events rename to made;
--# fails
alter table events rename to crm.history;
select count(*) from crm.history;
--> 3
--# 1 rows
select * from events;
--# fails
-- A view finds its tables in the database where it was made.
use crm;
create view recent (n comment 'id', d) as select id, day from history where day > 1;
use default;
select * from crm.recent;
--> 2	2
--> 3	3
--# 2 rows
describe crm.recent;
--> n                   	bigint              	id                  
--> d                   	int                 	                    
--# 2 rows
create view crm.recent as select 1 from made;
--# fails
create view if not exists crm.recent as select 1 from made;
create view wrong (a, b) as select 1 from made;
--# fails
create view outer_view as select n from crm.recent;
alter view crm.recent as select n from outer_view;
--# fails
alter view crm.recent as select 7 as n from made;
select * from outer_view;
--> 7
--# 1 rows
create or replace view outer_view as select 8 as n from made;
create or replace view made as select 1 from made;
--# fails
alter view outer_view rename to renamed_view;
create table shaped like renamed_view;
describe shaped;
--> n                   	int                 	                    
--# 1 rows
show views;
--> renamed_view
--# 1 rows
insert into renamed_view values (1);
--# fails
drop table renamed_view;
--# fails
drop view made;
--# fails
drop view renamed_view;
drop table never_made;
-- Every branch of a multi-insert sees the tables as they were.
create table a as select 1 as n;
create table b as select 2 as n;
from (select a.n as x, b.n as y from a, b) ab insert overwrite table a select y insert overwrite table b select x;
--# 0 rows
select a.n, b.n from a, b;
--> 2	1
--# 1 rows
from a insert into b select n + 10 insert into table shaped select n where assert_true(n < 0) is null;
--# fails
select * from b;
--> 1
--# 1 rows
drop database crm;
--# fails
drop database default;
--# fails
drop database if exists nowhere;
drop database crm cascade;
