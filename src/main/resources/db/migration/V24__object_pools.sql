-- The object pool that an adopted repository borrowed from: a digest of the disk's identity and the pool's path. A pool's fork network is
-- that of its members, so nothing is left of the pool once they are gone.
ALTER TABLE repositories ADD COLUMN pool_key uuid;
ALTER TABLE deleted_repositories ADD COLUMN pool_key uuid;

CREATE INDEX repositories_by_pool ON repositories (pool_key) WHERE pool_key IS NOT NULL;
CREATE INDEX deleted_repositories_by_pool ON deleted_repositories (pool_key) WHERE pool_key IS NOT NULL;
