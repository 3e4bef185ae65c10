-- Bitmaps go both ways with Java's RoaringBitmap, in runs, dense and sparse containers, and above 2^31.
create temporary function roaring as 'example.Bitmaps' using jar '${hiveconf:jar}';
create table ranges as select * from values
  (0L, 200000L, 1L), (5L, 200000L, 3L), (0L, 4294967296L, 99999989L), (4294967290L, 4294967296L, 1L) as r(low, high, step);
create table sets as select low, high, step, to_bitmap(n) as ours, concat(count(*), ' ', sum(n)) as summary
from ranges lateral view explode(sequence(low, high - 1, step)) s as n group by low, high, step;
select summary, roaring(ours) = summary, bitmap_to_array(roaring(low, high, step)) = bitmap_to_array(ours) from sets;
select roaring(bitmap_from_array(array())), bitmap_count(roaring(0L, 0L, 1L));
