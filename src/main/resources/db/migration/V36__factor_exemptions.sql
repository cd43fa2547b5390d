-- The repositories that were given a replication factor of their own while a change of many had yet to reach them.
-- It refers to the job, because the job locks its row of factor_changes while it waits for a repository.
CREATE TABLE factor_exemptions (
    job_id    bigint NOT NULL REFERENCES jobs ON DELETE CASCADE,
    exempt_id bigint NOT NULL,
    PRIMARY KEY (job_id, exempt_id)
);
