CREATE TABLE notes (
  id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  noteable_type   text NOT NULL,
  noteable_id     text COLLATE "C" NOT NULL,
  project_id      bigint,
  namespace_id    bigint,
  organization_id bigint,
  author          text NOT NULL,
  body            text NOT NULL,
  discussion_id   text COLLATE "C" NOT NULL,
  -- The position. No foreign key to repositories: a note outlives its repository, whose ID is never reused.
  repository_id   bigint,
  base_sha        text,
  start_sha       text,
  head_sha        text,
  path            text,
  line            integer,
  old_path        text,
  old_line        integer,
  external_id     text COLLATE "C",
  created_at      timestamptz NOT NULL,
  updated_at      timestamptz NOT NULL,
  resolved_at     timestamptz,
  CONSTRAINT notes_one_sharding_key CHECK (num_nonnulls(project_id, namespace_id, organization_id) = 1),
  CONSTRAINT notes_whole_position CHECK ((repository_id IS NULL) = (head_sha IS NULL))
);
CREATE INDEX notes_by_noteable ON notes (noteable_type, noteable_id, id);
CREATE INDEX notes_by_discussion ON notes (discussion_id, id);
CREATE INDEX notes_by_project ON notes (project_id, id) WHERE project_id IS NOT NULL;
CREATE INDEX notes_by_repository ON notes (repository_id, id) WHERE repository_id IS NOT NULL;
-- By repository, so that a token limited to one can neither learn nor take the external IDs of another.
CREATE UNIQUE INDEX notes_imported_once ON notes (external_id, coalesce(repository_id, 0)) WHERE external_id IS NOT NULL;
