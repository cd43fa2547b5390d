-- A write adds its event to one index only, events_unnumbered. The feed's indexes are paid for when the event is numbered.
ALTER TABLE events DROP CONSTRAINT events_pkey, REPLICA IDENTITY FULL;
CREATE UNIQUE INDEX events_unnumbered ON events (arrival) WHERE id IS NULL;
CREATE UNIQUE INDEX events_by_id ON events (id) WHERE id IS NOT NULL;
CREATE INDEX events_by_repository ON events (repository_id, id) WHERE id IS NOT NULL;

-- The feed holds every event above trimmed_id and up to newest_id.
CREATE TABLE event_feed (
  only_row   boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  trimmed_id bigint NOT NULL,
  newest_id  bigint NOT NULL
);
INSERT INTO event_feed (trimmed_id, newest_id) VALUES (0, 0);

-- The history of branches and tags, without wading through that of a million pins.
CREATE INDEX ref_log_without_pins ON ref_log (repository_id, generation, step) WHERE NOT starts_with(name, 'refs/keep-around/');
