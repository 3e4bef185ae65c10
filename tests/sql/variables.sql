-- SET and variables.
set  greeting  =  good day = yes  ;
set greeting;
--> greeting=good day = yes
--# 1 rows
set hiveconf:greeting;
--> hiveconf:greeting=good day = yes
--# 1 rows
set missing;
--> missing is undefined
--# 1 rows
set hivevar:n = 1;
set n;
--> n=1
--# 1 rows
set hivevar:missing;
--# fails
set env:HOME=elsewhere;
--# fails
set system:flavour=mild;
set system:flavour;
--> system:flavour=mild
--# 1 rows
set empty=;
set empty;
--> empty=
--# 1 rows
set quoted='x;y';
set quoted;
--> quoted='x;y'
--# 1 rows
set escaped=a\;b;
set escaped;
--> escaped=a;b
--# 1 rows
-- A value is looked up when it is used, if it had none when it was set.
set late=${hivevar:later};
set hivevar:later=5;
set hivevar:key=late;
select '${hiveconf:late}', '${hiveconf:${key}}', '${greeting}', '${ n}', ${n} + ${hivevar:n}, '${system:flavour}';
--> 5	5	${greeting}	${ n}	2	mild
--# 1 rows
set hivevar:n=${n}0;
select ${n};
--> 10
--# 1 rows
set hive.variable.substitute=false;
select '${n}';
--> ${n}
--# 1 rows
