-- The three ways to rank, and the top of each group.
source sample_data/tables.sql;

select id, amount,
       row_number() over (order by amount desc, id) position,
       rank() over (order by amount desc) with_gaps,
       dense_rank() over (order by amount desc) without_gaps
from orders
order by position;

select customer, id, amount
from (select *, row_number() over (partition by customer order by amount desc, id) position from orders) ranked
where position = 1
order by id;
