-- Set by a purge, which leaves a tombstone for every node. The node then removes all that is provably the repository's, at any version.
ALTER TABLE tombstones ADD COLUMN purge boolean NOT NULL DEFAULT false;

-- Set before anything touches the repository's directories, so that no clock decides a race with an undelete. Null means false.
ALTER TABLE deleted_repositories ADD COLUMN irrevocable boolean;

CREATE INDEX deleted_replicas_by_node ON deleted_replicas (node);

-- The reverse of keep_deleted_repository. The new fence and release counter void the writes that began before the delete. A repository
-- without a time for housekeeping may have had a job instead, which the delete ended.
CREATE FUNCTION undelete_repository(deleted_id bigint, new_path text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO repositories
  SELECT back.* FROM deleted_repositories deleted, jsonb_populate_record(NULL::repositories, to_jsonb(deleted) || jsonb_build_object(
      'relative_path', new_path,
      'fence', deleted.fence + 1,
      'releases', deleted.releases + 1,
      'revision', next_id('repository_revisions'),
      'housekeep_at', coalesce(deleted.housekeep_at, now()),
      'expires_at', CASE WHEN deleted.expires_at > clock_timestamp() THEN deleted.expires_at END)) back
  WHERE deleted.id = deleted_id;
  INSERT INTO replicas
  SELECT back.* FROM deleted_replicas deleted, jsonb_populate_record(NULL::replicas, to_jsonb(deleted)) back
  WHERE deleted.repository_id = deleted_id;
  DELETE FROM deleted_repositories WHERE id = deleted_id;
END $$;

-- A new disk has no deleted repository either. This is a trigger because the node that registers the disk may be of an older version.
CREATE FUNCTION lose_deleted_replicas() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE deleted_replicas SET generation = -1, state = 'missing', verified_at = NULL WHERE node = NEW.name;
  RETURN NULL;
END $$;

CREATE TRIGGER lose_deleted_replicas AFTER UPDATE OF disk_id ON nodes
  FOR EACH ROW WHEN (OLD.disk_id <> NEW.disk_id) EXECUTE FUNCTION lose_deleted_replicas();

-- A repository that was deleted before V22 has lost its refs, so it cannot be undeleted. This row lets it be listed and purged.
INSERT INTO deleted_repositories (id, virtual_storage, relative_path, replica_path, origin, generation, nonce, default_branch,
                                  default_branch_chosen, replication_factor, deleted_at, remove_at, irrevocable)
SELECT DISTINCT ON (repository_id) repository_id, details ->> 'virtual_storage', details ->> 'relative_path', replica_path, origin,
       generation, nonce, 'main', false, count(*) OVER (PARTITION BY repository_id), at, at, true
FROM tombstones JOIN events USING (repository_id)
WHERE type = 'repository_deleted'
ORDER BY repository_id, generation DESC
ON CONFLICT DO NOTHING;
