-- No ID is given twice, even if this database is restored. The class IdGuard explains how.

CREATE TABLE id_epoch (
  only_row   boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  -- Raised with each new seal. It is 0 in a new database.
  epoch      bigint NOT NULL,
  -- When a node last found that the database had lost nothing.
  checked_at timestamptz NOT NULL
);
-- A database that was in use has no seal, and may be a backup. So it counts as checked before, and its IDs skip once.
INSERT INTO id_epoch (epoch, checked_at) SELECT least(count(*), 1), coalesce(max(heartbeat_at), now()) FROM nodes;

-- Unlogged, so that a crash, a failover and the recovery of any backup empty it.
CREATE UNLOGGED TABLE id_seal (
  only_row          boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  -- This table's file and this row's transaction. The row that a dump or a copy of the database brings has others.
  file              text NOT NULL,
  written_by        xid NOT NULL,
  server_started_at timestamptz NOT NULL
);

CREATE VIEW id_seal_state AS
SELECT coalesce((SELECT CASE server_started_at WHEN pg_postmaster_start_time() THEN 'intact' ELSE 'restarted' END
                 FROM id_seal WHERE file = pg_relation_filepath(tableoid) AND written_by = xmin), 'broken') AS state;

-- Returns once the sequences are safe to draw from. Every node checks them each second, so the wait is short.
-- Flyway runs before that check, so a migration cannot insert into the tables that have the trigger checked_ids.
CREATE FUNCTION await_id_check() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  FOR attempt IN 1..60 LOOP
    IF (SELECT state FROM id_seal_state) = 'intact' THEN
      RETURN;
    END IF;
    PERFORM pg_sleep(0.05);
  END LOOP;
  RAISE operator_intervention USING MESSAGE = 'it was restarted or restored, and no node has checked its IDs since';
END $$;

CREATE FUNCTION next_id(sequence regclass) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
  PERFORM await_id_check();
  RETURN nextval(sequence);
END $$;

CREATE FUNCTION checked_ids() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM await_id_check();
  RETURN NULL;
END $$;

CREATE TRIGGER checked_ids BEFORE INSERT ON jobs FOR EACH STATEMENT EXECUTE FUNCTION checked_ids();
CREATE TRIGGER checked_ids BEFORE INSERT ON notes FOR EACH STATEMENT EXECUTE FUNCTION checked_ids();
CREATE TRIGGER checked_ids BEFORE INSERT ON tokens FOR EACH STATEMENT EXECUTE FUNCTION checked_ids();
CREATE TRIGGER checked_ids BEFORE INSERT ON migrations FOR EACH STATEMENT EXECUTE FUNCTION checked_ids();
CREATE TRIGGER checked_ids BEFORE INSERT ON migration_batches FOR EACH STATEMENT EXECUTE FUNCTION checked_ids();

-- Events and the revisions in ETags were counted in rows. As sequences they skip with the rest.
CREATE SEQUENCE event_ids;
SELECT setval('event_ids', newest_id) FROM event_feed WHERE newest_id > 0;
CREATE SEQUENCE repository_revisions;
SELECT setval('repository_revisions', coalesce(max(revision), 1)) FROM repositories;

-- What was asked of a job during its run, and holds even if that run fails. A claim clears both.
ALTER TABLE jobs
  -- The time by which it is to run again.
  ADD COLUMN hurry_at timestamptz,
  -- The causes of failure that have gone away meanwhile.
  ADD COLUMN woken_for text[];
