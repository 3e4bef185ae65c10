-- The table that the other scripts here read. Run them from this folder.
create table comments as select * from values
  ('mon', 1, 'Ada Lovelace', 'good #tea, better #coffee'),
  ('mon', 2, 'Alan Turing', '好喝 #tea'),
  ('tue', 2, 'Alan Turing', 'cold'),
  ('tue', 3, 'Grace Hopper', null)
as c(day, user_id, name, body);
