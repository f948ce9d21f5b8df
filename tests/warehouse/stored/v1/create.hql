-- Uses every part of the stored format. The folder `home` is its result, and must never be made again.
create database shop comment '商店' with dbproperties ('team'='sales');
create table shop.customers (id int primary key disable novalidate rely, name varchar(9) not null comment 'who',
    tier string default 'new', age int check (age > 0), tags map<string,array<decimal(5,2)>>)
  comment 'people' clustered by (id) sorted by (name desc) into 2 buckets
  row format delimited fields terminated by ',' tblproperties ('kept'='yes');
insert into shop.customers (id, name, age) values (1, 'ann', 30);
analyze table shop.customers compute statistics for columns id, name;
create table shop.orders (id int, amount double,
    constraint buyer foreign key (id) references shop.customers (id) disable novalidate)
  partitioned by (day string) skewed by (id) on (1, 2);
insert into shop.orders partition (day='a/b') values (1, 2.5);
alter table shop.orders add columns (note string);
alter table shop.orders add partition (day='far') location '/elsewhere';
insert into shop.orders partition (day='far') values (2, 4, 'late');
create view shop.big as select id from shop.orders where amount > 3;
create table dropped (id int) partitioned by (p int);
insert into dropped partition (p=1) values (9);
drop table dropped;
