-- The first answer to each write that came with an Idempotency-Key. A row is stored in the write's own transaction.
-- No foreign key: a write that is sent again must not happen again, even if its repository has been deleted since.
CREATE TABLE receipts (
    actor       text NOT NULL,
    key         text NOT NULL,
    -- A SHA-256 of the request, which tells a retry from another request with the same key.
    fingerprint text NOT NULL,
    answer      text NOT NULL,
    -- The repository's generation after the write.
    generation  bigint NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (actor, key)
);

CREATE INDEX receipts_by_age ON receipts (created_at);
