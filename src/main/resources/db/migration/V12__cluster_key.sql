-- One row. The cluster's key is derived from its secret and this salt, which nodes never send to each other.
CREATE TABLE cluster_salt (salt uuid NOT NULL);
INSERT INTO cluster_salt VALUES (gen_random_uuid());

-- Tells a starting node whether it has the secret of those that run. Null on a node that runs alone.
ALTER TABLE nodes ADD COLUMN key_fingerprint integer;

-- A process of 0.1.0 that was frozen or cut off during the upgrade finds its name taken at its next heartbeat, and exits.
UPDATE nodes SET process_id = gen_random_uuid();
