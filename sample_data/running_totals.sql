-- Running totals, moving averages and shares.
source sample_data/tables.sql;

select user_id, month, pv,
       sum(pv) over (partition by user_id order by month) total,
       max(pv) over (partition by user_id order by month) best_so_far
from (select user_id, month, sum(pv) pv from pview group by user_id, month) monthly
order by user_id, month;

select id, amount,
       round(avg(amount) over (order by id rows between 2 preceding and current row), 2) last_three,
       round(amount / sum(amount) over (partition by customer), 2) share_of_customer
from orders
order by id;
