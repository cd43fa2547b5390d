-- When each blob was last uploaded. No ref reaches such a blob, so this keeps it for the grace period, on every replica.
CREATE TABLE uploads (
    repository_id bigint NOT NULL REFERENCES repositories ON DELETE CASCADE,
    sha           text COLLATE "C" NOT NULL,
    at            timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (repository_id, sha)
);
