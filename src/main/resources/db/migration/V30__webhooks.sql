-- A webhook is a cursor on the event feed, and the place to send the events to.
CREATE TABLE webhooks (
  id                  bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  url                 text NOT NULL,
  -- Signing needs the secret itself, so a hash will not do.
  secret              text NOT NULL,
  -- The secret that was replaced. It signs too for a while, so that the receiver can change over without refusing a delivery.
  former_secret       text,
  former_secret_until timestamptz,
  -- Null means all. No foreign key: a webhook stays limited when its repositories are deleted.
  types               text[],
  repository_ids      bigint[],
  paused              boolean NOT NULL DEFAULT false,
  -- Every event up to this ID was delivered, or left out by the filter. It is an event's ID, or event_feed.trimmed_id.
  after_id            bigint NOT NULL,
  last_event_id       bigint,
  last_delivered_at   timestamptz,
  failures            integer NOT NULL DEFAULT 0,
  last_error          text,
  next_attempt_at     timestamptz,
  -- The right to deliver, and the nodes.process_id that has it. Only the present claim can move the cursor.
  claim               uuid,
  claimed_by          uuid,
  created_at          timestamptz NOT NULL DEFAULT now(),
  CHECK ((claim IS NULL) = (claimed_by IS NULL))
);

-- A webhook's ID is never given twice either.
CREATE TRIGGER checked_ids BEFORE INSERT ON webhooks FOR EACH STATEMENT EXECUTE FUNCTION checked_ids();
CREATE OR REPLACE VIEW id_sequences AS
SELECT name, per_second, coalesce(pg_sequence_last_value(name::regclass), 0) AS last
FROM (VALUES ('repository_ids', 1000), ('repository_revisions', 100000), ('event_ids', 100000), ('jobs_id_seq', 100000),
             ('notes_id_seq', 100000), ('tokens_id_seq', 10000), ('migrations_id_seq', 1000), ('migration_batches_id_seq', 10000),
             ('webhooks_id_seq', 10000)
     ) AS sequence (name, per_second);
