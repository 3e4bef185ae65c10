-- Visits: a pause of more than 30 minutes starts a new one.
source sample_data/tables.sql;

with paused as (
  select *, unix_timestamp(clicked) - unix_timestamp(lag(clicked) over (partition by user_id order by clicked)) pause
  from clicks
), numbered as (
  select *, sum(if(pause <= 1800, 0, 1)) over (partition by user_id order by clicked) visit
  from paused
)
select user_id, visit, min(clicked) started, max(clicked) ended, count(*) clicks
from numbered
group by user_id, visit
order by user_id, visit;
