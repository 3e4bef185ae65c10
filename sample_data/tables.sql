-- The tables that the other scripts read. Run them all from the repository's root.
create table pview (user_id string, month string, pv int)
row format delimited fields terminated by ',';
load data local inpath 'sample_data/pview.txt' into table pview;

create table orders (id int, customer string, day date, amount decimal(8,2), items array<string>)
row format delimited fields terminated by '\t' collection items terminated by '|';
load data local inpath 'sample_data/orders.txt' into table orders;

create table clicks (user_id string, clicked timestamp, page string)
row format delimited fields terminated by ',';
load data local inpath 'sample_data/clicks.txt' into table clicks;
