-- What made warehouse_v1, with --warehouse. That folder stands for users' warehouses: never make it anew.
create database shop comment '商店' with dbproperties ('team'='sales');
create table shop.orders (id int not null comment 'key', amount decimal(9,2), tags array<string>, constraint pk primary key (id) disable)
comment 'all orders' partitioned by (day date, city string) clustered by (id) sorted by (id desc) into 2 buckets
skewed by (id) on (1) stored as orc tblproperties ('orc.compress'='zlib');
insert into shop.orders values (1, 1.50, array('a'), '2024-01-01', '杭州'), (2, 20.00, array('b', 'c'), null, 'a/b');
create table notes (n int, m map<string,struct<x:varchar(3)>>) partitioned by (p int) row format delimited fields terminated by ',';
insert into notes partition (p=1) select 1, map('k', named_struct('x', 'y'));
alter table notes add columns (added string);
alter table notes set fileformat parquet;
insert into notes partition (p=2) (n, added) values (2, 'new');
analyze table notes partition (p=1) compute statistics;
insert overwrite directory 'hdfs://cluster/export' select 7;
create external table exported (n int) location 'hdfs://cluster/export';
create table loaded like exported;
load data inpath 'hdfs://cluster/export' into table loaded;
use shop;
create view large as select id from orders where amount > 10;
