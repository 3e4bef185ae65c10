-- One day's work, for the variable `day`.
load data local inpath '${home}/data/${day}/orders.txt' overwrite into table ods_order partition (dt = '${day}');
load data local inpath '${home}/data/${day}/users.csv' overwrite into table ods_user partition (dt = '${day}');
load data local inpath '${home}/data/${day}/log.json' overwrite into table ods_log partition (dt = '${day}');

insert overwrite table dwd_order partition (dt = '${day}')
select id, user_id, product, quantity, quantity * price, ordered_at
from ods_order
where dt = '${day}' and status = '已支付' and user_id is not null;

insert overwrite table dwd_page_view partition (dt = '${day}')
select get_json_object(line, '$.user'), page, nvl(get_json_object(line, '$.from.channel'), '直接访问')
from ods_log lateral view explode(split(get_json_object(line, '$.pages'), '>')) pages as page
where dt = '${day}';

-- A changed user's old version ends yesterday, and moves to yesterday's partition.
with changed as (select id, name, city, level from ods_user where dt = '${day}'),
versions as (
  select old.id, old.name, old.city, old.level, old.start_date,
         if(changed.id is null, old.end_date, date_sub('${day}', 1)) as end_date
  from dwd_user_history old left join changed on old.id = changed.id
  where old.dt = '9999-12-31'
  union all
  select id, name, city, level, cast('${day}' as date) as start_date, date '9999-12-31' as end_date from changed
)
insert overwrite table dwd_user_history partition (dt)
select id, name, city, level, start_date, end_date, cast(end_date as string) from versions;

insert overwrite table dws_user_day partition (dt = '${day}')
select nvl(seen.user_id, bought.user_id), nvl(views, 0), nvl(orders, 0), nvl(amount, 0), products
from (select user_id, count(*) as views from dwd_page_view where dt = '${day}' group by user_id) seen
full join (
  select user_id, count(*) as orders, sum(amount) as amount, sort_array(collect_set(product)) as products
  from dwd_order where dt = '${day}' group by user_id
) bought on seen.user_id = bought.user_id;

-- Sales count for the city where the user lived that day.
insert overwrite table ads_city_day
select * from ads_city_day where dt != '${day}'
union all
select s.dt, u.city, count(*) as visitors, count(if(s.orders > 0, 1, null)) as buyers, sum(s.amount) as amount
from dws_user_day s join dwd_user_history u on s.user_id = u.id
where s.dt = '${day}' and cast(s.dt as date) between u.start_date and u.end_date
group by s.dt, u.city;
