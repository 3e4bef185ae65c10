drop database if exists tea cascade;
create database tea comment '茶叶商店';
use tea;

-- Raw: the files as they arrive, one partition a day.
create external table ods_order (
  id         bigint,
  user_id    int,
  product    string comment '商品',
  quantity   int,
  price      decimal(16,2),
  status     string,
  ordered_at timestamp
) comment '订单'
partitioned by (dt string)
row format delimited fields terminated by '\t' null defined as '';

create external table ods_user (id int, name string, city string, level string) comment '当日新增及变化的用户'
partitioned by (dt string)
row format delimited fields terminated by ',';

create external table ods_log (line string) comment '访问日志, JSON'
partitioned by (dt string);

-- Detail: typed and cleaned.
create table dwd_order (id bigint, user_id int, product string, quantity int, amount decimal(16,2), ordered_at timestamp)
partitioned by (dt string)
stored as orc tblproperties ('orc.compress' = 'snappy');

create table dwd_page_view (user_id int, page string, channel string)
partitioned by (dt string)
stored as parquet;

-- Every version of every user. The current ones are in the partition 9999-12-31.
create table dwd_user_history (id int, name string, city string, level string, start_date date, end_date date)
comment '用户拉链表'
partitioned by (dt string)
stored as orc;

-- Summary: one row for each user and day.
create table dws_user_day (user_id int, views bigint, orders bigint, amount decimal(16,2), products array<string>)
partitioned by (dt string)
stored as orc;

-- Report.
create table ads_city_day (dt string, city string, visitors bigint, buyers bigint, amount decimal(16,2))
row format delimited fields terminated by '\t';
