-- Sales by city, with a running total.
select dt, city, visitors, buyers, amount, sum(amount) over (partition by city order by dt) as total
from ads_city_day
order by dt, city;

-- The best customer of each day.
select dt, name, amount, products
from (
  select dt, user_id, amount, products, rank() over (partition by dt order by amount desc) as place from dws_user_day
) ranked
join (select id, name from dwd_user_history where dt = '9999-12-31') users on ranked.user_id = users.id
where place = 1
order by dt;

-- Every version of every user.
select id, name, city, level, start_date, end_date from dwd_user_history order by id, start_date;
