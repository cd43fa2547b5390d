-- When it was decided to give the replica up. Those that stay are verified after that.
ALTER TABLE replicas ADD COLUMN surplus_since timestamptz;

ALTER TABLE tombstones
  -- When it was decided to give the directory up.
  ADD COLUMN decided_at timestamptz NOT NULL DEFAULT now(),
  -- Set while the directory of a deleted fork may hold commits that other repositories' pins have yet to get.
  ADD COLUMN awaited boolean NOT NULL DEFAULT false;

UPDATE tombstones SET awaited = true
WHERE repository_id IN (SELECT unnest(forks) FROM pins WHERE forks <> '{}')
  AND NOT EXISTS (SELECT FROM repositories WHERE id = tombstones.repository_id);

UPDATE jobs SET run_at = now()
WHERE kind = 'removal' AND state = 'pending' AND (repository_id, node) IN (SELECT repository_id, node FROM tombstones WHERE awaited);
