-- Makes the wiki-mention trigger of examples/forge.sql fall back to the namespace of the note's project.
-- It works before, during and after the cleanup, so apply it first.
CREATE OR REPLACE FUNCTION fill_wiki_mention_namespace() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF NEW.namespace_id IS NULL THEN
    SELECT coalesce(notes.namespace_id, projects.project_namespace_id) INTO NEW.namespace_id
    FROM notes LEFT JOIN projects ON projects.id = notes.project_id
    WHERE notes.id = NEW.note_id;
  END IF;
  RETURN NEW;
END $$;
