-- Each user's path through the site, in two ways that keep their order on a real cluster too.
source sample_data/tables.sql;

select user_id, concat_ws(' > ', collect_list(page)) path
from (select * from clicks distribute by user_id sort by user_id, clicked) in_order
group by user_id
order by user_id;

select user_id, regexp_replace(concat_ws(' > ', sort_array(collect_list(concat(clicked, '@', page)))), '[-0-9: ]{19}@', '') path
from clicks
group by user_id
order by user_id;
