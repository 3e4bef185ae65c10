-- A production job: each customer's spending on ${day}, and so far.
create table if not exists daily_spend (customer string, spent decimal(12, 2), so_far decimal(12, 2), written date)
partitioned by (dt string);

insert overwrite table daily_spend partition (dt = '${day}')
select customer, spent, so_far, current_date
from (
  select customer, dt, sum(amount) spent, sum(sum(amount)) over (partition by customer order by dt) so_far
  from orders
  where status = 'paid'
  group by customer, dt
) totals
where dt = '${day}';
