-- A snapshot that is resumed with its memory leaves no trace but a jump of the clocks. So IDs skip for every pause between checks.

-- The sequences whose numbers reach users. Whatever draws from one must first call await_id_check(), as next_id() and the
-- triggers named checked_ids do. per_second is far more than an installation can draw in a second, second after second.
CREATE VIEW id_sequences AS
SELECT name, per_second, coalesce(pg_sequence_last_value(name::regclass), 0) AS last
FROM (VALUES ('repository_ids', 1000), ('repository_revisions', 100000), ('event_ids', 100000), ('jobs_id_seq', 100000),
             ('notes_id_seq', 100000), ('tokens_id_seq', 10000), ('migrations_id_seq', 1000), ('migration_batches_id_seq', 10000)
     ) AS sequence (name, per_second);

-- The time of the last check or skip, in milliseconds: by this server's clock, and as the nodes expected that clock to stand. 0 is "not known".
-- They are sequences because a skip holds for everyone at once, even if its transaction stays open or is rolled back.
CREATE SEQUENCE id_server_clock MINVALUE 0;
CREATE SEQUENCE id_node_clock MINVALUE 0;
SELECT setval('id_server_clock', (extract(epoch FROM checked_at) * 1000)::bigint) FROM id_epoch WHERE epoch > 0;

CREATE FUNCTION id_server_time() RETURNS bigint LANGUAGE sql AS $$
  SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint
$$;

-- The seconds since a clock was last noted, or null if they are too few for a snapshot to have been taken, used and put back.
CREATE FUNCTION id_pause(clock regclass, time_now bigint) RETURNS float8 LANGUAGE sql AS $$
  SELECT nullif(greatest(time_now - nullif(pg_sequence_last_value(clock), 0), 5000), 5000) / 1000::float8
$$;

-- Moves each sequence by what can be drawn in that time. Nothing is added for safety: skips must not outrun the clock, or the
-- skip after a restore would fall short of those that the database forgot.
-- It is at least a second, so that setval() stays ahead of concurrent draws. It is at most ten years, so that a wrong clock
-- cannot take IDs near 2^53, beyond which JavaScript rounds them.
-- seen has a node's marks by name. They can be a little old, so a sequence that is behind its mark goes two seconds beyond it.
CREATE FUNCTION skip_ids(seconds float8, seen jsonb, server_time bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_advisory_xact_lock('id_epoch'::regclass::oid::bigint);
  PERFORM setval(name::regclass, greatest(last + (per_second * least(greatest(seconds, 1), 3650 * 86400))::bigint,
                                          CASE WHEN (seen ->> name)::bigint > last THEN (seen ->> name)::bigint + 2 * per_second END))
  FROM id_sequences;
  PERFORM setval('id_server_clock', server_time), setval('id_node_clock', 0);
END $$;

-- Notes the time, and first skips if either clock shows a pause. node_time is the time that a node last saw here, plus the time
-- that has passed on the node since. It is null if no node is asking, or if the node has not checked yet.
CREATE FUNCTION skip_id_pause(node_time bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  server_time bigint;
  pause float8;
BEGIN
  IF (SELECT state FROM id_seal_state) <> 'intact' THEN
    RETURN;
  END IF;
  PERFORM pg_advisory_xact_lock('id_epoch'::regclass::oid::bigint);
  server_time := id_server_time();
  pause := greatest(id_pause('id_server_clock', server_time), id_pause('id_node_clock', node_time));
  IF pause IS NOT NULL THEN
    PERFORM skip_ids(pause, '{}', server_time);
  END IF;
  PERFORM setval('id_server_clock', server_time),
          setval('id_node_clock', greatest(pg_sequence_last_value('id_node_clock'), node_time, 0));
  -- Rolling this block back frees the lock at once, so nobody waits for the caller's transaction. The sequences keep their values.
  RAISE SQLSTATE 'HF001';
EXCEPTION WHEN SQLSTATE 'HF001' THEN
  RETURN;
END $$;

-- After a pause the statement skips by itself, so a write never waits for a node that is slow to check.
CREATE OR REPLACE FUNCTION await_id_check() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  FOR attempt IN 1..60 LOOP
    IF (SELECT state FROM id_seal_state) = 'intact' THEN
      IF id_pause('id_server_clock', id_server_time()) IS NOT NULL THEN
        PERFORM skip_id_pause(NULL);
      END IF;
      RETURN;
    END IF;
    PERFORM pg_sleep(0.05);
  END LOOP;
  RAISE operator_intervention USING MESSAGE = 'it was restarted or restored, and no node has checked its IDs since';
END $$;
