-- What an import needs besides its job's arguments, which are public. The row is deleted when the repository appears.
CREATE TABLE imports (
    job_id     bigint PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    -- The nonce of the repository's generation 0. All runs share it.
    origin     bigint NOT NULL,
    -- The source's URL with its credentials. It is null once they are forgotten.
    source_url text,
    -- Whether source_url has anything to forget.
    secret     boolean NOT NULL
);

-- A trigger forgets the credentials, so that it happens in the very statement that ends the job, whichever that is.
CREATE FUNCTION forget_import_credentials() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE imports SET source_url = NULL WHERE job_id = NEW.id AND secret;
  RETURN NULL;
END $$;

CREATE TRIGGER forget_import_credentials AFTER UPDATE OF state ON jobs FOR EACH ROW
    WHEN (NEW.kind = 'import' AND NEW.state IN ('done', 'dead')) EXECUTE FUNCTION forget_import_credentials();

-- Jobs that were refused are deleted as the finished ones are.
CREATE INDEX jobs_refused ON jobs (run_at) WHERE state = 'dead' AND reason = 'refused';
