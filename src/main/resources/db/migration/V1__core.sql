-- Names and SHAs use the "C" collation: they compare as bytes, as Git compares them, and a prefix is a range.

CREATE TABLE settings (
  only_row         boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  keep_around_mode text NOT NULL
);
INSERT INTO settings (keep_around_mode) VALUES ('retry');

CREATE TABLE nodes (
  name            text COLLATE "C" PRIMARY KEY,
  virtual_storage text COLLATE "C" NOT NULL,
  url             text,
  disk_id         uuid NOT NULL UNIQUE,
  process_id      uuid NOT NULL,
  heartbeat_at    timestamptz NOT NULL,
  stopping        boolean NOT NULL DEFAULT false,
  draining        boolean NOT NULL DEFAULT false
);

CREATE SEQUENCE repository_ids;

CREATE TABLE repositories (
  id                    bigint PRIMARY KEY,
  virtual_storage       text COLLATE "C" NOT NULL,
  relative_path         text COLLATE "C" NOT NULL,
  replica_path          text COLLATE "C" NOT NULL,
  -- The nonce of generation 0. It tells this repository from one that had its ID before a database restore.
  origin                bigint NOT NULL,
  generation            bigint NOT NULL DEFAULT 0,
  nonce                 bigint NOT NULL,
  -- Raised by whatever makes a Prepare in flight worthless: pruning, and a change of assignments or disks.
  fence                 bigint NOT NULL DEFAULT 0,
  -- The ref log is complete for generations above log_floor, and for times after log_floor_at.
  log_floor             bigint NOT NULL DEFAULT 0,
  log_floor_at          timestamptz NOT NULL DEFAULT '-infinity',
  default_branch        text NOT NULL,
  default_branch_chosen boolean NOT NULL,
  replication_factor    integer NOT NULL,
  keep_around_mode      text,
  -- Counts changes of name and settings, for the ETag.
  revision              bigint NOT NULL DEFAULT 1,
  housekeep_at          timestamptz,
  created_at            timestamptz NOT NULL DEFAULT now(),
  UNIQUE (virtual_storage, relative_path),
  UNIQUE (virtual_storage, replica_path)
) WITH (fillfactor = 80);
CREATE INDEX repositories_due_for_housekeeping ON repositories (housekeep_at) WHERE housekeep_at IS NOT NULL;

CREATE TABLE replicas (
  repository_id bigint NOT NULL REFERENCES repositories ON DELETE CASCADE,
  node          text COLLATE "C" NOT NULL REFERENCES nodes ON UPDATE CASCADE,
  -- The fixed order in which replicas are primary.
  rank          integer NOT NULL,
  -- The generation whose objects the replica holds, synced; -1 before its first copy.
  generation    bigint NOT NULL,
  assigned      boolean NOT NULL DEFAULT true,
  -- Whether it counts toward majorities, which it does from when it was first current.
  voting        boolean NOT NULL,
  state         text NOT NULL DEFAULT 'sound',
  verified_at   timestamptz,
  PRIMARY KEY (repository_id, node)
) WITH (fillfactor = 80);
CREATE INDEX replicas_by_node ON replicas (node, repository_id);

-- A directory that may be removed: one row for each disk that has yet to confirm.
CREATE TABLE tombstones (
  repository_id bigint NOT NULL,
  node          text COLLATE "C" NOT NULL REFERENCES nodes ON UPDATE CASCADE ON DELETE CASCADE,
  replica_path  text COLLATE "C" NOT NULL,
  origin        bigint NOT NULL,
  generation    bigint NOT NULL,
  nonce         bigint NOT NULL,
  remove_at     timestamptz NOT NULL,
  PRIMARY KEY (repository_id, node)
);
CREATE INDEX tombstones_by_path ON tombstones (node, replica_path);

-- Every ref but those under refs/keep-around/, which are the pins whose state is kept or released.
CREATE TABLE refs (
  repository_id bigint NOT NULL REFERENCES repositories ON DELETE CASCADE,
  name          text COLLATE "C" NOT NULL,
  sha           text COLLATE "C" NOT NULL,
  PRIMARY KEY (repository_id, name)
);

CREATE TABLE generations (
  repository_id bigint NOT NULL REFERENCES repositories ON DELETE CASCADE,
  generation    bigint NOT NULL,
  nonce         bigint NOT NULL,
  PRIMARY KEY (repository_id, generation)
);

CREATE TABLE ref_log (
  repository_id bigint NOT NULL REFERENCES repositories ON DELETE CASCADE,
  generation    bigint NOT NULL,
  -- The order within a generation, which may change one ref twice.
  step          integer NOT NULL,
  name          text COLLATE "C" NOT NULL,
  old_sha       text COLLATE "C",
  new_sha       text COLLATE "C",
  actor         text NOT NULL,
  at            timestamptz NOT NULL DEFAULT clock_timestamp(),
  PRIMARY KEY (repository_id, generation, step)
);
CREATE INDEX ref_log_by_name ON ref_log (repository_id, name, generation, step);

CREATE TABLE pins (
  repository_id bigint NOT NULL REFERENCES repositories ON DELETE CASCADE,
  sha           text COLLATE "C" NOT NULL,
  state         text NOT NULL,
  -- The repositories that a pending pin's commit may be copied from. It is retained in each of them meanwhile.
  forks         bigint[] NOT NULL DEFAULT '{}',
  -- When it was made, or last lost its owners.
  since         timestamptz NOT NULL DEFAULT clock_timestamp(),
  PRIMARY KEY (repository_id, sha)
);
CREATE INDEX pins_unsettled ON pins (repository_id, state, sha) WHERE state <> 'kept';
CREATE INDEX pins_by_fork ON pins USING gin (forks) WHERE forks <> '{}';

CREATE TABLE pin_owners (
  repository_id bigint NOT NULL REFERENCES repositories ON DELETE CASCADE,
  sha           text COLLATE "C" NOT NULL,
  owner         text COLLATE "C" NOT NULL,
  source        text NOT NULL,
  expires_at    timestamptz,
  -- Whether this owner was told that the pin waits. If not, a missing commit leaves no trace.
  promised      boolean NOT NULL,
  PRIMARY KEY (repository_id, sha, owner)
);
-- The owner comes first, so that no plan can take this index for a search by repository and SHA.
CREATE INDEX pin_owners_by_owner ON pin_owners (owner, repository_id, sha);
CREATE INDEX pin_owners_by_expiry ON pin_owners (expires_at) WHERE expires_at IS NOT NULL;

-- No foreign key to repositories: the job that removes a deleted repository's files outlives it.
CREATE TABLE jobs (
  id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  kind          text NOT NULL,
  repository_id bigint NOT NULL,
  -- The only node that may run it, or null for any.
  node          text COLLATE "C" REFERENCES nodes ON UPDATE CASCADE ON DELETE CASCADE,
  arguments     jsonb NOT NULL,
  state         text NOT NULL,
  attempts      integer NOT NULL DEFAULT 0,
  reason        text,
  last_error    text,
  -- When it is due; for a running job, when its claim lapses; for a finished one, when it finished.
  run_at        timestamptz NOT NULL,
  -- Set when it is enqueued again while it runs.
  again_at      timestamptz,
  claim         uuid,
  claimed_by    text,
  -- When somebody last asked for it.
  enqueued_at   timestamptz NOT NULL DEFAULT now(),
  created_at    timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX jobs_one_unfinished ON jobs (repository_id, kind, coalesce(node, ''), arguments) WHERE state <> 'done';
CREATE INDEX jobs_due ON jobs (kind, coalesce(node, ''), run_at) WHERE state IN ('pending', 'running');
CREATE INDEX jobs_done ON jobs (run_at) WHERE state = 'done';

-- An event gets its id only after its transaction has committed, so ids appear in order and without holes to fill later.
CREATE TABLE events (
  arrival       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  id            bigint,
  type          text NOT NULL,
  repository_id bigint NOT NULL,
  details       jsonb NOT NULL,
  at            timestamptz NOT NULL DEFAULT clock_timestamp()
);
