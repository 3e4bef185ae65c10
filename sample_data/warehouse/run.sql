-- A tea shop's warehouse in four layers: raw (ods), detail (dwd), summary (dws) and report (ads).
-- From the repository's root:  hivelite -f sample_data/warehouse/run.sql
-- Add --warehouse DIR to keep the tables. Running it again gives the same report.
set hive.exec.dynamic.partition.mode=nonstrict;
set hive.merge.mapfiles=false;
set mapreduce.job.reduces=2;
set hivevar:home=sample_data/warehouse;

source ${home}/tables.sql;

set hivevar:day=2024-03-01;
source ${home}/daily.sql;
set hivevar:day=2024-03-02;
source ${home}/daily.sql;
set hivevar:day=2024-03-03;
source ${home}/daily.sql;

source ${home}/report.sql;
