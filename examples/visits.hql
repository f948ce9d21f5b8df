-- Loads two files into a partitioned table, queries it, and partitions it anew. Run it from the project's root.
create database if not exists hivesh_example;
use hivesh_example;

create table if not exists visits (year string, month int, num int)
partitioned by (dt string, country string)
row format delimited fields terminated by ',';

load data local inpath 'examples/us.txt' overwrite into table visits partition (dt = '2021-09-18', country = 'US');
load data local inpath 'examples/cn.txt' overwrite into table visits partition (dt = '2021-09-19', country = 'CN');
show partitions visits;

set hivesh.format=table;
select country, count(*) as months, sum(num) as total from visits group by country order by country;

create table if not exists by_year (month int, num int) partitioned by (year string);
set hive.exec.dynamic.partition.mode=nonstrict;
insert overwrite table by_year partition (year) select month, num, year from visits;

-- Tables are plain folders.
dfs -ls -R /user/hive/warehouse/hivesh_example.db/by_year;
