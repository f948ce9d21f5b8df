-- One of each form in the grammar. The property tests mutate these.
with a as (select 1 x), b as (from a select x) select distinct a.x, count(*) n, b.* from a left outer join b on a.x = b.x
  where x in (select x from b) and not exists (select 1) group by a.x with rollup having n > 1 order by 1 desc nulls first limit 2, 3;
select /*+ mapjoin(t) */ sum(x) over (partition by a order by b rows between 1 preceding and unbounded following), rank() over w
  from db.t tablesample (bucket 1 out of 4 on x) t window w as (distribute by a sort by (b desc, c));
select k, v from t lateral view outer explode(m) e as k, v, lateral table (values (1, 2)) u (a, b) cluster by k;
select a from t group by a, b grouping sets ((a, b), a, ()) union all (select 1 limit 1) except distinct select 2 sort by a;
select transform (a, b) row format delimited fields terminated by ',' using 'cat' as (c int, d) from t tablesample (10M);
from uniquejoin preserve a (a.k), b x (x.k) select case a.k when 1 then date '2020-01-01' else null end;
select * from noop(on t partition by a order by b arg1('x'), arg2(1)) n, table (values (1), (2)) as v (a) join u using (a);
from t insert overwrite table a partition (p = 1, q) if not exists select x where y
  insert overwrite local directory '/d' stored as orc select x insert into b (c) select x;
insert into table t partition (p = -1) values (1, default), (2, 'b');
update t set a = a + 1, b = null where c;
delete from db.t where a between 1 and 2;
merge into t as a using (select 1 k) s on a.k = s.k when matched and s.k > 1 then delete
  when matched then update set v = 1 when not matched then insert values (s.k, 0);
create temporary external table if not exists t (a int primary key disable novalidate comment '中文', b map<string, array<struct<c:decimal(5,2)>>>,
  d uniontype<int, char(3)> default null, constraint k foreign key (a) references u (a) disable novalidate rely)
  comment 'c' partitioned by (p string) clustered by (a) sorted by (a desc) into 4 buckets skewed by (a) on (1, 2) stored as directories
  row format serde 's' with serdeproperties ('a' = 'b') stored as inputformat 'i' outputformat 'o' location '/l' tblproperties ('k' = 'v');
create transactional table t partitioned by (p) stored as orc as select 1 a, 2 p;
create table t like u;
create or replace view v (a comment 'c') partitioned on (a) as select 1;
create materialized view v disable rewrite stored as orc as select 1;
create database if not exists d comment 'c' location '/d' with dbproperties ('a' = 'b');
create temporary macro m(x int) x * 2;
create function d.f as 'C' using jar 'a.jar';
alter table t add if not exists partition (p = 1) location '/a' partition (p = 2);
alter table t drop if exists partition (p < 1, q = 'a'), partition (p = 3) purge;
alter table t partition (p = 1) rename to partition (p = 2);
alter table t partition (p = 1) change column a b bigint comment 'c' after d cascade;
alter table t add columns (a timestamp with local time zone);
alter table t add constraint c check (a > 0) enable;
alter table t exchange partition (p = 1) with table u;
alter table t set fileformat inputformat 'i' outputformat 'o' serde 's';
alter table t unset tblproperties if exists ('a');
alter table t compact 'major' and wait;
alter view v as select 1;
alter materialized view v rebuild;
alter database d set owner user me;
drop table if exists t purge;
drop schema d cascade;
truncate table t partition (p = 1);
load data local inpath 'f' overwrite into table t partition (p = 'a');
export table t to '/e';
import external table t from '/e' location '/l';
msck repair table t sync partitions;
analyze table t partition (p) compute statistics for columns a, b;
explain extended analyze table t compute statistics noscan;
explain vectorization only detail select 1;
show tables in d like 'a*';
show table extended like 't' partition (p = 1);
show columns in t from d 'a*';
show tblproperties t ('k');
show warehouse d.t;
show history;
describe formatted d.t partition (p = 1) a.$elem$;
describe function extended <=>;
describe local inpath 'f.csv';
use default;
undo;
