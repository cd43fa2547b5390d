-- Copies and backfills now compare values differently. Those that are not finalized replace their guard, and a copy its
-- index too, once all values are known to fit. Batches that are still to run start again from the first key, as a new pass.
WITH renewed AS (
  UPDATE migrations
  SET steps = '{check_values,add_guard}'::text[] || CASE kind WHEN 'copy_column' THEN '{drop_index,build_index}' ELSE '{}' END::text[] || steps,
      passes = passes + ('run_batches' = ANY (steps))::int,
      claim = NULL, node = NULL, claimed_until = NULL
  WHERE kind IN ('copy_column', 'backfill_from_parent') AND state NOT IN ('finalized', 'cancelled')
    AND guarded AND 'drop_guard' <> ALL (steps)
  RETURNING id)
DELETE FROM migration_batches WHERE migration_id IN (SELECT id FROM renewed) AND state <> 'done';
