-- A made-up forge's database, as it stands before the migrations of docs/migrations.md.
--
--   psql -v ON_ERROR_STOP=1 -f examples/forge.sql DATABASE
--   psql -v ON_ERROR_STOP=1 -c 'SET forge.notes = 1000000' -f examples/forge.sql DATABASE
--
-- It is plain SQL, so any client can load it. There are 100,000 notes unless forge.notes says otherwise.

CREATE TEMPORARY VIEW size AS
SELECT coalesce(nullif(current_setting('forge.notes', true), '')::bigint, 100000) AS notes;

CREATE TABLE projects (
  id                   bigint PRIMARY KEY,
  project_namespace_id bigint NOT NULL
);
INSERT INTO projects SELECT id, 100000 + id FROM generate_series(1, 1000) id;

-- A note should belong to one project, namespace or organization. So far it only has to belong to at least one.
CREATE TABLE notes (
  id              bigserial PRIMARY KEY,
  project_id      bigint,
  namespace_id    bigint,
  organization_id bigint,
  noteable_type   text NOT NULL,
  noteable_id     bigint NOT NULL,
  author_id       bigint NOT NULL,
  note            text NOT NULL,
  commit_id       text,
  discussion_id   text,
  line_code       text,
  review_id       bigint,
  system          boolean NOT NULL DEFAULT false,
  internal        boolean NOT NULL DEFAULT false,
  resolved_at     timestamptz,
  created_at      timestamptz NOT NULL DEFAULT now(),
  CONSTRAINT notes_has_a_sharding_key CHECK (num_nonnulls(project_id, namespace_id, organization_id) >= 1)
);

-- Of every hundred notes:
--    0-77  project and namespace       78-89  project
--   90-96  namespace                   97-98  organization
--      99  project and organization
-- IDs go in steps of three, as if notes had been deleted.
INSERT INTO notes (id, project_id, namespace_id, organization_id, noteable_type, noteable_id, author_id, note,
                   commit_id, discussion_id, line_code, review_id, system, internal, created_at)
SELECT 3 * n,
       CASE WHEN slot <= 89 OR slot = 99 THEN project END,
       CASE WHEN slot <= 77 THEN 100000 + project WHEN slot BETWEEN 90 AND 96 THEN 500 + n % 50 END,
       CASE WHEN slot >= 97 THEN 1 END,
       CASE WHEN slot BETWEEN 90 AND 96 THEN 'Epic'
            WHEN slot BETWEEN 97 AND 98 THEN 'Snippet'
            WHEN n % 3 = 0 THEN 'MergeRequest'
            WHEN n % 3 = 1 THEN 'Issue'
            ELSE 'WikiPage' END,
       n / 7,
       n % 5000,
       repeat(md5('note ' || n), (1 + n % 6)::int) || CASE WHEN n % 11 = 0 THEN ' @someone' ELSE '' END,
       CASE WHEN n % 4 = 0 THEN rpad(md5('commit ' || n), 40, '0') END,
       md5('discussion ' || n / 3),
       CASE WHEN n % 5 = 0 THEN md5('line ' || n) END,
       CASE WHEN n % 9 = 0 THEN n / 20 END,
       n % 3 = 0,
       n % 97 = 0,
       timestamptz '2020-01-01 00:00Z' + n * interval '1 second'
FROM size, generate_series(1, size.notes) n, LATERAL (SELECT 37 * n % 100 AS slot, 1 + 7919 * n % 1000 AS project) pick;
SELECT setval('notes_id_seq', max(id)) FROM notes;

-- Sixteen indexes with the primary key. The sharding keys are indexed, so clearing one writes to nearly all of them.
CREATE INDEX ON notes (project_id, noteable_type);
CREATE INDEX ON notes (project_id, id) WHERE NOT system;
CREATE INDEX ON notes (project_id, commit_id) WHERE noteable_type = 'MergeRequest';
CREATE INDEX ON notes (namespace_id);
CREATE INDEX ON notes (organization_id);
CREATE INDEX ON notes (noteable_id, noteable_type, id);
CREATE INDEX ON notes (noteable_id, noteable_type, system) INCLUDE (author_id);
CREATE INDEX ON notes (noteable_id, noteable_type) WHERE system AND note LIKE '%@%';
CREATE INDEX ON notes (author_id, created_at, id);
CREATE INDEX ON notes (created_at);
CREATE INDEX ON notes (commit_id);
CREATE INDEX ON notes (discussion_id);
CREATE INDEX ON notes (line_code);
CREATE INDEX ON notes (review_id);
CREATE INDEX ON notes (id) WHERE internal;

-- A mention takes its namespace from its note. Once notes.namespace_id is cleared, that breaks the NOT NULL below:
-- examples/forge-fix-trigger.sql has the remedy.
CREATE TABLE wiki_mentions (
  id           bigserial PRIMARY KEY,
  note_id      bigint NOT NULL REFERENCES notes ON DELETE CASCADE,
  namespace_id bigint NOT NULL
);

CREATE FUNCTION fill_wiki_mention_namespace() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF NEW.namespace_id IS NULL THEN
    SELECT namespace_id INTO NEW.namespace_id FROM notes WHERE id = NEW.note_id;
  END IF;
  RETURN NEW;
END $$;

CREATE TRIGGER fill_namespace BEFORE INSERT ON wiki_mentions
  FOR EACH ROW EXECUTE FUNCTION fill_wiki_mention_namespace();

-- Replicas are still keyed by their repository's name, and repository_id waits to be filled. One has no repository.
CREATE TABLE repositories (
  repository_id   bigserial PRIMARY KEY,
  virtual_storage text NOT NULL,
  relative_path   text NOT NULL,
  UNIQUE (virtual_storage, relative_path)
);
INSERT INTO repositories (virtual_storage, relative_path)
SELECT 'default', '@hashed/' || md5('repository ' || n) || '.git'
FROM size, generate_series(1, greatest(size.notes / 100, 1)) n;

CREATE TABLE storage_repositories (
  virtual_storage text,
  relative_path   text,
  storage         text,
  generation      bigint NOT NULL DEFAULT 0,
  repository_id   bigint,
  PRIMARY KEY (virtual_storage, relative_path, storage)
);
INSERT INTO storage_repositories (virtual_storage, relative_path, storage)
SELECT virtual_storage, relative_path, 'node-' || n FROM repositories, generate_series(1, 3) n
UNION ALL
SELECT 'default', 'nobody''s repository.git', 'node-1';

DROP VIEW size;
ANALYZE projects, notes, repositories, storage_repositories;
