-- A row for every day, also those without an order. split(space(n), ' ') has n + 1 elements to count through.
source sample_data/tables.sql;

with calendar as (
  select date_add(first_day, n) day
  from (select min(day) first_day, max(day) last_day from orders) span
  lateral view posexplode(split(space(datediff(last_day, first_day)), ' ')) days as n, blank
)
select c.day, nvl(sum(o.amount), 0) amount
from calendar c left join orders o on o.day = c.day
group by c.day
order by day;
