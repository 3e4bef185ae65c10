-- Run with: hivelite test sample_data/testing
set hivevar:day=2024-03-02;
set hive.test.currenttimestamp=2024-03-03 01:00:00;

create table orders (customer string, dt string, amount decimal(12, 2), status string);
insert into orders values
  ('张伟', '2024-03-01', 10.50, 'paid'),
  ('张伟', '2024-03-02', 4.25, 'paid'),
  ('张伟', '2024-03-02', 99.00, 'refunded'),
  ('李娜', '2024-03-02', 8.00, 'paid'),
  ('李娜', '2024-03-03', 1.00, 'paid');

source daily_spend.sql;

-- Refunds and later days do not count.
select customer, spent, so_far, written from daily_spend order by so_far;
--> 李娜	8.00	8.00	2024-03-03
--> 张伟	4.25	14.75	2024-03-03
--# 2 rows in order

-- Running the job again replaces the day.
source daily_spend.sql;
select dt, count(*) from daily_spend group by dt;
--> 2024-03-02	2
--# 1 rows
