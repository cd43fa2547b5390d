-- The keep-around mode that a pause replaced. It means nothing unless the mode is paused.
ALTER TABLE settings ADD COLUMN mode_before_pause text;

-- What each node measured in the last minutes. A node deletes its own old rows.
CREATE TABLE node_samples (
  node         text COLLATE "C" NOT NULL REFERENCES nodes ON UPDATE CASCADE ON DELETE CASCADE,
  at           timestamptz NOT NULL DEFAULT clock_timestamp(),
  -- The time since the node's sample before, in which it committed these writes.
  seconds      float8 NOT NULL,
  writes       bigint NOT NULL,
  waiting_pins bigint NOT NULL,
  -- Null if the disk could not be measured.
  free_bytes   bigint,
  size_bytes   bigint,
  PRIMARY KEY (node, at)
);
