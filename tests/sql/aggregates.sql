create table t (id int, y tinyint, i int, l bigint, f float, d double, m decimal(6,3), q decimal(38,10), s string, c char(4), dt date, ts timestamp)
row format delimited fields terminated by '|';
load data local inpath 'data/awkward_values.txt' into table t;
select count(*), count(y), count(distinct y > 0, i >= 0), sum(y), sum(l), sum(s), sum(m), sum(q), avg(y), avg(s), avg(m), min(s), max(c), min(ts), max(dt) from t;
--> 5	4	3	-8	-9214364837600034812	112.7	1002.490	NULL	-2.0	56.35	250.6225000	12.7	中文  	1969-12-31 23:59:58	9999-12-31
--# 1 rows
select count(*), sum(y), avg(m), max(d), var_pop(y), percentile(y, 0.5), percentile_approx(d, 0.5), regr_count(y, i), histogram_numeric(y, 2) from t where id < 0;
--> 0	NULL	NULL	NULL	NULL	NULL	NULL	0	NULL
--# 1 rows
select id % 2, sum(q), avg(q), sum(distinct sign(m)), max(struct(y, s)), min(array(y)), sum(s) from t where id > 1 group by id % 2;
--> 0	2.9999999995	1.4999999998	0	{"col1":-7,"col2":"2020-02-29"}	[-128]	100.0
--> 1	0.0000000000	0.0000000000	0	{"col1":0,"col2":"abc"}	[0]	0.0
--# 2 rows
select var_pop(y), var_samp(y), stddev_pop(m), stddev_samp(m), covar_pop(y, id), covar_samp(y, id), corr(y, id), regr_slope(y, id), regr_intercept(y, id), regr_r2(y, id) from t;
--> 8136.5	10848.666666666666	432.6516208293342	499.583059502288	-34.25	-45.666666666666664	-0.33961491489584733	-27.4	66.5	0.11533829041971363
--# 1 rows
select percentile(y, 0.25), percentile(y, array(0, 0.5, 1.0)), percentile_approx(y, 0.6), percentile_approx(y, array(0.1, 0.9), 3), histogram_numeric(id, 2), histogram_numeric(y, 3) from t;
--> -37.25	[-128.0,-3.5,127.0]	-4.200000000000001	[-128.0,74.80000000000001]	[{"x":2.0,"y":3.0},{"x":4.5,"y":2.0}]	[{"x":-128.0,"y":1.0},{"x":-3.5,"y":2.0},{"x":127.0,"y":1.0}]
--# 1 rows
select ngrams(array(split('a b a b c', ' '), array('b', 'c', 'a')), 2, 2), context_ngrams(split('a b a c a b', ' '), array('a', null), 5) from t;
--> [{"ngram":["a","b"],"estfrequency":10.0},{"ngram":["b","c"],"estfrequency":10.0}]	[{"ngram":["b"],"estfrequency":10.0},{"ngram":["c"],"estfrequency":5.0}]
--# 1 rows
select sum(y > 0) from t;
--# fails
select percentile(y, 1.5) from t;
--# fails
