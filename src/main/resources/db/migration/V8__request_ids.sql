-- The request, or the batch of requests, that last asked for the job. Its runs log under that ID.
ALTER TABLE jobs ADD COLUMN request_id text;
