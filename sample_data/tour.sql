-- A tour of hivelite. From the repository's root: cargo run -- -f sample_data/tour.sql

-- Load a delimited file.
create table pview (user_id string, month string, pv int)
row format delimited fields terminated by ',';
load data local inpath 'sample_data/pview.txt' into table pview;

-- A running total: a window over an aggregate.
select user_id, month, sum(sum(pv)) over (partition by user_id order by month) total
from pview
group by user_id, month
order by user_id, month;

-- Arrays, decimals, dates and Chinese text.
create table orders (id int, customer string, day date, amount decimal(8,2), items array<string>)
row format delimited fields terminated by '\t' collection items terminated by '|';
load data local inpath 'sample_data/orders.txt' into table orders;
select * from orders;

-- One row for each element of an array.
select item, count(*) orders, sort_array(collect_set(customer)) customers
from orders lateral view explode(items) i as item
group by item
order by orders desc, item;

-- A list in order: the subquery's order reaches collect_list.
select customer, collect_list(amount) amounts
from (select * from orders distribute by customer sort by customer, day) o
group by customer
order by customer;

-- EXPLAIN lists the operators in the order in which they run, and notes this query's pitfall.
explain
select id, case when amount > 50 then row_number() over (partition by customer order by day) end nth_large
from orders;
