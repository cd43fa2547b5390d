-- Batched background migrations of other databases. A key is stored as the text of each of its columns.
CREATE TABLE migrations (
  id                   bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  database             text NOT NULL,
  schema_name          text NOT NULL,
  table_name           text NOT NULL,
  -- The table itself, or the top of its partition tree.
  root_table           text NOT NULL,
  kind                 text NOT NULL,
  arguments            jsonb NOT NULL,
  tuning               jsonb NOT NULL,

  state                text NOT NULL,
  -- What is left to do, in order.
  steps                text[] NOT NULL,
  guarded              boolean NOT NULL DEFAULT false,
  tightening           text NOT NULL DEFAULT 'not_started',
  passes               integer NOT NULL DEFAULT 1,

  -- Batches have been cut up to cut_through, and end at bound.
  bound                text[],
  cut_through          text[],
  rows_total           bigint,
  rows_done            bigint NOT NULL DEFAULT 0,
  rows_changed         bigint NOT NULL DEFAULT 0,
  rows_unmatched       bigint NOT NULL DEFAULT 0,
  rows_per_second      float8 NOT NULL DEFAULT 0,

  hold                 jsonb,
  warnings             jsonb NOT NULL DEFAULT '[]',
  last_error           text,
  last_error_at        timestamptz,
  -- Tries of the current step that came to nothing, and those of them that were errors and not waits.
  attempts             integer NOT NULL DEFAULT 0,
  failures             integer NOT NULL DEFAULT 0,
  run_at               timestamptz NOT NULL DEFAULT now(),

  claim                uuid,
  node                 text,
  claimed_until        timestamptz,
  created_at           timestamptz NOT NULL DEFAULT now()
);

CREATE UNIQUE INDEX migrations_one_per_table ON migrations (database, root_table)
  WHERE state IN ('active', 'paused', 'failed', 'finalizing') OR tightening = 'running';

-- Within a pass, the ranges (after_key, through_key] of a migration's batches neither overlap nor leave a gap.
CREATE TABLE migration_batches (
  id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  migration_id   bigint NOT NULL REFERENCES migrations ON DELETE CASCADE,
  pass           integer NOT NULL,
  state          text NOT NULL DEFAULT 'pending',
  after_key      text[],
  through_key    text[] NOT NULL,
  done_through   text[],
  rows_total     bigint NOT NULL,
  rows_done      bigint NOT NULL DEFAULT 0,
  rows_changed   bigint NOT NULL DEFAULT 0,
  attempts       integer NOT NULL DEFAULT 0,
  last_error     text,
  split_from     bigint,
  run_at         timestamptz NOT NULL DEFAULT now(),
  finished_at    timestamptz
);

CREATE INDEX migration_batches_in_order ON migration_batches (migration_id, id);
CREATE INDEX migration_batches_open ON migration_batches (migration_id, id) WHERE state <> 'done';
