-- Writers lock this table first, so the migration does too.
LOCK TABLE repositories;

ALTER TABLE repositories
    -- When a ref other than a pin's was last changed.
    ADD COLUMN pushed_at   timestamptz,
    ADD COLUMN size_bytes  bigint NOT NULL DEFAULT 0,
    ADD COLUMN quota_bytes bigint,
    -- No foreign key on either: a fork outlives its parent.
    ADD COLUMN forked_from bigint,
    -- The ID of the first repository of the fork network. It is null in that repository itself.
    ADD COLUMN network_id  bigint,
    ADD COLUMN expires_at  timestamptz,
    -- Set if a removal had to leave a directory that is or may be the repository's. Once deleted, it then keeps its row until it is purged.
    ADD COLUMN leftovers   boolean NOT NULL DEFAULT false;

UPDATE repositories SET pushed_at = (
    SELECT at FROM ref_log WHERE repository_id = id AND NOT starts_with(name, 'refs/keep-around/')
    ORDER BY generation DESC, step DESC LIMIT 1);

CREATE INDEX repositories_by_size ON repositories (virtual_storage, size_bytes, id);
CREATE INDEX repositories_by_network ON repositories (network_id, id) WHERE network_id IS NOT NULL;
CREATE INDEX repositories_by_parent ON repositories (forked_from, id) WHERE forked_from IS NOT NULL;
CREATE INDEX repositories_by_expiry ON repositories (expires_at) WHERE expires_at IS NOT NULL;

-- The bytes of the replica's packs, as its node last reported them.
ALTER TABLE replicas ADD COLUMN size_bytes bigint;

-- A deleted repository's row lies here until the last disk has removed the repository. A column that is added to repositories or replicas
-- must be added to its twin too.
CREATE TABLE deleted_repositories (
    LIKE repositories INCLUDING DEFAULTS,
    deleted_at timestamptz NOT NULL,
    -- The delete cannot be undone after this time. The tombstones say when the files go.
    remove_at  timestamptz NOT NULL,
    PRIMARY KEY (id)
);
CREATE INDEX deleted_repositories_by_name ON deleted_repositories (virtual_storage, relative_path, id);
CREATE INDEX deleted_repositories_by_network ON deleted_repositories (network_id, id) WHERE network_id IS NOT NULL;
CREATE INDEX deleted_repositories_by_removal ON deleted_repositories (remove_at);

CREATE TABLE deleted_replicas (
    LIKE replicas INCLUDING DEFAULTS,
    PRIMARY KEY (repository_id, node),
    FOREIGN KEY (repository_id) REFERENCES deleted_repositories ON DELETE CASCADE,
    FOREIGN KEY (node) REFERENCES nodes ON UPDATE CASCADE ON DELETE CASCADE
);

-- The rows of these tables stay where they are while their repository is deleted, so a delete takes no longer for a million pins.
ALTER TABLE refs DROP CONSTRAINT refs_repository_id_fkey;
ALTER TABLE generations DROP CONSTRAINT generations_repository_id_fkey;
ALTER TABLE ref_log DROP CONSTRAINT ref_log_repository_id_fkey;
ALTER TABLE pins DROP CONSTRAINT pins_repository_id_fkey;
ALTER TABLE pin_owners DROP CONSTRAINT pin_owners_repository_id_fkey;
ALTER TABLE rules DROP CONSTRAINT rules_repository_id_fkey;
ALTER TABLE uploads DROP CONSTRAINT uploads_repository_id_fkey;

-- This trigger takes the place of those foreign keys. Whatever deletes a repository leaves the row by which the others are found and erased.
CREATE FUNCTION keep_deleted_repository() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO deleted_repositories
  SELECT * FROM jsonb_populate_record(NULL::deleted_repositories, to_jsonb(OLD) || jsonb_build_object('deleted_at', now(), 'remove_at', now()));
  INSERT INTO deleted_replicas
  SELECT kept.* FROM replicas, jsonb_populate_record(NULL::deleted_replicas, to_jsonb(replicas)) kept WHERE replicas.repository_id = OLD.id;
  RETURN OLD;
END $$;

CREATE TRIGGER keep_deleted_repository BEFORE DELETE ON repositories FOR EACH ROW EXECUTE FUNCTION keep_deleted_repository();

-- How far a long job has come.
ALTER TABLE jobs ADD COLUMN progress jsonb;
