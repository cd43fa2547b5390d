ALTER TABLE tokens
    DROP CONSTRAINT tokens_scope_check,
    ADD CONSTRAINT tokens_scope_check CHECK (scope IN ('read', 'push', 'write', 'admin')),
    -- Patterns of the only refs that the token may change. Null means every ref.
    ADD COLUMN refs text[];

ALTER TABLE settings
    ADD COLUMN push_check_url text,
    -- The key that signs the requests to that URL. Signing needs the key itself, so a hash will not do.
    ADD COLUMN push_check_secret text,
    ADD CHECK ((push_check_url IS NULL) = (push_check_secret IS NULL));
