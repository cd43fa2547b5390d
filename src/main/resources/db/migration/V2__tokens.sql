CREATE TABLE tokens (
    id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name           text NOT NULL,
    -- SHA-256 of the token. It has 256 random bits, so it needs no salt and no slow hash.
    hash           bytea NOT NULL UNIQUE,
    scope          text NOT NULL CHECK (scope IN ('read', 'write', 'admin')),
    -- Null means every repository. No foreign key: a token stays limited when its repositories are deleted.
    repository_ids bigint[],
    created_at     timestamptz NOT NULL DEFAULT now(),
    expires_at     timestamptz
);
