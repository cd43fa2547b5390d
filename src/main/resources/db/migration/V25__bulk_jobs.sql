-- The rows of both tables go with their job, a day after it is done.

-- The directories that an adoption job is adopting, or has refused.
CREATE TABLE adoption_attempts (
    node        text COLLATE "C" NOT NULL REFERENCES nodes ON UPDATE CASCADE ON DELETE CASCADE,
    -- The SHA-256 of the directory's path, because a path can be too long for an index.
    path_digest text COLLATE "C" NOT NULL,
    job_id      bigint NOT NULL REFERENCES jobs ON DELETE CASCADE,
    -- Whether a job began to adopt the directory while it had no stamp.
    begun       boolean NOT NULL,
    refusal     text,
    PRIMARY KEY (node, path_digest)
);
CREATE INDEX adoption_attempts_by_job ON adoption_attempts (job_id);

-- The requests to change the replication factor of many repositories. They are carried out in the order of their jobs.
CREATE TABLE factor_changes (
    job_id             bigint PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    replication_factor integer NOT NULL,
    virtual_storage    text,
    prefix             text NOT NULL,
    repository_ids     bigint[],
    -- The repositories that are still to be changed have IDs above after_id, up to last_id.
    after_id           bigint NOT NULL DEFAULT 0,
    last_id            bigint NOT NULL,
    done               bigint NOT NULL DEFAULT 0,
    total              bigint NOT NULL
);
